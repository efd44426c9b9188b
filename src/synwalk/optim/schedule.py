"""The learning-rate schedule."""

import numpy as np

from synwalk.utils.arrays import Array

_WARMUP_FRACTION = 0.05  # of all steps


def compute_rate_schedule(epoch: int, epoch_count: int, step_count: int) -> Array:
    """Return the learning-rate multiplier for each step of one epoch.

    The schedule is a linear warm-up followed by a linear decay to zero.

    Args:
        epoch: Zero-based epoch index.
        epoch_count: Number of epochs in the run.
        step_count: Number of steps in each epoch.

    Returns:
        (step_count,) float64 values between 0 and 1.
    """
    run_fraction = (epoch + (np.arange(step_count) + 0.5) / step_count) / epoch_count
    return np.minimum(run_fraction / _WARMUP_FRACTION, 1 - run_fraction)
