"""The query commands."""

import csv
import json

import numpy as np
import pytest

import synwalk
from synwalk.cli import queries


def parse_json_lines(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.fixture
def term_cli(cli, term_model, monkeypatch):
    """Run a command on `term_model`."""
    monkeypatch.setattr(synwalk, "load", lambda _: term_model)
    return lambda command, *arguments: cli(command, "model", *arguments)


def test_queries_and_among_files(cli, royal_path, tmp_path):
    path = tmp_path / "list"
    path.write_bytes(b"\xef\xbb\xbfking\r\n\r\napple \r\n")
    _, output, _ = cli("similar", royal_path, "--queries", path, "--among", path, "--json")
    assert [(row["query"], row["text"]) for row in parse_json_lines(output)] == [
        ("king", "apple"),
        ("apple", "king"),
    ]


@pytest.mark.parametrize(("flags", "expected_status"), [((), 2), (("--unknown", "skip"), 0)])
def test_failed_lines_do_not_stop_the_others(cli, royal_path, tmp_path, flags, expected_status):
    path = tmp_path / "list"
    path.write_text("king\n\nzebra\n?!\napple\n")
    status, output, errors = cli(
        "similar", royal_path, "--queries", path, "-k", 1, "--json", *flags
    )
    assert [row["query"] for row in parse_json_lines(output)] == ["king", "apple"]
    assert f"{path}, line 3: 'zebra' is not in the vector file" in errors
    assert f"{path}, line 4: The query '?!' has no words" in errors
    assert status == expected_status


def test_many_answers_are_streamed(cli, royal_path, tmp_path, monkeypatch):
    monkeypatch.setattr(synwalk.query.searcher, "MAX_RESULT_COUNT", 6)
    monkeypatch.setattr(queries, "_MAX_BUFFERED_ROWS", 7)
    (tmp_path / "list").write_text("king\n" * 20)
    status, output, _ = cli("similar", royal_path, "--queries", tmp_path / "list", "-k", 1_000_000)
    assert (status, len(output.splitlines())) == (0, 100)


def test_positive_negative_and_vector(cli, royal_path, tmp_path):
    flags = "--positive", "woman", "--negative", "man", "-k", 1
    assert cli("similar", royal_path, "king", *flags)[1].split()[0] == "queen"
    (tmp_path / "v.json").write_text("[-1, -1, 0.2]")
    np.save(tmp_path / "v.npy", [-1, -1, 0.2])
    for name in ("v.json", "v.npy"):
        output = cli("similar", royal_path, "--vector", tmp_path / name, "-k", 1)[1]
        assert output.split() == ["apple", "1.000"]
    status, _, errors = cli("similar", royal_path, "--vector", royal_path)
    assert (status, "expected numbers in a JSON array" in errors) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ("similar", "red tape", "--explain"),
        ("analogy", "war", "civil war", "trade", "--rule", "3cosmul"),
        ("similarity", "war", "red tape"),
        ("explain", "cut red tape"),
        ("phrases", "--length", 3),
    ],
)
def test_csv_has_the_json_records(term_cli, arguments):
    records = parse_json_lines(term_cli(*arguments, "--json")[1])
    expected = [
        {name: "" if value is None else str(value) for name, value in record.items()}
        for record in records
    ]
    assert expected
    assert list(csv.DictReader(term_cli(*arguments, "--csv")[1].splitlines())) == expected


def test_table_shows_an_unknown_count_as_a_dash(term_cli):
    header, row = term_cli("explain", "red deficit")[1].splitlines()
    assert header.split()[:3] == ["text", "relation", "occurrences"]
    assert row.split()[:4] == ["red", "deficit", "adjective-noun", "-"]


def test_inapplicable_option_is_named_as_a_flag(term_cli):
    status, _, errors = term_cli("similar", "red tape", "--method", "additive", "--weight", 2)
    assert (status, errors) == (2, "Error: --weight does not apply to the additive method.\n")
