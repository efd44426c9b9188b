import csv
import json
import subprocess
import sys

import pytest
from support import TOPIC_OF, make_planted_texts

import synwalk

FILLER = "The farmer is in a field with his cow and he feeds it. " * 6
RECORDS = [
    {"text": "The Captain moored at Zanzibar.", "title": "=1+1\x1b[31m"},
    {"text": f"{FILLER}Then the jury heard of zeppelins. {FILLER}", "title": "long"},
    *({"text": text, "title": "planted"} for text in make_planted_texts(200)),
]


@pytest.fixture(scope="module")
def corpus_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "model"
    synwalk.train(RECORDS, path, parser="none", dim=20, min_count=3)
    return path


@pytest.fixture(scope="module")
def usage(corpus_model):
    return synwalk.Usage(corpus_model)


def test_a_result_has_its_index_original_text_and_fields(usage):
    (row,) = usage.search("zanzibar", ranker="bm25")
    assert row._fields == ("document", "score", "snippet", "fields")
    assert (row.document, row.snippet) == (0, RECORDS[0]["text"])
    assert row.fields == {"title": RECORDS[0]["title"]}


def test_the_snippet_starts_at_the_sentence_with_another_form_of_the_word(usage):
    row = usage.search("zeppelin")[0]
    assert row.document == 1
    assert row.snippet.startswith("… Then the jury heard of zeppelins. The farmer")
    assert row.snippet.endswith(" …")


@pytest.mark.parametrize("ranker", ["hybrid", "vector", "bm25"])
def test_every_ranker_returns_documents_on_the_topic_in_order(usage, ranker):
    rows = usage.search("guilty verdict", k=7, ranker=ranker)
    texts = [RECORDS[row.document]["text"].split() for row in rows]
    assert [TOPIC_OF[max(TOPIC_OF, key=text.count)] for text in texts] == ["court"] * 7
    assert [row.score for row in rows] == sorted((row.score for row in rows), reverse=True)


def test_a_word_that_cannot_match_is_reported(usage):
    with pytest.warns(synwalk.Notice, match="Searched for 'the qqqxj boat' without: qqqxj."):
        assert len(usage.search("the qqqxj boat")) == 10
    with pytest.warns(synwalk.Notice, match="No document matches 'qqqxj'"):
        assert usage.search("qqqxj") == []


@pytest.mark.parametrize(
    ("text", "options", "error_type", "message"),
    [
        ("?!", {}, synwalk.QueryError, "has no words"),
        (["boat"], {}, synwalk.QueryError, "must be a string; got list"),
        ("boat", {"k": 0}, synwalk.OptionError, "`k` must be"),
        ("boat", {"ranker": "dense"}, synwalk.OptionError, "`ranker` must be one of"),
    ],
)
def test_an_invalid_search_is_refused(usage, text, options, error_type, message):
    with pytest.raises(error_type, match=message):
        usage.search(text, **options)


def test_the_command_prints_the_rows_of_the_python_call(cli, corpus_model, usage):
    status, output, errors = cli("search", corpus_model, "stormy harbour", "-k", 3, "--json")
    expected = [row._asdict() for row in usage.search("stormy harbour", k=3)]
    assert (status, errors) == (0, "")
    assert [json.loads(line) for line in output.splitlines()] == expected


def test_a_query_file_gives_csv_rows_whose_fields_stay_text(cli, corpus_model, tmp_path):
    (tmp_path / "queries.txt").write_text("Zanzibar\n\n???\nzeppelins\n")
    arguments = "--queries", tmp_path / "queries.txt", "--ranker", "bm25", "--csv"
    status, output, errors = cli("search", corpus_model, *arguments)
    rows = list(csv.DictReader(output.splitlines()))
    assert status == 0
    assert [(row["query"], row["document"]) for row in rows] == [
        ("Zanzibar", "0"),
        ("zeppelins", "1"),
    ]
    assert rows[0]["fields.title"].startswith("'=1+1")
    assert "line 3: skipped a query that has no words" in errors


def test_printed_results_escape_control_characters(cli, corpus_model):
    _, output, _ = cli("search", corpus_model, "Zanzibar", "--ranker", "bm25")
    assert "document 0; title: =1+1" in output
    assert "\x1b" not in output


def test_a_saved_index_is_searched_without_numba_or_pytorch(corpus_model, usage):
    expected = usage.search("stormy harbour")[0].document
    program = (
        "import sys, synwalk\n"
        "row = synwalk.Usage(sys.argv[1]).search('stormy harbour')[0]\n"
        "print(row.document, [name for name in ('numba', 'torch') if name in sys.modules])"
    )
    output = subprocess.check_output([sys.executable, "-c", program, corpus_model], text=True)
    assert output == f"{expected} []\n"
