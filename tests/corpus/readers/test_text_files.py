"""Decoding, decompression and document splitting."""

import gzip
import re

import pytest
from compression import zstd
from corpus.readers.writers import format_zip, name_case, write_file
from hypothesis import given
from hypothesis import strategies as st
from support import list_documents, read_shards

import synwalk
from synwalk.corpus import documents
from synwalk.corpus.shards import compute_first_document_ids
from synwalk.utils import files

CLEAN = "The café opened.\nIt was small.\n\nA second one.\n"
EXPECTED = [["The", "café", "opened", ".", "It", "was", "small", "."], ["A", "second", "one", "."]]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.txt", CLEAN.encode("utf-8-sig"), None),
        ("a.txt", CLEAN.replace("\n", "\r\n"), None),
        ("a.txt", CLEAN.replace("\n", "\r"), None),
        ("a.txt", CLEAN.replace("\n\n", " \n\u00a0\t\n\n\n"), None),
        ("a.txt", CLEAN.replace("é", "e\u0301").replace(" was", "\nwas").rstrip(), None),
        ("a.txt", CLEAN.encode("utf-16"), "utf-16"),
        ("a.txt", CLEAN.encode("cp1252"), "cp1252"),
        ("A.TXT.GZ", gzip.compress(CLEAN.encode()), None),
        ("compressed.txt", gzip.compress(CLEAN.encode()), None),
        ("decompressed_by_a_browser.gz", CLEAN, None),
    ],
    ids=name_case,
)
def test_encodings_and_line_endings(tmp_path, name, content, encoding):
    path = write_file(tmp_path, name, content)
    assert list_documents(read_shards(path, encoding=encoding)) == EXPECTED


@pytest.mark.parametrize(("unit", "count"), [("paragraph", 2), ("line", 3), ("file", 1)])
def test_document_units(tmp_path, unit, count):
    for name in "ab":
        write_file(tmp_path, name, CLEAN)
    first, second = read_shards(tmp_path, documents=unit)
    assert first.sources + second.sources == ["a"] * count + ["b"] * count


@given(
    st.text("ab. \n", max_size=60),
    st.integers(1, 24),
    st.sampled_from(list(documents.DOCUMENT_SEPARATORS)),
)
def test_documents_do_not_depend_on_block_boundaries(text, block_size, unit):
    blocks = [text[start : start + block_size] for start in range(0, len(text), block_size)]
    words_by_document = []
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(documents, "BLOCK_SIZE", block_size)
        for chunk in documents.split_documents(blocks, documents.DOCUMENT_SEPARATORS[unit], "", ""):
            if chunk.starts_document:
                words_by_document.append([])
            words_by_document[-1] += chunk.text.split()
    parts = re.split({"paragraph": r"\n *\n", "line": "\n", "file": "!"}[unit], text)
    assert words_by_document == [part.split() for part in parts if part.strip()]


def test_a_long_document_spans_shards(monkeypatch):
    monkeypatch.setattr(documents, "BLOCK_SIZE", 20)
    monkeypatch.setattr(documents, "BATCH_CHARACTERS", 30)
    texts = ["first", " ".join(f"w{index}" for index in range(50)), "last"]
    shards = read_shards(texts)
    assert len(shards) > 2
    assert list_documents(shards) == [text.split() for text in texts]
    assert compute_first_document_ids(shards)[:3].tolist() == [0, 1, 1]


def test_unspaced_text_is_cut_between_sentences():
    text = "这是一个句子。" * 400_000
    chunks = documents.split_long_document(text, "", "", "")
    assert "".join(chunk.text for chunk in chunks) == text
    assert [chunk.text[-1] for chunk in chunks] == ["。"] * 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"fine\nfine\ncaf\xe9\n", r"a\.txt, line 3: .*`encoding`.*`on_error=\"skip\"`"),
        ("a.txt", "text".encode("utf-16-le"), r"a\.txt, line 1: .*`encoding`"),
        ("a", "text".encode("utf-16-le"), r"a, line 1: .*`encoding`"),
        ("a.gz", gzip.compress(b"some text " * 100)[:-12], r"a\.gz: the archive is damaged"),
        ("a.zst", zstd.compress(b"some text " * 100)[:-3], r"a\.zst: the archive is damaged"),
        ("a.txt", " \n\n", r"empty: there is no text in .*a\.txt"),
        ("a.pdf", "%PDF", r"a\.pdf: synwalk does not read"),
        ("paper", "%PDF-1.7 obj", r"paper: synwalk does not read"),
        ("a.txt", "x" * 3_000_000, r"a\.txt: over 1,048,576 .* no white space"),
    ],
    ids=name_case,
)
def test_invalid_files(tmp_path, name, content, message):
    with pytest.raises(synwalk.InputError, match=message):
        read_shards(write_file(tmp_path, name, content))


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.txt", b"%s"),
        ("a.tsv", b"id\ttext\n1\t%s"),
        ("a.jsonl", b'{"text": "%s"}'),
        ("a.html", b"<p>%s"),
    ],
)
def test_undecodable_bytes_are_replaced_and_counted(tmp_path, name, template):
    path = write_file(tmp_path, name, template % b"red \xe9 cats")
    with pytest.warns(synwalk.Notice, match=rf"^Replaced 1 undecodable byte.*first in {name}"):
        assert list_documents(read_shards(path, on_error="skip")) == [["red", "\ufffd", "cats"]]


def test_another_encoding_is_never_replaced(tmp_path):
    path = write_file(tmp_path, "a.txt", "Это другая кодировка".encode("cp1251"))
    with pytest.raises(synwalk.InputError, match="`encoding`"):
        read_shards(path, on_error="skip")


@pytest.mark.parametrize(
    ("name", "compress"),
    [("a.zst", zstd.compress), ("a.zip", lambda data: format_zip({"a.txt": data}))],
)
def test_decompression_bombs_are_refused(tmp_path, monkeypatch, name, compress):
    monkeypatch.setattr(files, "UNCHECKED_EXPANSION_BYTES", 1 << 20)
    path = write_file(tmp_path, name, compress(b"the war " * 500_000))
    with pytest.raises(synwalk.InputError, match="over the limit of 200 to 1"):
        read_shards(path)
