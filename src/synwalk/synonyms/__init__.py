"""Find acronyms, spelling variants and synonyms for a search engine."""
