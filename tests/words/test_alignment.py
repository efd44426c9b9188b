import numpy as np
import pytest
from scipy.stats import ortho_group

from synwalk.words.alignment import BaseVectors, align_word_vectors, fit_similarity_transform


def test_a_planted_rotation_scale_and_offset_are_recovered():
    rng = np.random.default_rng(0)
    source = rng.normal(size=(200, 8)).astype(np.float32)
    expected_matrix, expected_offset = 3 * ortho_group.rvs(8, random_state=0), rng.normal(size=8)
    target = (source @ expected_matrix + expected_offset).astype(np.float32)
    matrix, offset = fit_similarity_transform(source, target, rng.random(200))
    np.testing.assert_allclose(matrix, expected_matrix, atol=0.01)
    np.testing.assert_allclose(offset, expected_offset, atol=0.01)


def test_directions_that_no_row_spans_are_left_unrotated():
    rows = np.random.default_rng(0).normal(size=(3, 8)).astype(np.float32)
    matrix, _ = fit_similarity_transform(rows, rows, np.ones(3))
    np.testing.assert_allclose(matrix, np.eye(8), atol=1e-3)


@pytest.mark.parametrize(
    ("new_count", "base_count", "expected_share"),
    [(0, 5, 0), (5, 5, 1 / 2), (25, 10**6, 1 / 5), (25, 0, 1 / 5), (10**6, 5, 2 / 3)],
)
def test_a_changed_word_moves_by_its_evidence(new_count, base_count, expected_share):
    base_vectors = np.random.default_rng(0).normal(size=(5000, 4)).astype(np.float32)
    base = BaseVectors(np.arange(5000), base_vectors, np.full(5000, base_count))
    vectors, counts = base_vectors.copy(), np.full(5000, 100)
    vectors[0], counts[0] = vectors[0] + 1, new_count
    movement = align_word_vectors(vectors, counts, base)[0] - base_vectors[0]
    np.testing.assert_allclose(movement, expected_share, atol=0.01)
