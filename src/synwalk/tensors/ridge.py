"""Closed-form initialization of the regression objective's linear part."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from synwalk.runtime.runtime import Runtime
from synwalk.tensors.regression_loss import PairExamples, build_design_matrices
from synwalk.utils.arrays import Array, make_batch_slices

_PENALTIES = (0.1, 0.3, 1, 3, 10, 30, 100, 1000)
_CHUNK_SIZE = 4096  # pairs per task
_CHUNKS_IN_MEMORY = 16


def solve_ridge_path(
    vectors: Any, examples: PairExamples, weights: Array, runtime: Runtime
) -> Iterator[Array]:
    """Yield the weighted least-squares linear part with T = 0, for each ridge penalty.

    The penalty shrinks the linear part to zero, which is additive composition.

    Args:
        vectors: (words, dim) on the runtime's device.
        examples: n pairs on the runtime's device.
        weights: (n,) NumPy array.
        runtime: Supplies the executor and the device.

    Yields:
        (2 dim + 1, dim) float32 NumPy arrays, with the layout of `Tensor.linear`.
    """
    device = runtime.device
    device_weights = device.to_device(weights)
    dim = vectors.shape[1]
    feature_count = 2 * dim + 1

    def compute_moments(chunk: slice) -> Array:
        """Return X' W [X, Y] for one chunk."""
        batch = PairExamples(*(column[chunk] for column in examples))
        design = build_design_matrices(device.xp, vectors, batch)
        features = design.features / design.sum_norms
        residuals = design.unit_targets - design.sums / design.sum_norms
        rows = device.xp.concatenate([features, residuals], 1)
        return device.to_numpy((rows[:, :feature_count] * device_weights[chunk, None]).T @ rows)

    chunks = make_batch_slices(len(weights), _CHUNK_SIZE)
    moments = np.zeros((feature_count, feature_count + dim))
    for group in make_batch_slices(len(chunks), _CHUNKS_IN_MEMORY):
        chunk_moments = runtime.executor.map_items(compute_moments, chunks[group])
        moments += np.sum(chunk_moments, 0, dtype=np.float64)
    eigenvalues, eigenvectors = np.linalg.eigh(moments[:, :feature_count])
    rotated_targets = eigenvectors.T @ moments[:, feature_count:]
    for penalty in _PENALTIES:
        scaled_eigenvectors = eigenvectors / (np.maximum(eigenvalues, 0) + penalty)
        yield (scaled_eigenvectors @ rotated_targets).astype(np.float32)
