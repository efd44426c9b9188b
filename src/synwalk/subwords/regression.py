"""Weighted ridge regression from hashed character n-grams to word vectors.

    minimize  sum over words of  weight * |x W - target|^2  +  penalty * |W|^2

A word's row x has 1 / sqrt(its number of n-grams) in the bucket of each n-gram.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array

from synwalk.runtime.runtime import Runtime
from synwalk.subwords.ngrams import hash_ngrams
from synwalk.utils.arrays import Array, compute_offsets, make_batch_slices

RIDGE_PENALTY = 0.5
STEP_COUNT = 2
"""Conjugate gradient steps. Stopping early regularizes: more steps predict unseen words worse."""
COLUMN_BLOCK_SIZE = 32

_WORD_BATCH_SIZE = 4096


def fit_ngram_vectors(
    words: Sequence[str],
    weights: Array,
    get_targets: Callable[[slice], Array],
    shape: tuple[int, int],
    runtime: Runtime,
    step_count: int = STEP_COUNT,
) -> Array:
    """Return W. Each block of its columns is an independent problem, solved on one thread.

    Args:
        words: The n training words.
        weights: (n,) float32.
        get_targets: Returns some columns of the targets: (n, columns) float32.
        shape: That of W: the number of buckets, and dim.
        runtime: Threads and memory.
        step_count: The number of conjugate gradient steps.
    """
    bucket_count, dim = shape
    row_scales = np.sqrt(weights)
    features = _build_features(words, row_scales, bucket_count, runtime)
    squared_norms = np.bincount(features.indices, np.square(features.data), bucket_count)
    diagonal = (squared_norms + RIDGE_PENALTY).astype(np.float32)[:, None]
    solution = runtime.memory.allocate_array(shape, np.float32)

    def solve_block(columns: slice) -> None:
        right_side = features.T @ (row_scales[:, None] * get_targets(columns))
        solution[:, columns] = _solve_normal_equations(features, right_side, diagonal, step_count)
        runtime.progress.report_progress(0)  # raises if the stage was cancelled

    runtime.executor.map_items(solve_block, make_batch_slices(dim, COLUMN_BLOCK_SIZE))
    return solution


def _build_features(
    words: Sequence[str], row_scales: Array, bucket_count: int, runtime: Runtime
) -> csr_array:
    """Return the rows x, each multiplied by its scale: (words, buckets) float32."""

    def hash_batch(batch: slice) -> tuple[Array, Array]:
        buckets, offsets = hash_ngrams(words[batch], bucket_count)
        return buckets, np.diff(offsets)

    batches = make_batch_slices(len(words), _WORD_BATCH_SIZE)
    buckets, ngram_counts = runtime.memory.concatenate_chunks(
        runtime.executor.map_lazy(hash_batch, batches)
    )
    values = np.repeat((row_scales / np.sqrt(ngram_counts)).astype(np.float32), ngram_counts)
    offsets = compute_offsets(ngram_counts).astype(np.int32)
    return csr_array((values, buckets, offsets), shape=(len(words), bucket_count))


def _solve_normal_equations(
    features: csr_array, right_side: Array, diagonal: Array, step_count: int
) -> Array:
    """Approximate (X'X + penalty I)^-1 `right_side` by Jacobi-preconditioned conjugate gradients.

    `right_side` is (buckets, columns), and is overwritten. `diagonal` is (buckets, 1).
    """
    residual, solution = right_side, np.zeros_like(right_side)
    direction = residual / diagonal
    residual_norms = _compute_column_dots(residual, direction)
    for step in range(1, step_count + 1):
        predictions = features @ direction
        curvatures = _compute_column_dots(predictions, predictions)
        curvatures += RIDGE_PENALTY * _compute_column_dots(direction, direction)
        step_sizes = residual_norms / curvatures
        solution += step_sizes * direction
        if step < step_count:
            residual -= step_sizes * (features.T @ predictions + RIDGE_PENALTY * direction)
            preconditioned = residual / diagonal
            next_norms = _compute_column_dots(residual, preconditioned)
            direction = preconditioned + next_norms / residual_norms * direction
            residual_norms = next_norms
    return solution


def _compute_column_dots(left: Array, right: Array) -> Array:
    """Return the dot product of each pair of columns, kept positive so that it can divide."""
    return np.maximum(np.einsum("ij,ij->j", left, right), np.float32(1e-30))
