"""The stages from syntactic pairs to the tensors, their self-checks and the term table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from synwalk.composition.registry import METHODS
from synwalk.cooccurrence.pairs import count_pair_statistics
from synwalk.model.data import ModelData
from synwalk.model.metadata import RelationMetadata, ValidationMetadata
from synwalk.model.pair_statistics import PairStatistics
from synwalk.model.pair_types import (
    ADJACENT,
    ADJACENT_RELATION,
    TENSOR_RELATIONS,
    get_relation_slice,
)
from synwalk.parsing.pairs import ShardPairs
from synwalk.phrases.observed import PhraseContextVectors, Split
from synwalk.phrases.pair_observation import observe_pairs
from synwalk.phrases.validation import validate_relation
from synwalk.pipeline.cache import CachedResult
from synwalk.pipeline.context import TrainingContext
from synwalk.pipeline.stages.contexts import CorpusContexts
from synwalk.pipeline.stages.tensors import (
    MIN_PAIR_COUNT,
    OccurrenceSource,
    TensorStageResult,
    TensorTrainingData,
    build_regression_data,
    fit_relation_tensor,
    run_regression_stage,
    train_jointly,
)
from synwalk.pipeline.stages.terms import (
    run_mining_stages,
    run_term_count_stage,
    run_term_vector_stage,
)


def run_phrase_stages(
    context: TrainingContext,
    pairs: Sequence[CachedResult[ShardPairs]],
    words: CachedResult[ModelData],
    scale_factor: float,
) -> ModelData:
    """Add pair statistics, tensors and terms to a model of words.

    Args:
        context: The training run.
        pairs: The syntactic pairs of each shard; they may all be empty.
        words: The model of words.
        scale_factor: See `TensorTrainingData`.
    """
    config, corpus = context.config, CorpusContexts(context, words, pairs)
    occurrences = CachedResult(corpus.occurrences_key, lambda: corpus.occurrences)
    corpus.words = words = _run_statistics_stages(context, words, occurrences)
    data, context_map = words.value, corpus.context_map
    observed_pairs = context.cache.run_stage(
        "Observed phrases",
        [occurrences.key, context_map.key],
        PhraseContextVectors,
        lambda runtime: observe_pairs(
            corpus.occurrences,
            data.pair_statistics,
            corpus.encoder,
            context_map.value,
            config.seed,
            runtime,
        ),
    )
    sources = run_mining_stages(context, data, corpus, observed_pairs)
    counts = run_term_count_stage(context, corpus, sources)
    corpus.release_arrays()

    vectors = data.vectors[: len(context.vocabulary)]
    if config.rescale:
        vectors = vectors * data.scales[: len(vectors), None]
    pair_data = TensorTrainingData(
        CachedResult(words.key, vectors), scale_factor, observed_pairs, occurrences
    )
    model = _run_syntactic_tensor_stages(context, words, pair_data)
    if sources.value.observed_mined is not None and config.tensor_objective == "observed":
        observed_terms = CachedResult(sources.key, sources.value.observed_mined)
        model = _run_adjacent_tensor_stages(
            context, model, pair_data._replace(observed=observed_terms)
        )
    corpus.release_arrays()
    return run_term_vector_stage(context, model, sources, counts)


def _run_statistics_stages(
    context: TrainingContext, words: CachedResult[ModelData], occurrences: OccurrenceSource
) -> CachedResult[ModelData]:
    """Add the pair statistics to `words`, and with `joint`, train the word vectors further."""
    statistics = context.cache.run_stage(
        "Lexicon",
        occurrences.key,
        PairStatistics,
        lambda runtime: count_pair_statistics(occurrences.value(), runtime),
    )
    metadata = words.value.metadata.add_settings(tensor_objective=context.config.tensor_objective)
    data = replace(words.value, metadata=metadata, pair_statistics=statistics.value)
    if not context.config.joint:
        return CachedResult(words.key, data)
    vectors = train_jointly(context, CachedResult(words.key, data.vectors), occurrences)
    data = replace(data, metadata=metadata.add_settings(joint=True), vectors=vectors.value)
    return CachedResult(vectors.key, data)


def _run_syntactic_tensor_stages(
    context: TrainingContext, model: CachedResult[ModelData], training_data: TensorTrainingData
) -> CachedResult[ModelData]:
    """Fit and check each configured relation's tensor, unless no text was parsed."""
    statistics = model.value.pair_statistics
    if not len(statistics.keys):
        return model
    for name in context.config.relations:
        relation = TENSOR_RELATIONS.index(name)
        metadata = RelationMetadata(
            occurrence_count=int(statistics.totals[get_relation_slice(relation)].sum()),
            pair_count=statistics.count_distinct_pairs(relation),
        )
        result = fit_relation_tensor(context, relation, training_data, metadata)
        model = _add_relation(context, model, relation, result, training_data.observed)
    return model


def _run_adjacent_tensor_stages(
    context: TrainingContext, model: CachedResult[ModelData], training_data: TensorTrainingData
) -> CachedResult[ModelData]:
    """Fit and check the tensor of the mined two-word terms, if there are enough of them."""
    observed = training_data.observed
    rows = np.flatnonzero(observed.value.splits != Split.EXCLUDED)
    if len(rows) < MIN_PAIR_COUNT:
        return model
    tensors = run_regression_stage(
        context,
        f"{ADJACENT.capitalize()} tensor",
        observed.key,
        training_data.vectors.value,
        partial(build_regression_data, observed.value, ADJACENT_RELATION),
        len(rows),
    )
    is_adjacent = observed.value.pair_types == get_relation_slice(ADJACENT_RELATION).start
    metadata = RelationMetadata(
        occurrence_count=int(observed.value.counts[is_adjacent].sum()),
        pair_count=int(np.count_nonzero(is_adjacent)),
        observed_count=len(rows),
        fit=tensors.fit,
    )
    result = TensorStageResult(metadata, tensors)
    return _add_relation(context, model, ADJACENT_RELATION, result, observed)


def _add_relation(
    context: TrainingContext,
    model: CachedResult[ModelData],
    relation: int,
    result: TensorStageResult,
    observed: CachedResult[PhraseContextVectors],
) -> CachedResult[ModelData]:
    """Run the self-check of one relation's tensor, and add the tensor and its metadata."""
    name, key, data = TENSOR_RELATIONS[relation], model.key, model.value
    metadata, tensors = result
    if tensors is not None:
        key = f"{key} {tensors.whole.key}"
        data = replace(data, tensors={**data.tensors, name: tensors.whole.value})
    if tensors is not None and len(observed.value.select_rows(relation, Split.VALIDATION)):
        fixed_weights = {}
        if context.config.tensor_objective == "counts":  # the paper's weight
            fixed_weights["tensor"] = METHODS["tensor"].default_weight or 0.0
        held_out_data = replace(data, tensors={name: tensors.held_out.value})
        validation = context.cache.run_stage(
            f"{name.capitalize()} self-check",
            [observed.key, tensors.held_out.key, fixed_weights],
            ValidationMetadata,
            partial(validate_relation, held_out_data, observed.value, relation, fixed_weights),
        )
        key, metadata = f"{key} {validation.key}", replace(metadata, validation=validation.value)
    relations = {**data.metadata.relations, name: metadata}
    return CachedResult(key, replace(data, metadata=replace(data.metadata, relations=relations)))
