"""The self-check and the posterior, on planted structure."""

from dataclasses import replace

import numpy as np
import pytest

from synwalk.model.data import ModelData
from synwalk.model.metadata import ModelMetadata, TokenizerMetadata
from synwalk.model.tensor import Tensor
from synwalk.model.term_table import quantize_rows
from synwalk.phrases.observed import PhraseContextVectors, Split
from synwalk.phrases.posterior import compute_posterior
from synwalk.phrases.validation import rank_targets, tune_prior, validate_relation
from synwalk.pipeline.stages.tensors import build_regression_data
from synwalk.tensors.regression import fit_regression_tensor
from synwalk.tensors.settings import TensorSettings
from synwalk.utils.linalg import normalize_rows

WORD_COUNT = 2000


def plant_tensor(strength, pair_count, noise):
    """Return a model of words, and noisy observed vectors that a random tensor composed."""
    rng = np.random.default_rng(0)
    vectors = 3 * normalize_rows(rng.standard_normal((WORD_COUNT, 12), np.float32))
    tensor = Tensor(*(rng.normal(0, 0.3, shape) for shape in [(12, 4), (12, 4), (4, 12)]))
    first, second = rng.integers(WORD_COUNT, size=(2, pair_count))
    corrections = tensor.compute_corrections(vectors, second, first)
    phrases = normalize_rows(vectors[first] + vectors[second] + strength * corrections)
    phrases += noise * rng.standard_normal(phrases.shape)
    splits = np.full(pair_count, Split.TRAIN, np.int8)
    splits[:200], splits[200:500] = Split.VALIDATION, Split.TEST
    counts = np.full(pair_count, 100)
    codes, steps = quantize_rows(phrases.astype(np.float32))
    observed = PhraseContextVectors(
        first=first,
        second=second,
        pair_types=np.zeros(pair_count, np.int8),
        counts=counts,
        evidence=counts,
        context_weights=counts.astype(np.float32),
        is_canonical_form=np.ones(pair_count, bool),
        sampled_word_ids=np.stack([first, second], 1)[:, :, None].repeat(2, 2),
        codes=codes,
        steps=steps,
        splits=splits,
        half_vectors=phrases[:200, None].repeat(2, 1),
        half_weights=np.ones((200, 2)),
    )
    metadata = ModelMetadata(TokenizerMetadata(2, lowercase=True))
    word_counts = np.ones(WORD_COUNT, np.int64)
    return ModelData.from_words(metadata, [""] * WORD_COUNT, vectors, counts=word_counts), observed


def fit_and_validate(data, observed, runtime):
    settings = TensorSettings(32, 0, 20, 0.05)
    regression_data = build_regression_data(observed, 0)
    tensor = fit_regression_tensor(data.vectors, regression_data, settings, runtime)
    data = replace(data, tensors={"adjective-noun": tensor})
    return tensor, validate_relation(data, observed, 0, {}, runtime)


def test_planted_tensor_gets_a_high_weight(runtime):
    _, result = fit_and_validate(*plant_tensor(3, 20_000, 0.05), runtime)
    assert result.weights["posterior"] >= 0.75
    assert result.scores["posterior"]["cosine"] > 0.95
    assert result.scores["additive"]["cosine"] < 0.85


def test_tensor_without_signal_falls_back_to_addition(runtime):
    _, result = fit_and_validate(*plant_tensor(0, 560, 0.2), runtime)
    assert result.weights["posterior"] == 0
    assert result.scores["posterior"] == result.scores["additive"]


def test_test_split_affects_only_the_scores(runtime):
    data, observed = plant_tensor(3, 2000, 0.05)
    tensor, result = fit_and_validate(data, observed, runtime)
    observed.codes[observed.splits == Split.TEST] *= -1
    negated_tensor, negated = fit_and_validate(data, observed, runtime)
    np.testing.assert_array_equal(tensor.out, negated_tensor.out)
    assert (negated.weights, negated.prior_weight) == (result.weights, result.prior_weight)
    assert negated.scores["posterior"]["cosine"] == -result.scores["posterior"]["cosine"]


def test_ranks_match_sorting(runtime):
    rng = np.random.default_rng(0)
    composed, targets = (normalize_rows(rng.standard_normal((300, 4))) for _ in range(2))
    word_vectors = normalize_rows(rng.standard_normal((20, 4)))
    own_word_ids = rng.integers(25, size=(300, 2))
    expected = []
    for row, query in enumerate(composed):
        candidates = np.r_[targets, word_vectors[~np.isin(np.arange(20), own_word_ids[row])]]
        expected.append(np.argsort(-candidates @ query).tolist().index(row) + 1)
    assert rank_targets(composed, targets, word_vectors, own_word_ids, runtime).tolist() == expected


@pytest.mark.parametrize("prior_weight", [20, 320])
def test_prior_weight_is_the_ratio_of_the_two_variances(prior_weight):
    rng = np.random.default_rng(0)
    composed = normalize_rows(rng.standard_normal((2000, 50)))
    true_vectors = composed + 0.1 * rng.standard_normal(composed.shape)
    half_weights = rng.uniform(20, 300, (2000, 2))
    deviations = 0.1 * np.sqrt(prior_weight / half_weights)[:, :, None]
    half_vectors = true_vectors[:, None] + deviations * rng.standard_normal((2000, 2, 50))
    prior = tune_prior(composed, half_vectors, half_weights)
    assert prior == (prior_weight, pytest.approx(prior_weight / 2, 0.05))


def test_posterior_is_the_weighted_mean():
    observed, composed = np.array([[4.0, 0], [4, 0]]), np.array([[0.0, 8], [0, 8]])
    posterior = compute_posterior(observed, composed, np.array([30.0, 0]), 10)
    assert posterior.vectors.tolist() == [[3, 2], [0, 8]]
    assert posterior.observed_shares.tolist() == [0.75, 0]
