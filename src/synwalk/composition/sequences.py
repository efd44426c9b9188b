"""Batches of token sequences and of token pairs."""

from typing import NamedTuple, Self

import numpy as np

from synwalk.model.pair_statistics import MAX_PAIR_DISTANCE
from synwalk.utils.arrays import Array, compute_offsets, find_run_offsets

BOUNDARY_GAP = MAX_PAIR_DISTANCE + 1
"""The step in `TokenSequences.positions` that no pair or term spans."""


class TokenPairs(NamedTuple):
    """Pairs of tokens in reading order.

    Attributes:
        first: (pairs,) token ids or, where a function says so, indices into a token array.
        second: The same for each pair's second token.
        pair_types: (pairs,) integers; `NO_PAIR` where the tokens have no relation.
    """

    first: Array
    second: Array
    pair_types: Array

    @classmethod
    def create_empty(cls) -> Self:
        return cls(*np.zeros((3, 0), np.int64))

    def select_pairs(self, rows: Array | slice) -> Self:
        return type(self)(self.first[rows], self.second[rows], self.pair_types[rows])

    def merge_pairs(self, other: "TokenPairs") -> Self:
        """Return the pairs of both batches, sorted by first index."""
        merged = type(self)(*map(np.concatenate, zip(self, other, strict=True)))
        return merged.select_pairs(np.argsort(merged.first, kind="stable"))

    def count_degrees(self, token_count: int) -> Array:
        """Return how many of the pairs each token index is in."""
        return np.bincount(np.concatenate([self.first, self.second]), minlength=token_count)

    def map_indices(self, values: Array) -> Self:
        """Return the pairs with each index replaced by its entry in `values`."""
        return type(self)(values[self.first], values[self.second], self.pair_types)


class TokenSequences(NamedTuple):
    """Texts as token ids of an `EmbeddingTable`.

    Attributes:
        token_ids: (tokens,) the tokens of all sequences, concatenated.
        offsets: (sequences + 1,) the start of each sequence in `token_ids`.
        positions: (tokens,) increasing. The step is 1 between adjacent tokens, 1 more for each
            skipped word, and at least `BOUNDARY_GAP` across punctuation and between sequences.
        is_phrase: (sequences,) bool: the text has no skipped word and no inner punctuation.
    """

    token_ids: Array
    offsets: Array
    positions: Array
    is_phrase: Array

    @classmethod
    def from_phrases(cls, token_ids: Array, offsets: Array) -> Self:
        """Create sequences whose tokens are all adjacent."""
        lengths = offsets[1:] - offsets[:-1]
        gaps = np.arange(0, BOUNDARY_GAP * len(lengths), BOUNDARY_GAP).repeat(lengths)
        return cls(token_ids, offsets, np.arange(len(gaps)) + gaps, np.ones(len(lengths), bool))

    @property
    def sequence_count(self) -> int:
        return len(self.is_phrase)

    @property
    def lengths(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    def get_sequence_indices(self) -> Array:
        """Return the index of each token's sequence."""
        return np.arange(self.sequence_count).repeat(self.lengths)

    def list_token_ids(self) -> list[list[int]]:
        """Return each sequence's token ids."""
        token_ids, offsets = self.token_ids.tolist(), self.offsets.tolist()
        return [token_ids[offsets[row] : offsets[row + 1]] for row in range(self.sequence_count)]

    def select_sequences(self, mask: Array) -> Self:
        """Return the sequences for which the boolean `mask` is true."""
        if mask.all():
            return self
        token_mask = mask.repeat(self.lengths)
        return type(self)(
            self.token_ids[token_mask],
            compute_offsets(self.lengths[mask]),
            self.positions[token_mask],
            self.is_phrase[mask],
        )

    def slice_sequences(self, start: int, stop: int) -> Self:
        """Return the sequences from index `start` up to `stop`."""
        tokens = slice(self.offsets[start], self.offsets[stop])
        return type(self)(
            self.token_ids[tokens],
            self.offsets[start : stop + 1] - tokens.start,
            self.positions[tokens],
            self.is_phrase[start:stop],
        )

    def insert_boundaries(self) -> tuple[Array, Array]:
        """Return the token ids with -1 in each gap, and the index of each token there."""
        gap_counts = np.cumsum(np.diff(self.positions, prepend=self.positions[:1]) > 1)
        indices = np.arange(len(self.token_ids)) + gap_counts
        separated_ids = np.full(len(indices) + gap_counts[-1:].sum(), -1, self.token_ids.dtype)
        separated_ids[indices] = self.token_ids
        return separated_ids, indices


def add_rows(sums: Array, sorted_indices: Array, rows: Array) -> None:
    """Do `sums[sorted_indices] += rows`, accumulating over repeated indices."""
    offsets = find_run_offsets(sorted_indices)
    run_indices = sorted_indices[offsets[:-1]].tolist()
    bounds = offsets.tolist()
    for index, start, stop in zip(run_indices, bounds, bounds[1:], strict=False):
        sums[index] += rows[start:stop].sum(axis=0)
