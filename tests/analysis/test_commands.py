"""The `examples`, `compare` and `similar --confidence` commands."""

import csv
import json
import re

import pytest

import synwalk


@pytest.fixture(scope="module")
def usage(parties):
    return synwalk.Usage(parties)


def parse_json_lines(output):
    return list(map(json.loads, output.splitlines()))


def test_json_and_csv_rows_equal_the_python_results(cli, usage, parties):
    expected_by_arguments = {
        ("examples", "salty boat"): usage.examples("salty boat"),
        ("compare", "bank", "--by", "party"): usage.compare("bank", "party"),
        ("compare", "bank", "--by", "party", "--table", "effects"): usage.compare(
            "bank", "party"
        ).effects,
        ("compare", "--by", "party", "-k", 2): usage.differences("party", 2),
        ("similar", "salty boat", "--confidence"): usage.confidence("salty boat"),
    }
    for (command, *arguments), expected in expected_by_arguments.items():
        output = cli(command, parties, *arguments, "--json")[1]
        assert parse_json_lines(output) == [row._asdict() for row in expected]
    for command, *arguments in list(expected_by_arguments)[:3]:
        header, *rows = csv.reader(cli(command, parties, *arguments, "--csv")[1].splitlines())
        expected = expected_by_arguments[command, *arguments]
        assert header[:3] == list(expected[0]._fields[:3])
        assert [row[:3] for row in rows] == [list(map(str, row[:3])) for row in expected]


def test_controls_and_anchors_add_labelled_tables(cli, usage, parties, tmp_path):
    arguments = "compare", parties, "bank", "--by", "party", "--control", "year", "--anchor", "boat"
    comparison = usage.compare("bank", "party", control=["year"], anchor=["boat"])
    tables = {"groups": comparison, "effects": comparison.effects, "anchors": comparison.anchors}
    assert parse_json_lines(cli(*arguments, "--json")[1]) == [
        {"table": name} | row._asdict() for name, rows in tables.items() for row in rows
    ]
    output = cli(*arguments, "--figure", tmp_path / "figure.png")[1]
    assert f"Effect {comparison[0].effect:.3f}, 95% interval {comparison[0].low:.3f}" in output
    assert re.search(rf"boat +red +{comparison.anchors[1].similarity:.3f}", output)
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_examples_report_counts_and_escape_corpus_text(cli, tmp_path):
    records = [{"text": f"=SUM(A{index}) the boat", "title": "=1\x1b[2J"} for index in range(30)]
    synwalk.train(records, tmp_path / "model", dim=2, min_count=1, parser="none")
    _, output, messages = cli("examples", tmp_path / "model", "the boat", "-k", 1)
    assert output.startswith("=SUM(A15) [the boat]\n    document 15; title: =1")
    assert "\x1b" not in output
    assert "30 literal, 0 gapped, 0 inflected" in messages
    output = cli("examples", tmp_path / "model", "the boat", "-k", 1, "--csv")[1]
    (row,) = csv.DictReader(output.splitlines())
    assert (row["before"], row["fields.title"][:3]) == ("'=SUM(A15) ", "'=1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare bank --by colour", "no field 'colour'. They have: party, year"),
        ("compare bank --by rare", "too few occurrences.*few: . in .; many:"),
        ("compare unseen --by party", "too few occurrences.*blue: 0 in 0"),
        ("compare bank --by party --width 5", "--width needs numbers"),
        ("compare bank --by party --only green", "no group 'green'"),
        ("compare bank --by year --width 1", "300 group"),
        ("compare bank --by party --by year", "--by can be given only once"),
        ("compare bank --by party --control party", "both --by and --control"),
        ("compare bank --by party --cluster rare", "from 2 clusters"),
        ("compare bank --by party --anchor unseen", "'unseen'"),
        ("compare bank --by party --figure figure.gif", "--figure must be one of"),
        ("compare --by party --anchor boat", "need a word or phrase"),
        ("examples boat --form plural", "--form must be one of"),
        ("examples boat --where party", "must be FIELD=GROUP"),
        ("examples boat --work nowhere", "nowhere does not exist.*--work"),
        ("similar zebra --confidence", "no documents to resample: it occurs 2 time"),
    ],
)
def test_invalid_command_is_refused(cli, parties, arguments, message):
    command, *options = arguments.split()
    status, _, messages = cli(command, parties, *options)
    assert status == 2
    assert re.search(message, messages)
