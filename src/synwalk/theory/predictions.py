"""Checks of the theory's linear predictions, in learnt units.

log count(w)  = |v_w|^2 + constant
PMI(a, b)     = 2 <v_a, v_b>
PMI3(a, b, w) = 2 T(v_a, v_b, v_w)
"""

import numpy as np

from synwalk.cooccurrence.pairs import PairContextCounts
from synwalk.cooccurrence.pmi import MIN_EXPECTED_COUNT, CooccurrenceMatrix
from synwalk.theory.checked_model import MAX_SAMPLE_SIZE, CheckedModel, create_finding
from synwalk.theory.figure import Scatter
from synwalk.theory.report import Finding
from synwalk.utils.linalg import compute_row_dots

_MIN_POINT_COUNT = 20
_MIN_CORRELATION = 0.5
_MAX_SLOPE_RATIO = 2  # to the predicted slope, in either direction


def collect_norm_points(model: CheckedModel) -> Scatter:
    """Return each word's squared norm and log count."""
    squared_norms = np.square(model.vectors).sum(1)
    return Scatter("squared norm", "Log count", squared_norms, np.log(model.counts), 1)


def sample_pmi_points(model: CheckedModel, matrix: CooccurrenceMatrix) -> Scatter:
    """Return the inner product and PMI of word pairs sampled by the square root of frequency."""
    weights = np.sqrt(model.counts)
    a, b = model.rng.choice(len(weights), (2, 50 * MAX_SAMPLE_SIZE), p=weights / weights.sum())
    is_usable = (a != b) & (matrix.compute_expected_counts(a, b) >= MIN_EXPECTED_COUNT)
    a, b = a[is_usable][:MAX_SAMPLE_SIZE], b[is_usable][:MAX_SAMPLE_SIZE]
    inner_products = compute_row_dots(model.vectors[a], model.vectors[b])
    return Scatter("inner product", "PMI", inner_products, matrix.compute_pmi(a, b), 2)


def select_pmi3_points(
    model: CheckedModel, relation: str, matrix: CooccurrenceMatrix, counts: PairContextCounts
) -> Scatter:
    """Return T and PMI3 for the triples with the highest expected counts, the least noisy."""
    triples, vectors = matrix.compute_pmi3(counts), model.vectors
    cells = np.argsort(-triples.values)[: min(MAX_SAMPLE_SIZE, len(triples.values) // 10)]
    rows = np.searchsorted(triples.offsets, cells, "right") - 1
    roots, others = vectors[triples.roots[rows]], vectors[triples.others[rows]]
    terms = model.tensors[relation].contract_pairs(roots, others)
    tensor_values = compute_row_dots(terms, vectors[triples.columns[cells]])
    return Scatter("T(a, b, w)", f"PMI3, {relation}", tensor_values, triples.targets[cells], 2)


def check_linear_fit(scatter: Scatter, exemption: str | None) -> Finding:
    """Compare the least-squares line through `scatter` with the predicted slope."""
    check, x, y = f"{scatter.y_name} against {scatter.x_name}", scatter.x, scatter.y
    if len(x) < _MIN_POINT_COUNT or not (x.std() and y.std()):
        text = f"A fit needs {_MIN_POINT_COUNT} points that vary; there are {len(x):,} points."
        return Finding(check, "not checked", text, {})
    correlation = np.corrcoef(x, y)[0, 1]
    fitted_slope = correlation * y.std() / x.std()
    slope_ratio = fitted_slope / scatter.predicted_slope
    has_predicted_slope = 1 / _MAX_SLOPE_RATIO <= slope_ratio <= _MAX_SLOPE_RATIO
    return create_finding(
        check,
        correlation >= _MIN_CORRELATION and has_predicted_slope,
        exemption,
        f"Correlation {correlation:.2f} over {len(x):,} points. The slope is {fitted_slope:.2f} in "
        f"learnt units, and the theory predicts {scatter.predicted_slope}.",
        correlation=correlation,
        slope=fitted_slope,
    )
