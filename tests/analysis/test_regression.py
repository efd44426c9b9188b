"""The regression against naive references, and its error rates on Gaussian vectors."""

import numpy as np
import pytest
from scipy.stats import t as student

from synwalk.analysis.regression import (
    CLUSTER_LIMIT,
    NotIdentifiedError,
    Regression,
    compute_critical_value,
    compute_effect,
    compute_effect_interval,
    compute_null_statistics,
    compute_p_value,
)


def test_coefficients_equal_weighted_least_squares():
    generator = np.random.default_rng(0)
    columns, responses = generator.normal(size=(40, 4)), generator.normal(size=(40, 5)).astype("f4")
    columns[:, 3], weights = 1, generator.random(40)
    nuisance = columns[:, [2, 3, 3]]
    regression = Regression(columns[:, :2], nuisance, weights, np.arange(40) // 2)
    roots = np.sqrt(weights)[:, None]
    expected = np.linalg.lstsq(columns * roots, responses * roots)[0][:2]
    assert regression.estimate_contrast(responses, np.eye(2)).value == pytest.approx(
        expected, abs=1e-5
    )


def test_effect_of_two_groups_is_the_unbiased_squared_distance():
    responses = np.random.default_rng(0).normal(size=(20, 6)).astype("f4")
    first, second = responses[:7], responses[7:]
    variance = first.var(0, ddof=1).sum() / 7 + second.var(0, ddof=1).sum() / 13
    expected = np.square(first.mean(0) - second.mean(0)).sum() - variance
    rows = np.arange(20)
    regression = Regression((rows[:, None] < 7) * 1.0, np.ones((20, 1)), np.ones(20), rows)
    estimate = regression.estimate_contrast(responses, np.eye(1))
    assert compute_effect(estimate) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("degrees_of_freedom", [1, 1.5, 4, 30, 127])
def test_critical_value_equals_scipy(degrees_of_freedom):
    expected = student.ppf(0.975, degrees_of_freedom)
    assert compute_critical_value(degrees_of_freedom) == pytest.approx(expected, 1e-3)


def test_collinear_or_single_cluster_columns_are_not_identified():
    tested, rows = np.repeat([[0.0], [1.0]], 5, 0), np.arange(10)
    with pytest.raises(NotIdentifiedError):
        Regression(tested, np.hstack([tested, 1 - tested]), np.ones(10), rows)
    regression = Regression(tested, np.ones((10, 1)), np.ones(10), rows // 5)
    with pytest.raises(NotIdentifiedError):
        regression.estimate_contrast(np.eye(10, dtype="f4"), np.eye(1))


@pytest.mark.parametrize(("cluster_count", "decay"), [(200, 1.0), (30, 0.4)])
def test_false_positive_rate_and_coverage(cluster_count, decay):
    generator, test_count = np.random.default_rng(0), 600
    spectrum = np.arange(1, 41) ** -decay
    rejection_count = covered_count = 0
    for _ in range(test_count):
        clusters = generator.integers(cluster_count, size=200)
        tested = generator.integers(2, size=(cluster_count, 1))[clusters] * 1.0
        control = tested + generator.normal(size=(cluster_count, 1))[clusters]
        noise = generator.normal(size=(200, 40)) + generator.normal(size=(200, 40))[clusters] / 2
        responses = ((noise + control) * spectrum).astype("f4")
        nuisance, weights = np.hstack([control, np.ones((200, 1))]), generator.uniform(1, 3, 200)
        regression = Regression(tested, nuisance, weights, clusters % CLUSTER_LIMIT)
        estimate = regression.estimate_contrast(responses, np.eye(1), restricted=True)
        statistics = compute_null_statistics(estimate)
        rejection_count += compute_p_value(statistics) <= 0.05
        coefficient = generator.uniform(0, 0.6) * generator.normal(size=40) * spectrum
        responses += tested * coefficient
        interval = compute_effect_interval(regression.estimate_contrast(responses, np.eye(1)))
        covered_count += interval.low <= coefficient @ coefficient <= interval.high
    assert 0.03 <= rejection_count / test_count <= 0.07
    assert 0.92 <= covered_count / test_count <= 0.98
