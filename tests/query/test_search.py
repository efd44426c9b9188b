"""`similar` and `analogy`."""

import numpy as np
import pytest

import synwalk
from synwalk.query import searcher


def list_texts(rows):
    return [row.text for row in rows]


def list_hidden_texts(model, query, **options):
    """Return the words and terms that are not among the answers."""
    answers = list_texts(model.similar(query, 1000, **options))
    return {*model.words, *model.phrase_list()[0]}.difference(answers)


@pytest.mark.parametrize("method", [None, "tensor", "sif"])
@pytest.mark.parametrize("answers", ["words", "phrases", "both"])
def test_search_is_exact(term_model, answers, method):
    model = term_model
    words, terms = list(model.words), model.phrase_list()[0]
    texts = {"words": words, "phrases": terms, "both": words + terms}[answers]
    scores = {text: model.similarity("civil war", text, method=method) for text in texts}
    scores.pop("civil war", None)
    neighbours = model.similar("civil war", 1000, answers=answers, method=method)
    assert list_texts(neighbours) == sorted(scores, key=scores.get, reverse=True)
    assert {row.text: row.score for row in neighbours} == pytest.approx(scores, abs=1e-5)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("paperwork", {"paperwork"}),
        (
            "wars",
            {
                "war",
                "wars",
                "world war",
                "world war ii",
                "civil war",
                "civil wars",
                "the civil war",
                "trade war",
            },
        ),
        ("civil war", {"civil", "war", "wars", "civil war", "civil wars", "the civil war"}),
        ("balance of payments", {"balance", "of", "payments", "balance of payments"}),
        ("world war ii", {"world", "war", "wars", "ii", "world war", "world war ii"}),
    ],
)
def test_default_hides_the_querys_words_and_the_terms_that_repeat_it(term_model, query, expected):
    assert list_hidden_texts(term_model, query) == expected
    assert list_hidden_texts(term_model, query, answers="both") == {query}


def test_hide_shared_hides_every_answer_with_a_query_word(term_model):
    assert list_hidden_texts(term_model, "trade deficit", hide_shared=True) == {
        *("trade", "deficit", "trade deficit", "trade war", "balance of trade")
    }


def test_count_filters(term_model):
    neighbours = term_model.similar("paperwork", 1000, min_count=6, max_count=25)
    assert {row.text: row.occurrences for row in neighbours} == {
        "the civil war": 25,
        "trade war": 22,
        "civil wars": 20,
        "george washington": 14,
        "world trade": 6,
    }


def test_among_keeps_every_entry_that_has_a_vector(term_model):
    entries = ["Crisis", "crisis", "war", "red tape", "war ii", "red deficit", "cut red tape"]
    neighbours = term_model.similar("war", among=entries)
    assert {row.text: row.occurrences for row in neighbours} == {
        "crisis": 116,
        "red tape": 30,
        "war ii": 70,
        "red deficit": None,
        "cut red tape": None,
    }
    for row in neighbours:
        assert row.score == pytest.approx(term_model.similarity("war", row.text), abs=1e-5)
    assert list_texts(term_model.similar("war", among=entries, answers="words")) == ["crisis"]
    assert term_model.similar("war", among=[]) == term_model.similar([]) == []


def test_among_reports_the_entries_that_it_leaves_out(term_model):
    with pytest.warns(synwalk.Notice, match=r"2 of 3 entries .*\('xyzzy', 'xyzzy tape'\)"):
        neighbours = term_model.similar("war", among=["xyzzy", "red", "xyzzy tape"])
    assert list_texts(neighbours) == ["red"]
    with pytest.warns(synwalk.Notice, match=r"no recorded count.*'red deficit'"):
        assert term_model.similar("war", among=["red deficit"], min_count=1) == []


def test_vector_queries(term_model):
    vectors = term_model.embed(["balance of payments", "war"])
    for query in (vectors[0], vectors[0].tolist(), vectors[0].astype(np.float64) * 1e200):
        assert term_model.similar(query, 1) == [("balance of payments", pytest.approx(1), 50)]
    assert list(map(list_texts, term_model.similar(vectors, 1))) == [
        ["balance of payments"],
        ["war"],
    ]


def test_positive_and_negative_sum_unit_vectors(term_model):
    vectors = term_model.embed(["red tape", "crisis", "trade"])
    query = np.array([1, 1, -1]) @ (vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    expected = [
        row.text
        for row in term_model.similar(query, 1000)
        if not {"red", "tape", "crisis", "trade"} & set(row.text.split())
    ]
    for options in (
        {"positive": ["red tape", "crisis"], "negative": ["trade"]},
        {"texts": "red tape", "positive": "crisis", "negative": "trade"},
    ):
        assert list_texts(term_model.similar(k=1000, **options)) == expected
    by_vectors = term_model.similar(positive=vectors[:2], negative=vectors[2])
    assert list_texts(by_vectors) == list_texts(term_model.similar(query))


def test_batch_equals_single_queries(term_model):
    texts = ["war", "Red tape", "cut red tape"]
    expected = [list_texts(term_model.similar(text)) for text in texts]
    assert list(map(list_texts, term_model.similar(texts))) == expected
    with pytest.warns(synwalk.Notice, match=r"2 of 5 queries .*\(index 0, 1\)"):
        tables = term_model.similar(["xyzzy", None, *texts], unknown="skip")
    assert list(map(list_texts, tables)) == [[], [], *expected]


def test_too_many_answers_are_refused(term_model, monkeypatch):
    monkeypatch.setattr(searcher, "MAX_RESULT_COUNT", 100)
    assert len(term_model.similar("paperwork", 1_000_000)) == 28
    with pytest.raises(synwalk.QueryError, match="would return 116 answers, and the limit is 100"):
        term_model.similar(["war"] * 4, 1_000_000)


@pytest.mark.parametrize("rule", ["3CosAdd", "3cosmul"])
def test_analogies(royal_path, rule):
    model = synwalk.load(royal_path)
    best = model.analogy("man", "king", "woman", rule=rule)[0]
    assert (best.text, best.occurrences) == ("queen", None)
    assert list_texts(model.analogy("old man", "king", "woman", rule=rule)) == ["queen", "apple"]
    tables = model.analogy(["man", "woman"], ["king", "queen"], ["woman", "man"], 1, rule=rule)
    assert list(map(list_texts, tables)) == [["queen"], ["king"]]
