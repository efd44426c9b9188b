import numpy as np
import pytest

from synwalk.model.tensor import Tensor
from synwalk.teacher.terms import blend_tensors


def draw_tensor(rng, rank, dim=5):
    shapes = (dim, rank), (dim, rank), (rank, dim), (2 * dim + 1, dim)
    return Tensor(*(rng.standard_normal(shape, np.float32) for shape in shapes))


@pytest.mark.parametrize(("corpus_weight", "expected_rank"), [(0.3, 7), (0.0, 4)])
def test_a_blended_tensor_adds_the_weighted_corrections(corpus_weight, expected_rank):
    rng = np.random.default_rng(0)
    corpus_tensor, teacher_tensor = draw_tensor(rng, 3), draw_tensor(rng, 4)
    pairs = rng.standard_normal((2, 6, 5), np.float32)
    blended = blend_tensors(corpus_tensor, corpus_weight, teacher_tensor)
    expected = corpus_weight * corpus_tensor.correct_vectors(*pairs)
    expected += 0.5 * teacher_tensor.correct_vectors(*pairs)
    assert blended.rank == expected_rank
    np.testing.assert_allclose(blended.correct_vectors(*pairs), expected, atol=1e-4)
