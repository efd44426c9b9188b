"""The tile schedule, and the GloVe and RAND-WALK steps against finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from support import make_triangular_counts

from synwalk.runtime.kernels import pad_rows
from synwalk.words import glove, randwalk
from synwalk.words.tiles import RECORD_DTYPE, Tiles, build_tiles

SINGLE_RECORD_JOBS = np.array([[[0, 1], [1, 1]]])
ACCUMULATOR = 1e12  # so large that AdaGrad's divisor stays at 1e6


def compute_squared_sums(vectors):
    return np.square(vectors[:, None] + vectors[None]).sum(2)


@given(st.integers(1, 12).map(lambda count: 2 * count))
def test_an_epoch_visits_every_tile_once_and_jobs_share_no_partition(partition_count):
    tiles = Tiles(np.zeros(0), np.arange(partition_count**2 + 1), partition_count)
    rounds = tiles.schedule_rounds(np.random.default_rng(0))
    assert sorted(np.concatenate(rounds)[:, :, 0].ravel()) == list(range(partition_count**2))
    for jobs in rounds:
        partition_sets = [set(np.ravel(np.divmod(job[:, 0], partition_count))) for job in jobs]
        assert len(set.union(*partition_sets)) == sum(map(len, partition_sets))


def test_tiles_hold_each_record_with_its_weight(runtime):
    counts = np.random.default_rng(0).integers(1, 300, (200, 200))
    tiles = build_tiles(make_triangular_counts(counts), 4, 0, runtime)
    rows, columns = tiles.records["row"], tiles.records["column"]
    assert sorted(zip(rows, columns, strict=True)) == list(zip(*np.tril_indices(200), strict=True))
    partition_count = tiles.partition_count
    np.testing.assert_array_equal(
        rows % partition_count * partition_count + columns % partition_count,
        np.repeat(np.arange(partition_count**2), np.diff(tiles.offsets)),
    )
    weights = np.minimum(counts[rows, columns] / 100, 1) ** 0.75 / np.where(rows == columns, 2, 1)
    np.testing.assert_allclose(tiles.records["weight"], weights, rtol=1e-5)
    np.testing.assert_allclose(tiles.records["log_count"], np.log(counts[rows, columns]), rtol=1e-5)


def test_a_glove_step_follows_finite_differences():
    initial = np.random.default_rng(0).normal(0, 0.3, (4, 20))  # the last column is the bias

    def compute_loss(flat_rows):
        rows = flat_rows.reshape(initial.shape)
        u, v = rows[0, :19], rows[3, :19]
        return 0.7 * ((u @ v + rows[0, 19] + rows[3, 19] - 2) ** 2 + 0.3 * (u @ u + v @ v))

    vectors = pad_rows(initial[:, :19])
    row_states = pad_rows(np.stack([initial[:, 19], np.full(4, ACCUMULATOR)], 1))
    records, sums = np.array([(0, 1, 2.0, 0.7)], RECORD_DTYPE), np.zeros((1, 3))
    glove.update_records(records, SINGLE_RECORD_JOBS, 0, vectors, row_states, 1e3, 0.3, sums)
    step = (np.column_stack([vectors[:, :19], row_states[:, 0]]) - initial) / 1e-3
    gradient = approx_fprime(initial.ravel(), compute_loss)
    np.testing.assert_allclose(step.ravel(), -gradient / 2, atol=1e-3)


@pytest.mark.parametrize("column", [0, 1])
def test_a_randwalk_step_follows_finite_differences(column):
    initial = np.random.default_rng(0).normal(0, 0.3, (2, 19))

    def compute_loss(flat_vectors):
        return 0.7 * (2.0 - compute_squared_sums(flat_vectors.reshape(2, 19))[0, column] - 0.5) ** 2

    vectors, accumulators = pad_rows(initial), pad_rows(np.full((2, 1), ACCUMULATOR))
    records, sums = np.array([(0, column, 2.0, 0.7)], RECORD_DTYPE), np.zeros((1, 3))
    randwalk.update_records(records, SINGLE_RECORD_JOBS, vectors, accumulators, 0.5, 1e3, 0.0, sums)
    assert sums[0, 0] == pytest.approx(compute_loss(initial), rel=1e-5)
    step = (vectors[:, :19] - initial) / 1e-3
    gradient = approx_fprime(initial.ravel(), compute_loss)
    np.testing.assert_allclose(step.ravel(), -gradient / 4, atol=1e-4, rtol=1e-2)


def test_randwalk_recovers_planted_vectors_up_to_rotation(runtime):
    planted = np.random.default_rng(0).normal(0, 0.45, (300, 8))
    counts = make_triangular_counts(np.exp(compute_squared_sums(planted) + 1))
    trainer = randwalk.RandWalkTrainer()
    result = trainer.fit(counts, trainer.make_settings(8, epochs=150), runtime)
    assert result.losses[-1] < 0.01 * result.losses[0]
    gram_matrices = [(vectors @ vectors.T).ravel() for vectors in (planted, result.vectors)]
    assert np.corrcoef(gram_matrices)[0, 1] > 0.98
