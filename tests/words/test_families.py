import numpy as np
import pytest

from synwalk.utils.linalg import compute_cosine
from synwalk.words.families import blend_word_families, find_word_families


@pytest.fixture(scope="module")
def planted():
    """400 stems, then 20 regular forms, a form with a distant vector, and a form of a rare rule."""
    rng = np.random.default_rng(0)
    stems = ["".join(rng.choice(list("bcdfghklmnp"), 6)) for _ in range(400)]
    stem_vectors = rng.standard_normal((400, 30), np.float32)
    words = [*stems, *(stem + "ों" for stem in stems[:21]), stems[21] + "x"]
    form_vectors = stem_vectors[:20] + np.float32(0.1)
    return words, np.vstack([stem_vectors, form_vectors, -stem_vectors[20], stem_vectors[21]])


def test_a_family_needs_a_frequent_rule_and_similar_vectors(planted):
    assert find_word_families(*planted).lemma_ids.tolist() == [*range(400), *range(20), 420, 421]


def test_blending_turns_forms_towards_each_other_and_keeps_norms(planted):
    words, vectors = planted
    lemma_ids = find_word_families(words, vectors).lemma_ids
    blended = blend_word_families(vectors, lemma_ids, np.ones(len(words)), 1)
    np.testing.assert_allclose(
        np.linalg.norm(blended, axis=1), np.linalg.norm(vectors, axis=1), 1e-5
    )
    np.testing.assert_allclose(blended[20:400], vectors[20:400], atol=1e-5)
    assert compute_cosine(blended[0], blended[400]) > compute_cosine(vectors[0], vectors[400])
