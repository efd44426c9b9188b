"""Find every occurrence of many word sequences in one pass over the corpus, and count them."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from synwalk.cooccurrence.occurrences import PairOccurrences
from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.model.term_index import (
    INNER_NODE_BASE,
    MAX_TERM_LENGTH,
    NO_TERM,
    NODE_STRIDE,
    TermIndex,
    TermSequences,
)
from synwalk.runtime.compilation import compile_kernel, compile_subroutine
from synwalk.runtime.kernels import prefetch_element
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, make_batch_slices

CHUNK_TOKEN_COUNT = 1 << 21
_CHUNK_PAIR_COUNT = 1 << 20
_PREFETCH_DISTANCE = 16
_EMPTY_SLOT = -1
_HASH_MULTIPLIER = 0x9E3779B97F4A7C15  # 2^64 divided by the golden ratio


class SequenceMatcher:
    """A `TermIndex` trie in an open-addressing hash table, for scanning a whole corpus.

    Attributes:
        match_ids: For each sequence, the id that its occurrences are reported under: the index of
            the first sequence that equals it after mapping.
    """

    def __init__(self, sequences: TermSequences, word_map: Array) -> None:
        """Index `sequences`. Words are compared after mapping by `word_map` (vocabulary size,)."""
        self._token_map = np.append(word_map, [BOUNDARY_ID, BOUNDARY_ID]).astype(np.int32)
        mapped = TermSequences(self._token_map[sequences.word_ids], sequences.offsets)
        index = TermIndex.from_sequences(mapped)
        self.match_ids = index.find_terms(mapped.word_ids, mapped.offsets)
        slot_count = 2 << max(len(index.trie_keys), 1).bit_length()
        self._slots = np.full((slot_count, 2), _EMPTY_SLOT, np.int64)
        _insert_edges(index.trie_keys, index.trie_term_ids, self._slots)

    def find_matches(self, word_ids: Array, chunk: slice) -> tuple[Array, Array]:
        """Return the start positions and match ids of the occurrences that start in `chunk`.

        `word_ids` must end with `BOUNDARY_ID`. Occurrences may overlap.
        """
        # Only the pages that are written use memory.
        capacity = (chunk.stop - chunk.start) * (MAX_TERM_LENGTH - 1)
        positions, match_ids = np.empty(capacity, np.int64), np.empty(capacity, np.int32)
        match_count = _scan_tokens(
            word_ids, chunk.start, chunk.stop, self._token_map, self._slots, positions, match_ids
        )
        return positions[:match_count].copy(), match_ids[:match_count].copy()

    def count_matches(self, word_ids: Array, chunk: slice) -> Array:
        """Return how many occurrences of each sequence start in `chunk`."""
        _, match_ids = self.find_matches(word_ids, chunk)
        return np.bincount(match_ids, minlength=len(self.match_ids))[self.match_ids]


@dataclass(frozen=True)
class TermCounts:
    """Three disjoint counts of each term, as int32.

    Attributes:
        counts: Occurrences of exactly its words as consecutive tokens.
        gapped_counts: Parsed pairs of exactly its two words, in order, that are not adjacent.
        inflected_counts: Occurrences of either sort with the same lemmas but another form.
    """

    counts: Array
    gapped_counts: Array
    inflected_counts: Array


def count_terms(
    sequences: TermSequences, occurrences: PairOccurrences, lemma_ids: Array, runtime: Runtime
) -> TermCounts:
    """Count the literal, gapped and inflected occurrences of `sequences` in the corpus."""
    token_chunks = make_batch_slices(len(occurrences.word_ids), CHUNK_TOKEN_COUNT)
    pair_chunks = make_batch_slices(len(occurrences.heads), _CHUNK_PAIR_COUNT)
    runtime.progress.start_stage(2 * (len(token_chunks) + len(pair_chunks)))

    def count_occurrences(word_map: Array) -> Array:
        """Return the contiguous and the gapped counts: (2, sequences)."""
        matcher = SequenceMatcher(sequences, word_map)
        totals = np.zeros((2, len(sequences)), np.int64)
        tasks = [
            (partial(matcher.count_matches, occurrences.word_ids), token_chunks),
            (partial(_count_gapped_pairs, matcher, occurrences), pair_chunks),
        ]
        for total, (count_chunk, chunks) in zip(totals, tasks, strict=True):
            for chunk_counts in runtime.executor.map_lazy(count_chunk, chunks):
                total += chunk_counts
                runtime.progress.report_progress()
        return totals

    form_counts = count_occurrences(np.arange(len(lemma_ids)))
    inflected_counts = (count_occurrences(lemma_ids) - form_counts).sum(0)
    counts, gapped_counts = form_counts.astype(np.int32)
    return TermCounts(counts, gapped_counts, inflected_counts.astype(np.int32))


def _count_gapped_pairs(
    matcher: SequenceMatcher, occurrences: PairOccurrences, chunk: slice
) -> Array:
    """Count matches among the non-adjacent pairs of `chunk`, written as two-word sentences."""
    first, last, _ = occurrences.select_pairs(chunk).get_reading_order()
    is_gapped = last - first > 1
    sentences = np.full((np.count_nonzero(is_gapped), 3), BOUNDARY_ID, np.int32)
    sentences[:, 0] = occurrences.word_ids[first[is_gapped]]
    sentences[:, 1] = occurrences.word_ids[last[is_gapped]]
    return matcher.count_matches(sentences.ravel(), slice(0, sentences.size))


@compile_subroutine
def _hash_key(key: int, slot_count: int) -> int:
    product = np.uint64(key) * np.uint64(_HASH_MULTIPLIER)
    return int(np.int64(product >> np.uint64(33)) & (slot_count - 1))


@compile_kernel
def _insert_edges(keys: Array, term_ids: Array, slots: Array) -> None:
    """Store each edge's key, and `(term id + 1) * NODE_STRIDE + target node`, in a free slot."""
    for edge in range(len(keys)):
        slot = _hash_key(keys[edge], len(slots))
        while slots[slot, 0] != _EMPTY_SLOT:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot, 0] = keys[edge]
        slots[slot, 1] = (term_ids[edge] - NO_TERM) * NODE_STRIDE + INNER_NODE_BASE + edge


@compile_kernel
def _scan_tokens(
    word_ids: Array,
    start: int,
    end: int,
    token_map: Array,
    slots: Array,
    positions: Array,
    match_ids: Array,
) -> int:
    """Walk the trie from each position in [start, end); store the matches, and count them."""
    match_count = 0
    for position in range(start, end):
        upcoming = position + _PREFETCH_DISTANCE
        if upcoming + 1 < len(word_ids):
            key = token_map[word_ids[upcoming]] * NODE_STRIDE + token_map[word_ids[upcoming + 1]]
            prefetch_element(slots, 2 * _hash_key(key, len(slots)))
        node, next_position = np.int64(token_map[word_ids[position]]), position + 1
        while node >= 0 and token_map[word_ids[next_position]] >= 0:
            key = node * NODE_STRIDE + token_map[word_ids[next_position]]
            slot = _hash_key(key, len(slots))
            while slots[slot, 0] != key and slots[slot, 0] != _EMPTY_SLOT:
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot, 0] == _EMPTY_SLOT:
                break
            node, next_position = slots[slot, 1] % NODE_STRIDE, next_position + 1
            term_id = slots[slot, 1] // NODE_STRIDE + NO_TERM
            if term_id != NO_TERM:
                positions[match_count], match_ids[match_count] = position, term_id
                match_count += 1
    return match_count
