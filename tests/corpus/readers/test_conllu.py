"""CoNLL-U."""

import pytest
from corpus.readers.writers import name_case, write_file
from support import (
    format_conllu,
    generate_planted_sentences,
    list_documents,
    list_sentences,
    make_planted_conllu,
    read_shards,
)

import synwalk
from synwalk.corpus.readers import conllu
from synwalk.utils import files

RED_TAPE = format_conllu([("red", "ADJ", 2, "amod"), ("tape", "NOUN", 0, "root")])
BAD_HEAD = format_conllu([("big", "ADJ", 7, "amod"), ("dog", "NOUN", 0, "root")])
EMPTY_FIELDS = "\t_" * 8


def test_ranges_empty_nodes_and_document_markers(tmp_path):
    rows = ["1-2\tdu", "1\tde", "2\tle", "2.1\tnull", "3\t10 000", "4\t#", "1\ta"]
    text = "".join(f"{row}{EMPTY_FIELDS}\r\n" for row in rows)
    text = f"\ufeff# newdoc\r\n{text} \r\n#newdoc id = 2\r\n1\tb{EMPTY_FIELDS}\t"
    shards = read_shards(write_file(tmp_path, "a.conllu", text))
    assert list_documents(shards) == [["de", "le", "10 000", "#", "a"], ["b"]]
    assert list_sentences(shards) == ["de le 10 000 #", "a", "b"]


def test_space_after(tmp_path):
    text = RED_TAPE.replace("amod\t_\t_", "amod\t_\tA=b|SpaceAfter=No")
    (shard,) = read_shards(write_file(tmp_path, "a.conllu", text))
    assert shard.unpack_spaces().tolist() == [False, True]


@pytest.mark.parametrize("name", ["a.conll", "a.txt", "parsed"])
def test_the_format_is_detected(tmp_path, name):
    path = write_file(tmp_path, name, "# text = red tape\n" + RED_TAPE)
    assert list(synwalk.pairs(path)) == [(0, "adjective-noun", "tape", "red")]


@pytest.mark.parametrize("has_blank_lines", [True, False])
def test_the_result_does_not_depend_on_blocks_or_shards(tmp_path, monkeypatch, has_blank_lines):
    text = make_planted_conllu(4)
    path = write_file(tmp_path, "a.conllu", text if has_blank_lines else text.replace("\n\n", "\n"))
    expected_pairs = list(synwalk.pairs(path))
    monkeypatch.setattr(files, "BLOCK_SIZE", 50)
    monkeypatch.setattr(conllu, "SHARD_TOKENS", 100)
    assert list(synwalk.pairs(path)) == expected_pairs
    assert {pair.document for pair in expected_pairs} == {0, 1, 2, 3}
    expected = [
        (
            [form for form, *_ in words],
            [tag for _, tag, *_ in words],
            [label for *_, label in words],
            [head - 1 if head else index for index, (_, _, head, _) in enumerate(words)],
        )
        for document in generate_planted_sentences(4)
        for words in document
    ]
    assert list(conllu.read_treebank(path))[:-1] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# c\n1 a a X _ _ 0 root _ _\n", r"line 2: CoNLL-U has 10 tab-separated fields; found 1"),
        (RED_TAPE + BAD_HEAD, r"line 4: HEAD is '7' in a sentence of 2 words.*`on_error"),
        (RED_TAPE.replace("\t2\t", "\t-1\t"), r"line 1: HEAD is '-1'"),
        ("2\ta" + EMPTY_FIELDS, r"line 1: expected word ID 1; found '2'"),
        (
            RED_TAPE + f"1\t{'a' * 1_500_000}{EMPTY_FIELDS}\n\n",
            r"line 4: the line is over 1,048,576",
        ),
        (RED_TAPE + "a" * 3_000_000, r"line 4: the line is over 1,048,576"),
    ],
    ids=name_case,
)
def test_invalid_files(tmp_path, content, message):
    with pytest.raises(synwalk.InputError, match=message):
        read_shards(write_file(tmp_path, "a.conllu", content))


def test_invalid_sentences_can_be_skipped(tmp_path):
    text = f"{RED_TAPE}# newdoc\n{BAD_HEAD}junk\n\n{RED_TAPE}"
    with pytest.warns(synwalk.Notice, match=r"^Skipped 2 invalid sentence\(s\), first in a.conllu"):
        shards = read_shards(write_file(tmp_path, "a.conllu", text), on_error="skip")
    assert list_documents(shards) == [["red", "tape"], ["red", "tape"]]
