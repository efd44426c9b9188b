"""Remove a covariate's general style from a term's regression coefficients.

Groups differ in their wording everywhere, so the contexts of every word differ. The *background*
regression measures that: its responses are the documents' words outside the term's contexts. For a
term with mean vector m, where the background has mean b, style predicts the coefficients

    style = background coefficients + dilution * (m - b).

`dilution` is the fraction by which the covariate strengthens or weakens the contexts of words in
general, as filler words do; it is estimated on reference words. The term's coefficients become

    adjusted = coefficients - loading * style.

Terms respond to style unequally. If the style is statistically significant, `loading` is fitted by
least squares, which projects out the style direction. Otherwise it is the control-variate
coefficient of the clusters' scores, which removes the noise that the two regressions share.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from synwalk.analysis.contexts import Sample
from synwalk.analysis.design import Design, Hypothesis
from synwalk.analysis.regression import (
    CLUSTER_LIMIT,
    REPLICATE_COUNT,
    Estimate,
    NotIdentifiedError,
    Regression,
    compute_null_statistics,
    compute_p_value,
)
from synwalk.utils.arrays import Array

_SIGNIFICANCE_LEVEL = 0.005
_MIN_LOADING, _MAX_LOADING = -1.0, 3.0  # beyond these, a shift along the style is the term's own
_CACHE_SIZE = 32


class _Style(NamedTuple):
    """The background regression for one hypothesis, with t tested columns."""

    coefficients: Array  # (t, dim)
    scores: Array  # (CLUSTER_LIMIT, t, dim)
    mean: Array  # (dim,)
    dilution: Array  # (t, 1)
    dilution_scores: Array  # (CLUSTER_LIMIT, t, 1)
    is_significant: bool

    def add_dilution(self, term_mean: Array) -> "_Style":
        """Return the style of a term whose mean vector is `term_mean`."""
        if not self.is_significant:
            return self
        direction = term_mean - self.mean
        return self._replace(
            coefficients=self.coefficients + self.dilution * direction,
            scores=self.scores + self.dilution_scores * direction,
        )


class AdjustedFit:
    """A term's regression, with general style removed.

    Args:
        regression: The factorized design.
        sample: Its rows.
        contrast: (t, t), from `Design.compute_contrast`.
        style: The background regression, or None to leave style in.

    Attributes:
        estimate: The estimate whose debiased squared norm is the hypothesis's effect.
    """

    def __init__(
        self, regression: Regression, sample: Sample, contrast: Array, style: _Style | None
    ) -> None:
        self._regression, self._sample, self._contrast = regression, sample, contrast
        self._tested_means = sample.weights @ regression.tested / sample.weights.sum()
        self._projected_direction: Array | None = None
        self._style = style and style.add_dilution(sample.compute_mean())
        self.estimate = regression.estimate_contrast(sample.vectors, contrast)
        if self._style is None:
            return

        style_value = contrast @ self._style.coefficients
        style_scores = contrast @ self._style.scores
        if self._style.is_significant:
            self._loading = _fit_loading(self.estimate.value, style_value)
            if _MIN_LOADING < self._loading < _MAX_LOADING:
                self._projected_direction = style_value.ravel() / np.linalg.norm(style_value)
        else:
            self._loading = _fit_loading(self.estimate.scores, style_scores)
        self.estimate.value[:] -= self._loading * style_value
        self._subtract_scores(self.estimate, style_scores)
        self._project_scores(self.estimate)

    def compute_null_statistics(self, replicate_count: int = REPLICATE_COUNT) -> Array:
        """Return the test statistic, followed by its replicates under the null hypothesis."""
        estimate = self._estimate_adjusted(self._contrast, restricted=True)
        self._project_scores(estimate)
        return compute_null_statistics(estimate, replicate_count)

    def estimate_level_means(self) -> Estimate:
        """Return each level's mean vector, at the means of the controls."""
        indicators = np.eye(len(self._tested_means) + 1, dtype=np.float32)[:, 1:]
        return self._estimate_adjusted(indicators - self._tested_means, add_mean=True)

    def _estimate_adjusted(
        self, contrast: Array, *, add_mean: bool = False, restricted: bool = False
    ) -> Estimate:
        """Estimate a contrast from the responses minus each document's predicted style."""
        responses = self._sample.vectors
        if self._style is not None:
            centred_columns = self._regression.tested - self._tested_means
            responses = responses - centred_columns @ (self._loading * self._style.coefficients)
        estimate = self._regression.estimate_contrast(
            responses, contrast, add_mean=add_mean, restricted=restricted
        )
        if self._style is not None:
            self._subtract_scores(estimate, contrast @ self._style.scores)
        return estimate

    def _subtract_scores(self, estimate: Estimate, style_scores: Array) -> None:
        """Add the error of the style to `estimate`, in place. `style_scores` is overwritten."""
        style_scores *= self._loading
        estimate.scores[:] -= style_scores.reshape(CLUSTER_LIMIT, -1)

    def _project_scores(self, estimate: Estimate) -> None:
        """Remove, in place, the error along the direction that the fitted loading absorbs."""
        if (direction := self._projected_direction) is not None:
            estimate.scores[:] -= np.outer(estimate.scores @ direction, direction)


class StyleModel:
    """Fits terms' regressions under one design, removing general style from each.

    Args:
        design: Has merged clusters.
        background: The documents' general vectors, or None to leave style in.
        reference_samples: Samples of other words, on which dilution is estimated.
    """

    def __init__(
        self, design: Design, background: Sample | None, reference_samples: Sequence[Sample]
    ) -> None:
        self._design, self._background = design, background
        self._dilution = _measure_dilution(reference_samples) if background else None
        self._get_style = lru_cache(_CACHE_SIZE)(self._fit_style)

    def fit_term(self, sample: Sample, hypothesis: Hypothesis) -> AdjustedFit:
        """Fit a sample whose rows all belong to `hypothesis.groups`.

        Raises:
            NotIdentifiedError: The sample cannot test `hypothesis`.
        """
        regression = self._design.build_regression(sample, hypothesis)
        contrast = self._design.compute_contrast(sample, hypothesis)
        return AdjustedFit(regression, sample, contrast, self._get_style(hypothesis))

    def _fit_style(self, hypothesis: Hypothesis) -> _Style | None:
        """Return None if there is no background, or too little of it to test `hypothesis`."""
        if self._background is None:
            return None
        background = self._design.select_groups(self._background, hypothesis.groups)
        if (background_fit := self._fit_responses(background, hypothesis)) is None:
            return None
        estimate, is_significant = background_fit
        dilution = np.zeros((len(estimate.value), 1), np.float32)
        dilution_scores = np.zeros((CLUSTER_LIMIT, *dilution.shape), np.float32)
        if self._dilution is not None:
            sample = self._design.select_groups(self._dilution, hypothesis.groups)
            if dilution_fit := self._fit_responses(sample, hypothesis):
                dilution = dilution_fit[0].value
                dilution_scores = dilution_fit[0].scores[:, :, None]
                is_significant |= dilution_fit[1]
        scores = estimate.scores.reshape(CLUSTER_LIMIT, *estimate.value.shape)
        mean = background.compute_mean()
        return _Style(estimate.value, scores, mean, dilution, dilution_scores, is_significant)

    def _fit_responses(
        self, sample: Sample, hypothesis: Hypothesis
    ) -> tuple[Estimate, bool] | None:
        """Return the coefficients and whether they are significant, if they are identified."""
        if len(sample.documents) == 0:
            return None
        try:
            regression = self._design.build_regression(sample, hypothesis)
            contrast = self._design.compute_contrast(sample, hypothesis)
            estimate = regression.estimate_contrast(sample.vectors, np.eye(len(contrast)))
            tested = regression.estimate_contrast(sample.vectors, contrast, restricted=True)
        except NotIdentifiedError:
            return None
        return estimate, compute_p_value(compute_null_statistics(tested)) <= _SIGNIFICANCE_LEVEL


def _fit_loading(target: Array, predictor: Array) -> float:
    """Return the least-squares coefficient of `target` on `predictor`, clipped."""
    loading = np.vdot(target, predictor) / (np.vdot(predictor, predictor) + 1e-20)
    return float(np.clip(loading, _MIN_LOADING, _MAX_LOADING))


def _measure_dilution(samples: Sequence[Sample]) -> Sample | None:
    """Return, for each document, how strongly it expresses the reference words' usual contexts.

    A row's response is its residual along its word's own direction, as a fraction of that
    direction's length. The word's mean leaves the row out, so that noise does not bias the result.
    """
    samples = [sample for sample in samples if len(sample.documents) > 2]
    if len(samples) < 2:
        return None
    word_weights = [sample.weights.sum() for sample in samples]
    word_means = np.array([sample.compute_mean() for sample in samples])
    directions = word_means - np.average(word_means, 0, word_weights)
    squared_length = np.average(np.vecdot(directions, directions), weights=word_weights)
    products = []
    for sample, mean, direction in zip(samples, word_means, directions, strict=True):
        residuals = sample.vectors - mean
        ratios = sample.weights / np.maximum(sample.weights.sum() - sample.weights, 1e-9)
        own_products = ratios * np.vecdot(residuals, residuals)
        products.append((1 + ratios) * (residuals @ direction - own_products))
    documents, rows = np.unique(
        np.concatenate([sample.documents for sample in samples]), return_inverse=True
    )
    weights = np.concatenate([sample.weights for sample in samples])
    document_weights = np.bincount(rows, weights)
    responses = np.bincount(rows, weights * np.concatenate(products)) / document_weights
    responses /= squared_length + 1e-20
    return Sample(
        documents, responses[:, None].astype(np.float32), document_weights.astype(np.float32)
    )
