"""Assemble the term table from the syntactic pairs and the mined terms."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from synwalk.composition.composer import Composer
from synwalk.model.data import ModelData
from synwalk.model.pair_statistics import PairStatistics
from synwalk.model.pair_types import (
    ADJACENT,
    PAIR_TYPE_COUNT,
    ROOT_IS_HEAD,
    TENSOR_RELATIONS,
    get_pair_groups,
    get_relation_ids,
    is_root_first,
    pack_pair_keys,
)
from synwalk.model.term_index import (
    NO_TERM,
    TermIndex,
    TermSequences,
    concatenate_sequences,
    make_pair_sequences,
)
from synwalk.model.term_table import TermRows, TermTable, build_term_table
from synwalk.phrases.observed import PhraseContextVectors, Split
from synwalk.phrases.term_vectors import TermEvidence, TermVectors, estimate_term_vectors
from synwalk.phrases.validation import UNTUNED_PRIOR, Prior
from synwalk.runtime.runtime import Runtime
from synwalk.terms.matching import TermCounts
from synwalk.terms.mining import MinedTerms
from synwalk.utils.arrays import Array

MAX_ROW_COUNT = 700_000
"""It bounds the model's size: a row takes about 70 bytes more than the dimension."""
_MIN_PARSED_FRACTION = 0.25  # of a bigram's occurrences, for its syntactic row to represent it
_MIN_LITERAL_FRACTION = 0.25  # of a listed pair's occurrences, with no word in between
_MIN_LISTED_COUNT = 2
_MIN_VERB_FRACTION = 0.75
_SUBJECT_VERB = TENSOR_RELATIONS.index("subject-verb")
_REFERENCE_TERM_COUNT = 3000
# A long term's parts predict it less well than a pair's do, so its contexts count for more.
_LONG_TERM_PRIOR_FACTOR = 0.25
_LONG_TERM_OWN_WORD_WEIGHT = 0.25


@dataclass(frozen=True)
class TermSources:
    """The terms before they have vectors.

    Attributes:
        pairs: The observed syntactic pairs.
        mined: The mined terms that no syntactic pair represents.
        observed_mined: One row for each of `mined`; None if there are none.
    """

    pairs: PhraseContextVectors
    mined: MinedTerms
    observed_mined: PhraseContextVectors | None

    @cached_property
    def sequences(self) -> TermSequences:
        """The words of the pairs, then of the mined terms."""
        pair_sequences = make_pair_sequences(self.pairs.first, self.pairs.second)
        return concatenate_sequences([pair_sequences, self.mined])


def remove_syntactic_terms(
    mined: MinedTerms, pairs: PhraseContextVectors, statistics: PairStatistics, lemma_ids: Array
) -> MinedTerms:
    """Remove the two-word terms that the parser found often enough to have observed as pairs."""
    rows = np.flatnonzero(mined.lengths == 2)
    first, second = (mined.word_ids[mined.offsets[rows] + index] for index in (0, 1))
    pair_types = statistics.infer_pair_types(first, second)
    pair_counts = statistics.count_group_pairs(first, second, pair_types)
    observed_keys = pack_pair_keys(
        lemma_ids[pairs.first], lemma_ids[pairs.second], pairs.pair_types
    )
    is_observed = np.isin(
        pack_pair_keys(lemma_ids[first], lemma_ids[second], pair_types), observed_keys
    )
    is_syntactic = is_observed & (pair_counts >= _MIN_PARSED_FRACTION * mined.counts[rows])
    return mined.select_terms(np.setdiff1d(np.arange(len(mined)), rows[is_syntactic]))


def estimate_term_table(
    data: ModelData, sources: TermSources, counts: TermCounts, runtime: Runtime
) -> TermTable:
    """Give every term its posterior vector, and index the terms.

    Args:
        data: A model with its tensors and their self-checks, but no terms.
        sources: The terms and their observed vectors.
        counts: The counts of `sources.sequences`.
        runtime: Supplies the threads and the memory budget, and reports progress.
    """
    pair_rows = _select_pair_rows(sources, data.pair_statistics)
    runtime.progress.start_stage(len(pair_rows) + len(sources.mined))
    builder = _RowBuilder(data, sources, counts, runtime)
    parts = [builder.build_pair_rows(pair_rows)]
    if sources.observed_mined is not None:
        parts.append(builder.build_adjacent_rows(sources.observed_mined))
        two_word_terms = build_term_table(parts, data.lemma_ids, runtime.memory)
        parts = [two_word_terms, builder.build_long_rows(sources.observed_mined, two_word_terms)]
    return build_term_table(parts, data.lemma_ids, runtime.memory)


def _select_pair_rows(sources: TermSources, statistics: PairStatistics) -> Array:
    """Return the pairs to store. Beyond `MAX_ROW_COUNT`, each mined term replaces one pair.

    Of the pairs with the lowest context weight, the less associated half is removed. Their
    composed vectors are close to their posteriors.
    """
    pairs = sources.pairs
    excess_count = len(pairs) + len(sources.mined) - MAX_ROW_COUNT
    removed_count = min(max(excess_count, 0), len(sources.mined))
    weakest = np.argsort(pairs.context_weights, kind="stable")[: 2 * removed_count]
    association = statistics.compute_association(
        pairs.first[weakest], pairs.second[weakest], pairs.pair_types[weakest]
    )
    removed = weakest[np.argsort(association, kind="stable")[:removed_count]]
    return np.delete(np.arange(len(pairs)), removed)


class _RowBuilder:
    """Builds the rows of each sort of term."""

    def __init__(
        self, data: ModelData, sources: TermSources, counts: TermCounts, runtime: Runtime
    ) -> None:
        self._data = data
        self._sources = sources
        self._counts = counts
        self._runtime = runtime
        self._composer = Composer(data)
        self._priors = np.array(list(_collect_priors(data).values()))

    def build_pair_rows(self, rows: Array) -> TermRows:
        pairs, statistics = self._sources.pairs, self._data.pair_statistics
        first, second = pairs.first[rows], pairs.second[rows]
        sequences = make_pair_sequences(first, second)
        pair_groups = get_pair_groups(pairs.pair_types[rows])
        pair_types, is_main = statistics.resolve_group_types(first, second, pair_groups)
        mined_index = TermIndex.from_sequences(self._sources.mined)
        is_main &= mined_index.find_terms(sequences.word_ids, sequences.offsets) == NO_TERM
        counts, gapped_counts = self._counts.counts[rows], self._counts.gapped_counts[rows]
        min_counts = np.maximum(_MIN_LITERAL_FRACTION * (counts + gapped_counts), _MIN_LISTED_COUNT)
        is_complete = self._sources.mined.mask_complete_pairs(first, second)
        is_complete &= get_relation_ids(pair_types) != _SUBJECT_VERB  # the start of a clause
        return TermRows(
            word_ids=sequences.word_ids,
            offsets=sequences.offsets,
            pair_types=pair_types,
            counts=counts,
            gapped_counts=gapped_counts,
            inflected_counts=self._counts.inflected_counts[rows],
            pair_counts=pairs.counts[rows].astype(np.uint32),
            evidence=pairs.evidence[rows].astype(np.uint32),
            association=statistics.compute_association(first, second, pair_types),
            is_listed=is_main & is_complete & (counts >= min_counts),
            is_main=is_main,
            is_canonical_form=pairs.is_canonical_form[rows],
            **self._estimate_pairs(pairs, rows)._asdict(),
        )

    def build_adjacent_rows(self, observed: PhraseContextVectors) -> TermRows:
        rows = np.flatnonzero(self._sources.mined.lengths == 2)
        return self._build_mined_rows(observed, rows, self._estimate_pairs(observed, rows))

    def build_long_rows(self, observed: PhraseContextVectors, sub_terms: TermTable) -> TermRows:
        """Estimate the terms of three or more words, composing each from its `sub_terms`."""
        mined, vectors = self._sources.mined, self._data.vectors
        composer = Composer(replace(self._data, terms=sub_terms))
        prior_weight, noise = self._priors[TENSOR_RELATIONS.index(ADJACENT)]

        def get_evidence(rows: Array) -> TermEvidence:
            return TermEvidence(
                observed=observed.get_vectors(rows),
                context_weights=observed.context_weights[rows],
                composed=composer.compose_sequences(*mined.select_sequences(rows)),
                word_sums=mined.sum_word_values(rows, vectors),
                prior_weights=np.full(len(rows), _LONG_TERM_PRIOR_FACTOR * prior_weight),
                noise=np.full(len(rows), noise),
                own_word_weight=_LONG_TERM_OWN_WORD_WEIGHT,
            )

        rows = np.flatnonzero(mined.lengths > 2)
        reference_rows = rows[mined.is_listed[rows]][:_REFERENCE_TERM_COUNT]
        estimates = self._estimate_rows(get_evidence, rows, reference_rows)
        return self._build_mined_rows(observed, rows, estimates)

    def _estimate_pairs(self, observed: PhraseContextVectors, rows: Array) -> TermVectors:
        def get_evidence(rows: Array) -> TermEvidence:
            pairs = observed.first[rows], observed.second[rows], observed.pair_types[rows]
            prior_weights, noise = self._priors[get_relation_ids(observed.pair_types[rows])].T
            return TermEvidence(
                observed=observed.get_vectors(rows),
                context_weights=observed.context_weights[rows],
                composed=self._composer.compose_pairs(*pairs, "posterior"),
                word_sums=self._composer.compose_pairs(*pairs, "additive"),
                prior_weights=prior_weights,
                noise=noise,
            )

        is_held_out = np.isin(observed.splits[rows], (Split.VALIDATION, Split.TEST))
        return self._estimate_rows(get_evidence, rows, rows[is_held_out])

    def _estimate_rows(
        self, get_evidence: Callable[[Array], TermEvidence], rows: Array, reference_rows: Array
    ) -> TermVectors:
        dim = self._data.vectors.shape[1]
        return estimate_term_vectors(get_evidence, rows, reference_rows, dim, self._runtime)

    def _build_mined_rows(
        self, observed: PhraseContextVectors, rows: Array, estimates: TermVectors
    ) -> TermRows:
        mined, count_rows = self._sources.mined, len(self._sources.pairs) + rows
        word_ids, offsets = mined.select_sequences(rows)
        return TermRows(
            word_ids=word_ids,
            offsets=offsets,
            pair_types=observed.pair_types[rows],
            counts=self._counts.counts[count_rows],
            gapped_counts=self._counts.gapped_counts[count_rows],
            inflected_counts=self._counts.inflected_counts[count_rows],
            pair_counts=np.zeros(len(rows), np.uint32),
            evidence=observed.evidence[rows].astype(np.uint32),
            association=mined.association[rows],
            is_listed=mined.is_listed[rows] & ~self._mask_clause_fragments(word_ids, offsets),
            is_main=np.ones(len(rows), bool),
            is_canonical_form=observed.is_canonical_form[rows],
            **estimates._asdict(),
        )

    def _mask_clause_fragments(self, word_ids: Array, offsets: Array) -> Array:
        """Return which terms have a verb at an edge, such as "agreed to buy".

        Phrasal verbs are exempt, as is a participle with its noun ("developing countries"). Only
        the parser identifies verbs, so without parsed text there are none.
        """
        first, last = word_ids[offsets[:-1]], word_ids[offsets[1:] - 1]
        is_verb, is_noun = _find_verbs_and_nouns(self._data.pair_statistics)
        is_particle = ~self._sources.mined.can_end[last]
        is_exempt = (np.diff(offsets) == 2) & (is_particle | is_noun[last])
        is_fragment: Array = (is_verb[first] & ~is_exempt) | is_verb[last]
        return is_fragment


def _find_verbs_and_nouns(statistics: PairStatistics) -> tuple[Array, Array]:
    """Return whether each word is usually the verb of its syntactic pairs, and usually the root."""
    pair_types = np.arange(PAIR_TYPE_COUNT)
    other_slots = is_root_first(pair_types).astype(int)
    root_counts = statistics.roles[:, 1 - other_slots, pair_types]
    other_counts = statistics.roles[:, other_slots, pair_types]
    verb_counts = other_counts[:, ~ROOT_IS_HEAD[get_relation_ids(pair_types)]].sum(1)
    totals = statistics.roles.sum((1, 2)) + 1
    return verb_counts > _MIN_VERB_FRACTION * totals, root_counts.sum(1) > totals / 2


def _collect_priors(data: ModelData) -> Mapping[str, Prior]:
    """Return each relation's prior. Without its own, `adjacent` takes the others' median."""
    tuned = {
        name: Prior(relation.validation.prior_weight, relation.validation.noise)
        for name, relation in data.metadata.relations.items()
        if relation.validation
    }
    if tuned:
        tuned.setdefault(ADJACENT, Prior(*np.median(list(tuned.values()), axis=0)))
    return {name: tuned.get(name, UNTUNED_PRIOR) for name in TENSOR_RELATIONS}
