"""Vectors for words outside the vocabulary, from contexts, close spellings and subwords.

`inference` serves queries and imports no Numba. `training` builds the saved `SubwordTable`.
"""
