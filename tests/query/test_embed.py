"""Tokenization of queries, input containers, unknown words and invalid options."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import synwalk
from synwalk import Notice, OptionError, QueryError
from synwalk.model.data import ModelData
from synwalk.model.metadata import ModelMetadata


def test_shapes_and_batches(model):
    texts = ["boat", "Salty  BOAT!", "judge hears trial", "steers boat"] * 1500
    vectors = model.embed(iter(texts))
    assert (vectors.shape, vectors.dtype) == ((6000, 20), np.float32)
    np.testing.assert_allclose(vectors[-4:], [model.embed(text) for text in texts[:4]], atol=1e-5)
    np.testing.assert_allclose(vectors[1], model.embed("salty boat"), atol=1e-5)
    assert model.embed([]).shape == (0, 20)


@pytest.mark.parametrize(
    "separator", [". ", "! ", ", ", "; ", " (", " - ", " — ", "\n\n", "\r\n\r\n"]
)
def test_nothing_is_composed_across_punctuation(term_model, separator):
    text = f"red{separator}Tape"
    expected = term_model.embed(["red", "tape"]).sum(0)
    np.testing.assert_allclose(term_model.embed(text, method="tensor"), expected, atol=1e-6)
    np.testing.assert_array_equal(term_model.embed(text), term_model.embed(f"tape{separator}red"))
    assert term_model.explain(text) == []
    assert term_model.explain(f"balance of{separator}payments") == []
    assert term_model.relation(text) is None


@pytest.mark.parametrize(
    "text", ["Red Tape.", "red-tape", '"red" tape', "red\ntape", " (red tape) "]
)
def test_hyphens_quotes_and_outer_punctuation_keep_a_phrase(term_model, text):
    np.testing.assert_array_equal(term_model.embed(text), term_model.embed("red tape"))


def test_vocabulary_word_with_a_space_matches_inside_a_query(term_model):
    words = ["học sinh", "đọc", "học", "bà rịa-vũng tàu"]
    vectors = np.eye(4, dtype=np.float32)
    metadata = ModelMetadata(term_model.metadata.tokenizer, {"words": "skipgram"})
    model = synwalk.Model(ModelData.from_words(metadata, words, vectors))
    assert "Học sinh" in model
    assert model.split("Học sinh đọc, học. Sinh") == ["học sinh", "đọc", "học", "sinh"]
    assert model.embed(["Học sinh", "học sinh đọc", "đọc Bà Rịa-Vũng Tàu"]).tolist() == [
        [1, 0, 0, 0],
        [1, 1, 0, 0],
        [0, 1, 0, 1],
    ]


def test_phrase_uses_the_underscore_row_of_a_vector_file(tmp_path):
    (tmp_path / "v.vec").write_text("red 1 0 0\ntape 0 1 0\nred_tape 0 0 1\npaperwork 0 0.1 1\n")
    model = synwalk.load(tmp_path / "v.vec")
    assert model.embed("red tape").tolist() == [0, 0, 1]
    assert model.embed(["tape Red Tape", "red. tape"]).tolist() == [[0, 1, 1], [1, 1, 0]]
    assert model.similar("red tape", 1)[0].text == "paperwork"


@pytest.mark.parametrize(
    "texts",
    [
        ["war", None, "red tape"],
        ["war", float("nan"), "red tape"],
        ["war", " ", "red tape"],
        pd.Series(["war", None, "red tape"]),
        pd.Series(["war", None, "red tape"], dtype="string"),
        pa.chunked_array([["war", None], ["red tape"]]),
    ],
)
def test_missing_texts_keep_rows_aligned(term_model, texts):
    with pytest.warns(Notice, match=r"1 of 3 texts are missing .*\(index 1\)"):
        vectors = term_model.embed(texts)
    np.testing.assert_array_equal(vectors[[0, 2]], term_model.embed(["war", "red tape"]))
    assert not vectors[1].any()
    np.testing.assert_array_equal(term_model.embed(texts, unknown="zero"), vectors)


@pytest.mark.parametrize(
    ("query", "reason", "message"),
    [
        ("salty harbor", "never seen", "'harbor' was never seen.*Close spellings: harbour"),
        ("the boat", "stop word", "'the' is a stop word"),
    ],
)
def test_unknown_word_error_gives_the_reason(model, query, reason, message):
    with pytest.raises(synwalk.UnknownWordError, match=message) as caught:
        model.embed([query])
    assert pickle.loads(pickle.dumps(caught.value)).reason == reason


def test_longer_text_skips_a_word_without_a_vector_and_reports_it(model):
    with pytest.warns(Notice, match=r"Coverage 75%.*\(the\)"):
        vector = model.embed("judge hears the trial", method="additive")
    np.testing.assert_allclose(vector, model.embed(["judge", "hears", "trial"]).sum(0), atol=1e-6)
    assert model.coverage("judge hears xyzzy trial") == 0.75
    np.testing.assert_array_equal(model.embed("xyzzy boat", unknown="skip"), model.embed("boat"))
    assert not model.embed(["xyzzy", "?!"], unknown="zero").any()
    with pytest.raises(synwalk.UnknownWordError, match="'xyzzy'"):
        model.embed("judge hears xyzzy trial", unknown="error")


@pytest.mark.parametrize(
    ("call", "texts", "options", "error", "message"),
    [
        ("embed", ["?!"], {}, QueryError, r"'\?!' has no words"),
        ("embed", "", {}, QueryError, "'' has no words"),
        ("embed", [3], {}, QueryError, "must be a string; got int"),
        ("embed", None, {}, QueryError, "must be a string; got NoneType"),
        ("embed", pd.DataFrame({"war": ["red"]}), {}, QueryError, "one column.*DataFrame"),
        ("embed", "war", {"method": "magic"}, OptionError, "`method` must be one of"),
        ("embed", "war", {"unknown": "guess"}, OptionError, "`unknown` must be one of"),
        ("embed", "red tape", {"relation": "adjective"}, OptionError, "`relation` must be one of"),
        ("embed", "red tape", {"weight": np.nan}, OptionError, "`weight` must be a finite"),
        (
            "embed",
            "red tape",
            {"method": "additive", "weight": 2},
            OptionError,
            "`weight` does not",
        ),
        (
            "embed",
            "red tape",
            {"method": "sif", "relation": "noun-noun"},
            OptionError,
            "`relation` does",
        ),
        (
            "embed",
            "red tape",
            {"method": "tensor", "relation": "noun-noun"},
            QueryError,
            "no noun-noun",
        ),
        ("similar", "war", {"k": 0}, QueryError, "`k` must be a positive integer; got 0"),
        ("similar", "war", {"among": "red"}, QueryError, "`among` must be a list"),
        ("similar", "war", {"min_count": "5"}, QueryError, "`min_count` must be an integer"),
        ("similar", "war", {"answers": "all"}, OptionError, "`answers` must be one of"),
        ("similar", "war", {"unknown": "zero"}, OptionError, "zero vector has no neighbours"),
        ("similar", None, {}, QueryError, "Pass a text, a vector"),
        ("similar", np.ones(3), {}, QueryError, r"24 values; got shape \(3,\)"),
        ("similar", np.zeros(24), {}, QueryError, "finite and not zero"),
        ("similar", "war", {"negative": ["war"]}, QueryError, "sum to zero"),
        ("phrases", 5, {"length": 7}, OptionError, "`length` must be an integer from 2 to 6"),
        ("matrix", "red tape", {}, QueryError, "Expected a single word"),
    ],
)
def test_bad_queries(term_model, call, texts, options, error, message):
    with pytest.raises(error, match=message):
        getattr(term_model, call)(texts, **options)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("war", {"relation": "verb-object"}, "`relation` has no effect on a single word"),
        ("war", {"weight": 2}, "`weight` has no effect on a single word"),
        ("red. Tape", {"relation": "verb-object"}, "no verb-object pair was found"),
    ],
)
def test_option_without_effect_is_reported(term_model, text, options, message):
    with pytest.warns(Notice, match=message):
        vector = term_model.embed(text, **options)
    np.testing.assert_array_equal(vector, term_model.embed(text))


def test_membership(model):
    assert "Boat" in model
    assert not any(text in model for text in ["salty boat", "the", "", 3])
