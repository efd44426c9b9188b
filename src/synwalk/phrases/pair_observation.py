"""Group the occurrences of syntactic pairs into phrases and forms, and observe them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from synwalk.cooccurrence.occurrences import PairOccurrences
from synwalk.model.pair_statistics import PairStatistics, mask_group_types
from synwalk.model.pair_types import pack_pair_keys
from synwalk.phrases.context_map import ContextMap
from synwalk.phrases.contexts import ContextEncoder, Spans
from synwalk.phrases.observed import (
    MIN_COUNT,
    MIN_FORM_COUNT,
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
from synwalk.utils.arrays import Array, find_run_offsets

MAX_PHRASE_COUNT = 750_000
"""With more phrases than this, the minimum count rises. It bounds the model's size."""
_HISTOGRAM_SIZE = 10_001  # higher phrase counts fall in the last bin

type Partition = Callable[[], PairOccurrences]


def observe_pairs(
    occurrences: PairOccurrences,
    statistics: PairStatistics,
    encoder: ContextEncoder,
    context_map: ContextMap,
    seed: int,
    runtime: Runtime,
) -> PhraseContextVectors:
    """Observe each pair that is frequent enough, in partitions by the lemma of its first word.

    Rows are sorted by first lemma, second lemma, relation group, first word and second word.
    """
    lemma_ids, executor = encoder.lemma_ids, runtime.executor
    partitions = occurrences.partition_by_word(
        lambda pairs: lemma_ids[pairs.get_first_word_ids()], runtime
    )
    runtime.progress.start_stage(len(partitions))
    min_count = MIN_COUNT
    if len(occurrences.heads) > MAX_PHRASE_COUNT * MIN_COUNT:
        min_count = _find_min_count(partitions, lemma_ids, runtime)

    def observe_partition(load_partition: Partition) -> ObservedForms:
        forms = _observe_partition(load_partition(), min_count, statistics, encoder, context_map)
        runtime.progress.report_progress()
        return forms

    chunks = executor.map_distributed(observe_partition, partitions)
    forms = ObservedForms(*runtime.memory.concatenate_chunks(chunks))
    splits = assign_splits(forms, forms.is_canonical_form, seed)
    validation = forms.select_forms(np.flatnonzero(splits == Split.VALIDATION))
    validation_keys = pack_pair_keys(
        lemma_ids[validation.first], lemma_ids[validation.second], validation.pair_types
    )
    observe_validation = partial(_observe_partition_halves, validation_keys, encoder, context_map)
    half_vectors, half_weights = runtime.memory.concatenate_chunks(
        executor.map_distributed(observe_validation, partitions)
    )
    return PhraseContextVectors(
        **forms._asdict(), splits=splits, half_vectors=half_vectors, half_weights=half_weights
    )


def _find_min_count(partitions: Sequence[Partition], lemma_ids: Array, runtime: Runtime) -> int:
    """Return the lowest minimum count that leaves at most `MAX_PHRASE_COUNT` phrases."""

    def compute_histogram(load_partition: Partition) -> Array:
        _, counts = np.unique(_compute_phrase_keys(load_partition(), lemma_ids), return_counts=True)
        return np.bincount(np.minimum(counts, _HISTOGRAM_SIZE - 1), minlength=_HISTOGRAM_SIZE)

    histogram = np.sum(list(runtime.executor.map_distributed(compute_histogram, partitions)), 0)
    phrase_counts_by_threshold = np.cumsum(histogram[::-1])
    return max(MIN_COUNT, int(np.count_nonzero(phrase_counts_by_threshold > MAX_PHRASE_COUNT)))


def _observe_partition(
    pairs: PairOccurrences,
    min_count: int,
    statistics: PairStatistics,
    encoder: ContextEncoder,
    context_map: ContextMap,
) -> ObservedForms:
    """Observe each frequent phrase's canonical form, and its other frequent forms."""
    grouped, occurrence_types = _group_pairs(pairs, encoder.lemma_ids)
    form_counts, form_phrases = np.diff(grouped.form_offsets), grouped.find_form_phrases()
    forms_by_count = np.lexsort((-form_counts, form_phrases))
    is_canonical = np.zeros(len(form_counts), bool)
    is_canonical[forms_by_count[find_run_offsets(form_phrases)[:-1]]] = True
    is_frequent_phrase = np.diff(grouped.phrase_offsets)[form_phrases] >= min_count
    is_frequent_form = form_counts >= max(MIN_FORM_COUNT, min_count)
    forms = np.flatnonzero(is_frequent_phrase & (is_canonical | is_frequent_form))

    starts = grouped.form_offsets[forms]
    type_counts = statistics.get_pair_counts(
        pairs.word_ids[grouped.spans.first[starts]], pairs.word_ids[grouped.spans.last[starts]]
    )
    type_counts *= mask_group_types(occurrence_types[starts])
    pair_types = type_counts.argmax(1).astype(np.int8)
    observed = observe_forms(grouped, forms, pair_types, is_canonical[forms], encoder, context_map)
    return observed.select_forms(observed.context_weights > 0)


def _observe_partition_halves(
    phrase_keys: Array, encoder: ContextEncoder, context_map: ContextMap, load_partition: Partition
) -> tuple[Array, Array]:
    pairs = load_partition()
    is_selected = np.isin(_compute_phrase_keys(pairs, encoder.lemma_ids), phrase_keys)
    grouped, _ = _group_pairs(pairs.select_pairs(is_selected), encoder.lemma_ids)
    return observe_halves(grouped, encoder, context_map)


def _compute_phrase_keys(pairs: PairOccurrences, lemma_ids: Array) -> Array:
    """Return each occurrence's key of first lemma, second lemma and relation group."""
    first, last, pair_types = pairs.get_reading_order()
    first_lemmas, last_lemmas = lemma_ids[pairs.word_ids[first]], lemma_ids[pairs.word_ids[last]]
    return pack_pair_keys(first_lemmas, last_lemmas, pair_types)


def _group_pairs(pairs: PairOccurrences, lemma_ids: Array) -> tuple[GroupedOccurrences, Array]:
    """Sort occurrences by phrase and form; also return their pair types in that order."""
    first, last, pair_types = pairs.get_reading_order()
    phrase_keys = _compute_phrase_keys(pairs, lemma_ids)
    form_keys = pack_pair_keys(pairs.word_ids[first], pairs.word_ids[last], pair_types)
    order = np.lexsort((form_keys, phrase_keys))
    passage_ids = np.searchsorted(pairs.passages, first).astype(np.int32)[order]
    form_offsets = find_run_offsets(form_keys[order])
    grouped = GroupedOccurrences(
        spans=Spans(first[order], last[order], compute_burst_weights(passage_ids, form_offsets)),
        passage_ids=passage_ids,
        form_offsets=form_offsets,
        phrase_offsets=find_run_offsets(phrase_keys[order]),
        is_contiguous=False,
    )
    return grouped, pair_types[order]
