"""Correlations and means, with bootstrap confidence intervals."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from synwalk.utils.arrays import Array, make_batch_slices

_RESAMPLE_COUNT = 1000
_PERCENTILES = (2.5, 97.5)
_MAX_CELL_COUNT = 1 << 21  # of the resampling weights in memory


class Estimate(NamedTuple):
    """A statistic and the bounds of its 95% interval. All are None if it is undefined."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def estimate_correlation(
    measure: str, x: ArrayLike, y: ArrayLike, items: Sequence[Hashable]
) -> Estimate:
    """Return a correlation with its percentile bootstrap interval.

    Args:
        measure: "spearman" or "pearson".
        x: (n,) values.
        y: (n,) values.
        items: The item of each point. Whole items are resampled, because several raters' scores
            for one item are not independent.
    """
    if len(items) < 3:
        return Estimate()
    correlation = compute_weighted_correlations(measure, x, y, np.ones((1, len(items))))[0]
    if np.isnan(correlation):
        return Estimate()
    id_by_item: dict[Hashable, int] = {}
    item_ids = np.array([id_by_item.setdefault(item, len(id_by_item)) for item in items], np.int64)
    item_count = len(id_by_item)
    probabilities = np.full(item_count, 1 / item_count)
    rng = np.random.default_rng(0)
    resampled = [np.array([correlation])]
    for batch in make_batch_slices(_RESAMPLE_COUNT, max(_MAX_CELL_COUNT // len(items), 1)):
        repeats = rng.multinomial(item_count, probabilities, batch.stop - batch.start)
        resampled.append(compute_weighted_correlations(measure, x, y, repeats[:, item_ids]))
    low, high = np.nanpercentile(np.concatenate(resampled), _PERCENTILES).tolist()
    return Estimate(float(correlation), low, high)


def estimate_mean(values: Array) -> Estimate:
    """Return the mean of one or more `values`, with its percentile bootstrap interval."""
    rng = np.random.default_rng(0)
    means = [rng.choice(values, len(values)).mean() for _ in range(_RESAMPLE_COUNT)]
    low, high = np.percentile(means, _PERCENTILES).tolist()
    return Estimate(float(values.mean()), low, high)


def compute_weighted_correlations(
    measure: str, x: ArrayLike, y: ArrayLike, repeats: Array
) -> Array:
    """Return one correlation per row of `repeats`, which counts the copies of each point.

    Args:
        measure: "spearman" or "pearson".
        x: (n,) values.
        y: (n,) values.
        repeats: (rows, n) non-negative counts.

    Returns:
        (rows,) float64, NaN where a variance is zero.
    """

    def centre_values(values: ArrayLike) -> Array:
        points = np.asarray(values, np.float64)
        points = _compute_ranks(points, repeats) if measure == "spearman" else points - points[0]
        means = (repeats * points).sum(1, keepdims=True) / repeats.sum(1, keepdims=True)
        return points - means

    x_centred, y_centred = centre_values(x), centre_values(y)
    covariances = (repeats * x_centred * y_centred).sum(1)
    x_variances = (repeats * x_centred * x_centred).sum(1)
    y_variances = (repeats * y_centred * y_centred).sum(1)
    denominators = np.sqrt(x_variances * y_variances)
    return covariances / np.where(denominators > 1e-12, denominators, np.nan)


def _compute_ranks(values: Array, repeats: Array) -> Array:
    """Return (rows, n) ranks among the repeated points. Ties share their mean rank."""
    order = np.argsort(values)
    _, tie_starts, tie_ids = np.unique(values[order], return_index=True, return_inverse=True)
    tie_sizes = np.add.reduceat(repeats[:, order], tie_starts, 1)
    tie_ranks = tie_sizes.cumsum(1) - tie_sizes / 2
    return tie_ranks[:, tie_ids[np.argsort(order)]]
