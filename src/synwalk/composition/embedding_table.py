"""The one look-up from a token id to its vector."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np

from synwalk.model.data import ModelData
from synwalk.utils.arrays import Array

_SIF_SMOOTHING = 1e-3
_FUNCTION_WORD_FREQUENCY = 0.002  # a word with a higher relative frequency is a function word
_STATISTICS_VOCABULARY_SIZE = 20_000  # the most frequent words give the corpus's mean and direction

type TokenIds = Array | int


def compute_sif_weights(counts: Array) -> Array:
    """Return each word's smooth inverse frequency (Arora, Liang and Ma 2017), as float32.

    s = 0.001 / (0.001 + relative frequency)
    """
    frequencies = counts / max(counts.sum(), 1)
    return (_SIF_SMOOTHING / (_SIF_SMOOTHING + frequencies)).astype(np.float32)


def mask_content_words(counts: Array) -> Array:
    """Return which words are not function words, and a last true entry for all other tokens."""
    return np.append(counts <= _FUNCTION_WORD_FREQUENCY * counts.sum(), True)


class WordStatistics:
    """Frequency statistics of a model's word vectors, each computed on first use."""

    def __init__(self, data: ModelData) -> None:
        self._data = data

    @cached_property
    def sif_weights(self) -> Array:
        """The SIF weight of each word, (vocabulary size,) float32."""
        return compute_sif_weights(self._data.counts)

    @cached_property
    def mean_vector(self) -> Array:
        """The SIF-weighted mean vector of the corpus's tokens, (dim,) float32."""
        frequent = slice(_STATISTICS_VOCABULARY_SIZE)
        weights = (self.sif_weights * self._data.counts)[frequent].astype(np.float32)
        return (weights / weights.sum()) @ self._data.vectors[frequent]

    @cached_property
    def common_direction(self) -> Array:
        """The first singular vector of the corpus's SIF-weighted tokens, (dim,) float32."""
        frequent = slice(_STATISTICS_VOCABULARY_SIZE)
        root_counts = np.sqrt(self._data.counts[frequent], dtype=np.float32)
        rows = self._data.vectors[frequent] * (self.sif_weights[frequent] * root_counts)[:, None]
        return np.linalg.eigh(rows.T @ rows).eigenvectors[:, -1]


class EmbeddingTable:
    """The vocabulary's vectors, followed by any extra rows that one batch of queries needs.

    Extra rows hold inferred words and multi-word terms. Their ids start at `vocabulary_size`, and
    their SIF weights and tensor scales are 1.
    """

    def __init__(self, data: ModelData) -> None:
        self._data = data
        self.statistics = WordStatistics(data)
        self.extra_vectors: Array | None = None

    @cached_property
    def vocabulary_size(self) -> int:
        return len(self._data.counts)

    @property
    def dim(self) -> int:
        return int(self._data.vectors.shape[1])

    def __len__(self) -> int:
        return self.vocabulary_size + (0 if self.extra_vectors is None else len(self.extra_vectors))

    def append_rows(self, vectors: Array) -> Self:
        """Return a copy of the table that also has `vectors`, with ids from `len(self)`."""
        if not len(vectors):
            return self
        table = copy.copy(self)
        previous = () if self.extra_vectors is None else (self.extra_vectors,)
        table.extra_vectors = np.concatenate([*previous, vectors], dtype=np.float32)
        return table

    def get_vectors(self, token_ids: TokenIds) -> Array:
        """Return a new (len(token_ids), dim) float32 array; for one word id, a read-only row."""
        return self._gather_values(self._data.vectors, token_ids, lambda extra, rows: extra[rows])

    def get_sif_weights(self, token_ids: TokenIds) -> Array:
        return self._gather_values(self.statistics.sif_weights, token_ids, lambda *_: 1)

    def get_tensor_scales(self, token_ids: TokenIds) -> Array:
        """Return the factors on the tokens' vectors as they enter a tensor."""
        return self._gather_values(self._data.scales, token_ids, lambda *_: 1)

    def _gather_values(
        self,
        word_values: Array,
        token_ids: TokenIds,
        get_extra: Callable[[Array, Array], Array | int],
    ) -> Array:
        if isinstance(token_ids, int):
            row: Array = word_values[token_ids]
            return row
        values = word_values.take(token_ids, axis=0, mode="clip")
        if self.extra_vectors is not None:
            is_extra = token_ids >= self.vocabulary_size
            extra_rows = token_ids[is_extra] - self.vocabulary_size
            values[is_extra] = get_extra(self.extra_vectors, extra_rows)
        return values
