"""Corpora that are Python objects."""

import io
import math

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from corpus.readers.writers import EXPECTED, TEXTS, format_csv, make_rows
from pyarrow import dataset
from support import list_documents, list_sentences, read_shards

import synwalk
from synwalk.corpus import documents
from synwalk.corpus.readers import token_lists

VALUES = [TEXTS[0], None, TEXTS[1]]
ROWS = make_rows(VALUES)
TABLE = pa.Table.from_pylist(ROWS)


def read_csv_chunks():
    with pd.read_csv(io.StringIO(format_csv(ROWS)), chunksize=2, dtype=str) as reader:
        yield from reader


@pytest.mark.parametrize(
    "make_corpus",
    [
        lambda: VALUES,
        lambda: [TEXTS[0], math.nan, TEXTS[1]],
        lambda: pd.Series(VALUES, index=[7, 0, 3]),
        lambda: pd.Series(VALUES, dtype="string").to_numpy(),
        lambda: pl.Series(VALUES),
        lambda: pa.chunked_array([VALUES[:2], VALUES[2:]]),
        lambda: (chunk["text"] for chunk in read_csv_chunks()),
    ],
)
def test_missing_values_keep_row_numbers(make_corpus):
    with pytest.warns(synwalk.Notice, match=r"^Skipped 1 row\(s\) with no text\.$"):
        assert list_documents(read_shards(make_corpus())) == [EXPECTED[0], [], EXPECTED[1]]


@pytest.mark.parametrize(
    "make_corpus",
    [
        lambda: ROWS,
        lambda: pd.DataFrame(ROWS),
        lambda: pl.DataFrame(ROWS),
        lambda: pl.LazyFrame(ROWS),
        lambda: TABLE,
        lambda: TABLE.to_batches()[0],
        lambda: TABLE.to_reader(2),
        lambda: dataset.dataset(TABLE),
        read_csv_chunks,
    ],
)
def test_tables_keep_row_numbers_and_metadata(make_corpus):
    with pytest.warns(synwalk.Notice, match=r"^Skipped 1 row\(s\) with no text\.$"):
        (shard,) = read_shards(make_corpus())
    assert list_documents([shard]) == [EXPECTED[0], [], EXPECTED[1]]
    assert shard.parse_metadata() == [{"year": "1990"}, {"year": "1991"}, {"year": "1992"}]


def test_metadata_is_json():
    frame = pd.DataFrame(
        {"text": ["a", "b"], 0: [1.5, None], "date": pd.to_datetime(["2020-03-14", None])}
    )
    assert read_shards(frame)[0].parse_metadata() == [
        {"0": 1.5, "date": "2020-03-14 00:00:00"},
        {"0": None, "date": None},
    ]


def test_an_iterator_is_read_once():
    assert list_documents(read_shards(iter(["a\n\nb", "", "c"]))) == [["a", "b"], [], ["c"]]


@pytest.mark.parametrize("wrap_lists", [list, pd.Series, pl.Series, pa.array])
def test_token_lists_keep_their_tokens(wrap_lists):
    lists = [["Well-known", "new york", "<unk>", ".", "Next"], [], ["हिन्दी", "a\nb"]]
    shards = read_shards(wrap_lists(lists))
    assert list_documents(shards) == [*lists[:2], ["हिन्दी", "a b"]]
    assert list_sentences(shards) == ["Well-known new york <unk> .", "Next", "हिन्दी a b"]


def test_a_long_token_list_spans_shards(monkeypatch):
    monkeypatch.setattr(token_lists, "_CHUNK_TOKENS", 10)
    monkeypatch.setattr(documents, "BATCH_CHARACTERS", 30)
    lists = [["a"], [f"w{index}" for index in range(50)], ["b"]]
    shards = read_shards(lists)
    assert len(shards) > 2
    assert list_documents(shards) == lists


def test_invalid_documents_can_be_skipped():
    with pytest.warns(synwalk.Notice) as notices:
        shards = read_shards(["a", 5, "b \udce9"], on_error="skip")
    assert list_documents(shards) == [["a"], [], ["b", "\ufffd"]]
    assert [str(notice.message) for notice in notices] == [
        "Skipped 1 invalid document(s).",
        "Replaced 1 undecodable byte(s) with U+FFFD.",
    ]


@pytest.mark.parametrize("option", [{"format": "csv"}, {"documents": "line"}, {"text_field": "a"}])
def test_options_without_effect_are_reported(option):
    with pytest.warns(synwalk.Notice, match=f"`{next(iter(option))}` applies only to"):
        read_shards(["a b"], **option)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ("nowhere", "nowhere: no such file"),
        ("Some text.\nMore.", "Put text in a list"),
        ([], "empty"),
        (["a", 5], "Document 1 is int, not a string"),
        ([["a"], "b"], "Document 1 is str, not a list of tokens"),
        ([["a", 5]], "Document 0 has a token that is not a string"),
        ([("1", "red cats sleep"), ("2", "big dogs bark")], "'red cats sleep' is running text"),
        (["a\udce9"], "Document 0, character 1"),
        (pl.DataFrame({"body": ["a"]}), "no field 'text'.*found 'body'"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), "duplicate column names"),
        (7, "got int"),
    ],
)
def test_invalid_corpora(corpus, message):
    with pytest.raises(synwalk.InputError, match=message):
        read_shards(corpus)
