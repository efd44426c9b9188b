"""CSV, TSV, JSON, Parquet and spreadsheets."""

import csv
import json

import pytest
from compression import zstd
from corpus.readers import writers
from corpus.readers.writers import (
    EXPECTED,
    format_csv,
    format_jsonl,
    make_rows,
    name_case,
    write_file,
)
from hypothesis import given
from hypothesis import strategies as st
from support import list_documents, list_sentences, read_shards

import synwalk
from synwalk.corpus.readers import jsonl
from synwalk.text.tokenizer import tokenize_text
from synwalk.utils import files

ROWS = make_rows(field="body")
CSV = format_csv(ROWS)


def read_texts(path, **options):
    return [" ".join(tokens) for tokens in list_documents(read_shards(path, **options))]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.JSON", format_jsonl(ROWS).replace("\n", "\r\n\r\n").encode("utf-8-sig"), None),
        ("a.json", json.dumps(ROWS), None),
        ("a.json", json.dumps({"count": 2, "data": ROWS}, indent=2), None),
        ("a.json", "".join(json.dumps(row, indent=2) for row in ROWS), None),
        ("a.csv", CSV.encode("utf-8-sig"), None),
        ("a.csv", CSV.replace("\r\n", "\r\r\n"), None),
        ("a.csv", "Speeches\n" + CSV + CSV.partition("\n")[0], None),
        ("a.csv", "Speeches, 1990 to 1991\n\n" + CSV, None),
        ("a.csv", "# exported, today\nSource:,archive\n" + CSV, None),
        ("a.CSV", f"sep=;\nMine;\n;\n{format_csv(ROWS, ';')};\r\n".encode("cp1252"), "cp1252"),
        ("a.csv", format_csv(ROWS, quoting=csv.QUOTE_ALL).replace("body", " Body"), None),
        ("a.txt", format_csv(ROWS, "\t").encode("utf-16"), "utf-16"),
        ("a.parquet", writers.format_parquet(ROWS), None),
        (
            "a.xlsx",
            writers.format_workbook(
                Data=[
                    ["Title"],
                    [],
                    ["year", "body"],
                    *([int(row["year"]), row["body"]] for row in ROWS),
                ],
                Empty=[],
            ),
            None,
        ),
    ],
    ids=name_case,
)
def test_tables_as_people_save_them(tmp_path, name, content, encoding):
    for corpus in (write_file(tmp_path, name, content), tmp_path):
        (shard,) = read_shards(corpus, text_field="body", encoding=encoding)
        assert list_documents([shard]) == EXPECTED
        assert shard.parse_metadata() == [{"year": "1990"}, {"year": "1991"}]


@given(
    st.lists(st.text('a,;\t"\n ', min_size=1).filter(str.strip), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_cells_that_a_spreadsheet_writes(tmp_path_factory, texts, delimiter):
    content = format_csv(make_rows(texts), delimiter)
    path = write_file(tmp_path_factory.mktemp("csv"), "a.csv", content)
    assert list_documents(read_shards(path)) == list(map(tokenize_text, texts))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.tsv", 'n\ttext\n1\t"Yes, a\n2\t"b" c\n', ['" Yes , a', '" b " c']),
        ("a.tsv", 'n\ttext\n1\t"a\n2\tb\n3\tc 12"\n4\td\n', ['" a', "b", 'c 12 "', "d"]),
        ("a.tsv", 'text\tlabel\n"a\tpos\nb"\tneg\n', ['" a', 'b "']),
        ("a.csv", 'text\n"""Yes, a"\nb, c\n', ['" Yes , a', "b , c"]),
        ("a.csv", "id,text\n1,text\n2,b\n", ["text", "b"]),
        ("a.csv", "id,text\n1,a,\n2,b,\n", ["a", "b"]),
        ("r.tsv", '"id"\t"text"\n"1"\t"x"\t"a \\"b\\""\n"2"\t"y"\t"c"\n', ['a " b "', "c"]),
        ("r.tsv", "text\tid\n1\ta b\tx\n2\tc\ty\n", ["a b", "c"]),
        ("r.csv", '"id" "text"\n"1" "x" "a b"\n"2" "y" "c"\n', ["a b", "c"]),
        ("r.tsv", '"text"\n"1"\t"a b"\n"2"\t"c"\n', ["a b", "c"]),
        ("a.jsonl", '{"text": "a b"}\n{"text": "c"},\n', ["a b", "c"]),
        ("a.json", '["a b", "c"]', ["a b", "c"]),
        ("a.jsonl", '{"text": "a \\ud83d", "n": NaN}', ["a"]),
    ],
    ids=name_case,
)
def test_dialects(tmp_path, name, content, expected):
    assert read_texts(write_file(tmp_path, name, content)) == expected


@pytest.mark.parametrize(
    ("name", "format_rows"), [("a.jsonl", format_jsonl), ("a.parquet", writers.format_parquet)]
)
def test_a_dotted_path_names_a_nested_field(tmp_path, name, format_rows):
    path = write_file(tmp_path, name, format_rows([{"id": 1, "data": {"body": "a b", "by": "x"}}]))
    (shard,) = read_shards(path, text_field="data.body")
    assert list_sentences([shard]) == ["a b"]
    assert shard.parse_metadata() == [{"id": 1, "data.by": "x"}]
    with pytest.raises(synwalk.InputError, match=r"found 'id', 'data\.body', 'data\.by'"):
        read_shards(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"id": 1}\n{"text": "a"}\n{"text": null}\n{"text": "b"}'),
        ("a.csv", "id,text\n1,\n2,a\n3,NA\n4,b"),
        ("a.parquet", writers.format_parquet(make_rows([None, "a", " ", "b"]))),
        ("a.xlsx", writers.format_xlsx(make_rows([None, "a", "#N/A", "b"]))),
    ],
    ids=name_case,
)
def test_rows_without_text_are_skipped_and_counted(tmp_path, name, content):
    with pytest.warns(synwalk.Notice, match=rf"^Skipped 2 row\(s\) with no text, first in {name}"):
        assert read_texts(write_file(tmp_path, name, content)) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "x\n{"text": "a"}\n{"text": 5}\n{"text": "b"}'),
        ("a.csv", 'id,text\n1,a\n2,x, y\n3,"x" y\n4,b'),
    ],
    ids=name_case,
)
def test_invalid_rows_can_be_skipped(tmp_path, name, content):
    with pytest.warns(synwalk.Notice, match=r"^Skipped 2 invalid row\(s\)"):
        assert read_texts(write_file(tmp_path, name, content), on_error="skip") == ["a", "b"]


def test_every_sheet_with_the_text_column_is_read(tmp_path):
    content = writers.format_workbook(Notes=[["x"]], A=[["text"], ["a"]], B=[["text"], [42]])
    with pytest.warns(synwalk.Notice, match=r"Skipped 1 sheet\(s\) with no text column"):
        assert read_texts(write_file(tmp_path, "a.xlsx", content)) == ["a", "42"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "b', r"a\.jsonl, line 2: .*truncated"),
        ("a.json", '[{"text": "a"},\n{"text": "b"', r"line 2: .*truncated"),
        ("a.json", '[{"text": "a"},\n', r"line 2: .*truncated"),
        ("a.jsonl", '{"body": "b"}', r"line 1: there is no field 'text'.*'body'"),
        ("a.jsonl", '{"text": 5}', r"line 1: 'text' is int"),
        ("a.jsonl", "[" * 100_000, r"line 1: .*malformed"),
        ("a.csv", "id;speech\n1;a", r"`text_field`.*found 'id', 'speech'"),
        ("a.csv", "id,type,body\n1,link,a b\n2,text,c d\n", r"found 'id', 'type', 'body'"),
        ("a.csv", "Posts\ntype,body\ntext,c d\n", r"found 'type', 'body'"),
        ("a.csv", ",type\n0,text\n1,link\n", r"found '', 'type'"),
        ("a.csv", "body\nfoo\ntext\nbar\n", r"found 'body'"),
        (
            "a.xlsx",
            writers.format_workbook(A=[["type", "b"], ["text", "c"]]),
            r"'A': .*'type', 'b'",
        ),
        ("download", "id,body\n1,a b\n2,c d\n", r"no field 'text'.*found 'id', 'body'"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", r"line 3: the row has 3 cells"),
        ("a.csv", "id,text\n1,a, b\n2,c, d\n", r"line 2: the row has 3 cells"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,"c\n', r"line 4: a quote is not closed"),
        ("a.csv", 'id,text\n1,"a\n2,b\n3,c 12"\n', r"line 2: a quote is not closed"),
        ("a.csv", "text,text\na,b", r"two columns"),
        ("a.csv", "text,b\na" + "," * 100_000, r"line 2: the row has over 16,384 columns"),
        ("a.csv", "text" + ",b" * 100_000, r"line 1: the row has over 16,384 columns"),
        ("a.csv", "text,b\n" + '"\n",' * 20_000, r"line 2: the row has over 16,384 columns"),
        ("a.parquet", writers.format_parquet(ROWS)[:-9], r"a\.parquet is damaged"),
        ("a.xlsx", writers.format_xlsx(ROWS)[:-40], r"a\.xlsx cannot be read as a spreadsheet"),
    ],
    ids=name_case,
)
def test_invalid_tables(tmp_path, name, content, message):
    with pytest.raises(synwalk.InputError, match=message):
        read_shards(write_file(tmp_path, name, content))


def test_a_sheet_with_a_far_off_cell_is_refused(tmp_path):
    rows = [["text"], ["a"], *[[]] * 3000, [None] * 16_383 + ["x"]]
    with pytest.raises(synwalk.InputError, match="extends to cell XFD3003"):
        read_shards(write_file(tmp_path, "a.xlsx", writers.format_workbook(A=rows)))


def test_quoted_commas_do_not_count_as_columns(tmp_path):
    path = write_file(
        tmp_path, "a.csv", format_csv(make_rows(['"a",' * 20_000 + "\n" + "b," * 20_000]))
    )
    assert len(read_shards(path)[0].tokens) == 120_000


def test_a_json_array_is_read_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 7)
    path = write_file(tmp_path, "a.json.zst", zstd.compress(json.dumps(make_rows()).encode()))
    assert list_documents(read_shards(path)) == EXPECTED


def test_a_row_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_RECORD_LENGTH", 1000)
    path = write_file(tmp_path, "a.jsonl", format_jsonl(make_rows(["a " * 1000])))
    with pytest.raises(synwalk.InputError, match="line 1: the line is over 1,000 characters"):
        read_shards(path)
