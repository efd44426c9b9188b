"""Corpus analysis: literal counts, concordances, group comparisons and bootstrap intervals."""
