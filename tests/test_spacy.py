"""The spaCy component."""

import numpy as np
import pytest
import spacy

import synwalk.spacy  # noqa: F401  (registers the factory, also without an installed package)


def test_spacy_gets_our_vectors(model, model_path, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("synwalk", config={"model": str(model_path)})
    nlp.to_disk(tmp_path)
    doc = spacy.load(tmp_path)("salty boat, \u4e2d")
    np.testing.assert_array_equal(doc[:2].vector, model.embed("salty boat"))
    np.testing.assert_array_equal(doc.vector, model.embed(doc.text, unknown="skip"))
    assert doc[:2].similarity(doc[1]) == pytest.approx(model.similarity("salty boat", "boat"))
    assert [token.has_vector for token in doc] == [True, True, False, False]
    assert not doc[3].vector.any()


@pytest.mark.parametrize("has_own_vectors", [False, True])
def test_is_oov_follows_the_model(model_path, has_own_vectors):
    nlp = spacy.blank("en")
    if has_own_vectors:
        nlp.vocab.set_vector("xyzzy", np.ones(3, np.float32))
    nlp.add_pipe("synwalk", config={"model": str(model_path)})
    assert [token.is_oov for token in nlp("Salty boat xyzzy")] == [False, False, True]
    if has_own_vectors:
        assert nlp.vocab.vectors.data[nlp.vocab.vectors.find(key="xyzzy")].tolist() == [1, 1, 1]
