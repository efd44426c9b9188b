"""The corpus formats. To add one, write a module that defines `READER`, and list it here."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from synwalk.corpus.readers.base import CorpusReader

FORMAT_NAMES = (  # modules of this package; file content is tested against them in this order
    "parquet",
    "spreadsheet",
    "mediawiki",
    "wikiextractor",
    "html",
    "conllu",
    "jsonl",
    "tsv",
    "csv",
    "text",
)


@cache
def get_reader(format_name: str) -> "CorpusReader":
    """Return the reader of one of `FORMAT_NAMES`, importing it on first use."""
    return import_module(f"{__package__}.{format_name}").READER
