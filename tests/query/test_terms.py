"""Stored terms: as vectors, as units of longer text, in rankings and in explanations."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency

import synwalk


def list_texts(rows):
    return [row.text for row in rows]


@pytest.mark.parametrize("text", ["balance of payments", "george washington", "war ii", "red tape"])
def test_term_gets_its_stored_vector(term_model, text):
    terms = term_model.data.terms
    word_ids = [term_model.word_id(word) for word in text.split()]
    term_id = terms.find_term(word_ids)
    word_sum, residual = (
        term_model.vectors[word_ids].sum(0),
        terms.codes[term_id] * terms.steps[term_id],
    )
    for vector in (term_model.embed(text), term_model.embed([text.title(), "war"])[0]):
        np.testing.assert_allclose(vector, word_sum + residual, atol=1e-5)
    np.testing.assert_allclose(
        term_model.embed(text, weight=0.5), word_sum + residual / 2, atol=1e-5
    )
    np.testing.assert_allclose(term_model.embed(text, method="additive"), word_sum, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("crisis, the world war ii", ["world war ii"]),
        ("world trade deficit", ["trade deficit"]),
        ("the balance of trade deficit", ["balance of trade"]),
        ("george washington cut red tape", ["george washington", "red tape"]),
        ("crisis, war ii", []),
    ],
)
def test_longer_or_more_associated_term_wins_an_overlap(term_model, text, expected):
    parts = term_model.explain(text)
    assert [part.text for part in parts if part.source == "term"] == expected


@pytest.mark.parametrize(
    ("root", "other", "text", "relation"),
    [
        ("red tape", "cut", "cut red tape", "verb-object"),
        ("crisis", "george washington", "george washington crisis", "adjacent"),
    ],
)
def test_unseen_phrase_is_composed_from_its_sub_terms(term_model, root, other, text, relation):
    model = term_model
    a, b = model.embed([root, other])
    composed = a + b + 0.5 * model.data.tensors[relation].contract_pairs(a, b)
    composed *= np.linalg.norm(a + b) / np.linalg.norm(composed)
    mean_vector = model.encoder.composer.table.statistics.mean_vector
    np.testing.assert_allclose(model.embed(text), composed - mean_vector, atol=1e-4)
    (pair,) = [part for part in model.explain(text) if part.text == text]
    assert (pair.relation, pair.source, pair.occurrences) == (relation, "tensor", None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("paperwork crisis george washington", ["paperwork crisis", "crisis george washington"]),
        ("the crisis of paperwork george", ["paperwork george"]),
        ("crisis, paperwork george", []),
        ("crisis red deficit", []),
    ],
)
def test_phrase_without_syntactic_pairs_joins_adjacent_content_units(term_model, text, expected):
    parts = term_model.explain(text)
    adjacent_pairs = [
        part for part in parts if (part.relation, part.source) == ("adjacent", "tensor")
    ]
    assert list_texts(adjacent_pairs) == expected


def test_explain_gives_literal_counts_and_never_zero_for_unknown(term_model):
    (term,) = term_model.explain("Civil War")
    assert (term.occurrences, term.gapped, term.inflected, term.evidence) == (60, 3, 2, 65)
    assert (term.relation, term.source, term.derived_from) == ("adjective-noun", "term", None)
    (inflection,) = term_model.explain("trade wars")
    assert (inflection.occurrences, inflection.evidence) == (None, 27)
    assert (inflection.source, inflection.derived_from) == ("term", "trade war")
    (unseen,) = term_model.explain("red deficit")
    assert (unseen.occurrences, unseen.evidence, unseen.source) == (None, 0, "tensor")
    (word,) = term_model.explain("balance")
    assert (word.text, word.occurrences, word.source) == ("balance", 120, "word")


def test_phrases_are_ranked_and_filtered(term_model):
    phrases = term_model.phrases
    assert list_texts(phrases(3)) == ["world war ii", "balance of payments", "trade deficit"]
    assert list_texts(phrases(2, by="count")) == ["world war", "world war ii"]
    assert list_texts(phrases(length=3, word="wars")) == ["world war ii", "the civil war"]
    assert list_texts(phrases(relation="adjacent")) == ["george washington"]
    assert list_texts(phrases(relation="verb-object", min_count=4)) == ["cut trade"]  # 3 gapped
    assert "cut trade" not in list_texts(phrases(None))
    assert list_texts(phrases(length=2, min_count=60)) == ["world war", "civil war"]
    idioms = phrases(None, by="idiom")
    assert min(idiom.occurrences for idiom in idioms) == 20
    assert idioms == sorted(idioms, key=lambda idiom: idiom.literalness)


def test_phrase_list_has_the_possible_answers(term_model):
    texts, relations, counts = term_model.phrase_list(min_count=60)
    assert texts == ["world war", "world war ii", "civil war"]
    assert (relations, counts.tolist()) == (
        ["adjective-noun", None, "adjective-noun"],
        [90, 70, 60],
    )
    assert term_model.phrase_list()[0][-1] == "george washington"
    assert term_model.phrase_list(min_count=1)[0][-1] == "world trade"


def test_association_of_an_unstored_pair_is_dunnings_ratio(term_model):
    # Of the 140 adjective-noun pairs, 20 begin with "red" and 20 end with "deficit".
    table = [[0, 20], [20, 100]]
    expected = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert term_model.explain("red deficit")[0].association == pytest.approx(-expected)


def test_vector_file_has_no_phrases(royal_path, term_model):
    model = synwalk.load(royal_path)
    assert (model.has_phrases, term_model.has_phrases) == (False, True)
    with pytest.raises(synwalk.QueryError, match="no phrases of its own"):
        model.phrases()


def test_subject_verb_pairs_are_ranked_on_request(idiom_model):
    relations = [pair.relation for pair in idiom_model.phrases(5, relation="subject-verb")]
    assert relations == ["subject-verb"] * 5
