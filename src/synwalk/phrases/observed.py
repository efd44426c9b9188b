"""Observed vectors of phrases, and their split into training, validation and test sets.

A phrase is a sequence of lemmas, and pools the occurrences of its forms: "raise taxes" and
"raised tax" are evidence for each other. A frequent form also weights its own occurrences more,
so that "public house" and "public housing" can differ.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from synwalk.model.pair_types import TENSOR_RELATIONS, get_relation_ids
from synwalk.model.term_table import quantize_rows
from synwalk.phrases.context_map import ContextMap
from synwalk.phrases.contexts import ContextEncoder, Spans
from synwalk.utils.arrays import Array, make_batch_slices

MIN_COUNT = 3
"""The minimum occurrences of a phrase, in all its forms, for an observed vector."""
MIN_FORM_COUNT = 10
"""A form with this many occurrences has an observed vector of its own."""
_POOLED_PRIOR_WEIGHT = 50  # the context weight at which a form's own contexts count half
_SAMPLED_FORM_COUNT = 4
_FORM_BATCH_SIZE = 2048
_RELIABLE_COUNT = 50  # occurrences that make an observed vector a reliable target
_MIN_POOL_SIZE = 1200  # a small corpus holds out from its most frequent phrases instead
_MAX_HELD_OUT_COUNT = 3000  # in one relation: a third for validation, the rest for testing


class Split(IntEnum):
    """How a row is used in fitting and checking a tensor."""

    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    EXCLUDED = 3  # a form other than the canonical one, or a term of three or more words


class ObservedForms(NamedTuple):
    """Observed vectors with one row per form. See `PhraseContextVectors` for the fields."""

    first: Array
    second: Array
    pair_types: Array
    counts: Array
    evidence: Array
    context_weights: Array
    is_canonical_form: Array
    sampled_word_ids: Array
    codes: Array
    steps: Array

    def select_forms(self, rows: Array) -> "ObservedForms":
        """Return a copy of `rows`."""
        return ObservedForms(*(column[rows] for column in self))


@dataclass(frozen=True)
class PhraseContextVectors:
    """Observed vectors with one row per form, and the data of the self-check.

    Attributes:
        first: The id of the first word.
        second: The id of the last word.
        pair_types: int8.
        counts: The occurrences of this form.
        evidence: The occurrences of all forms of its phrase.
        context_weights: Their total context weight t.
        is_canonical_form: Whether this is the phrase's most frequent form.
        sampled_word_ids: (rows, 2, 4): the first and last words of four occurrences, in any form.
        codes: (rows, dim) int8; `get_vectors` decodes them.
        steps: The quantization step of each row.
        splits: Each row's `Split`.
        half_vectors: (validation rows, 2, dim): the vectors from even and from odd passages.
        half_weights: (validation rows, 2): their context weights.
    """

    first: Array
    second: Array
    pair_types: Array
    counts: Array
    evidence: Array
    context_weights: Array
    is_canonical_form: Array
    sampled_word_ids: Array
    codes: Array
    steps: Array
    splits: Array
    half_vectors: Array
    half_weights: Array

    def __len__(self) -> int:
        return len(self.first)

    def get_vectors(self, rows: Array | slice) -> Array:
        """Return the observed vectors of `rows`: (n, dim) float32."""
        return self.codes[rows] * self.steps[rows, None]

    def select_rows(self, relation: int, split: Split) -> Array:
        """Return the indices of one relation's rows in `split`."""
        is_in_relation = get_relation_ids(self.pair_types) == relation
        return np.flatnonzero(is_in_relation & (self.splits == split))

    def get_halves(self, relation: int) -> tuple[Array, Array]:
        """Return `half_vectors` and `half_weights` of one relation's validation rows."""
        relation_ids = get_relation_ids(self.pair_types[self.splits == Split.VALIDATION])
        is_in_relation = relation_ids == relation
        return self.half_vectors[is_in_relation], self.half_weights[is_in_relation]


class GroupedOccurrences(NamedTuple):
    """Occurrences sorted by phrase, then by form, then by position.

    Attributes:
        spans: The occurrences, weighted by `compute_burst_weights`.
        passage_ids: The passage of each occurrence.
        form_offsets: The offsets of the forms in `spans`.
        phrase_offsets: The offsets of the phrases in `spans`.
        is_contiguous: Whether the words inside a span belong to the phrase.
    """

    spans: Spans
    passage_ids: Array
    form_offsets: Array
    phrase_offsets: Array
    is_contiguous: bool

    def find_form_phrases(self) -> Array:
        """Return the index of each form's phrase."""
        return np.searchsorted(self.phrase_offsets, self.form_offsets[:-1], "right") - 1


def compute_burst_weights(passage_ids: Array, form_offsets: Array) -> Array:
    """Weight each of a form's n occurrences in one passage by 1 / sqrt(n): float32.

    Occurrences in one passage are strongly correlated, so together they count as sqrt(n).
    """
    is_burst_start = np.diff(passage_ids, prepend=-1) != 0
    is_burst_start[form_offsets[:-1]] = True
    burst_sizes = np.diff(np.flatnonzero(is_burst_start), append=len(passage_ids))
    return np.repeat(burst_sizes.astype(np.float32) ** np.float32(-0.5), burst_sizes)


def observe_forms(
    grouped: GroupedOccurrences,
    forms: Array,
    pair_types: Array,
    is_canonical_form: Array,
    encoder: ContextEncoder,
    context_map: ContextMap,
) -> ObservedForms:
    """Compute the observed vectors of some forms.

    Args:
        grouped: The occurrences.
        forms: Shape (n,): indices of forms in `grouped`.
        pair_types: Shape (n,), copied to the result.
        is_canonical_form: Shape (n,), copied to the result.
        encoder: Sums the contexts.
        context_map: Maps them to word space.
    """
    spans, word_ids = grouped.spans, encoder.word_ids
    phrases = grouped.find_form_phrases()[forms]
    form_starts, form_ends = grouped.form_offsets[forms], grouped.form_offsets[forms + 1]
    phrase_starts = grouped.phrase_offsets[phrases]
    phrase_ends = grouped.phrase_offsets[phrases + 1]
    counts, evidence = form_ends - form_starts, phrase_ends - phrase_starts
    has_own_vector = (counts >= MIN_FORM_COUNT) & (counts < evidence)

    codes = np.empty((len(forms), encoder.vectors.shape[1]), np.int8)
    steps, context_weights = np.empty((2, len(forms)), np.float32)
    for batch in make_batch_slices(len(forms), _FORM_BATCH_SIZE):
        means, context_weights[batch] = encoder.sum_contexts(
            spans, phrase_starts[batch], phrase_ends[batch], grouped.is_contiguous
        )
        means /= np.maximum(context_weights[batch], 1e-9)[:, None]
        rows = np.flatnonzero(has_own_vector[batch])
        form_sums, form_weights = encoder.sum_contexts(
            spans, form_starts[batch][rows], form_ends[batch][rows], grouped.is_contiguous
        )
        form_sums += _POOLED_PRIOR_WEIGHT * means[rows]
        means[rows] = form_sums / (form_weights + _POOLED_PRIOR_WEIGHT)[:, None]
        observed = context_map.project_contexts(means, np.ones(len(means), np.float32))
        codes[batch], steps[batch] = quantize_rows(observed)

    quantiles = 2 * np.arange(_SAMPLED_FORM_COUNT) + 1
    samples = phrase_starts[:, None] + evidence[:, None] * quantiles // (2 * _SAMPLED_FORM_COUNT)
    sampled_positions = np.stack([spans.first[samples], spans.last[samples]], axis=1)
    return ObservedForms(
        first=word_ids[spans.first[form_starts]],
        second=word_ids[spans.last[form_starts]],
        pair_types=pair_types,
        counts=counts,
        evidence=evidence,
        context_weights=context_weights,
        is_canonical_form=is_canonical_form,
        sampled_word_ids=word_ids[sampled_positions],
        codes=codes,
        steps=steps,
    )


def observe_halves(
    grouped: GroupedOccurrences, encoder: ContextEncoder, context_map: ContextMap
) -> tuple[Array, Array]:
    """Observe each phrase separately in the even and in the odd passages.

    Returns:
        The vectors (phrases, 2, dim) and their context weights (phrases, 2).
    """
    starts, ends = grouped.phrase_offsets[:-1], grouped.phrase_offsets[1:]
    half_vectors, half_weights = [], []
    for parity in (0, 1):
        weights = grouped.spans.weights * (grouped.passage_ids % 2 == parity)
        spans = grouped.spans._replace(weights=weights)
        sums, context_weights = encoder.sum_contexts(spans, starts, ends, grouped.is_contiguous)
        half_vectors.append(context_map.project_contexts(sums, context_weights))
        half_weights.append(context_weights)
    return np.stack(half_vectors, axis=1), np.stack(half_weights, axis=1)


def assign_splits(forms: ObservedForms, is_eligible: Array, seed: int) -> Array:
    """Hold out at most half of each relation's frequent phrases; return each row's `Split`.

    Rows that are not `is_eligible` (rows,) are excluded.
    """
    rng = np.random.default_rng(seed)
    splits = np.where(is_eligible, Split.TRAIN, Split.EXCLUDED).astype(np.int8)
    relation_ids = get_relation_ids(forms.pair_types)
    for relation in range(len(TENSOR_RELATIONS)):
        rows = np.flatnonzero(is_eligible & (relation_ids == relation))
        reliable_count = int(np.count_nonzero(forms.evidence[rows] >= _RELIABLE_COUNT))
        pool_size = min(max(reliable_count, _MIN_POOL_SIZE), len(rows) // 2)
        pool = rows[np.argsort(-forms.evidence[rows], kind="stable")[:pool_size]]
        held_out = rng.permutation(pool)[: min(pool_size // 2, _MAX_HELD_OUT_COUNT)]
        splits[held_out] = Split.TEST
        splits[held_out[: len(held_out) // 3]] = Split.VALIDATION
    return splits
