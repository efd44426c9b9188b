"""Weighted least squares on vectors, with cluster-robust inference for a squared norm.

This is embedding regression (Rodriguez, Spirling and Stewart 2023). For responses Y (n, dim), a
linear estimator is `value = H @ Y` with H (q, n). Cluster c has the score `s_c = H_c @ E_c`, where
E are the residuals, and the debiased effect is

    effect = |value|^2 - sum over c of |s_c|^2.

Its sampling distribution comes from the wild bootstrap, which multiplies each cluster's score by a
random sign. Signs, unlike permutations, allow clusters of unequal size and variance.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from synwalk.utils.arrays import Array

CLUSTER_LIMIT = 128
"""Cluster ids are below this. More clusters are merged, which keeps them independent."""

REPLICATE_COUNT = 999
_UPPER_QUANTILE = 0.975
_NORMAL_CRITICAL_VALUE = 1.959964
_TOLERANCE = 1e-6
_EPSILON = 1e-20
_BISECTION_STEPS = 20


class NotIdentifiedError(Exception):
    """The tested columns are collinear with the nuisance columns, or vary in one cluster only."""


class Estimate(NamedTuple):
    """A linear estimate and each cluster's contribution to its error.

    Attributes:
        value: (q, dim) float32.
        scores: (CLUSTER_LIMIT, q * dim) float32.
        leverages: (CLUSTER_LIMIT, q * rank) float32. Fitting gives the scores of two independent
            clusters a correlation of minus the dot product of their rows. It is small, but adds up
            over the dimensions.
        degrees_of_freedom: (q,) Satterthwaite's approximation.
    """

    value: Array
    scores: Array
    leverages: Array
    degrees_of_freedom: Array


class Interval(NamedTuple):
    """A point estimate and its 95% confidence interval."""

    estimate: float
    low: float
    high: float


class Regression:
    """A factorized design, which can be fitted to several responses.

    Args:
        tested: (n, t) columns whose coefficients are estimated.
        nuisance: (n, r) columns that are partialled out, the intercept included. They may be
            collinear with each other.
        weights: (n,) positive row weights.
        clusters: (n,) cluster ids below `CLUSTER_LIMIT`.

    Raises:
        NotIdentifiedError: `tested` is collinear with `nuisance`.
    """

    def __init__(self, tested: Array, nuisance: Array, weights: Array, clusters: Array) -> None:
        self.tested, self._clusters = tested, clusters
        self._root_weights = np.sqrt(weights / weights.sum(), dtype=np.float64)[:, None]
        basis, singular_values, _ = np.linalg.svd(
            nuisance * self._root_weights, full_matrices=False
        )
        nuisance_basis = basis[:, singular_values > _TOLERANCE]
        partialled = tested * self._root_weights
        partialled -= nuisance_basis @ (nuisance_basis.T @ partialled)
        tested_basis, singular_values, rotation = np.linalg.svd(partialled, full_matrices=False)
        if np.count_nonzero(singular_values > _TOLERANCE) < tested.shape[1]:
            raise NotIdentifiedError
        self._influence = (rotation.T / singular_values) @ tested_basis.T
        self._nuisance_rank = nuisance_basis.shape[1]
        self._basis = np.hstack([nuisance_basis, tested_basis]).astype(np.float32)

    def estimate_contrast(
        self, responses: Array, contrast: Array, *, add_mean: bool = False, restricted: bool = False
    ) -> Estimate:
        """Estimate `contrast @ coefficients`.

        Args:
            responses: (n, dim) float32.
            contrast: (q, t) weights of the tested columns' coefficients.
            add_mean: Add the weighted mean response to each row, which gives adjusted means.
            restricted: Take the scores from the model without the tested columns, for a p-value.

        Raises:
            NotIdentifiedError: The fit leaves no residual from which to estimate the variance.
        """
        influence = contrast @ self._influence
        if add_mean:
            influence += self._root_weights.T
        influence = influence.astype(np.float32)
        basis = self._basis[:, : self._nuisance_rank] if restricted else self._basis
        weighted = responses * self._root_weights.astype(np.float32)
        residuals = weighted - basis @ (basis.T @ weighted)

        # Residuals are smaller than errors. As in the CR2 estimator, each cluster is rescaled so
        # that its squared score is unbiased for independent errors of equal variance.
        aggregator = self._build_aggregator(influence)
        row_variances = np.bincount(
            aggregator.indices, np.square(aggregator.data), aggregator.shape[0]
        ).reshape(CLUSTER_LIMIT, -1)
        variances = row_variances.sum(1)
        leverages = (aggregator @ basis).reshape(CLUSTER_LIMIT, -1)
        residual_variances = variances - np.vecdot(leverages, leverages)
        has_residual = residual_variances > 1e-4 * variances
        if variances[~has_residual].sum() > 0.5 * variances.sum():
            raise NotIdentifiedError
        deviations = np.sqrt(np.where(has_residual, residual_variances, np.inf))
        aggregator.data *= np.repeat(
            (np.sqrt(variances) / deviations)[self._clusters], len(contrast)
        )
        leverages /= deviations[:, None]

        effective_clusters = row_variances.sum(0) ** 2 / np.square(row_variances).sum(0)
        return Estimate(
            value=influence @ weighted,
            scores=(aggregator @ residuals).reshape(CLUSTER_LIMIT, -1),
            leverages=leverages,
            degrees_of_freedom=np.maximum(effective_clusters - 1, 1),
        )

    def _build_aggregator(self, influence: Array) -> csc_array:
        """Return the (CLUSTER_LIMIT * q, n) matrix that applies `influence` cluster by cluster."""
        contrast_count, row_count = influence.shape
        rows = self._clusters[:, None] * contrast_count + np.arange(contrast_count)
        return csc_array(
            (influence.T.flatten(), rows.ravel(), np.arange(row_count + 1) * contrast_count),
            shape=(CLUSTER_LIMIT * contrast_count, row_count),
        )


def compute_effect(estimate: Estimate) -> float:
    """Return the debiased squared norm of `estimate.value`. It can be negative."""
    variance = np.vecdot(estimate.scores, estimate.scores).sum()
    return float(np.square(estimate.value).sum() - variance)


def compute_effect_interval(estimate: Estimate) -> Interval:
    """Return the debiased squared norm with a 95% interval.

    For a true effect t, the estimate is `t + 2 sqrt(t) * linear + quadratic`, where `linear` is the
    error along the coefficient's direction and `quadratic` the debiased squared error. The
    interval holds every t for which the estimate lies in the central 95% of bootstrap replicates.
    """
    effect, quadratic = compute_effect(estimate), _draw_quadratic_errors(estimate)
    linear = _draw_linear_errors(estimate, effect, quadratic)
    largest_linear = float(np.abs(linear).max())
    radius = float(np.abs(quadratic).max()) + 4 * largest_linear * (
        math.sqrt(abs(effect)) + largest_linear
    )

    def find_bound(outside: float) -> float:
        inside = effect
        for _ in range(_BISECTION_STEPS):
            middle = (inside + outside) / 2
            replicates = middle + 2 * math.sqrt(max(middle, 0)) * linear + quadratic
            beyond = replicates <= effect if outside > effect else replicates >= effect
            if np.count_nonzero(beyond) >= (1 - _UPPER_QUANTILE) * REPLICATE_COUNT:
                inside = middle
            else:
                outside = middle
        return inside

    return Interval(effect, find_bound(effect - radius), find_bound(effect + radius))


def compute_null_statistics(estimate: Estimate, replicate_count: int = REPLICATE_COUNT) -> Array:
    """Return a restricted estimate's effect, then its replicates under a zero coefficient."""
    return np.append(compute_effect(estimate), _draw_quadratic_errors(estimate, replicate_count))


def compute_p_value(statistics: Array) -> float:
    """Return the fraction of `statistics` at or above the first, which is the observed one."""
    return float(np.mean(statistics >= statistics[0]))


def compute_critical_value(degrees_of_freedom: float) -> float:
    """Return the half-width of a 95% Student interval, in standard errors.

    With t = sqrt(df) tan(angle), the angle's density is proportional to cos(angle)^(df - 1).
    Integrating that here avoids the 0.1 s import of `scipy.special`.
    """
    edges = np.linspace(0, np.pi / 2, 513)
    masses = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (degrees_of_freedom - 1))
    angle = np.interp((2 * _UPPER_QUANTILE - 1) * masses[-1], masses, edges[1:])
    return math.sqrt(degrees_of_freedom) * math.tan(angle)


def _draw_linear_errors(estimate: Estimate, effect: float, quadratic_errors: Array) -> Array:
    """Return bootstrap replicates of the error along the true coefficient's direction.

    The estimate gives that direction only to the extent that it is not noise. For the remainder,
    the variance is taken to be at least tr(V^2) / tr(V), that of a typical error's direction.
    """
    scores, squared_norm = estimate.scores, np.square(estimate.value).sum() + _EPSILON
    cluster_errors = scores @ estimate.value.ravel() / np.sqrt(squared_norm)
    variance = np.square(cluster_errors).sum() + _EPSILON
    typical_variance = quadratic_errors.var() / (2 * np.square(scores).sum() + _EPSILON)
    noise_fraction = 1 - max(effect, 0) / squared_norm
    scale = math.sqrt(1 + noise_fraction * max(typical_variance / variance - 1, 0))
    scale *= compute_critical_value(estimate.degrees_of_freedom.mean()) / _NORMAL_CRITICAL_VALUE
    errors: Array = scale * (_draw_signs() @ cluster_errors)
    return errors


def _draw_quadratic_errors(estimate: Estimate, replicate_count: int = REPLICATE_COUNT) -> Array:
    """Return |sum of signed scores|^2 - sum of |score|^2 for each replicate of the signs."""
    gram, signs = estimate.scores @ estimate.scores.T, _draw_signs()[:replicate_count]
    norms = np.sqrt(gram.diagonal())
    gram += estimate.leverages @ estimate.leverages.T * np.outer(norms, norms)
    np.fill_diagonal(gram, 0)
    errors: Array = np.vecdot(signs @ gram, signs)
    return errors


@cache
def _draw_signs() -> Array:
    """Return (REPLICATE_COUNT, CLUSTER_LIMIT) random signs, the same for every test."""
    signs = np.array([-1, 1], np.float32)
    return np.random.default_rng(0).choice(signs, (REPLICATE_COUNT, CLUSTER_LIMIT))
