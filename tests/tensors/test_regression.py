"""The regression objective against its formula, finite differences and planted tensors."""

import numpy as np
import pytest

from synwalk.model.tensor import Tensor
from synwalk.runtime.runtime import Runtime
from synwalk.tensors.regression import PairExamples, RegressionData, fit_regression_tensor
from synwalk.tensors.regression_loss import compute_loss_gradient, compute_mean_loss
from synwalk.tensors.settings import TensorSettings
from synwalk.utils.linalg import compute_row_dots, normalize_rows

SETTINGS = TensorSettings(rank=32, seed=0, epochs=10, learning_rate=0.05)


def compose_pairs(vectors, tensor, pairs):
    sums = vectors[pairs.root_ids] + vectors[pairs.other_ids]
    return sums + tensor.compute_corrections(vectors, pairs.root_ids, pairs.other_ids)


def make_planted_data(strength, pair_count, noise):
    """Return vectors of norm 3, and pairs whose targets are a random tensor's compositions."""
    rng = np.random.default_rng(0)
    vectors = 3 * normalize_rows(rng.standard_normal((2000, 12), np.float32))
    root, other, out = (rng.normal(0, 0.3, shape) for shape in [(12, 4), (12, 4), (4, 12)])
    planted = Tensor(root, other, strength * out)

    def sample_pairs(count):
        pairs = PairExamples(*rng.integers(2000, size=(2, count)), None)
        targets = normalize_rows(compose_pairs(vectors, planted, pairs))
        return pairs._replace(targets=targets + noise * rng.standard_normal(targets.shape))

    weights = np.full(pair_count, 0.6, np.float32)
    data = RegressionData(sample_pairs(pair_count), weights, sample_pairs(200))
    return vectors, data, sample_pairs(300)


def compute_mean_cosine(vectors, targets):
    return compute_row_dots(normalize_rows(vectors), normalize_rows(targets)).mean()


def test_loss_and_gradient_match_formula():
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((8, 4))
    batch = PairExamples(*rng.integers(8, size=(2, 10)), rng.standard_normal((10, 4)))
    factors = [0.3 * rng.standard_normal(shape) for shape in [(4, 3), (4, 3), (3, 4), (9, 4)]]
    gradients = [np.ones_like(factor) for factor in factors]
    tensor = Tensor(*factors)
    compute_loss_gradient(np, vectors, tensor, batch, Tensor(*gradients), loss_scale=1 / 10)

    def compute_reference_loss():
        sum_norms = np.linalg.norm(vectors[batch.root_ids] + vectors[batch.other_ids], axis=1)
        predictions, targets = compose_pairs(vectors, tensor, batch), normalize_rows(batch.targets)
        scores = np.exp(normalize_rows(predictions) @ targets.T / 0.07)
        squared_errors = np.square(predictions / sum_norms[:, None] - targets).sum(1)
        return np.mean(squared_errors - 0.15 * np.log(scores.diagonal() / scores.sum(1)))

    loss = compute_reference_loss()
    assert compute_mean_loss(np, vectors, tensor, batch) == pytest.approx(loss, rel=1e-4)
    for factor, gradient in zip(factors, gradients, strict=True):
        for index in np.ndindex(factor.shape):
            factor[index] += 1e-7
            expected = (compute_reference_loss() - loss) / 1e-7
            factor[index] -= 1e-7
            assert gradient[index] == pytest.approx(expected, abs=1e-3)


def test_planted_tensor_is_recovered_on_unseen_pairs(runtime):
    vectors, data, test_pairs = make_planted_data(strength=3, pair_count=20_000, noise=0.05)
    tensor = fit_regression_tensor(vectors, data, SETTINGS, runtime)
    sums = vectors[test_pairs.root_ids] + vectors[test_pairs.other_ids]
    predictions = compose_pairs(vectors, tensor, test_pairs)
    assert compute_mean_cosine(sums, test_pairs.targets) < 0.85
    assert compute_mean_cosine(predictions, test_pairs.targets) > 0.95


def test_additive_targets_stop_training_early(runtime):
    vectors, data, test_pairs = make_planted_data(strength=0, pair_count=60, noise=0.2)
    tensor = fit_regression_tensor(vectors, data, SETTINGS, runtime)
    sums = vectors[test_pairs.root_ids] + vectors[test_pairs.other_ids]
    assert len(tensor.losses) == SETTINGS.epochs // 2
    assert compute_mean_cosine(compose_pairs(vectors, tensor, test_pairs), sums) > 0.99


def test_result_is_independent_of_thread_count(runtime):
    vectors, data, _ = make_planted_data(strength=3, pair_count=2000, noise=0.05)
    threaded = fit_regression_tensor(vectors, data, SETTINGS, runtime)
    serial = fit_regression_tensor(vectors, data, SETTINGS, Runtime())
    assert threaded.out.any()
    np.testing.assert_array_equal(threaded.out, serial.out)
