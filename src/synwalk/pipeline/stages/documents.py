"""The stage that fits the table for sentences and documents."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from synwalk.documents.passages import read_span_words, sample_spans
from synwalk.documents.stemming import detect_stemming_rules
from synwalk.documents.trainer import (
    DocumentTrainingData,
    assign_rows,
    compute_table_width,
    fit_document_table,
)
from synwalk.model.data import ModelData
from synwalk.model.document_table import DocumentTable
from synwalk.pipeline.cache import CachedResult
from synwalk.pipeline.context import TrainingContext
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import unpack_strings

type DocumentPrior = CachedResult[Callable[[DocumentTrainingData], DocumentTrainingData]]
"""Adds a teacher's or a base model's knowledge to the training data."""

_PASSAGE_TOKENS = 150
_SAMPLE_TOKENS = 4_000_000
_HALF_SHARE_WORDS = 2_000_000  # the corpus size at which word vectors and LSA count equally
_LEARNING_RATES = 0.3, 0.05  # from a small corpus to a large one, whose rows start far better
_PRETRAINED_SHARE = 0.5  # the minimum share of vectors that were trained on other text
_BYTES_PER_ENTRY = 20  # five float32 copies of the table


def run_document_stage(
    context: TrainingContext, words: CachedResult[ModelData], prior: DocumentPrior | None = None
) -> DocumentTable:
    """Fit the table for the word vectors of `words`."""

    def fit_table(runtime: Runtime) -> DocumentTable:
        data = _build_training_data(context, words.value)
        entry_count = (int(data.row_ids.max()) + 1) * compute_table_width(data.vectors.shape[1])
        runtime.memory.check_capacity(_BYTES_PER_ENTRY * entry_count, "Fitting document vectors")
        return fit_document_table(prior.value(data) if prior else data, seed, runtime)

    seed = context.config.seed
    inputs = [context.vocabulary_key, words.key, prior and prior.key, seed]
    return context.cache.run_stage("Document vectors", inputs, DocumentTable, fit_table).value


def _build_training_data(context: TrainingContext, model: ModelData) -> DocumentTrainingData:
    shards, seed = context.shards, context.config.seed
    words = unpack_strings(model.packed_words)
    rules = detect_stemming_rules(words, context.normalizer.stop_words)
    stems = rules.stem_words(words) if rules.language else model.lemma_ids.tolist()
    spans = list(sample_spans(shards, "documents", _PASSAGE_TOKENS, _SAMPLE_TOKENS, seed))
    prior_share = 1 / (1 + (_HALF_SHARE_WORDS / context.vocabulary.token_count) ** 2)
    data = DocumentTrainingData(
        row_ids=assign_rows(stems, model.vectors.shape[1]),
        vectors=model.vectors,
        counts=model.counts,
        passages=read_span_words(shards, context.vocabulary, spans),
        prior_share=prior_share,
        learning_rate=float(np.interp(prior_share, [0, 1], _LEARNING_RATES)),
    )
    if model.metadata.word_model == "pretrained":
        return replace(data, prior_share=max(data.prior_share, _PRETRAINED_SHARE))
    return data
