"""Skip-gram, CBOW and their samplers against a full softmax, finite differences and heapq."""

import heapq

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit

from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.runtime.compilation import compile_kernel
from synwalk.runtime.device import Device
from synwalk.runtime.kernels import pad_rows
from synwalk.runtime.runtime import Runtime
from synwalk.words import logistic, sampling, skipgram
from synwalk.words.cbow import CbowTrainer
from synwalk.words.settings import HIERARCHICAL_SOFTMAX, NCE, OBJECTIVES
from synwalk.words.skipgram import SkipGramTrainer
from synwalk.words.skipgram_gpu import GpuSkipGramTrainer
from synwalk.words.trainer import TokenStream
from synwalk.words.word2vec import Word2VecParameters, initialize_parameters

WORD_COUNTS = st.lists(st.integers(1, 1000), min_size=2, max_size=40).map(
    lambda counts: np.sort(counts)[::-1].copy()
)


def make_settings(**overrides):
    return SkipGramTrainer().make_settings(16, negatives=5, smoothing=0.75, **overrides)


def iter_path(word, paths):
    """Yield the (output row, branch) pairs of a word's path."""
    code = paths[word]
    while code != sampling.END_OF_PATH:
        yield divmod(code, 2)
        code = paths[len(paths) // 2 + code // 2]


def make_two_word_documents():
    """Return 60,000 documents over 8 words, and the maximum-likelihood P(context | word)."""
    rng = np.random.default_rng(0)
    weights = np.exp(rng.normal(size=(8, 8)) - 0.2 * np.add.outer(range(8), range(8)))
    pairs = np.stack(np.divmod(rng.choice(64, 60_000, p=weights.ravel() / weights.sum()), 8), 1)
    frequency_ranks = np.argsort(np.argsort(-np.bincount(pairs.ravel())))
    pairs = frequency_ranks[pairs]
    word_counts, pair_counts = np.bincount(pairs.ravel()), np.zeros((8, 8))
    np.add.at(pair_counts, (pairs.ravel(), pairs[:, ::-1].ravel()), 1)
    word_ids = np.insert(pairs.ravel(), np.arange(0, pairs.size + 1, 2), BOUNDARY_ID)
    return TokenStream(word_ids.astype(np.int32), word_counts), pair_counts / word_counts[:, None]


def compute_model_probabilities(parameters, word_counts, objective):
    """Return the model's P(context | word). It is not normalized: the objective must do that."""
    scores = parameters.inputs @ parameters.outputs.T
    if objective == HIERARCHICAL_SOFTMAX:
        paths, probabilities = sampling.build_target_paths(word_counts, objective), np.ones((8, 8))
        for word in range(8):
            for node, branch in iter_path(word, paths):
                probabilities[:, word] *= expit(scores[:, node] * (-1) ** branch)
        return probabilities
    if objective == NCE:
        return word_counts / word_counts.sum() * np.exp(scores)
    return 5 * word_counts**0.75 / np.sum(word_counts**0.75) * np.exp(scores + parameters.biases)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize(
    ("trainer", "partition_count"),
    [(SkipGramTrainer(), 1), (SkipGramTrainer(), 4), (CbowTrainer(), 1), (GpuSkipGramTrainer(), 1)],
)
def test_sampled_objectives_converge_to_the_full_softmax(
    trainer, partition_count, objective, monkeypatch
):
    """In two-word documents, both models predict one word from the other."""
    if not trainer.supports_objective(objective):
        pytest.skip("left to the CPU trainer")
    monkeypatch.setattr(skipgram, "_MIN_PARTITION_WORDS", 8 // partition_count)
    data, expected = make_two_word_documents()
    settings = make_settings(objective=objective, subsample=0.0, learning_rate=0.003, epochs=15)
    rng = np.random.default_rng(0)
    parameters = initialize_parameters(data.word_counts, settings, rng, trainer.needs_bias)
    trainer.optimize_parameters(
        parameters, data, settings, rng, Runtime(device=Device(torch, "cpu"))
    )
    actual = compute_model_probabilities(parameters, data.word_counts, objective)
    np.testing.assert_allclose(actual, expected, atol=0.02)


@pytest.mark.parametrize("sample_count", [1, 5, 16])
@pytest.mark.parametrize("is_negative", [False, True])
def test_logistic_steps_follow_finite_differences(is_negative, sample_count):
    rng = np.random.default_rng(sample_count)
    initial, biases = rng.normal(0, 0.8, (2, 6, 19)), rng.normal(size=6).astype(np.float32)
    pairs = np.stack([rng.integers(6, size=16), rng.integers(12, size=16)], 1).astype(np.int32)
    negatives, l2, learning_rate = np.int32([1, 4, 4, 2]), 0.0 if is_negative else 0.3, 1e-3
    terms = pairs[:sample_count]
    if is_negative:
        terms = [(row, 2 * negative + 1) for row in terms[:, 0] for negative in negatives]

    def compute_loss(flat_parameters, l2):
        inputs, outputs = flat_parameters.reshape(initial.shape)
        loss = 0
        for row, code in terms:
            u, v = inputs[row], outputs[code // 2]
            loss += np.logaddexp(0, -((-1) ** code) * (u @ v + biases[code // 2]))
            loss += l2 / 2 * (u @ u + v @ v)
        return loss

    parameters = Word2VecParameters(pad_rows(initial[0]), pad_rows(initial[1]), biases)
    scratch = np.empty(logistic.SCRATCH_SHAPE, np.float32)
    if is_negative:
        loss = compile_kernel(logistic.update_negatives)(
            parameters, pairs[:, 0].copy(), sample_count, negatives, learning_rate, scratch
        )
    else:
        loss = compile_kernel(logistic.update_pairs)(
            parameters, pairs, sample_count, learning_rate, l2, scratch
        )
    assert loss == pytest.approx(compute_loss(initial, 0), rel=1e-3, abs=1e-3)
    step = (np.stack(parameters[:2])[:, :, :19] - initial) / learning_rate
    gradient = approx_fprime(initial.ravel(), compute_loss, 1e-6, l2)
    np.testing.assert_allclose(step.ravel(), -gradient, atol=0.05, rtol=0.02)


@given(WORD_COUNTS, st.sampled_from([1, 2]))
def test_alias_tables_give_the_negative_distribution(word_counts, partition_count):
    table = sampling.build_negative_table(word_counts, make_settings(), partition_count)
    expected_draws = np.zeros(len(word_counts))
    for word, (threshold, alias) in enumerate(zip(table.thresholds, table.aliases, strict=True)):
        partition = word % partition_count
        weight = table.partition_weights[partition] / len(word_counts[partition::partition_count])
        expected_draws[word] += weight * threshold
        expected_draws[alias] += weight * (1 - threshold)
    distribution = word_counts**0.75 / np.sum(word_counts**0.75)
    np.testing.assert_allclose(expected_draws, 5 * distribution, rtol=1e-4)


@given(WORD_COUNTS)
def test_the_paths_are_a_huffman_code(word_counts):
    paths = sampling.build_target_paths(word_counts, HIERARCHICAL_SOFTMAX)
    codewords = [tuple(iter_path(word, paths)) for word in range(len(word_counts))]
    heap, optimal_length = sorted(word_counts), 0
    while len(heap) > 1:
        merged_count = heapq.heappop(heap) + heapq.heappop(heap)
        optimal_length += merged_count
        heapq.heappush(heap, merged_count)
    assert len(set(codewords)) == len(word_counts)
    assert word_counts @ [len(codeword) for codeword in codewords] == optimal_length


@pytest.mark.parametrize(
    ("weighting", "expected"),
    [
        ("flat", [1, 1, 1, 1, 0]),
        ("linear", [1, 0.75, 0.5, 0.25, 0]),
        ("harmonic", [1, 1 / 2, 1 / 3, 1 / 4, 0]),
    ],
)
def test_random_radii_give_the_distance_weights(weighting, expected):
    radii = sampling.build_radius_table(make_settings(window=4, weighting=weighting))
    actual = [np.mean(radii >= distance) for distance in range(1, 6)]
    assert actual == pytest.approx(expected, abs=0.002)
