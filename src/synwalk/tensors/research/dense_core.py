"""A dense core: a CP tensor of rank dim^2 whose two input factors are fixed."""

import numpy as np

from synwalk.utils.arrays import Array


def make_dense_factors(dim: int) -> tuple[Array, Array]:
    """Return the two (dim, dim^2) input factors for which `out[i * dim + j]` is T[i, j, :]."""
    identity = np.eye(dim, dtype=np.float32)
    return np.repeat(identity, dim, 1), np.tile(identity, dim)
