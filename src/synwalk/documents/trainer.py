"""Fit the document table: initialize it, tune it, and rotate it into the word space."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from synwalk.documents.contrastive import BATCH_SIZE, MIN_PASSAGE_WORDS, sample_cloze_batch
from synwalk.documents.initialization import (
    compute_inverse_document_frequencies,
    compute_lsa_rows,
    compute_whitened_rows,
    mix_rows,
)
from synwalk.documents.linalg import compute_principal_axes, fit_orthogonal_map, fit_ridge_map
from synwalk.documents.optimizer import BagBatch, BagOptimizer, make_distillation_batch
from synwalk.documents.passages import WordSequences
from synwalk.model.document_encoder import build_bags
from synwalk.model.document_table import NO_ROW, DocumentTable
from synwalk.model.term_table import quantize_rows
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, compute_offsets
from synwalk.utils.linalg import compute_row_dots, normalize_rows

MIN_WIDTH = 256
MAX_TABLE_BYTES = 18_000_000
_MAX_STEP_COUNT = 300
_PASSAGES_PER_STEP = 6  # a small corpus gets a step for this many passages
_DISTILLATION_WEIGHT = 1.0
_MAX_MIXED_SHARE = 0.95  # above this share of the prior, LSA is not worth computing
_FALLBACK_PENALTY = 0.01
_AXIS_SAMPLE_SIZE = 4000  # passages


@dataclass(frozen=True)
class DistillationData:
    """Texts, and the (texts, width) unit vectors that the table should give them."""

    sequences: WordSequences
    targets: Array


@dataclass(frozen=True)
class DocumentTrainingData:
    """The inputs of `fit_document_table`.

    Attributes:
        row_ids: (words,) from `assign_rows`.
        vectors: (words, dim) float32 word vectors.
        counts: (words,) corpus frequencies.
        passages: A sample of the corpus.
        prior_share: From 0 to 1: how far the initial rows follow the prior rather than LSA.
        learning_rate: The initial rate of the tuning steps.
        prior_rows: (words, width) float32. Default: derived from `vectors`.
        keeps_prior_space: Rotate the result onto `prior_rows`, instead of onto `vectors`.
        distillation: A second objective, in the space of `prior_rows`.
    """

    row_ids: Array
    vectors: Array
    counts: Array
    passages: WordSequences
    prior_share: float
    learning_rate: float
    prior_rows: Array | None = None
    keeps_prior_space: bool = False
    distillation: DistillationData | None = None


def compute_table_width(dim: int) -> int:
    """Return the number of columns of the table for word vectors of dimension `dim`."""
    return max(dim, MIN_WIDTH)


def assign_rows(stems: Sequence[object], dim: int) -> Array:
    """Return each word's int32 row. Equal stems share one; stems past the size limit get none."""
    row_by_stem: dict[object, int] = {}
    row_ids = np.array([row_by_stem.setdefault(stem, len(row_by_stem)) for stem in stems], np.int32)
    row_ids[row_ids >= MAX_TABLE_BYTES // compute_table_width(dim)] = NO_ROW
    return row_ids


def fit_document_table(data: DocumentTrainingData, seed: int, runtime: Runtime) -> DocumentTable:
    """Return the table. Its bytes do not depend on the number of threads."""
    rng = np.random.default_rng(seed)
    pooling, row_counts = _build_pooling_matrix(data.row_ids, data.counts)
    passages = _convert_to_rows(data.passages, data.row_ids)
    bags = build_bags(passages.word_ids, passages.offsets, len(row_counts))
    bags = bags[np.diff(bags.indptr) > 0]
    idf = compute_inverse_document_frequencies(bags)
    vectors = pooling @ data.vectors
    unit_vectors = normalize_rows(vectors)
    width = compute_table_width(data.vectors.shape[1])

    if data.prior_rows is None:
        prior_rows = compute_whitened_rows(vectors, row_counts, idf, width, rng)
    else:
        prior_rows = pooling @ data.prior_rows
    if data.prior_share > _MAX_MIXED_SHARE or not bags.shape[0]:
        rows = prior_rows.copy()
    else:
        lsa_rows = compute_lsa_rows(bags, idf, width, rng, runtime.executor)
        rows = mix_rows(prior_rows, lsa_rows, data.prior_share, bags)
    _tune_rows(rows, passages, data, seed, runtime)

    weights = np.sqrt(row_counts) * idf
    if data.keeps_prior_space:
        rows = rows @ fit_orthogonal_map(rows, prior_rows, row_counts)
    else:
        rows = _rotate_into_word_space(rows, unit_vectors, weights, bags)
    fallback_map, fallback_norm = _fit_fallback(rows, unit_vectors)
    return DocumentTable(data.row_ids, *quantize_rows(rows), fallback_map, fallback_norm)


def _build_pooling_matrix(row_ids: Array, counts: Array) -> tuple[Any, Array]:
    """Return the (rows, words) matrix that averages each row's words, and each row's count."""
    word_ids = np.flatnonzero(row_ids != NO_ROW)
    rows = row_ids[word_ids]
    weights = np.sqrt(counts[word_ids] + 1.0)
    weights /= np.bincount(rows, weights)[rows]
    shape = rows.max() + 1, len(row_ids)
    pooling = csr_array((weights.astype(np.float32), (rows, word_ids)), shape=shape)
    return pooling, np.bincount(rows, counts[word_ids])


def _convert_to_rows(sequences: WordSequences, row_ids: Array) -> WordSequences:
    """Replace word ids with row ids, and drop the words that have no row."""
    token_rows = row_ids[sequences.word_ids]
    has_row = token_rows != NO_ROW
    return WordSequences(token_rows[has_row], compute_offsets(has_row)[sequences.offsets])


def _tune_rows(
    rows: Array, passages: WordSequences, data: DocumentTrainingData, seed: int, runtime: Runtime
) -> None:
    """Alternate steps on the cloze task and on any distillation targets, in place."""
    candidate_ids = np.flatnonzero(np.diff(passages.offsets) >= MIN_PASSAGE_WORDS)
    step_count = min(len(candidate_ids) // _PASSAGES_PER_STEP, _MAX_STEP_COUNT)
    if data.distillation:
        texts = _convert_to_rows(data.distillation.sequences, data.row_ids)
        text_bags = build_bags(texts.word_ids, texts.offsets, len(rows))

    def sample_batches(step: int) -> list[BagBatch]:
        rng = np.random.default_rng([seed, step])
        batches = [sample_cloze_batch(passages, candidate_ids, len(rows), rng)]
        if data.distillation:
            text_ids = rng.integers(len(texts), size=2 * BATCH_SIZE)
            targets = data.distillation.targets[text_ids]
            batch = make_distillation_batch(text_bags[text_ids], targets, _DISTILLATION_WEIGHT)
            batches.append(batch)
        return batches

    optimizer = BagOptimizer(rows)
    runtime.progress.start_stage(step_count)
    for step, batches in enumerate(runtime.executor.map_lazy(sample_batches, range(step_count))):
        for batch in batches:
            optimizer.apply_batch(batch, data.learning_rate * (1 - step / step_count))
        runtime.progress.report_progress()


def _rotate_into_word_space(rows: Array, unit_vectors: Array, weights: Array, bags: Any) -> Array:
    """Put the passages' principal subspace in the first `dim` columns, aligned with the words."""
    dim = unit_vectors.shape[1]
    sample = bags[:: max(bags.shape[0] // _AXIS_SAMPLE_SIZE, 1)]
    _, axes = compute_principal_axes(normalize_rows(sample @ rows))
    rows = rows @ axes
    centred_vectors = unit_vectors - unit_vectors.mean(axis=0)
    rotation = fit_orthogonal_map(normalize_rows(rows[:, :dim]), centred_vectors, weights)
    rows[:, :dim] = rows[:, :dim] @ rotation
    return rows


def _fit_fallback(rows: Array, unit_vectors: Array) -> tuple[Array, Array]:
    """Return the table's `fallback_map`, and the median norm of its less frequent half."""
    inputs = np.pad(unit_vectors, ((0, 0), (0, 1)), constant_values=1)
    affine_map = fit_ridge_map(inputs, normalize_rows(rows), _FALLBACK_PENALTY)
    rare_rows = rows[len(rows) // 2 :]
    norm = np.median(np.sqrt(compute_row_dots(rare_rows, rare_rows)))
    return affine_map, np.array([norm], np.float32)
