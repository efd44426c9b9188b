"""Terms as sequences of word ids, and a trie that finds them.

The trie is one sorted array, so it is memory-mapped and needs no work to open. The edge from a
node by a word has the key `node * 2^32 + word id`. A one-word prefix's node is its word id; any
other node is `INNER_NODE_BASE` plus the index of the edge that leads to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from synwalk.utils.arrays import Array, compute_offsets, find_sorted

NO_TERM = -1
MAX_TERM_LENGTH = 6
INNER_NODE_BASE = 1 << 30
NODE_STRIDE = 1 << 32


@dataclass(frozen=True)
class TermSequences:
    """Sequences of two or more word ids. Sequence i is `word_ids[offsets[i] : offsets[i + 1]]`."""

    word_ids: Array  # int32
    offsets: Array  # (sequence count + 1,) int32

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Array:
        """The number of words in each sequence."""
        return np.diff(self.offsets)

    def get_word_ids(self, term_id: int) -> tuple[int, ...]:
        """Return the word ids of one sequence."""
        return tuple(self.word_ids[self.offsets[term_id] : self.offsets[term_id + 1]].tolist())

    def select_sequences(self, term_ids: Array | slice) -> tuple[Array, Array]:
        """Return the concatenated word ids of the sequences `term_ids`, and their offsets."""
        starts = self.offsets[:-1][term_ids]
        lengths = self.offsets[1:][term_ids] - starts
        word_ids, offsets = gather_sequences(self.word_ids, starts, lengths)
        return word_ids, offsets.astype(np.int32)

    def sum_word_values(self, term_ids: Array | slice, word_values: Array) -> Array:
        """Sum `word_values` (vocabulary size, ...) over the words of each of `term_ids`."""
        starts = self.offsets[:-1][term_ids]
        lengths = self.offsets[1:][term_ids] - starts
        sums: Array = word_values[self.word_ids[starts]] + word_values[self.word_ids[starts + 1]]
        for position in range(2, lengths.max(initial=0)):
            rows = np.flatnonzero(lengths > position)
            sums[rows] += word_values[self.word_ids[starts[rows] + position]]
        return sums


def gather_sequences(values: Array, starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Concatenate `values[starts[i] : starts[i] + lengths[i]]`; also return their offsets."""
    offsets = compute_offsets(lengths)
    return values[np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])], offsets


def make_pair_sequences(first: Array, second: Array) -> TermSequences:
    """Return the two-word sequences with the word ids `first` (n,) and `second` (n,)."""
    word_ids = np.stack([first, second], axis=1).astype(np.int32).ravel()
    return TermSequences(word_ids, np.arange(0, len(word_ids) + 1, 2, dtype=np.int32))


def concatenate_sequences(parts: Sequence[TermSequences]) -> TermSequences:
    """Return the sequences of all `parts`, in order."""
    offsets = compute_offsets(np.concatenate([part.lengths for part in parts]))
    word_ids = np.concatenate([part.word_ids for part in parts])
    return TermSequences(word_ids, offsets.astype(np.int32))


@dataclass(frozen=True)
class TermIndex(TermSequences):
    """Maps word sequences to term ids. A term's id is its index among the sequences."""

    trie_keys: Array  # int64, sorted: the key of each edge
    trie_term_ids: Array  # int32: the term that ends with each edge, or NO_TERM

    @classmethod
    def from_sequences(cls, sequences: TermSequences, indexed_ids: Array | None = None) -> Self:
        """Index the sequences `indexed_ids` (default: all). Of equal ones, the first is found."""
        term_ids = np.arange(len(sequences)) if indexed_ids is None else indexed_ids
        nodes = sequences.word_ids[sequences.offsets[term_ids]].astype(np.int64)
        level_keys, level_term_ids = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
        edge_count, length = 0, 1
        while len(term_ids):
            next_word_ids = sequences.word_ids[sequences.offsets[term_ids] + length]
            keys, edges = np.unique(nodes * NODE_STRIDE + next_word_ids, return_inverse=True)
            length += 1
            is_finished = sequences.lengths[term_ids] == length
            final_edges, first_indices = np.unique(edges[is_finished], return_index=True)
            edge_term_ids = np.full(len(keys), NO_TERM, np.int32)
            edge_term_ids[final_edges] = term_ids[is_finished][first_indices]
            level_keys.append(keys)
            level_term_ids.append(edge_term_ids)
            nodes = INNER_NODE_BASE + edge_count + edges[~is_finished]
            term_ids = term_ids[~is_finished]
            edge_count += len(keys)
        return cls(
            sequences.word_ids,
            sequences.offsets,
            np.concatenate(level_keys),
            np.concatenate(level_term_ids),
        )

    def find_term(self, word_ids: Sequence[int]) -> int:
        """Return the id of the term with exactly these words, or `NO_TERM`."""
        if len(word_ids) < 2:
            return NO_TERM
        keys, node = self.trie_keys, int(word_ids[0])
        for word_id in word_ids[1:]:
            key = node * NODE_STRIDE + int(word_id)
            edge = int(keys.searchsorted(key))
            if edge == len(keys) or keys.item(edge) != key:
                return NO_TERM
            node = INNER_NODE_BASE + edge
        return int(self.trie_term_ids.item(edge))

    def find_terms(self, word_ids: Array, offsets: Array) -> Array:
        """Return the term id of each sequence `word_ids[offsets[i] : offsets[i + 1]]`.

        Returns:
            Shape (len(offsets) - 1,), with `NO_TERM` for a sequence that is not a term.
        """
        lengths = np.diff(offsets)
        term_ids, matched_lengths = self._match_longest(word_ids, offsets[:-1], lengths, len(self))
        return np.where(matched_lengths == lengths, term_ids, NO_TERM)

    def match_terms(self, word_ids: Array, term_limit: int | None = None) -> tuple[Array, Array]:
        """Find the longest term that starts at each position of `word_ids`.

        Args:
            word_ids: Shape (n,). No term crosses a negative id or one outside the vocabulary.
            term_limit: Only terms with a lower id match. Default: all terms.

        Returns:
            The term ids (n,) and their lengths (n,); `NO_TERM` and 0 where no term starts.
        """
        starts = np.arange(len(word_ids))
        limit = len(self) if term_limit is None else term_limit
        return self._match_longest(word_ids, starts, len(word_ids) - starts, limit)

    def _match_longest(
        self, word_ids: Array, starts: Array, max_lengths: Array, term_limit: int
    ) -> tuple[Array, Array]:
        """Walk the trie from all `starts` at once, one word per iteration."""
        term_ids = np.full(len(starts), NO_TERM, np.int64)
        lengths = np.zeros(len(starts), np.int64)
        rows = np.flatnonzero(max_lengths >= 2)
        nodes = word_ids[starts[rows]].astype(np.int64)
        length = 1
        while len(rows):
            keys = nodes * NODE_STRIDE + word_ids[starts[rows] + length]
            edges = find_sorted(self.trie_keys, keys)
            rows, edges = rows[edges >= 0], edges[edges >= 0]
            length += 1
            edge_term_ids = self.trie_term_ids[edges]
            is_match = (edge_term_ids != NO_TERM) & (edge_term_ids < term_limit)
            term_ids[rows[is_match]] = edge_term_ids[is_match]
            lengths[rows[is_match]] = length
            can_continue = max_lengths[rows] > length
            rows, nodes = rows[can_continue], INNER_NODE_BASE + edges[can_continue]
        return term_ids, lengths
