"""Correlations against SciPy, and the coverage of the bootstrap intervals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr, sem, spearmanr

from synwalk.evaluation.statistics import (
    compute_weighted_correlations,
    estimate_correlation,
    estimate_mean,
)


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=3, max_size=12))
def test_weighted_correlations_equal_scipy_on_repeated_points(points):
    x, y, repeats = np.array([*points, (0, 1, 1), (1, 0, 1)]).T
    for measure, reference in {"spearman": spearmanr, "pearson": pearsonr}.items():
        expected = reference(x.repeat(repeats), y.repeat(repeats)).statistic
        (correlation,) = compute_weighted_correlations(measure, x, y, repeats[None])
        assert correlation == pytest.approx(expected, abs=1e-9)


def test_intervals_cover_true_correlation():
    rng = np.random.default_rng(0)
    samples = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], (100, 80))
    estimates = [estimate_correlation("pearson", *sample.T, range(80)) for sample in samples]
    assert 0.87 <= np.mean([low < 0.5 < high for _, low, high in estimates]) < 1


def test_repeated_ratings_do_not_narrow_interval():
    x, y = np.random.default_rng(0).standard_normal((2, 80))
    items = np.arange(80).repeat(9).tolist()
    repeated = estimate_correlation("pearson", x.repeat(9), y.repeat(9), items)
    assert repeated == pytest.approx(estimate_correlation("pearson", x, y, range(80)))


def test_interval_of_mean_matches_normal_approximation():
    values = np.random.default_rng(0).random(400)
    mean, margin = values.mean(), 1.96 * sem(values)
    assert estimate_mean(values) == pytest.approx((mean, mean - margin, mean + margin), abs=0.004)
