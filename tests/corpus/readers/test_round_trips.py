"""Wrapping a corpus in any format leaves its tokens unchanged."""

import bz2
import gzip
import json
import lzma
import textwrap
import unicodedata

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from compression import zstd
from corpus.readers import writers
from corpus.readers.writers import make_rows, write_file
from hypothesis import given, settings
from hypothesis import strategies as st
from support import list_documents, make_planted_texts, read_directory, read_shards

import synwalk
from synwalk.corpus.readers.registry import FORMAT_NAMES
from synwalk.text.tokenizer import tokenize_text

WORDS = [
    "text",
    "Café",
    "हिन्दी",
    "don't",
    "1,000",
    "AT&T",
    "👍",
    "a < b",
    '"so"',
    "\\",
    "x;y",
    "end.",
]
DOCUMENTS = st.lists(
    st.lists(st.sampled_from(WORDS), min_size=2, max_size=8).map(" ".join), min_size=1, max_size=4
)


def number_files(texts, suffix):
    return {f"{index}{suffix}": text for index, text in enumerate(texts)}


def encode_paragraphs(texts):
    return "\n\n".join(texts).encode()


FILES = {
    ("text", "a.txt"): encode_paragraphs,
    ("text", "a.gz"): lambda texts: gzip.compress(encode_paragraphs(texts)),
    ("text", "a.bz2"): lambda texts: bz2.compress(encode_paragraphs(texts)),
    ("text", "a.xz"): lambda texts: lzma.compress(encode_paragraphs(texts), preset=0),
    ("text", "a.zst"): lambda texts: zstd.compress(encode_paragraphs(texts)),
    ("text", "a.zip"): lambda texts: writers.format_zip(number_files(texts, ".txt")),
    ("text", "a.tar.gz"): lambda texts: writers.format_tar(number_files(texts, ".txt"), "gz"),
    ("jsonl", "a.jsonl"): lambda texts: writers.format_jsonl(make_rows(texts)),
    ("jsonl", "a.json"): lambda texts: json.dumps(make_rows(texts), indent=1),
    ("csv", "a.csv"): lambda texts: writers.format_csv(make_rows(texts)),
    ("tsv", "a.tsv"): lambda texts: writers.format_csv(make_rows(texts), "\t"),
    ("parquet", "a.parquet"): lambda texts: writers.format_parquet(make_rows(texts)),
    ("spreadsheet", "a.xlsx"): lambda texts: writers.format_xlsx(make_rows(texts)),
    ("mediawiki", "a.xml"): lambda texts: writers.format_dump(*map(writers.format_page, texts)),
    ("wikiextractor", "wiki_00"): writers.format_wikiextractor,
    ("conllu", "a.conllu"): lambda texts: writers.format_token_rows(map(tokenize_text, texts)),
    ("html", "a.tar"): lambda texts: writers.format_tar(
        number_files(map(writers.format_html, texts), ".html")
    ),
}


def test_every_format_has_a_round_trip():
    assert {format_name for format_name, _ in FILES} == set(FORMAT_NAMES)


@pytest.mark.parametrize(("format_name", "name"), FILES)
@settings(max_examples=12)
@given(texts=DOCUMENTS, has_suffix=st.booleans())
def test_files_keep_their_tokens(tmp_path_factory, format_name, name, texts, has_suffix):
    content = FILES[format_name, name](texts)
    path = write_file(tmp_path_factory.mktemp("corpus"), name if has_suffix else "data", content)
    assert list_documents(read_shards(path)) == list(map(tokenize_text, texts))


@pytest.mark.parametrize(
    "wrap_texts",
    [
        list,
        make_rows,
        pd.Series,
        pl.Series,
        pa.array,
        lambda texts: pd.DataFrame(make_rows(texts)),
        lambda texts: pl.DataFrame(make_rows(texts)),
        lambda texts: pa.Table.from_pylist(make_rows(texts)),
    ],
)
@settings(max_examples=8)
@given(texts=DOCUMENTS)
def test_objects_keep_their_tokens(wrap_texts, texts):
    assert list_documents(read_shards(wrap_texts(texts))) == list(map(tokenize_text, texts))


def test_the_model_does_not_depend_on_how_the_text_was_saved(tmp_path):
    quotation = " She said \"the café's big door isn't open\"."
    texts = [text + quotation for text in make_planted_texts(60)]
    curly_quotation = " She\u00a0said “the café’s big door isn’t open”."
    curly_texts = [text.replace(quotation, curly_quotation) for text in texts]
    table = write_file(tmp_path, "a.csv", writers.format_csv([{"text": t} for t in curly_texts]))
    for index, text in enumerate(texts):
        wrapped_text = textwrap.fill(unicodedata.normalize("NFD", text), 72)
        write_file(tmp_path, f"files/{index:03}.TXT", wrapped_text)
    models = []
    for corpus in [texts, table, tmp_path / "files"]:
        output = tmp_path / f"model{len(models)}"
        synwalk.train(corpus, output, dim=8)
        models.append(read_directory(output))
    assert models[0] == models[1] == models[2]
