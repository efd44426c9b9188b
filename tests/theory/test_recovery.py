"""PMI3 and its tensor fits against the parameters that generated a simulated corpus."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

import synwalk
from synwalk.cooccurrence.occurrences import PairOccurrences
from synwalk.cooccurrence.pairs import PairContextCounts, count_pair_contexts
from synwalk.cooccurrence.pmi import CooccurrenceMatrix, count_sentence_cooccurrences
from synwalk.cooccurrence.sparse import CsrCounts
from synwalk.runtime.runtime import open_runtime
from synwalk.tensors.research.joint import fit_joint_tensor
from synwalk.tensors.research.pmi3 import fit_pmi3_tensor
from synwalk.tensors.settings import TensorSettings
from synwalk.words.registry import get_word_trainer

WORD_COUNT, DIM = 100, 16
IS_HELD_OUT = (np.arange(WORD_COUNT)[:, None] + np.arange(WORD_COUNT)) % 5 == 0
SETTINGS = TensorSettings(rank=16, seed=0, epochs=30)


class SimulatedCorpus(NamedTuple):
    truth: synwalk.Simulation
    vectors: np.ndarray
    word_counts: CsrCounts
    triples: PairContextCounts

    def compute_pmi3(self):
        return CooccurrenceMatrix(self.word_counts).compute_pmi3(self.triples)


def build_corpus(strength):
    """Count 10M tokens without the held-out pairs, and train RAND-WALK vectors on them."""
    truth = synwalk.simulate(tokens=10_000_000, strength=strength)
    text = truth.text
    word_ids = np.insert(text.tokens, text.documents, -1)
    roots = (text.roots + np.searchsorted(text.documents, text.roots, "right")).astype(np.uint32)
    roots = roots[~IS_HELD_OUT[word_ids[roots], word_ids[roots - 1]]]
    relations = np.zeros(len(roots), np.int8)
    occurrences = PairOccurrences(word_ids, relations, roots, roots - 1, text.documents, WORD_COUNT)
    with open_runtime() as runtime:
        word_counts = count_sentence_cooccurrences(occurrences, 5, runtime)
        triples = count_pair_contexts(occurrences, 0, 5, runtime)
        trainer = get_word_trainer("randwalk")
        settings = replace(trainer.make_settings(DIM, 0, 5), epochs=200)
        vectors = trainer.fit(word_counts, settings, runtime).vectors
    return SimulatedCorpus(truth, vectors, word_counts, triples)


@pytest.fixture(scope="module")
def corpus():
    return build_corpus(strength=1)


def evaluate_held_out(vectors, tensor):
    """Return T(v_a, v_b, v_w) for every held-out (a, b) and every w."""
    values = np.array([vectors @ tensor.compute_matrix(root) @ vectors.T for root in vectors])
    return values[IS_HELD_OUT].ravel()


def correlate_with_truth(truth, vectors, tensor):
    """Return the correlations of the inner products and of the held-out tensor values."""
    upper = np.triu_indices(WORD_COUNT, 1)
    products = (vectors @ vectors.T)[upper], (truth.vectors @ truth.vectors.T)[upper]
    values = evaluate_held_out(vectors, tensor), evaluate_held_out(truth.vectors, truth.tensor)
    return np.corrcoef(*products)[0, 1], np.corrcoef(*values)[0, 1]


@pytest.mark.parametrize(
    ("settings", "min_correlation"),
    [(SETTINGS, 0.9), (TensorSettings(rank=DIM**2, seed=0, epochs=30, dense=True), 0.85)],
)
def test_pmi3_fit_recovers_planted_tensor(corpus, runtime, settings, min_correlation):
    tensor = fit_pmi3_tensor(corpus.vectors, corpus.compute_pmi3(), settings, runtime)
    assert min(correlate_with_truth(corpus.truth, corpus.vectors, tensor)) > min_correlation


def test_joint_fit_recovers_planted_tensor_and_vectors(corpus, runtime):
    tensor = fit_joint_tensor(
        corpus.vectors, corpus.compute_pmi3(), corpus.word_counts, SETTINGS, runtime
    )
    assert not np.allclose(tensor.vectors, corpus.vectors, atol=1e-3)
    assert min(correlate_with_truth(corpus.truth, tensor.vectors, tensor)) > 0.9


def test_zero_tensor_gives_small_fit(corpus, runtime):
    additive = build_corpus(strength=0)
    tensor = fit_pmi3_tensor(additive.vectors, additive.compute_pmi3(), SETTINGS, runtime)
    fitted_pmi3 = 2 * evaluate_held_out(additive.vectors, tensor)
    planted_pmi3 = evaluate_held_out(corpus.truth.vectors, corpus.truth.tensor) / DIM
    assert np.linalg.norm(fitted_pmi3) < np.linalg.norm(planted_pmi3) / 5


def test_pmi_and_pmi3_are_equation_7(corpus):
    word_counts, triples, pmi3 = corpus.word_counts, corpus.triples, corpus.compute_pmi3()
    joint = np.zeros((WORD_COUNT, WORD_COUNT))
    rows = np.repeat(np.arange(WORD_COUNT), np.diff(word_counts.offsets))
    joint[rows, word_counts.columns] = joint[word_counts.columns, rows] = word_counts.values
    joint /= joint.sum()
    p = joint.sum(0)
    a, b, w = pmi3.roots[0], pmi3.others[0], pmi3.columns[: pmi3.offsets[1]]
    (row,) = np.flatnonzero((triples.roots == a) & (triples.others == b))
    cells = slice(*triples.offsets[row : row + 2])
    counts = np.bincount(triples.columns[cells], triples.values[cells], WORD_COUNT)
    conditional = (counts[w] + 0.5) / counts.sum()
    expected = np.log(conditional * p[a] * p[b] * p[w] / (joint[w, a] * joint[w, b]))
    np.testing.assert_allclose(pmi3.targets[: len(w)], expected, atol=1e-4)
    pmi = CooccurrenceMatrix(word_counts).compute_pmi(w, np.zeros_like(w))
    np.testing.assert_allclose(pmi, np.log(joint[w, 0] / p[w] / p[0]), atol=2e-3)
