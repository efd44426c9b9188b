"""Word vectors from a file, keyed by the normalized words of the vocabulary."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synwalk.errors import emit_warning
from synwalk.model.vector_file import read_vectors
from synwalk.text.normalizer import TokenNormalizer
from synwalk.text.tokenizer import normalize_text
from synwalk.utils.arrays import Array


@dataclass(frozen=True)
class PretrainedVectors:
    """The usable rows of a vector file.

    Attributes:
        row_by_word: The row of each normalized word, in the file's order.
        vectors: (rows, dim) float32.
    """

    row_by_word: dict[str, int]
    vectors: Array

    def select_vectors(self, words: list[str]) -> Array:
        """Return the (len(words), dim) vectors of `words`, which must all be in the file."""
        return self.vectors[[self.row_by_word[word] for word in words]]


def read_pretrained(
    path: Path, normalizer: TokenNormalizer, emit_notice: Callable[[str], None] = emit_warning
) -> PretrainedVectors:
    """Read a vector file, omitting punctuation, stop words and zero vectors.

    A word takes the row whose key equals it or, failing that, the first row whose key normalizes
    to it ("Paris" for "paris"). `emit_notice` reports keys that the reader skips.
    """
    keys, vectors = read_vectors(path, emit_notice)
    words = normalizer.normalize_tokens(normalize_text("\n".join(keys)).split("\n"))
    row_by_word: dict[str, int] = {}
    for row in np.flatnonzero(vectors.any(1)).tolist():
        if (word := words[row]) and (word == keys[row] or word not in row_by_word):
            row_by_word[word] = row
    for word in list(filter(normalizer.is_stop_word, row_by_word)):
        del row_by_word[word]
    return PretrainedVectors(row_by_word, vectors)
