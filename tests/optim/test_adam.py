"""Adam, the schedule and the sampler against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synwalk.optim.adam import Adam
from synwalk.optim.sampling import sample_indices
from synwalk.optim.schedule import compute_rate_schedule


@pytest.mark.parametrize("weight_decay", [0, 0.5])
def test_adam_matches_its_definition(runtime, weight_decay):
    parameters = np.zeros(5, np.float32)
    optimizer = Adam(parameters, weight_decay)
    expected = mean = square = np.zeros(5)
    for step, gradients in enumerate(np.random.default_rng(0).normal(size=(4, 3, 5)), 1):
        optimizer.apply_gradients(gradients.astype(np.float32), 0.1, runtime.executor)
        mean = 0.9 * mean + 0.1 * gradients.sum(0)
        square = 0.999 * square + 0.001 * gradients.sum(0) ** 2
        direction = mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))
        expected = expected * (1 - 0.1 * weight_decay) - 0.1 * direction
    np.testing.assert_allclose(parameters, expected, atol=1e-5)


def test_schedule_warms_up_and_decays_to_zero():
    rates = np.concatenate([compute_rate_schedule(epoch, 2, 50) for epoch in range(2)])
    assert rates[[0, 1, 5, 99]] == pytest.approx([0.1, 0.3, 0.945, 0.005])


@given(st.lists(st.integers(0, 50), min_size=1, max_size=20).filter(any), st.integers(1, 100))
def test_sample_counts_are_within_one_of_expectation(weights, row_count):
    weights = np.array(weights, np.float32)
    indices = sample_indices(weights, (row_count, 3), np.random.default_rng(0))
    counts = np.bincount(indices.ravel(), minlength=len(weights))
    assert indices.shape == (row_count, 3)
    assert np.abs(counts - 3 * row_count * weights / weights.sum()).max() < 1
