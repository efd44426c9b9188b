"""The index against brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synwalk.query import vector_index
from synwalk.query.quantized_scan import QuantizedScan, is_scan_supported
from synwalk.query.vector_index import ANALOGY_METHODS, VectorIndex
from synwalk.utils.linalg import normalize_rows

requires_scan = pytest.mark.skipif(not is_scan_supported(128), reason="FAISS is not used on macOS")


@given(
    st.integers(1, 200),
    st.integers(1, 30),
    st.sampled_from(["neighbours", *ANALOGY_METHODS]),
    st.floats(0.1, 1.2),
)
def test_search_equals_brute_force(row_count, k, method, visible_fraction):
    rng = np.random.default_rng(row_count)
    vectors = rng.normal(size=(row_count, 5)).astype(np.float32)
    operands = [normalize_rows(matrix) for matrix in rng.normal(size=(3, 7, 5)).astype(np.float32)]
    is_hidden = rng.random(row_count) > visible_fraction
    excluded = rng.integers(row_count, size=(7, 2)).tolist()
    a, b, c = (operand @ normalize_rows(vectors).T for operand in operands)
    offset_norms = np.linalg.norm(operands[1] - operands[0] + operands[2], axis=1, keepdims=True)
    expected_scores = {
        "neighbours": a,
        "3cosadd": (b - a + c) / offset_norms,
        "3cosmul": (1 + b) / 2 * (1 + c) / 2 / ((1 + a) / 2 + 0.001),
    }[method]
    operands = operands[:1] if method == "neighbours" else operands
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vector_index, "_MAX_BUFFERED_SCORES", 300)
        results = list(VectorIndex(vectors).search(operands, method, excluded, k, is_hidden))
    for result, scores, excluded_rows in zip(results, expected_scores, excluded, strict=True):
        allowed_rows = np.setdiff1d(np.flatnonzero(~is_hidden), excluded_rows)
        expected_rows = allowed_rows[np.argsort(-scores[allowed_rows])[:k]].tolist()
        assert [row for row, _ in result] == expected_rows
        assert [score for _, score in result] == pytest.approx(scores[expected_rows], 1e-3, 1e-5)


def make_vectors(distribution, dim):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(20_000, dim))
    vectors = {
        "clustered": rng.normal(size=(400, dim)).repeat(50, axis=0) + noise * 0.7,
        "off-centre": noise + 2,
        "sparse": noise * (rng.random(noise.shape) < 0.05) + noise * 1e-3,
    }[distribution]
    return vectors.astype(np.float32)


@requires_scan
@pytest.mark.parametrize("distribution", ["clustered", "off-centre", "sparse"])
def test_quantized_estimates_are_within_the_error_bound(distribution):
    unit_vectors = normalize_rows(make_vectors(distribution, 101)[:3000])
    scan = QuantizedScan([unit_vectors], 101)
    rows, estimates = scan.find_candidates(unit_vectors[0], 2000)
    errors = unit_vectors[rows] @ unit_vectors[0] - estimates
    assert 0 < errors.max() < scan.error_bound


@requires_scan
@pytest.mark.parametrize(
    ("distribution", "full_scan_count"), [("clustered", 8), ("off-centre", 40)]
)
def test_repeated_single_queries_equal_a_batch(distribution, full_scan_count, monkeypatch):
    vectors = make_vectors(distribution, 128)
    index, is_hidden = VectorIndex(vectors), np.arange(len(vectors)) % 3 == 1
    queries, excluded = normalize_rows(vectors[::500]), np.arange(0, len(vectors), 500)[:, None]
    expected = list(index.search([queries], "3cosadd", excluded, 10, is_hidden))

    full_scans, search_all_rows = [], index._search_all_rows
    monkeypatch.setattr(
        index, "_search_all_rows", lambda *args: full_scans.append(1) or search_all_rows(*args)
    )
    for query, excluded_rows, expected_result in zip(queries, excluded, expected, strict=True):
        (result,) = index.search([query[None]], "3cosadd", [excluded_rows], 10, is_hidden)
        np.testing.assert_allclose(result, expected_result, atol=1e-5, rtol=0)
    assert len(full_scans) == full_scan_count
