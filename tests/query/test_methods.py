"""Each composition method against its formula, on trained models."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TOPIC_OF

import synwalk
from synwalk.composition.segmentation import find_term_matches
from synwalk.composition.sequences import TokenSequences
from synwalk.utils.linalg import compute_cosine


@pytest.mark.parametrize(
    ("phrase", "relation", "root", "other"),
    [
        ("salty sailor", "adjective-noun", "sailor", "salty"),
        ("steers boat", "verb-object", "boat", "steers"),
        ("harbour boat", "noun-noun", "boat", "harbour"),
        ("captain steers", "subject-verb", "captain", "steers"),
    ],
)
def test_tensor_method_is_the_papers_formula(model, phrase, relation, root, other):
    factors = model.data.tensors[relation]
    dense = np.einsum("ir,jr,rk->ijk", factors.root, factors.other, factors.out)
    a, b = model.embed([root, other])
    correction = np.einsum("ijk,i,j->k", dense, a, b)
    assert np.abs(correction).max() > 1e-3
    assert model.relation(phrase) == relation
    for options, weight in (({"weight": 1}, 1), ({}, 0.4)):
        actual = model.embed(phrase, method="tensor", **options)
        np.testing.assert_allclose(actual, a + b + weight * correction, atol=1e-5)
    np.testing.assert_allclose(model.embed(phrase, method="additive"), a + b, atol=1e-6)
    np.testing.assert_allclose(b @ model.matrix(root, relation), correction, atol=1e-5)


def test_tensor_method_includes_the_linear_part(idiom_model):
    linear = idiom_model.data.tensors["adjective-noun"].linear
    b, a = idiom_model.embed(["salty", "boat"])
    expected = a + b + np.r_[a, b, 1] @ linear + b @ idiom_model.matrix("boat")
    actual = idiom_model.embed("salty boat", method="tensor", weight=1)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_given_relation_overrides_the_inferred_one(model):
    a, b = model.embed(["boat", "salty"])
    actual = model.embed("salty boat", method="tensor", relation="noun-noun", weight=1)
    np.testing.assert_allclose(actual, a + b + b @ model.matrix("boat", "noun-noun"), atol=1e-5)


def test_words_without_a_relation_are_added(model):
    assert model.relation("salty wet") is None
    expected = model.embed(["salty", "wet"]).sum(0)
    np.testing.assert_allclose(model.embed("salty wet", method="tensor"), expected)


def test_multiplicative_and_weighted_formulas(idiom_model):
    embed = idiom_model.embed
    b, a = embed(["salty", "boat"])
    np.testing.assert_allclose(embed("salty boat", method="multiplicative"), a * b)
    np.testing.assert_allclose(
        embed("salty boat", method="weighted", weight=3), 3 * a + b, atol=1e-5
    )
    np.testing.assert_allclose(embed("salty boat", weight=0), a + b, atol=1e-5)
    product = embed(["judge", "hears", "trial"]).prod(0)
    expected = np.sign(product) * np.abs(product) ** (2 / 3)
    np.testing.assert_allclose(
        embed("judge hears trial", method="multiplicative"), expected, rtol=1e-3
    )


def test_sif_formulas(idiom_model):
    model = idiom_model
    word_ids = [model.word_id("salty"), model.word_id("boat")]
    weights = 1e-3 / (1e-3 + model.counts / model.counts.sum())
    token_vectors = np.repeat(model.vectors * weights[:, None], model.counts, axis=0)
    direction = np.linalg.svd(token_vectors, full_matrices=False).Vh[0]
    sif = weights[word_ids] @ model.vectors[word_ids]
    sif -= direction * (direction @ sif)
    np.testing.assert_allclose(model.embed("salty boat", method="sif"), sif, atol=1e-5)

    correction = model.embed("salty boat", method="tensor", weight=0.5) - model.vectors[
        word_ids
    ].sum(0)
    assert np.abs(correction).max() > 1e-3
    actual = model.embed("salty boat", method="sif+tensor", weight=0.5)
    np.testing.assert_allclose(actual, sif + weights[word_ids].prod() * correction, atol=1e-5)


@pytest.mark.parametrize(("language", "idiom"), [("en", "deep anchor"), ("fr", "anchor deep")])
def test_posterior_gives_an_idiom_its_real_meaning(idiom_directory, language, idiom):
    model = synwalk.load(idiom_directory / language)
    answers = [answer.text for answer in model.similar(idiom, 3, answers="words", hide_shared=True)]
    assert {TOPIC_OF.get(word) or TOPIC_OF[word[:-1]] for word in answers} == {"court"}
    assert (
        model.similarity(idiom, "jury") > model.similarity(idiom, "jury", method="additive") + 0.1
    )
    assert model.relation(idiom) == "adjective-noun"
    assert model.phrases(1, relation="adjective-noun")[0].text == idiom


def test_posterior_composes_an_unseen_pair_with_the_tensor(term_model):
    tensor_vector = term_model.embed("red deficit", method="tensor")
    word_sum = term_model.embed("red deficit", method="additive")
    assert compute_cosine(tensor_vector, word_sum) < 0.999
    expected = tensor_vector * np.linalg.norm(word_sum) / np.linalg.norm(tensor_vector)
    np.testing.assert_allclose(term_model.embed("red deficit"), expected, atol=1e-5)


def test_longer_text_is_composed_through_its_pairs(idiom_model):
    model = idiom_model
    assert model.relation("steers the boat") == "verb-object"
    parts = model.explain("The deep anchor hears the jury trial.", method="tensor")
    assert [(part.text, part.relation) for part in parts] == [
        ("deep anchor", "adjective-noun"),
        ("anchor hears", "subject-verb"),
        ("hears trial", "verb-object"),
        ("jury trial", "noun-noun"),
    ]


def test_function_word_hardly_moves_a_pair(term_model):
    assert term_model.similarity("cut the tape", "cut tape") > 0.999
    assert term_model.similarity("cut the tape", "cut tape", method="tensor") < 0.95


def test_posterior_subtracts_the_mean_for_each_word_beyond_two(idiom_model):
    model = idiom_model
    weights = model.counts / (1e-3 + model.counts / model.counts.sum())
    mean_vector = np.average(model.vectors, axis=0, weights=weights)
    expected = model.embed(["deep anchor", "salty boat"]).sum(0) - 2 * mean_vector
    np.testing.assert_allclose(model.embed("deep anchor, salty boat"), expected, atol=1e-5)


@given(st.data())
def test_batch_equals_its_texts_embedded_alone(idiom_model, term_model, data):
    model = data.draw(st.sampled_from([idiom_model, term_model]))
    words = st.sampled_from([*model.words[:25], f"{model.words[3]},", "xyzzy"])
    text = st.lists(words, max_size=8).map(lambda tail: " ".join([model.words[4], *tail]))
    texts = data.draw(st.lists(text, min_size=1, max_size=6))
    options = {"method": data.draw(st.sampled_from([None, *model.methods])), "unknown": "skip"}
    expected = [model.embed(text, **options) for text in texts]
    np.testing.assert_allclose(model.embed(texts, **options), expected, atol=1e-4)


def test_long_document_is_the_sum_of_its_sentences(idiom_model):
    sentence = "The salty captain steers the harbour boat. "
    texts = [sentence * 12_000, sentence]
    document_vector, sentence_vector = idiom_model.embed(texts, method="tensor", weight=1)
    np.testing.assert_allclose(document_vector / 12_000, sentence_vector, atol=2e-3)


def test_every_pair_embedded_alone_equals_the_batch(term_model):
    """A single pair takes direct look-ups instead of the batch's."""
    texts = [f"{first} {second}" for first in term_model.words for second in term_model.words]
    expected = term_model.embed(texts)
    np.testing.assert_allclose(list(map(term_model.embed, texts)), expected, atol=1e-5)


def test_verb_object_term_is_not_a_unit_of_longer_text(term_model):
    terms = term_model.data.terms
    word_ids = np.array(terms.get_word_ids(0))
    sequences = TokenSequences.from_phrases(word_ids, np.array([0, len(word_ids)]))
    assert find_term_matches(terms, sequences).term_ids.tolist() == [0]
    verb_object_terms = replace(terms, pair_types=np.full(len(terms), 2, np.int8))
    assert find_term_matches(verb_object_terms, sequences).term_ids.tolist() == []
