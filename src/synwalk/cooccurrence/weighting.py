"""The weight of a context word as a function of its distance from the centre word."""

from collections.abc import Callable

import numpy as np

from synwalk.utils.arrays import Array

WEIGHTINGS: dict[str, Callable[[Array], Array]] = {
    "flat": lambda distances: np.ones(len(distances)),
    "harmonic": lambda distances: 1 / distances,
    "linear": lambda distances: distances[::-1] / len(distances),
}


def compute_distance_weights(weighting: str, window: int) -> Array:
    """Return the float64 weights of the distances 1 to `window`. The first is 1."""
    return WEIGHTINGS[weighting](np.arange(1, window + 1))
