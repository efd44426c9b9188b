"""The student and the joint space, on planted vectors."""

import numpy as np
import pytest

from synwalk.documents.passages import WordSequences
from synwalk.documents.trainer import DistillationData
from synwalk.teacher.joint_space import join_word_vectors
from synwalk.teacher.samples import select_common_words
from synwalk.teacher.senses import adapt_word_senses
from synwalk.teacher.student import fit_student_rows
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.linalg import compute_row_dots, normalize_rows


def draw_unit_vectors(rng, *shape):
    return normalize_rows(rng.standard_normal(shape, np.float32))


def test_the_student_recovers_an_additive_teacher_from_noisy_word_embeddings(runtime):
    rng = np.random.default_rng(0)
    true_rows = draw_unit_vectors(rng, 200, 16)
    embeddings = normalize_rows(true_rows + 0.6 * draw_unit_vectors(rng, 200, 16))
    word_ids = rng.integers(200, size=(6000, 3))
    sequences = WordSequences(word_ids.ravel(), np.arange(6001) * 3)
    sample = DistillationData(sequences, normalize_rows(true_rows[word_ids].sum(axis=1)))
    rows = fit_student_rows(embeddings, np.zeros(200, int), [sample], 0, runtime)
    assert compute_row_dots(embeddings, true_rows).mean() < 0.9
    assert compute_row_dots(normalize_rows(rows), true_rows).mean() > 0.99


@pytest.mark.parametrize("corpus_share", [0.1, 0.4])
def test_a_joint_cosine_is_the_weighted_mean_of_both_cosines(corpus_share):
    rng = np.random.default_rng(1)
    corpus_vectors = np.pad(draw_unit_vectors(rng, 100, 8), ((0, 0), (0, 8)))
    student_rows = draw_unit_vectors(rng, 100, 8)
    vectors = join_word_vectors(corpus_vectors, np.full(100, 10**9), student_rows, corpus_share)
    expected = corpus_share * corpus_vectors @ corpus_vectors.T
    expected += (1 - corpus_share) * student_rows @ student_rows.T
    np.testing.assert_allclose(vectors @ vectors.T, expected, atol=1e-4)


def test_a_word_without_evidence_follows_its_student_vector():
    rng = np.random.default_rng(2)
    corpus_vectors, student_rows = draw_unit_vectors(rng, 100, 24), draw_unit_vectors(rng, 101, 8)
    student_rows[[98, 99]] = student_rows[100]
    evidence = np.array([1000] * 99 + [1])
    vectors = normalize_rows(join_word_vectors(corpus_vectors, evidence, student_rows, 0.4))
    assert vectors[99] @ vectors[100] > 0.99
    assert vectors[98] @ vectors[100] < 0.85


def test_only_a_frequent_word_among_unexpected_neighbours_changes_its_sense(runtime):
    rng = np.random.default_rng(3)
    topics, centres = np.arange(90) % 3, np.eye(32, dtype=np.float32)
    corpus_vectors, student_rows = (
        normalize_rows(centres[topics] + 0.5 * draw_unit_vectors(rng, 90, 32)) for _ in range(2)
    )
    student_rows[[0, 89]] = 2 * centres[5]
    counts = np.array([1000] * 89 + [3])
    rows = adapt_word_senses(student_rows, corpus_vectors, counts, np.arange(90), runtime)
    assert rows[0] @ centres[0] == pytest.approx(2, abs=0.1)
    np.testing.assert_allclose(rows[1:], student_rows[1:], atol=1e-6)


def test_common_words_are_new_and_in_the_alphabet_of_the_corpus():
    candidates = ["Zebra", "zebra", "boat", "x", "the", "кошка", "quiz"]
    normalizer = TokenNormalizer(True, ("the",))
    assert select_common_words(candidates, ["boat", "sea"], normalizer) == ["zebra", "quiz"]
    assert select_common_words(candidates, ["окно", "шапка"], normalizer) == ["кошка"]
