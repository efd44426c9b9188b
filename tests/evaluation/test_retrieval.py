"""BEIR directories, and nDCG against scikit-learn."""

import gzip
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

import synwalk
from synwalk.evaluation.datasets import read_dataset
from synwalk.evaluation.retrieval import compute_ndcg

DOCUMENTS = [
    {"_id": "sea", "title": "Salty boat", "text": "the sailor moors the anchor"},
    {"_id": "law", "title": "", "text": "the jury hears the trial"},
    {"_id": 3, "text": "the cow feeds on wheat"},
]
QUERIES = [
    {"_id": "q1", "text": "boat"},
    {"_id": "q2", "text": "jury"},
    {"_id": "q3", "text": "xyzzy"},
    {"_id": "q4", "text": "wheat"},
]
QRELS = "query-id\tcorpus-id\tscore\nq1\tsea\t1\nq2\tlaw\t1\nq2\tgone\t2\nq3\t3\t1\nq4\t3\t0\n"


def format_json_lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


@pytest.fixture
def directory(write_dataset):
    write_dataset(format_json_lines(DOCUMENTS), "toy/corpus.jsonl")
    write_dataset(QRELS, "toy/qrels/test.tsv")
    return write_dataset(format_json_lines(QUERIES), "toy/queries.jsonl").parent


@settings(max_examples=30)
@given(st.lists(st.integers(0, 3), min_size=2, max_size=20).filter(any))
def test_ndcg_equals_scikit_learn(ranked_gains):
    ids = [f"d{rank}" for rank in range(len(ranked_gains))]
    gains = {ids[rank]: gain for rank, gain in enumerate(ranked_gains) if gain}
    expected = ndcg_score([ranked_gains], [-np.arange(len(ids))], k=10)
    assert compute_ndcg(ids, gains) == pytest.approx(expected)


def test_collection_is_read(directory):
    corpus_path = directory / "corpus.jsonl"
    (directory / "corpus.jsonl.gz").write_bytes(gzip.compress(corpus_path.read_bytes()))
    corpus_path.unlink()
    collection = read_dataset(directory, "utf-8")
    assert list(collection.documents) == ["sea", "law", "3"]
    assert collection.documents["sea"] == "Salty boat the sailor moors the anchor"
    assert collection.queries == [
        ("q1", "boat", {"sea": 1}),
        ("q2", "jury", {"law": 1, "gone": 2}),
        ("q3", "xyzzy", {"3": 1}),
    ]


def test_each_ranker_is_scored_on_all_judged_queries(model, directory):
    scores = synwalk.evaluate(model, directory.parent)
    # q1 is perfect, q2 lacks its better document, and q3 has no result.
    expected = (1 + 1 / (2 + 1 / math.log2(3)) + 0) / 3
    assert [score.dataset for score in scores] == ["toy: hybrid", "toy: vector", "toy: bm25"]
    assert scores[-1][1:5] == ("ndcg@10", pytest.approx(expected), 3, 3)
    assert synwalk.evaluate(model, directory, ranker="bm25") == scores[-1:]


def test_query_that_is_a_document_is_not_its_own_result(model, directory, write_dataset):
    documents = [*DOCUMENTS, {"_id": "q1", "text": "boat"}]
    write_dataset(format_json_lines(documents), "toy/corpus.jsonl")
    write_dataset("q1\tsea\t1\n", "toy/qrels/test.tsv")
    assert synwalk.evaluate(model, directory, ranker="bm25")[0].score == 1


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("corpus.jsonl", format_json_lines(DOCUMENTS * 2), "line 4: \"_id\" 'sea' occurs more"),
        ("corpus.jsonl", '{"id": "sea", "text": "boat"}', 'line 1: expected an "_id"'),
        ("corpus.jsonl", None, "needs corpus.jsonl"),
        ("qrels/test.tsv", None, "needs qrels.tsv or qrels/test.tsv"),
        ("qrels/test.tsv", "q1\tsea\t1\nq2\tlaw\thigh", "line 2: expected query-id, corpus-id"),
        ("qrels/test.tsv", "q9\tsea\t1", "query id 'q9' is not in"),
        ("qrels/test.tsv", "q1\tgone\t1", "no document of .* has a positive score"),
    ],
)
def test_malformed_collection_is_refused(directory, name, text, message):
    (directory / name).unlink()
    if text is not None:
        (directory / name).write_text(text)
    with pytest.raises(synwalk.InputError, match=message):
        read_dataset(directory, "utf-8")
