"""Observed vectors of mined terms, from their literal occurrences in all inflected forms."""

import numpy as np

from synwalk.cooccurrence.sparse import get_position_dtype, group_positions_by_word
from synwalk.model.pair_types import ADJACENT_PAIR_TYPE, NO_PAIR
from synwalk.model.term_index import NO_TERM, TermIndex, TermSequences, gather_sequences
from synwalk.phrases.context_map import ContextMap
from synwalk.phrases.contexts import ContextEncoder, Spans
from synwalk.phrases.observed import (
    GroupedOccurrences,
    ObservedForms,
    PhraseContextVectors,
    Split,
    assign_splits,
    compute_burst_weights,
    observe_forms,
    observe_halves,
)
from synwalk.runtime.runtime import Runtime
from synwalk.terms.matching import CHUNK_TOKEN_COUNT, SequenceMatcher
from synwalk.utils.arrays import (
    Array,
    compute_offsets,
    find_run_offsets,
    make_batch_slices,
    split_by_offsets,
)

_PARTITION_OCCURRENCE_COUNT = 1 << 18


class _TermOccurrences:
    """The start positions of the terms' phrases. A phrase's id is that of its first term."""

    def __init__(
        self, terms: TermSequences, passages: Array, encoder: ContextEncoder, runtime: Runtime
    ) -> None:
        word_ids = encoder.word_ids
        matcher = SequenceMatcher(terms, encoder.lemma_ids)

        def match_chunk(chunk: slice) -> tuple[Array, Array]:
            positions, phrase_ids = matcher.find_matches(word_ids, chunk)
            return positions.astype(get_position_dtype(word_ids)), phrase_ids

        chunks = make_batch_slices(len(word_ids), CHUNK_TOKEN_COUNT)
        self.positions, phrase_ids = runtime.memory.concatenate_chunks(
            runtime.executor.map_lazy(match_chunk, chunks)
        )
        self.order, self.offsets = group_positions_by_word(phrase_ids, len(terms), runtime)
        self.term_phrase_ids = matcher.match_ids
        self.index = TermIndex.from_sequences(terms)
        self.word_ids = word_ids
        self.passages = passages

    def group_occurrences(self, phrase_ids: Array) -> tuple[GroupedOccurrences, Array]:
        """Return the occurrences of `phrase_ids`, in that order, and the term id of each form.

        A phrase's forms that are not terms are one form, with the id `NO_TERM`.
        """
        counts = self.offsets[phrase_ids + 1] - self.offsets[phrase_ids]
        indices, _ = gather_sequences(self.order, self.offsets[phrase_ids], counts)
        starts, lengths = self.positions[indices], np.repeat(self.index.lengths[phrase_ids], counts)
        term_ids = self.index.find_terms(*gather_sequences(self.word_ids, starts, lengths))
        phrase_ranks = np.repeat(np.arange(len(phrase_ids)), counts)
        form_keys = phrase_ranks * (len(self.index) + 1) + term_ids
        order = np.argsort(form_keys, kind="stable")
        first = starts[order]
        last = (first + lengths - 1).astype(first.dtype)
        passage_ids = np.searchsorted(self.passages, first).astype(np.int32)
        form_offsets = find_run_offsets(form_keys[order])
        grouped = GroupedOccurrences(
            spans=Spans(first, last, compute_burst_weights(passage_ids, form_offsets)),
            passage_ids=passage_ids,
            form_offsets=form_offsets,
            phrase_offsets=compute_offsets(counts),
            is_contiguous=True,
        )
        return grouped, term_ids[order[form_offsets[:-1]]]


def observe_terms(
    terms: TermSequences,
    passages: Array,
    encoder: ContextEncoder,
    context_map: ContextMap,
    seed: int,
    runtime: Runtime,
) -> PhraseContextVectors:
    """Return one row per term, in order. Two-word terms get splits for the adjacent tensor.

    Args:
        terms: Distinct sequences that occur in the corpus, by descending count; at least one.
        passages: The position at which each passage starts.
        encoder: Holds the corpus, and sums the contexts.
        context_map: Maps the contexts to word space.
        seed: Selects the held-out terms.
        runtime: Distributes the partitions.
    """
    occurrences = _TermOccurrences(terms, passages, encoder, runtime)
    is_canonical_form = occurrences.term_phrase_ids == np.arange(len(terms))
    pair_types = np.where(terms.lengths == 2, ADJACENT_PAIR_TYPE, NO_PAIR).astype(np.int8)
    id_ranges = split_by_offsets(occurrences.offsets, _PARTITION_OCCURRENCE_COUNT)
    runtime.progress.start_stage(len(id_ranges))

    def observe_partition(id_range: tuple[int, int]) -> tuple[Array, ...]:
        phrase_ids = id_range[0] + np.flatnonzero(is_canonical_form[slice(*id_range)])
        grouped, form_term_ids = occurrences.group_occurrences(phrase_ids)
        forms = np.flatnonzero(form_term_ids != NO_TERM)
        term_ids = form_term_ids[forms]
        observed = observe_forms(
            grouped, forms, pair_types[term_ids], is_canonical_form[term_ids], encoder, context_map
        )
        runtime.progress.report_progress()
        return term_ids, *observed

    chunks = runtime.executor.map_distributed(observe_partition, id_ranges)
    term_ids, *columns = runtime.memory.concatenate_chunks(chunks)
    forms = ObservedForms(*columns).select_forms(np.argsort(term_ids))
    is_eligible = is_canonical_form & (terms.lengths == 2) & (forms.context_weights > 0)
    splits = assign_splits(forms, is_eligible, seed)
    validation, _ = occurrences.group_occurrences(np.flatnonzero(splits == Split.VALIDATION))
    half_vectors, half_weights = observe_halves(validation, encoder, context_map)
    return PhraseContextVectors(
        **forms._asdict(), splits=splits, half_vectors=half_vectors, half_weights=half_weights
    )
