"""Texts to vectors through a `DocumentTable`."""

from typing import Any

import numpy as np

from synwalk.model.document_table import NO_ROW, DocumentTable
from synwalk.utils.arrays import Array, split_by_offsets
from synwalk.utils.linalg import normalize_rows

_BATCH_TOKENS = 1 << 20


def build_bags(column_ids: Array, offsets: Array, column_count: int) -> Any:
    """Return the texts' bags of words: sqrt(count), as a float32 CSR array.

    Args:
        column_ids: (tokens,) the tokens of all texts, each below `column_count`.
        offsets: (texts + 1,) the start of each text in `column_ids`.
        column_count: The number of columns of the result.
    """
    from scipy.sparse import csr_array  # slow to import, and short queries do not need it

    arrays = np.ones(len(column_ids), np.float32), column_ids, offsets
    bags = csr_array(arrays, shape=(len(offsets) - 1, column_count), copy=True)
    bags.sum_duplicates()
    np.sqrt(bags.data, out=bags.data)
    return bags


class DocumentEncoder:
    """Embeds token sequences of any length.

    A token id is a word id or, from the vocabulary's size on, a row of `extra_vectors`, which
    holds the vectors of inferred words.
    """

    def __init__(self, table: DocumentTable, word_vectors: Array) -> None:
        self._table, self._word_vectors = table, word_vectors

    @property
    def width(self) -> int:
        """The number of columns of the table."""
        return int(self._table.codes.shape[1])

    def embed_sequences(
        self, token_ids: Array, offsets: Array, extra_vectors: Array | None = None
    ) -> Array:
        """Return (texts, dim) unit vectors in the word space. The arguments are `sum_rows`'s."""
        dim = self._word_vectors.shape[1]
        return normalize_rows(self.sum_rows(token_ids, offsets, extra_vectors)[:, :dim])

    def sum_rows(
        self, token_ids: Array, offsets: Array, extra_vectors: Array | None = None
    ) -> Array:
        """Return the unnormalized (texts, width) float32 vectors. An empty text's is zero.

        Args:
            token_ids: (tokens,) the non-negative token ids of all texts.
            offsets: (texts + 1,) the start of each text in `token_ids`.
            extra_vectors: (inferred words, dim), if any id lies beyond the vocabulary.
        """
        sums = np.zeros((len(offsets) - 1, self.width), np.float32)
        for start, end in split_by_offsets(offsets, _BATCH_TOKENS):
            keys = self._get_row_keys(token_ids[offsets[start] : offsets[end]])
            distinct_keys, column_ids = _index_distinct_values(keys)
            batch_offsets = offsets[start : end + 1] - offsets[start]
            rows = self._decode_rows(distinct_keys, extra_vectors)
            if end - start == 1:
                sums[start] = np.sqrt(np.bincount(column_ids), dtype=np.float32) @ rows
            else:
                sums[start:end] = build_bags(column_ids, batch_offsets, len(rows)) @ rows
        return sums

    def get_rows(self, token_ids: Array, extra_vectors: Array | None = None) -> Array:
        """Return the row of each token: (tokens, width) float32."""
        return self._decode_rows(self._get_row_keys(token_ids), extra_vectors)

    def map_word_vectors(self, vectors: Array) -> Array:
        """Return rows, (n, width), for words that have none but have `vectors`, (n, dim)."""
        affine_map = self._table.fallback_map
        directions = normalize_rows(normalize_rows(vectors) @ affine_map[:-1] + affine_map[-1])
        return directions * self._table.fallback_norm

    def _get_row_keys(self, token_ids: Array) -> Array:
        """Return each token's row or, if it has none, the number of rows plus its id."""
        row_ids = self._table.row_ids
        keys = row_ids.take(token_ids, mode="clip")
        needs_fallback = (keys == NO_ROW) | (token_ids >= len(row_ids))
        keys[needs_fallback] = len(self._table.steps) + token_ids[needs_fallback]
        return keys

    def _decode_rows(self, keys: Array, extra_vectors: Array | None) -> Array:
        codes, steps = self._table.codes, self._table.steps
        rows = codes.take(keys, axis=0, mode="clip") * steps.take(keys, mode="clip")[:, None]
        if len(indices := np.flatnonzero(keys >= len(steps))):
            token_ids = keys[indices] - len(steps)
            vectors = self._word_vectors.take(token_ids, axis=0, mode="clip")
            if extra_vectors is not None:
                extra_rows = token_ids - len(self._word_vectors)
                vectors[extra_rows >= 0] = extra_vectors[extra_rows[extra_rows >= 0]]
            rows[indices] = self.map_word_vectors(vectors)
        return rows


def _index_distinct_values(values: Array) -> tuple[Array, Array]:
    """As `np.unique(values, return_inverse=True)`, in linear time for many small integers."""
    if 16 * len(values) <= values.max(initial=0):
        return np.unique(values, return_inverse=True)
    is_present = np.bincount(values) > 0
    return np.flatnonzero(is_present), (np.cumsum(is_present, dtype=np.int32) - 1)[values]
