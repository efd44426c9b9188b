"""The default rules, and reviewed tables as spreadsheet programs save them."""

import csv
import io

import pytest
import xlsxwriter

import synwalk

ROWS = [
    ["term", "synonym", "score", "accept"],
    ["café", "coffee shop", "0.9", "TRUE"],
    ["rose", "fell", "0.8", "FALSE"],
    ["'@home", "1,000 homes", "0.7", "yes"],
    ["june", "july", "0.6", ""],
]
EXPECTED_RULES = ["café, coffee shop", r"@home, 1\,000 homes"]


@pytest.fixture
def export_rules(planted, tmp_path):
    def export(**options):
        count = synwalk.export(planted, tmp_path / "rules.txt", "synonyms", **options)
        rules = (tmp_path / "rules.txt").read_text("utf-8").splitlines()[1:]
        assert len(rules) == count
        return rules

    return export


def format_table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def test_options_select_the_rules(planted, export_rules):
    rows = planted.synonyms(None)
    expected = [f"{row.term}, {row.synonym}" for row in rows if row.confident and not row.one_way]
    assert [rule for rule in export_rules(keep_stop_words=True) if "=>" not in rule] == expected
    rules = export_rules()
    assert "gatt, general agreement tariffs trade" in rules
    assert export_rules(limit=2) == rules[:2]
    phrases = [rule for rule in rules if rule.count(" ") > 1 and "=>" not in rule]
    assert export_rules(rows="phrases") == phrases
    assert export_rules(rows="words") == [rule for rule in rules if rule not in phrases]
    assert len(export_rules(threshold=0.01)) == sum(row.score >= 0.01 for row in rows) > len(rules)
    with pytest.warns(synwalk.Notice, match="the file has no rules"):
        assert export_rules(min_count=10**6) == []


def test_the_commands_round_trip_exactly_the_remaining_rows(planted, cli, tmp_path):
    status, table, _ = cli("synonyms", planted.path, "-k", 40, "--kind", "synonym", "--csv")
    header, *lines = table.splitlines()
    (tmp_path / "r.csv").write_text("\n".join([header, lines[0], lines[-1]]))
    command = ["export", planted.path, tmp_path / "rules", "--format", "synonyms"]
    assert (status, cli(*command, "--pairs", tmp_path / "r.csv")[0]) == (0, 0)
    first, *_, last = planted.synonyms(40, kind="synonym")
    assert not last.confident
    expected = [f"{row.term}, {row.synonym}" for row in (first, last)]
    assert (tmp_path / "rules").read_text().splitlines()[1:] == expected


@pytest.mark.parametrize(
    "text",
    [
        format_table(ROWS),
        "\ufeff" + format_table(ROWS, delimiter=";").replace("TRUE", "WAHR"),
        "sep=;\n" + format_table(ROWS, delimiter=";"),
        format_table(ROWS, delimiter="\t", lineterminator="\r"),
        format_table([row[::-1] for row in ROWS], quoting=csv.QUOTE_ALL),
        format_table([["Review", "", "", ""], [""] * 4, *ROWS, [""] * 4, ROWS[1]]),
        format_table([[" Term", "Synonym ", "Score", "Keep"], *ROWS[1:-1], ROWS[-1][:3]]),
        format_table(ROWS).replace("é", "e\u0301").replace("coffee shop", " coffee\xa0shop "),
    ],
)
def test_saved_forms_give_the_same_rules(export_rules, tmp_path, text):
    (tmp_path / "r.csv").write_bytes(text.encode())
    assert export_rules(pairs=tmp_path / "r.csv") == EXPECTED_RULES


def test_the_confident_rows_of_a_table_give_the_default_rules(planted, cli, export_rules, tmp_path):
    table = cli("synonyms", planted.path, "--csv")[1]
    (tmp_path / "r.csv").write_text(table.replace("confident,one_way", "ACCEPT,One Way", 1))
    assert export_rules(pairs=tmp_path / "r.csv") == export_rules()


def test_workbooks_and_other_encodings(export_rules, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "r.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(ROWS):
            sheet.write_row(index, 0, [{"TRUE": True, "FALSE": False}.get(x, x) for x in row])
    assert export_rules(pairs=tmp_path / "r.xlsx") == EXPECTED_RULES
    (tmp_path / "r.csv").write_bytes(format_table(ROWS).encode("cp1252"))
    assert export_rules(pairs=tmp_path / "r.csv", encoding="cp1252") == EXPECTED_RULES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"term,synonym\na1,b\ncaf\xe9,c\n", r"r\.csv, line 3: .* not utf-8 .*save it as UTF-8\.$"),
        (b"word,synonym\nx,y\n", "The header needs `term` and `synonym`; found 'word'"),
        (b"term,other\nx,y\n", "line 2: there is no `synonym`"),
        (b"term,synonym\nx,y\nz,\n", "line 3: `synonym` is blank"),
        (b"term,synonym\nx,y,z\n", r"line 2: the row has 3 cells.*must be quoted\.$"),
        (b"term,synonym,accept\nx,y,maybe\n", "line 2: `accept` must be .* got 'maybe'"),
        (b"term,synonym,accept\nx,y,no\n", "none that its `accept` column accepts"),
        (b"term,synonym\nIT,information technology\n", "line 2: 'IT' has only stop words"),
        (b"term,synonym\n%,percent\n", "line 2: '%' has no letter or digit"),
        (b"", "has no rows"),
    ],
)
def test_an_invalid_table_names_its_line_and_writes_nothing(
    export_rules, tmp_path, content, message
):
    (tmp_path / "r.csv").write_bytes(content)
    with pytest.raises(synwalk.InputError, match=message):
        export_rules(pairs=tmp_path / "r.csv")
    assert not (tmp_path / "rules.txt").exists()


def test_conflicting_options(planted, export_rules, tmp_path):
    path = tmp_path / "r.csv"
    path.write_text("term,synonym\nx,y\n")
    with pytest.raises(synwalk.OptionError, match="`limit` does not apply with `pairs`"):
        export_rules(pairs=path, limit=1)
    with pytest.raises(synwalk.OptionError, match="`pairs` does not apply"):
        synwalk.export(planted, tmp_path / "v.txt", "glove", pairs=path)
    with pytest.raises(synwalk.OutputError, match="is the `pairs` file"):
        synwalk.export(planted, path, pairs=path, force=True)
