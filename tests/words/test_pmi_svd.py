import numpy as np
import pytest
from support import make_triangular_counts

from synwalk.errors import InputError
from synwalk.words.pmi_svd import PmiSvdTrainer


@pytest.mark.parametrize(("smoothing", "shift"), [(0.75, 1.0), (1.0, 2.0)])
def test_the_vectors_match_a_dense_svd(smoothing, shift, runtime):
    planted = np.random.default_rng(0).normal(0, 0.7, (150, 3))
    counts = np.floor(3 * np.exp(planted @ planted.T)) + 1
    context_counts = counts.sum(0) ** smoothing
    ratios = counts / counts.sum(1)[:, None] / (context_counts / context_counts.sum())
    left_vectors, singular_values, _ = np.linalg.svd(np.maximum(np.log(ratios / shift), 0))
    expected = left_vectors[:, :20] * singular_values[:20] @ left_vectors[:, :20].T

    trainer = PmiSvdTrainer()
    settings = trainer.make_settings(70, smoothing=smoothing, shift=shift)
    vectors = trainer.fit(make_triangular_counts(counts), settings, runtime).vectors[:, :20]
    np.testing.assert_allclose(vectors @ vectors.T, expected, atol=2e-3)


def test_a_matrix_without_positive_pmi_is_an_error(runtime):
    trainer, counts = PmiSvdTrainer(), make_triangular_counts(np.ones((4, 4)))
    with pytest.raises(InputError, match="lower `shift`"):
        trainer.fit(counts, trainer.make_settings(2, shift=2.0), runtime)
