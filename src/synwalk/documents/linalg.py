"""Small weighted decompositions and regressions, solved in float64 from float32 products."""

from typing import Any

import numpy as np

from synwalk.runtime.executor import Executor
from synwalk.utils.arrays import Array, split_by_offsets

_TASK_ENTRY_COUNT = 1 << 16
_RANK_TOLERANCE = 1e-6  # of the largest eigenvalue


def multiply_sparse(matrix: Any, dense: Array, executor: Executor) -> Array:
    """Return `matrix @ dense` for a CSR `matrix`, whose rows are divided among the threads."""
    ranges = split_by_offsets(matrix.indptr, _TASK_ENTRY_COUNT)
    product = np.zeros((matrix.shape[0], dense.shape[1]), dense.dtype)

    def multiply_rows(bounds: tuple[int, int]) -> None:
        product[slice(*bounds)] = matrix[slice(*bounds)] @ dense

    executor.map_items(multiply_rows, ranges)
    return product


def compute_principal_axes(rows: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Return the eigenvalues (d,) and eigenvectors (d, d) of the uncentred second moment.

    Args:
        rows: (n, d) float32.
        weights: (n,) non-negative. Default: equal.

    Returns:
        The eigenvalues in descending order, and the float32 eigenvectors as columns.
    """
    values, axes = np.linalg.eigh(_compute_moment(rows, rows, weights))
    return np.maximum(values[::-1], 0), axes[:, ::-1].astype(np.float32)


def orthonormalize_columns(matrix: Array) -> Array:
    """Return an orthonormal basis of the columns, (n, d). Columns beyond the rank are zero."""
    values, axes = compute_principal_axes(matrix)
    is_spanned = values > _RANK_TOLERANCE * values[0]
    scales = is_spanned / np.sqrt(np.where(is_spanned, values, 1))
    return matrix @ (axes * scales.astype(np.float32))


def fit_ridge_map(
    inputs: Array, targets: Array, penalty: float, weights: Array | None = None
) -> Array:
    """Return the (d, e) float32 ridge regression from `inputs` (n, d) to `targets` (n, e).

    `penalty` is relative to the mean eigenvalue of the inputs' second moment.
    """
    gram = _compute_moment(inputs, inputs, weights)
    gram[np.diag_indices(len(gram))] += penalty * np.trace(gram) / len(gram) + 1e-12
    return np.linalg.solve(gram, _compute_moment(inputs, targets, weights)).astype(np.float32)


def fit_orthogonal_map(inputs: Array, targets: Array, weights: Array | None = None) -> Array:
    """Return the (d, e) semi-orthogonal map that best takes `inputs` (n, d) to `targets` (n, e)."""
    left, _, right = np.linalg.svd(_compute_moment(inputs, targets, weights), full_matrices=False)
    return (left @ right).astype(np.float32)


def _compute_moment(left: Array, right: Array, weights: Array | None) -> Array:
    if weights is not None:
        left = left * weights.astype(np.float32)[:, None]
    return (left.T @ right).astype(np.float64)
