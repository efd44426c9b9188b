import numpy as np
import pytest
from scipy.special import log_softmax

from synwalk.documents.contrastive import COSINE_SCALE, compute_cloze_gradient, sample_cloze_batch
from synwalk.documents.initialization import compute_lsa_rows
from synwalk.documents.optimizer import (
    BagBatch,
    BagOptimizer,
    compute_sum_gradients,
    make_distillation_batch,
)
from synwalk.documents.passages import WordSequences
from synwalk.model.document_encoder import build_bags
from synwalk.runtime.executor import Executor
from synwalk.utils.linalg import normalize_rows


def make_random_bags(rng, bag_count=8, row_count=12):
    offsets = np.arange(bag_count + 1) * 5
    return build_bags(rng.integers(row_count, size=offsets[-1]), offsets, row_count)


def test_the_cloze_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    bags, rows, direction = (
        make_random_bags(rng),
        rng.normal(size=(12, 6)),
        rng.normal(size=(12, 6)),
    )

    def compute_loss(rows):
        spans, rests = np.split(normalize_rows(bags @ rows), 2)
        logits = COSINE_SCALE * spans @ rests.T
        return -np.trace(log_softmax(logits, 0) + log_softmax(logits, 1)) / COSINE_SCALE

    gradient = bags.T @ compute_sum_gradients(BagBatch(bags, compute_cloze_gradient), rows)
    expected = (
        compute_loss(rows + 1e-6 * direction) - compute_loss(rows - 1e-6 * direction)
    ) / 2e-6
    assert np.sum(gradient * direction) == pytest.approx(expected, rel=1e-5)


def test_a_step_matches_row_wise_adagrad_in_numpy():
    rng = np.random.default_rng(1)
    rows = normalize_rows(rng.standard_normal((12, 6), np.float32)) * np.float32(2)
    targets = normalize_rows(rng.standard_normal((8, 6), np.float32))
    batch = make_distillation_batch(make_random_bags(rng), targets)
    sum_gradients = compute_sum_gradients(batch, rows)
    gradient = batch.bags.T @ sum_gradients
    accumulators = np.median(np.sum(sum_gradients**2, 1)) + np.sum(gradient**2, 1)
    expected = rows - 0.1 * 2 * gradient / np.sqrt(accumulators)[:, None]
    BagOptimizer(rows).apply_batch(batch, 0.1)
    np.testing.assert_allclose(rows, expected, atol=1e-5)


def test_an_empty_bag_has_no_gradient():
    bags = build_bags(np.array([0, 1]), np.array([0, 0, 2]), 2)
    batch = make_distillation_batch(bags, np.eye(2, dtype=np.float32))
    assert compute_sum_gradients(batch, np.eye(2, dtype=np.float32))[0].tolist() == [0, 0]


def test_a_span_and_its_rest_partition_one_passage():
    passages = WordSequences(np.arange(90), np.array([0, 10, 40, 90]))
    bags = sample_cloze_batch(passages, np.arange(3), 90, np.random.default_rng(0)).bags.toarray()
    unions = sorted(np.flatnonzero(bag == 1).tolist() for bag in bags[:3] + bags[3:])
    assert unions == [list(range(10)), list(range(10, 40)), list(range(40, 90))]
    for span in bags[:3]:
        assert set(np.diff(np.flatnonzero(span))) == {1}


def test_lsa_of_a_matrix_of_low_rank_preserves_tf_idf_cosines():
    rng = np.random.default_rng(2)
    bags, idf = make_random_bags(rng, 5, 40), rng.uniform(1, 3, 40).astype(np.float32)
    vectors = normalize_rows(bags @ compute_lsa_rows(bags, idf, 16, rng, Executor(1)))
    expected = normalize_rows(bags.toarray() * idf)
    np.testing.assert_allclose(vectors @ vectors.T, expected @ expected.T, atol=1e-3)
