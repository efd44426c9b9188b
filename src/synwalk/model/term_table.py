"""The model's multi-word terms: their words, counts and vectors.

A term is a syntactic pair or a contiguous sequence of 2 to 6 words. Its vector is stored as an
int8 residual to the sum of its word vectors:

    vector = sum of word vectors + step * codes
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from synwalk.model.pair_types import NO_PAIR, get_pair_groups, pack_pair_key, pack_pair_keys
from synwalk.model.term_index import (
    NO_TERM,
    TermIndex,
    TermSequences,
    concatenate_sequences,
    make_pair_sequences,
)
from synwalk.runtime.memory import MemoryBudget
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, find_sorted, make_batch_slices
from synwalk.utils.linalg import compute_row_dots

UNKNOWN_COUNT = -1
"""A count that was not recorded, as in a model migrated from format 2."""
BATCH_SIZE = 4096
_SCAN_BATCH_SIZE = 512  # rows whose float32 copy stays in the processor's cache


def quantize_rows(vectors: Array) -> tuple[Array, Array]:
    """Return int8 codes (n, dim) and float32 steps (n,). A cosine changes by about 0.001."""
    steps = np.maximum(np.abs(vectors).max(1, initial=0) / np.float32(127), np.float32(1e-30))
    return np.rint(vectors / steps[:, None]).astype(np.int8), steps


class EncodedVectors(NamedTuple):
    """Term vectors in their stored form; the fields are those of `TermRows`."""

    codes: Array
    steps: Array
    norms: Array


def encode_term_vectors(vectors: Array, word_sums: Array) -> EncodedVectors:
    """Quantize `vectors` (n, dim) as residuals to the sums of their word vectors (n, dim)."""
    codes, steps = quantize_rows(vectors - word_sums)
    decoded = word_sums + codes * steps[:, None]
    return EncodedVectors(codes, steps, np.sqrt(compute_row_dots(decoded, decoded)))


@dataclass(frozen=True)
class TermRows(TermSequences):
    """Terms in any order. Every array below has one row per term.

    Forms such as "raise taxes" and "raised tax" have the same lemmas and pool their evidence.
    The most frequent form has a row, as does every other frequent form. Two words that occur in
    several relation groups have a row for each.
    """

    pair_types: Array  # int8; NO_PAIR for three or more words
    counts: Array  # int32: occurrences as consecutive tokens, or UNKNOWN_COUNT
    gapped_counts: Array  # int32: as a parsed pair that is not adjacent, or UNKNOWN_COUNT
    inflected_counts: Array  # int32: in the other forms of its lemmas, or UNKNOWN_COUNT
    pair_counts: Array  # uint32: as a parsed pair in this row's relation group
    evidence: Array  # uint32: the occurrences, in all forms, behind the observed vector
    association: Array  # signed log-likelihood ratio G^2
    is_listed: Array  # bool: a complete term, which searches and rankings may return
    is_main: Array  # bool: the row that its word sequence finds when no relation is given
    is_canonical_form: Array  # bool: the row that forms without a row of their own find
    shares: Array  # float32: the observed vector's share of the posterior
    literalness: Array  # float32: the cosine between the observed and the composed vector
    codes: Array  # (term count, dim) int8
    steps: Array  # float32
    norms: Array  # float32: the length of the decoded vector

    @cached_property
    def frequencies(self) -> Array:
        """The literal counts, or the parsed pair counts where those are unknown."""
        return np.where(self.counts == UNKNOWN_COUNT, self.pair_counts, self.counts)

    def get_vectors(self, term_ids: Array | slice, word_vectors: Array) -> Array:
        """Decode the vectors of `term_ids`, given the model's `word_vectors`: (n, dim) float32."""
        vectors = self.sum_word_values(term_ids, word_vectors)
        vectors += self.get_residuals(term_ids)
        return vectors

    def get_vector(self, term_id: int, word_vectors: Array) -> Array:
        """Decode one term's vector, faster than `get_vectors` does: (dim,) float32."""
        first, second, *remaining = self.get_word_ids(term_id)
        vector: Array = word_vectors[first] + word_vectors[second]
        for word_id in remaining:
            vector += word_vectors[word_id]
        vector += self.codes[term_id] * self.steps[term_id]
        return vector

    def get_residuals(self, term_ids: Array | slice, scale: float = 1.0) -> Array:
        """Return `scale` times what the terms add to their word sums: (n, dim) float32."""
        return self.codes[term_ids] * (self.steps[term_ids, None] * np.float32(scale))

    def select_rows(self, term_ids: Array) -> "TermRows":
        """Return a copy of the rows `term_ids`."""
        columns = {name: getattr(self, name)[term_ids] for name in _COLUMN_NAMES}
        return TermRows(*self.select_sequences(term_ids), **columns)


_COLUMN_NAMES = tuple(field.name for field in fields(TermRows)[len(fields(TermSequences)) :])


@dataclass(frozen=True)
class TermTable(TermIndex, TermRows):
    """Indexed terms: the listed ones first, and each part by descending frequency."""

    variant_keys: Array  # sorted pair keys of the two-word rows that are not main rows
    variant_term_ids: Array
    lemma_keys: Array  # sorted pair keys of the lemmas of canonical two-word rows
    lemma_term_ids: Array

    @classmethod
    def create_empty(cls) -> "TermTable":
        """Return the table of a model without terms."""
        integers, floats = np.zeros(0, np.int32), np.zeros(0, np.float32)
        columns: dict[str, Array] = dict.fromkeys(_COLUMN_NAMES, integers)
        columns |= dict.fromkeys(("association", "shares", "literalness", "steps", "norms"), floats)
        columns |= dict.fromkeys(("is_listed", "is_main", "is_canonical_form"), np.zeros(0, bool))
        columns["codes"] = np.zeros((0, 0), np.int8)
        sequences = make_pair_sequences(integers, integers)
        return _index_rows(TermRows(sequences.word_ids, sequences.offsets, **columns), integers)

    @cached_property
    def listed_count(self) -> int:
        """The number of listed terms, whose ids are `range(listed_count)`."""
        return int(np.count_nonzero(self.is_listed))

    def find_pairs(self, first: Array, second: Array, pair_types: Array, lemma_ids: Array) -> Array:
        """Find word pairs in a given relation.

        Args:
            first: The first word ids, shape (n,).
            second: The second word ids, shape (n,).
            pair_types: Shape (n,). Only their relation groups matter.
            lemma_ids: The lemma of each word of the vocabulary.

        Returns:
            Shape (n,): the pair's term id, else that of its canonical form, else `NO_TERM`.
        """
        pairs = make_pair_sequences(first, second)
        term_ids = self.find_terms(pairs.word_ids, pairs.offsets)
        rows = np.flatnonzero(term_ids != NO_TERM)
        main_groups = get_pair_groups(self.pair_types[term_ids[rows]])
        term_ids[rows[main_groups != get_pair_groups(pair_types[rows])]] = NO_TERM
        for keys, key_term_ids, first_ids, second_ids in (
            (self.variant_keys, self.variant_term_ids, first, second),
            (self.lemma_keys, self.lemma_term_ids, lemma_ids[first], lemma_ids[second]),
        ):
            rows = np.flatnonzero((term_ids == NO_TERM) & (pair_types != NO_PAIR))
            query_keys = pack_pair_keys(first_ids[rows], second_ids[rows], pair_types[rows])
            indices = find_sorted(keys, query_keys)
            term_ids[rows[indices >= 0]] = key_term_ids[indices[indices >= 0]]
        return term_ids

    def find_canonical_pair(self, first_lemma: int, second_lemma: int, pair_type: int) -> int:
        """Return the id of the canonical form of one pair of lemmas, or `NO_TERM`."""
        key = pack_pair_key(first_lemma, second_lemma, pair_type)
        index = int(self.lemma_keys.searchsorted(key))
        is_found = index < len(self.lemma_keys) and self.lemma_keys.item(index) == key
        return (
            int(self.lemma_term_ids.item(index)) if is_found and pair_type != NO_PAIR else NO_TERM
        )

    def compute_cosines(self, unit_queries: Array, word_dots: Array, term_count: int) -> Array:
        """Compute cosines to the first `term_count` terms without decoding their vectors.

        Args:
            unit_queries: Shape (query count, dim), float32, of unit length.
            word_dots: `unit_queries @ word_vectors.T`, shape (query count, vocabulary size).
            term_count: The number of terms to score.

        Returns:
            Shape (query count, term_count), float32.
        """
        dots = np.empty((term_count, len(unit_queries)), np.float32)
        for batch in make_batch_slices(term_count, _SCAN_BATCH_SIZE):
            np.matmul(self.codes[batch].astype(np.float32), unit_queries.T, out=dots[batch])
        dots *= self.steps[:term_count, None]
        dots += self.sum_word_values(slice(term_count), np.ascontiguousarray(word_dots.T))
        dots /= np.maximum(self.norms[:term_count, None], np.float32(1e-30))
        return dots.T

    def replace_vectors(
        self, get_vectors: Callable[[slice], Array], word_vectors: Array, runtime: Runtime
    ) -> Self:
        """Return the same terms with other vectors, which may be in another space.

        Args:
            get_vectors: Returns the new float32 vectors of a range of term ids.
            word_vectors: The word vectors of the new space.
            runtime: Runs `get_vectors` on its threads.
        """
        codes = runtime.memory.allocate_array((len(self), word_vectors.shape[1]), np.int8)
        steps, norms = np.empty((2, len(self)), np.float32)

        def encode_batch(batch: slice) -> None:
            word_sums = self.sum_word_values(batch, word_vectors)
            encoded = encode_term_vectors(get_vectors(batch), word_sums)
            codes[batch], steps[batch], norms[batch] = encoded

        runtime.executor.map_items(encode_batch, make_batch_slices(len(self), BATCH_SIZE))
        return replace(self, codes=codes, steps=steps, norms=norms)


def build_term_table(
    parts: Sequence[TermRows], lemma_ids: Array, memory: MemoryBudget | None = None
) -> TermTable:
    """Merge, sort and index rows.

    Args:
        parts: The rows, all of one dimension. Of main rows with equal words, the one that sorts
            first is found.
        lemma_ids: The lemma of each word of the vocabulary.
        memory: Allocates the columns. Default: no limit.
    """
    parts = [part for part in parts if len(part)]
    if not parts:
        return TermTable.create_empty()
    frequencies = np.concatenate([part.frequencies for part in parts]).astype(np.int64)
    is_listed = np.concatenate([part.is_listed for part in parts])
    order = np.lexsort((-frequencies, ~is_listed))
    term_ids = np.empty_like(order)
    term_ids[order] = np.arange(len(order))
    part_term_ids = np.split(term_ids, np.cumsum([len(part) for part in parts[:-1]], dtype=int))

    columns = {}
    for name in _COLUMN_NAMES:
        template = getattr(parts[0], name)
        shape = (len(order), *template.shape[1:])
        columns[name] = (memory or MemoryBudget()).allocate_array(shape, template.dtype)
        for part, destinations in zip(parts, part_term_ids, strict=True):
            columns[name][destinations] = getattr(part, name)
    word_ids, offsets = concatenate_sequences(parts).select_sequences(order)
    return _index_rows(TermRows(word_ids, offsets, **columns), lemma_ids)


def _index_rows(rows: TermRows, lemma_ids: Array) -> TermTable:
    """Add the lookup arrays to sorted `rows`."""

    def sort_pair_keys(mask: Array, word_map: Array) -> tuple[Array, Array]:
        term_ids = np.flatnonzero(mask & (rows.pair_types != NO_PAIR))
        starts = rows.offsets[term_ids]
        first, second = word_map[rows.word_ids[starts]], word_map[rows.word_ids[starts + 1]]
        keys = pack_pair_keys(first, second, rows.pair_types[term_ids])
        order = np.argsort(keys, kind="stable")
        return keys[order], term_ids[order].astype(np.int32)

    index = TermIndex.from_sequences(rows, np.flatnonzero(rows.is_main))
    variant_keys, variant_term_ids = sort_pair_keys(~rows.is_main, np.arange(len(lemma_ids)))
    lemma_keys, lemma_term_ids = sort_pair_keys(rows.is_canonical_form, lemma_ids)
    return TermTable(
        **{field.name: getattr(rows, field.name) for field in fields(TermRows)},
        trie_keys=index.trie_keys,
        trie_term_ids=index.trie_term_ids,
        variant_keys=variant_keys,
        variant_term_ids=variant_term_ids,
        lemma_keys=lemma_keys,
        lemma_term_ids=lemma_term_ids,
    )
