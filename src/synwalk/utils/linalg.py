"""Arithmetic on matrices whose rows are vectors."""

import math

import numpy as np

from synwalk.utils.arrays import Array


def compute_row_dots(left: Array, right: Array) -> Array:
    """Return the dot products of corresponding rows: (n, dim), (n, dim) -> (n,)."""
    return np.einsum("...j,...j->...", left, right)


def compute_inverse_norms(vectors: Array) -> Array:
    """Return 1 / |row|, which is 1e30 for a zero row: (n, dim) -> (n,)."""
    return 1 / np.maximum(np.sqrt(compute_row_dots(vectors, vectors)), 1e-30)


def normalize_rows(vectors: Array) -> Array:
    """Return the rows scaled to unit length. A zero row stays zero."""
    return vectors * compute_inverse_norms(vectors)[:, None]


def compute_cosine(first: Array, second: Array) -> float:
    """Return the cosine of two vectors of shape (dim,), or 0 if either is zero."""
    norm_product = math.sqrt(float(first.dot(first)) * float(second.dot(second)))
    return min(max(float(first.dot(second)) / (norm_product or 1), -1.0), 1.0)
