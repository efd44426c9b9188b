"""The stages that fit one relation's tensor, with the configured objective."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from synwalk.config import apply_overrides
from synwalk.cooccurrence.occurrences import PairOccurrences
from synwalk.cooccurrence.pairs import PairContextCounts, count_pair_contexts
from synwalk.cooccurrence.pmi import CooccurrenceMatrix, Pmi3Counts, count_sentence_cooccurrences
from synwalk.cooccurrence.sparse import CsrCounts
from synwalk.model.metadata import RelationMetadata, TensorFitMetadata
from synwalk.model.pair_types import order_by_role
from synwalk.model.tensor import Tensor
from synwalk.phrases.observed import MIN_COUNT, PhraseContextVectors, Split
from synwalk.pipeline.cache import CachedResult
from synwalk.pipeline.context import TrainingContext
from synwalk.pipeline.stages.words import resolve_word_settings, run_word_count_stage
from synwalk.runtime.runtime import Runtime
from synwalk.tensors.counts import create_counts_settings, fit_counts_tensor, fit_with_rate_backoff
from synwalk.tensors.regression import (
    PairExamples,
    RegressionData,
    create_regression_settings,
    fit_regression_tensor,
)
from synwalk.tensors.research.joint import fit_joint_tensor
from synwalk.tensors.research.pmi3 import create_pmi3_settings, fit_pmi3_tensor
from synwalk.tensors.settings import FittedTensor, TensorSettings, check_tensor_size
from synwalk.text.relations import RELATION_NAMES
from synwalk.utils.arrays import Array

MIN_PAIR_COUNT = 50
"""A relation with fewer distinct training pairs gets no tensor."""
_HELD_OUT_SPLITS = (Split.VALIDATION, Split.TEST)
_HALF_WEIGHT_CONTEXT = 60
"""A pair with total context weight t has the regression weight t / (t + this)."""

type OccurrenceSource = CachedResult[Callable[[], PairOccurrences]]
"""Locates the pairs on demand, so that cached stages do not pay for it."""


class TensorTrainingData(NamedTuple):
    """The inputs of every relation's fit.

    Attributes:
        vectors: (words, dim) word vectors, as they enter a tensor.
        scale_factor: Multiplies `vectors` into RAND-WALK's scale, for the paper's objectives.
        observed: The phrases' observed vectors and their splits.
        occurrences: The pairs in the corpus.
    """

    vectors: CachedResult[Array]
    scale_factor: float
    observed: CachedResult[PhraseContextVectors]
    occurrences: OccurrenceSource


class TensorFitResult(NamedTuple):
    """One relation's tensors.

    Attributes:
        whole: The tensor that the model saves.
        held_out: A tensor fitted without the self-check's pairs. It may be the same one.
        fit: The settings and losses of `whole`.
    """

    whole: CachedResult[Tensor]
    held_out: CachedResult[Tensor]
    fit: TensorFitMetadata


class TensorStageResult(NamedTuple):
    metadata: RelationMetadata  # with the fit's sizes, settings and losses
    tensors: TensorFitResult | None  # None if the relation has too few pairs


class _TripleObjective(NamedTuple):
    """One of the paper's objectives."""

    create_settings: Callable[[int, int], TensorSettings]
    fit_tensor: Callable[[Array, PairContextCounts, TensorSettings, Runtime], FittedTensor]


_TRIPLE_OBJECTIVES = {
    "counts": _TripleObjective(create_counts_settings, fit_counts_tensor),
    "pmi3": _TripleObjective(create_pmi3_settings, fit_pmi3_tensor),
}


def fit_relation_tensor(
    context: TrainingContext, relation: int, data: TensorTrainingData, metadata: RelationMetadata
) -> TensorStageResult:
    """Run the stages of one relation's tensor, and extend `metadata` with their statistics."""
    if context.config.tensor_objective in _TRIPLE_OBJECTIVES:
        return _fit_to_triples(context, relation, data, metadata)
    return _fit_to_observed(context, relation, data, metadata)


def run_regression_stage(
    context: TrainingContext,
    title: str,
    input_key: object,
    vectors: Array,
    get_data: Callable[[], RegressionData],
    pair_count: int,
) -> TensorFitResult:
    """Fit a tensor by regression, as a cached stage with the configured hyperparameters.

    Args:
        context: The training run.
        title: The stage's title.
        input_key: JSON values that identify `vectors` and the data.
        vectors: (rows, dim) float32 table that the data's ids index.
        get_data: Called only if the stage is not cached.
        pair_count: Determines the default rank.
    """
    defaults = create_regression_settings(pair_count, context.config.seed)
    settings = _resolve_settings(context, vectors.shape[1], defaults)
    fitted = context.cache.run_stage(
        title,
        [input_key, settings, context.runtime.device.key],
        FittedTensor,
        lambda runtime: fit_regression_tensor(vectors, get_data(), settings, runtime),
    )
    tensor = _extract_tensor(fitted, scale_factor=1)
    return TensorFitResult(tensor, tensor, _describe_fit(fitted.value, settings))


def build_regression_data(observed: PhraseContextVectors, relation: int) -> RegressionData:
    """Return one relation's training pairs, in their sampled forms, and its validation pairs."""
    training_rows = observed.select_rows(relation, Split.TRAIN)
    first_ids, second_ids = observed.sampled_word_ids[training_rows].swapaxes(0, 1)
    root_ids, other_ids = order_by_role(
        first_ids, second_ids, observed.pair_types[training_rows, None]
    )
    context_weights = observed.context_weights[training_rows]
    validation_rows = observed.select_rows(relation, Split.VALIDATION)
    return RegressionData(
        training=PairExamples(root_ids, other_ids, observed.codes[training_rows]),
        weights=context_weights / (context_weights + _HALF_WEIGHT_CONTEXT),
        validation=PairExamples(
            *_get_pair_ids(observed, validation_rows), observed.codes[validation_rows]
        ),
    )


def train_jointly(
    context: TrainingContext, vectors: CachedResult[Array], occurrences: OccurrenceSource
) -> CachedResult[Array]:
    """Return RAND-WALK's vectors after joint training with each relation's tensor in turn.

    Each relation's fit changes the vectors that the earlier tensors were fitted to. So these
    tensors are discarded, and `fit_relation_tensor` fits new ones to the final vectors.
    """
    word_counts = run_word_count_stage(context, resolve_word_settings(context))
    for name in context.config.relations:
        triples = _run_triple_stages(context, RELATION_NAMES.index(name), occurrences)
        if triples.value.count_nonempty_rows() >= MIN_PAIR_COUNT:
            vectors = _run_joint_stage(context, name, vectors, triples, word_counts)
    return vectors


def _fit_to_observed(
    context: TrainingContext, relation: int, data: TensorTrainingData, metadata: RelationMetadata
) -> TensorStageResult:
    name, observed = RELATION_NAMES[relation], data.observed.value
    pair_count = sum(
        len(observed.select_rows(relation, split)) for split in (Split.TRAIN, *_HELD_OUT_SPLITS)
    )
    metadata = replace(metadata, observed_count=pair_count)
    if pair_count < MIN_PAIR_COUNT:
        _report_skipped_relation(context, name, f"{pair_count} that occur {MIN_COUNT} times")
        return TensorStageResult(metadata, None)
    result = run_regression_stage(
        context,
        f"{name.capitalize()} tensor",
        [data.observed.key, data.vectors.key],
        data.vectors.value,
        lambda: build_regression_data(observed, relation),
        pair_count,
    )
    return TensorStageResult(replace(metadata, fit=result.fit), result)


def _fit_to_triples(
    context: TrainingContext, relation: int, data: TensorTrainingData, metadata: RelationMetadata
) -> TensorStageResult:
    """Fit on all triples for the model, and without the held-out pairs for the self-check."""
    config, name = context.config, RELATION_NAMES[relation]
    triples = _run_triple_stages(context, relation, data.occurrences)
    metadata = replace(metadata, triple_count=len(triples.value.values))
    if (pair_count := triples.value.count_nonempty_rows()) < MIN_PAIR_COUNT:
        _report_skipped_relation(context, name, f"{pair_count} with enough context")
        return TensorStageResult(metadata, None)
    vectors = data.vectors.value * np.float32(data.scale_factor)
    settings = _resolve_triple_settings(context, vectors.shape[1], triples.value)
    fit_tensor = _TRIPLE_OBJECTIVES[config.tensor_objective].fit_tensor

    def fit_triples(counts: PairContextCounts, runtime: Runtime) -> FittedTensor:
        return _fit_at_configured_rate(
            context, lambda attempt: fit_tensor(vectors, counts, attempt, runtime), settings
        )

    def fit_without_held_out(runtime: Runtime) -> FittedTensor:
        observed = data.observed.value
        rows = np.concatenate([observed.select_rows(relation, split) for split in _HELD_OUT_SPLITS])
        counts = triples.value.remove_pairs(*_get_pair_ids(observed, rows), runtime.memory)
        return fit_triples(counts, runtime)

    inputs = [triples.key, data.vectors.key, data.scale_factor, settings]
    inputs += [config.tensor_learning_rate, context.runtime.device.key]
    full_fit = context.cache.run_stage(
        f"{name.capitalize()} tensor",
        inputs,
        FittedTensor,
        lambda runtime: fit_triples(triples.value, runtime),
    )
    held_out_fit = context.cache.run_stage(
        f"{name.capitalize()} trial tensor",
        [inputs, data.observed.key],
        FittedTensor,
        fit_without_held_out,
    )
    result = TensorFitResult(
        _extract_tensor(full_fit, data.scale_factor),
        _extract_tensor(held_out_fit, data.scale_factor),
        _describe_fit(full_fit.value, settings),
    )
    return TensorStageResult(replace(metadata, fit=result.fit), result)


def _run_joint_stage(
    context: TrainingContext,
    relation_name: str,
    vectors: CachedResult[Array],
    triples: CachedResult[PairContextCounts],
    word_counts: CachedResult[CsrCounts],
) -> CachedResult[Array]:
    settings = _resolve_triple_settings(context, vectors.value.shape[1], triples.value)
    arrays = vectors.value, triples.value, word_counts.value
    fitted = context.cache.run_stage(
        f"{relation_name.capitalize()} joint fit",
        [triples.key, word_counts.key, vectors.key, settings, context.config.tensor_learning_rate],
        FittedTensor,
        lambda runtime: _fit_at_configured_rate(
            context, lambda attempt: fit_joint_tensor(*arrays, attempt, runtime), settings
        ),
    )
    assert fitted.value.vectors is not None
    return CachedResult(fitted.key, fitted.value.vectors)


def _run_triple_stages(
    context: TrainingContext, relation: int, occurrences: OccurrenceSource
) -> CachedResult[PairContextCounts]:
    """Return the relation's counts or, for the `pmi3` objective, their PMI3."""
    title, window = RELATION_NAMES[relation].capitalize(), context.config.window
    counts = context.cache.run_stage(
        f"{title} counts",
        [occurrences.key, window],
        PairContextCounts,
        lambda runtime: count_pair_contexts(occurrences.value(), relation, window, runtime),
    )
    if context.config.tensor_objective != "pmi3" or not len(counts.value.values):
        return counts
    word_counts = context.cache.run_stage(
        "Sentence counts",
        [occurrences.key, window],
        CsrCounts,
        lambda runtime: count_sentence_cooccurrences(occurrences.value(), window, runtime),
    )
    triple_count = len(counts.value.values)
    context.runtime.memory.check_capacity(
        CooccurrenceMatrix.BYTES_PER_CELL * len(word_counts.value.values) + 30 * triple_count,
        f"PMI3 of {triple_count:,} triples",
    )
    pmi3 = context.cache.run_stage(
        f"{title} PMI3",
        [counts.key, word_counts.key],
        Pmi3Counts,
        lambda _: CooccurrenceMatrix(word_counts.value).compute_pmi3(counts.value),
    )
    return CachedResult(pmi3.key, pmi3.value)


def _get_pair_ids(observed: PhraseContextVectors, rows: Array) -> tuple[Array, Array]:
    """Return the roots and the other words of `rows`."""
    return order_by_role(observed.first[rows], observed.second[rows], observed.pair_types[rows])


def _fit_at_configured_rate(
    context: TrainingContext,
    fit_tensor: Callable[[TensorSettings], FittedTensor],
    settings: TensorSettings,
) -> FittedTensor:
    """Lower the rate after divergence, unless the user set it."""
    if context.config.tensor_learning_rate:
        return fit_tensor(settings)
    return fit_with_rate_backoff(fit_tensor, settings)


def _resolve_triple_settings(
    context: TrainingContext, dim: int, triples: PairContextCounts
) -> TensorSettings:
    objective = _TRIPLE_OBJECTIVES[context.config.tensor_objective]
    defaults = objective.create_settings(len(triples.values), context.config.seed)
    return _resolve_settings(context, dim, defaults)


def _resolve_settings(
    context: TrainingContext, dim: int, defaults: TensorSettings
) -> TensorSettings:
    config = context.config
    is_dense = config.core == "dense"
    settings = apply_overrides(
        defaults,
        rank=dim * dim if is_dense else config.rank,
        dense=is_dense,
        epochs=config.tensor_epochs,
        learning_rate=config.tensor_learning_rate,
    )
    check_tensor_size(dim, settings.rank)
    return settings


def _report_skipped_relation(context: TrainingContext, name: str, pair_description: str) -> None:
    context.runtime.notices.emit_notice(
        f"Skipped {name}: too few pairs ({pair_description}; a tensor needs {MIN_PAIR_COUNT}). "
        "Unseen phrases will be the sum of their words."
    )


def _describe_fit(fitted: FittedTensor, settings: TensorSettings) -> TensorFitMetadata:
    return TensorFitMetadata(
        rank=settings.rank,
        seed=settings.seed,
        epochs=settings.epochs,
        learning_rate=fitted.learning_rate,
        dense=settings.dense,
        losses=tuple(fitted.losses),
    )


def _extract_tensor(
    result: CachedResult[FittedTensor], scale_factor: float
) -> CachedResult[Tensor]:
    """Return the tensor for the original vectors, given a fit to `scale_factor` times them."""
    fitted = result.value
    out = fitted.out * np.float32(scale_factor)
    return CachedResult(result.key, Tensor(fitted.root, fitted.other, out, fitted.linear))
