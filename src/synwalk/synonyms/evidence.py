"""Measure candidate pairs in the corpus, during training. This module imports Numba."""

from collections import Counter
from collections.abc import Sequence
from operator import ne
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from synwalk.corpus.shards import Shard
from synwalk.corpus.vocabulary import Vocabulary
from synwalk.model.data import ModelData
from synwalk.model.synonym_evidence import GAP_LIMITS, SynonymEvidence
from synwalk.model.term_index import TermSequences
from synwalk.runtime.compilation import compile_kernel
from synwalk.runtime.runtime import Runtime
from synwalk.synonyms.candidates import propose_pairs
from synwalk.synonyms.definitions import CONNECTORS, Definition, count_definitions
from synwalk.synonyms.lexicon import Lexicon
from synwalk.terms.matching import SequenceMatcher
from synwalk.text.privacy import MIN_REVEALED_COUNT
from synwalk.utils.arrays import Array, compute_offsets, compute_string_offsets, pack_strings

_NO_WORD = -1
_CONTEXT_WORD_COUNT = 3000
_CONTEXT_PUNCTUATION = b',.("-'
_CURLY_QUOTES = frozenset("“”„«»")
_NUMBER_CONTEXT = _CONTEXT_WORD_COUNT + len(_CONTEXT_PUNCTUATION)
_CONTEXT_COUNT = _NUMBER_CONTEXT + 1
_CONTEXT_SMOOTHING = 0.75


class _ShardCounts(NamedTuple):
    """Counts that add up over shards."""

    left_contexts: csr_array  # (entries, contexts)
    right_contexts: csr_array
    gap_counts: Array  # (pairs, gaps)
    case_counts: Array  # (words, 2): occurrences inside a sentence, in lower case and capitalized
    long_form_counts: Array


def build_synonym_evidence(
    data: ModelData, shards: Sequence[Shard], vocabulary: Vocabulary, runtime: Runtime
) -> SynonymEvidence:
    """Propose pairs from the final vectors of `data`, and count their evidence in `shards`."""
    lexicon = Lexicon(data)
    runtime.progress.start_stage(len(shards) + 1)
    pairs = propose_pairs(lexicon, runtime)

    def get_type_word_ids(shard_index: int) -> Array:
        word_ids = vocabulary.get_type_word_ids(shard_index)
        return np.where(word_ids < len(vocabulary), word_ids, _NO_WORD)

    shard_definitions = runtime.executor.map_lazy(
        lambda index: count_definitions(shards[index], get_type_word_ids(index), lexicon),
        range(len(shards)),
    )
    definition_counts = sum(shard_definitions, Counter[Definition]())
    definitions = sorted(
        definition for definition, count in definition_counts.items() if count >= MIN_REVEALED_COUNT
    )
    runtime.progress.report_progress()

    counter = _ShardCounter(lexicon, pairs.entry_ids, definitions)
    shard_counts = runtime.executor.map_lazy(
        lambda index: counter.count_shard(shards[index], get_type_word_ids(index)),
        range(len(shards)),
    )
    totals = next(shard_counts)
    for counts in shard_counts:
        totals = _ShardCounts(*(total + part for total, part in zip(totals, counts, strict=True)))
        runtime.progress.report_progress()

    context_cosines = [
        _compute_ppmi_cosines(contexts, counter.pair_rows)
        for contexts in (totals.left_contexts, totals.right_contexts)
    ]
    case_counts = _hide_single_counts(totals.case_counts)
    return SynonymEvidence(
        *pairs,
        context_cosines=np.column_stack(context_cosines).astype(np.float16),
        gap_counts=_hide_single_counts(totals.gap_counts).clip(max=0xFFFF).astype(np.uint16),
        capitalized_shares=(case_counts[:, 1] / case_counts.sum(1).clip(1)).astype(np.float16),
        packed_definitions=pack_strings(
            [f"{lexicon.words[acronym_id]}\t{' '.join(words)}" for acronym_id, words in definitions]
        ),
        definition_counts=np.array([definition_counts[key] for key in definitions], np.int32),
        long_form_counts=totals.long_form_counts.astype(np.int32),
    )


def _hide_single_counts(counts: Array) -> Array:
    return np.where(counts >= MIN_REVEALED_COUNT, counts, 0)


class _ShardCounter:
    """Counts the entries of the candidate pairs, each of which has one row.

    Attributes:
        pair_rows: (pairs, 2): the rows of each pair's entries.
    """

    def __init__(self, lexicon: Lexicon, pairs: Array, definitions: Sequence[Definition]) -> None:
        entry_ids, pair_rows = np.unique(pairs, return_inverse=True)
        self.pair_rows = pair_rows.reshape(-1, 2)
        self._word_count, self._row_count = lexicon.word_count, len(entry_ids)
        self._first_term_row = int(entry_ids.searchsorted(lexicon.word_count))
        self._word_rows = np.full(lexicon.word_count + 1, _NO_WORD, np.int32)
        self._word_rows[entry_ids[: self._first_term_row]] = np.arange(self._first_term_row)

        word_map = np.arange(lexicon.word_count)
        term_ids = entry_ids[self._first_term_row :] - lexicon.word_count
        self._terms = TermSequences(*lexicon.data.terms.select_sequences(term_ids))
        self._term_matcher = SequenceMatcher(self._terms, word_map)
        self._long_forms = _LongFormCounter(lexicon, definitions)

        order = np.argsort(self.pair_rows.ravel(), kind="stable")
        self._partner_offsets = compute_offsets(np.bincount(self.pair_rows.ravel()))
        self._partner_rows = self.pair_rows[:, ::-1].ravel()[order].astype(np.int32)
        self._partner_pairs = (order // 2).astype(np.int32)

    def count_shard(self, shard: Shard, type_word_ids: Array) -> _ShardCounts:
        type_offsets = compute_string_offsets(shard.packed_types)
        first_bytes = shard.packed_types[type_offsets[:-1]]
        types = shard.unpack_types()
        is_curly_quote = np.fromiter(map(_CURLY_QUOTES.__contains__, types), bool, len(types))
        first_bytes[is_curly_quote] = ord('"')
        word_ids = np.append(type_word_ids.take(shard.tokens), np.int32(_NO_WORD))
        rows, starts, ends = self._locate_entries(word_ids)

        type_contexts = np.where(type_word_ids < _CONTEXT_WORD_COUNT, type_word_ids, _NO_WORD)
        type_contexts[np.isin(first_bytes, list(b"0123456789"))] = _NUMBER_CONTEXT
        for index, mark in enumerate(_CONTEXT_PUNCTUATION):
            type_contexts[first_bytes == mark] = _CONTEXT_WORD_COUNT + index
        contexts = np.append(type_contexts.take(shard.tokens), np.int32(_NO_WORD))

        gap_counts = np.zeros((len(self.pair_rows), len(GAP_LIMITS)), np.int64)
        partners = self._partner_offsets, self._partner_rows, self._partner_pairs
        gap_columns = np.searchsorted(GAP_LIMITS, np.arange(GAP_LIMITS[-1] + 1))
        _count_gaps(rows, starts, ends, shard.documents, *partners, gap_columns, gap_counts)

        is_connector = np.isin(first_bytes, list(CONNECTORS))[shard.tokens]
        return _ShardCounts(
            self._count_contexts(rows, contexts[starts - 1]),
            self._count_contexts(rows, contexts[ends]),
            gap_counts,
            self._count_cases(shard, types, type_word_ids),
            self._long_forms.count_matches(word_ids[np.append(~is_connector, True)]),
        )

    def _locate_entries(self, word_ids: Array) -> tuple[Array, Array, Array]:
        """Return the row, start and end of each occurrence, by ascending start."""
        token_rows = self._word_rows.take(word_ids)
        word_starts = np.flatnonzero(token_rows >= 0)
        term_starts, terms = self._term_matcher.find_matches(word_ids, slice(0, len(word_ids) - 1))
        indices = word_starts.searchsorted(term_starts)
        return (
            np.insert(token_rows[word_starts], indices, self._first_term_row + terms),
            np.insert(word_starts, indices, term_starts),
            np.insert(word_starts + 1, indices, term_starts + self._terms.lengths[terms]),
        )

    def _count_contexts(self, rows: Array, contexts: Array) -> csr_array:
        keys = (rows * np.int32(_CONTEXT_COUNT) + contexts)[contexts >= 0]
        keys, counts = np.unique(keys, return_counts=True)
        offsets = keys.searchsorted(np.arange(self._row_count + 1) * _CONTEXT_COUNT)
        matrix = counts.astype(np.int32), keys % _CONTEXT_COUNT, offsets.astype(np.int32)
        return csr_array(matrix, shape=(self._row_count, _CONTEXT_COUNT))

    def _count_cases(self, shard: Shard, types: list[str], type_word_ids: Array) -> Array:
        """Count the words that follow a lower-case word, and so begin no sentence or heading."""
        is_lower_case = np.fromiter(map(str.islower, types), bool, len(types))
        inner_tokens = shard.tokens[1:][is_lower_case[shard.tokens[:-1]]]
        type_counts = np.bincount(inner_tokens, minlength=len(types))
        is_cased = np.fromiter(map(ne, types, map(str.lower, types)), np.int8, len(types))
        counts = np.zeros((self._word_count + 1, 2), np.int64)
        np.add.at(counts, (type_word_ids, is_cased), type_counts)
        return counts[:-1]


class _LongFormCounter:
    """Counts long forms, ignoring their connectors and any words outside the vocabulary."""

    def __init__(self, lexicon: Lexicon, definitions: Sequence[Definition]) -> None:
        sequences = [
            [lexicon.word_ids[word] for word in definition.long_form if word in lexicon.word_ids]
            for definition in definitions
        ]
        self._is_term = np.array([len(sequence) > 1 for sequence in sequences], bool)
        self._first_word_ids = np.array([sequence[0] for sequence in sequences], np.int64)
        terms = [sequence for sequence in sequences if len(sequence) > 1]
        word_ids = np.array([word_id for term in terms for word_id in term], np.int32)
        offsets = compute_offsets([len(term) for term in terms])
        self._word_count = lexicon.word_count
        self._matcher = SequenceMatcher(
            TermSequences(word_ids, offsets), np.arange(lexicon.word_count)
        )

    def count_matches(self, word_ids: Array) -> Array:
        counts = np.bincount(word_ids + 1, minlength=self._word_count + 1)[self._first_word_ids + 1]
        counts[self._is_term] = self._matcher.count_matches(word_ids, slice(0, len(word_ids) - 1))
        return counts


def _compute_ppmi_cosines(counts: csr_array, pair_rows: Array) -> Array:
    """Return the cosine of each pair's rows, after weighting `counts` (entries, contexts).

    weight = log(1 + count) * max(PMI, 0), with context probabilities raised to 0.75.
    """
    context_weights = counts.sum(0) ** _CONTEXT_SMOOTHING
    row_totals = np.repeat(counts.sum(1), np.diff(counts.indptr))
    expected = row_totals * (context_weights / max(context_weights.sum(), 1))[counts.indices]
    weights = np.log(counts.data / expected).clip(0) * np.log1p(counts.data)
    return _compute_sparse_cosines(counts.indptr, counts.indices, weights, pair_rows)


@compile_kernel
def _compute_sparse_cosines(offsets: Array, columns: Array, values: Array, pairs: Array) -> Array:
    """Return the cosines of pairs of rows of a CSR matrix with `_CONTEXT_COUNT` columns."""
    cosines, dense_row = np.zeros(len(pairs)), np.zeros(_CONTEXT_COUNT)
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        dot = first_square = second_square = 0.0
        for index in range(offsets[first], offsets[first + 1]):
            dense_row[columns[index]] = values[index]
            first_square += values[index] ** 2
        for index in range(offsets[second], offsets[second + 1]):
            dot += dense_row[columns[index]] * values[index]
            second_square += values[index] ** 2
        for index in range(offsets[first], offsets[first + 1]):
            dense_row[columns[index]] = 0
        if dot > 0:
            cosines[pair] = dot / np.sqrt(first_square * second_square)
    return cosines


@compile_kernel
def _count_gaps(
    rows: Array,
    starts: Array,
    ends: Array,
    document_offsets: Array,
    partner_offsets: Array,
    partner_rows: Array,
    partner_pairs: Array,
    gap_columns: Array,
    gap_counts: Array,
) -> None:
    """Count the gap between a pair's entries wherever one follows the other in a document."""
    last_ends = np.full(len(partner_offsets), -1, np.int64)
    document = 0
    for index in range(len(rows)):
        row, start = rows[index], starts[index]
        while document_offsets[document + 1] <= start:
            document += 1
        min_end = max(document_offsets[document], last_ends[row], start - len(gap_columns))
        for partner in range(partner_offsets[row], partner_offsets[row + 1]):
            partner_end = last_ends[partner_rows[partner]]
            if min_end < partner_end <= start:
                gap_counts[partner_pairs[partner], gap_columns[start - partner_end]] += 1
        last_ends[row] = ends[index]
