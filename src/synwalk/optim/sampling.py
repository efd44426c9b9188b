"""Weighted sampling of training examples."""

import math

import numpy as np

from synwalk.utils.arrays import Array


def sample_indices(weights: Array, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Draw shuffled indices in proportion to `weights`, by systematic sampling.

    Each index occurs within one of its expected number of times, so an epoch has less variance
    than with independent draws.

    Args:
        weights: (n,) non-negative weights.
        shape: Shape of the result.
        rng: Supplies the sampling offset and the shuffle.

    Returns:
        An int64 array of `shape`, with values in `range(n)`.
    """
    cumulative_weights = np.cumsum(weights, dtype=np.float64)
    sample_count = math.prod(shape)
    points = (np.arange(sample_count) + rng.random()) * (cumulative_weights[-1] / sample_count)
    indices = np.searchsorted(cumulative_weights[:-1], points, "right")
    return rng.permutation(indices).reshape(shape)
