"""From tokens to syntactic pairs: the built-in parser, spaCy, or the trees of CoNLL-U files."""
