"""The paper's objectives against a per-triple formula, finite differences and planted tensors."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

from synwalk.cooccurrence.pairs import PairContextCounts
from synwalk.cooccurrence.pmi import Pmi3Counts
from synwalk.errors import OptionError, TrainingError
from synwalk.model.tensor import Tensor
from synwalk.runtime.kernels import pad_rows
from synwalk.tensors.counts import (
    CountsObjective,
    DeviceCountsObjective,
    fit_counts_tensor,
    fit_with_rate_backoff,
    split_into_segments,
)
from synwalk.tensors.counts_loss import CountsParameters, compute_loss_and_gradient
from synwalk.tensors.settings import TensorSettings, check_tensor_size
from synwalk.utils.arrays import compute_offsets


class Problem(NamedTuple):
    vectors: np.ndarray
    factors: list[np.ndarray]
    constants: np.ndarray
    counts: PairContextCounts


def make_problem(word_count, dim, rank, pair_count, max_row_length):
    rng = np.random.default_rng(0)
    row_lengths = rng.integers(max_row_length + 1, size=pair_count)
    roots, others = rng.integers(word_count, size=(2, pair_count), dtype=np.int32)
    columns = rng.integers(word_count, size=row_lengths.sum(), dtype=np.int32)
    values = rng.integers(1, 300, len(columns)).astype(np.float32)
    shapes = [(word_count, dim), (dim, rank), (dim, rank), (rank, dim), word_count]
    vectors, *factors, constants = (
        rng.normal(0, 0.4, shape).astype(np.float32) for shape in shapes
    )
    counts = PairContextCounts(compute_offsets(row_lengths), columns, values, roots, others)
    return Problem(vectors, factors, constants, counts)


def expand_pairs(counts):
    """Return the root and the other word of each triple."""
    row_lengths = np.diff(counts.offsets)
    return counts.roots.repeat(row_lengths), counts.others.repeat(row_lengths)


def predict_log_counts(problem):
    """Return |v_w + v_a + v_b + T(v_a, v_b, .)|^2 + C_a + C for each triple, with a dense T."""
    dense = np.einsum("ir,jr,rk->ijk", *problem.factors, dtype=np.float64)
    root_ids, other_ids = expand_pairs(problem.counts)
    a, b, w = (problem.vectors[ids] for ids in (root_ids, other_ids, problem.counts.columns))
    phrases = a + b + np.einsum("ijk,ni,nj->nk", dense, a, b)
    return np.square(w + phrases).sum(1) + problem.constants[root_ids]


def compute_reference_loss(problem):
    residuals = np.log(problem.counts.values) - predict_log_counts(problem)
    return np.minimum(problem.counts.values, 100) @ residuals**2


def run_kernel(problem, vector_gradient=None):
    """Return the loss, and the padded gradients of the three factors and of the constants."""
    tensor, tensor_gradient = (
        Tensor(*(pad_rows(pad_rows(factor.T).T) for factor in problem.factors)) for _ in range(2)
    )
    gradient = CountsParameters(tensor_gradient, np.ones_like(problem.constants))
    segments, _ = split_into_segments(problem.counts)
    loss = compute_loss_and_gradient(
        pad_rows(problem.vectors),
        CountsParameters(tensor, problem.constants),
        problem.counts,
        segments,
        gradient,
        vector_gradient,
    )
    factor_gradients = tensor_gradient.root, tensor_gradient.other, tensor_gradient.out
    return loss, [*factor_gradients, gradient.constants]


def estimate_derivative(compute_loss, array, index):
    """Return the central difference of `compute_loss()` in `array[index]`."""
    original = array[index]
    array[index] = original + 1e-5
    upper_loss = compute_loss()
    array[index] = original - 1e-5
    lower_loss = compute_loss()
    array[index] = original
    return (upper_loss - lower_loss) / 2e-5


@pytest.mark.parametrize(("dim", "rank"), [(3, 2), (17, 33)])
def test_batched_loss_equals_per_triple_formula(dim, rank):
    problem = make_problem(12, dim, rank, pair_count=40, max_row_length=400)
    assert run_kernel(problem)[0] == pytest.approx(compute_reference_loss(problem), rel=1e-4)


def test_gradient_matches_finite_differences():
    problem = make_problem(6, 4, 3, pair_count=15, max_row_length=5)
    _, gradients = run_kernel(problem)
    parameters = [array.astype(np.float64) for array in (*problem.factors, problem.constants)]
    reference = problem._replace(factors=parameters[:3], constants=parameters[3])
    for parameter, gradient in zip(parameters, gradients, strict=True):
        for index in np.ndindex(parameter.shape):
            expected = estimate_derivative(
                partial(compute_reference_loss, reference), parameter, index
            )
            assert gradient[index] == pytest.approx(expected, rel=2e-3, abs=0.05)


@pytest.mark.parametrize("is_pmi3", [False, True])
def test_joint_vector_gradient_matches_finite_differences(is_pmi3):
    problem = make_problem(7, 4, 3, pair_count=25, max_row_length=5)
    counts, zero_id = problem.counts, 6
    problem.vectors[zero_id] = 0
    counts.roots[:] %= zero_id
    counts.columns[:] %= zero_id
    root_ids, other_ids = expand_pairs(counts)
    is_single_word = other_ids == zero_id
    targets = np.linspace(-1, 1, len(root_ids), dtype=np.float32)
    if is_pmi3:
        problem = problem._replace(counts=Pmi3Counts(**vars(counts), targets=targets))
    vectors = problem.vectors.astype(np.float64)

    def compute_joint_loss():
        a, b, w = vectors[root_ids], vectors[other_ids], vectors[counts.columns]
        terms = Tensor(*problem.factors).contract_pairs(a, b)
        constants = problem.constants[np.where(is_single_word, zero_id, root_ids)]
        residuals = np.log(counts.values) - np.square(w + a + b + terms).sum(1) - constants
        if is_pmi3:
            residuals = np.where(is_single_word, residuals, targets - 2 * (terms * w).sum(1))
        return np.minimum(counts.values, 100) @ residuals**2

    vector_gradient = pad_rows(np.zeros_like(problem.vectors))
    loss, _ = run_kernel(problem, vector_gradient)
    assert is_single_word.any()
    assert loss == pytest.approx(compute_joint_loss(), rel=1e-4)
    for index in np.ndindex(zero_id, 4):
        expected = estimate_derivative(compute_joint_loss, vectors, index)
        assert vector_gradient[index] == pytest.approx(expected, rel=2e-3, abs=0.05)


def test_planted_tensor_is_recovered(runtime):
    problem = make_problem(60, 6, 3, pair_count=2500, max_row_length=20)
    problem.factors[2] *= 3
    problem.counts.values[:] = np.exp(predict_log_counts(problem).clip(max=80))
    settings = TensorSettings(rank=12, seed=0, epochs=30, learning_rate=0.01)
    fitted = fit_counts_tensor(problem.vectors, problem.counts, settings, runtime)
    a, b = np.random.default_rng(1).normal(0, 0.4, (2, 200, 6))
    expected = Tensor(*problem.factors).contract_pairs(a, b)
    assert np.linalg.norm(fitted.contract_pairs(a, b) - expected) < 0.1 * np.linalg.norm(expected)


def test_device_implementation_agrees_with_kernel(runtime):
    problem = make_problem(30, 5, 3, pair_count=100, max_row_length=300)
    settings = TensorSettings(rank=4, seed=0, epochs=1)
    losses, gradients = [], []
    for objective_class in (CountsObjective, DeviceCountsObjective):
        objective = objective_class(problem.vectors, problem.counts, settings, runtime)
        parameters = objective.parameters
        parameters[:] = np.random.default_rng(0).normal(0, 0.2, len(parameters))
        gradients.append(np.ones_like(parameters))
        losses.append(objective.compute_gradient(np.arange(90), gradients[-1], slot=0))
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)
    np.testing.assert_allclose(*gradients, rtol=1e-3, atol=1e-3)


def test_epoch_loss_is_weighted_mean_over_all_triples(runtime):
    problem = make_problem(30, 5, 3, pair_count=300, max_row_length=300)
    settings = TensorSettings(rank=4, seed=0, epochs=1, learning_rate=1e-12)
    fitted = fit_counts_tensor(problem.vectors, problem.counts, settings, runtime)
    factors = [fitted.root, fitted.other, fitted.out]
    loss = compute_reference_loss(problem._replace(factors=factors, constants=fitted.constants))
    total_weight = np.minimum(problem.counts.values, 100).sum()
    assert fitted.losses == pytest.approx([loss / total_weight], rel=2e-3)


def test_diverging_rate_is_lowered(runtime):
    problem = make_problem(60, 6, 3, pair_count=500, max_row_length=20)
    settings = TensorSettings(rank=12, seed=0, learning_rate=3.0)
    fit_tensor = partial(fit_counts_tensor, problem.vectors, problem.counts, runtime=runtime)
    with pytest.raises(TrainingError, match="Lower `tensor_learning_rate`"):
        fit_tensor(settings)
    fitted = fit_with_rate_backoff(fit_tensor, settings)
    assert fitted.losses[-1] < fitted.losses[0]
    direct_fit = fit_tensor(replace(settings, learning_rate=fitted.learning_rate))
    np.testing.assert_array_equal(fitted.out, direct_fit.out)


def test_oversized_tensor_is_refused():
    check_tensor_size(4096, 1024)
    with pytest.raises(OptionError, match="Lower `rank` to 1,024 or less"):
        check_tensor_size(4096, 16384)
