"""Corpora that are Python objects: strings, lists of tokens, and the rows of tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

from synwalk.corpus.documents import DocumentChunk, split_long_document
from synwalk.corpus.readers.base import ReadContext, build_prose_shard
from synwalk.corpus.readers.tables import MISSING_TEXT_NOTICE, Row, RowParser
from synwalk.corpus.readers.token_lists import (
    build_token_list_shard,
    check_not_table_rows,
    is_token_list,
    join_tokens,
)
from synwalk.corpus.shards import Shard
from synwalk.errors import InputError
from synwalk.utils.files import find_undecodable, replace_undecodable
from synwalk.utils.frames import is_missing

_SAMPLE_ITEMS = 100
_EMPTY_DOCUMENT = DocumentChunk("", True, "")


class ObjectCorpus(NamedTuple):
    chunks: Iterator[DocumentChunk]
    build_shard: Callable[[list[DocumentChunk]], Shard]
    has_rows: bool


def open_objects(items: Iterator[Any], context: ReadContext) -> ObjectCorpus:
    """Choose how to read `items` from the first that is not missing.

    Every item is a document, even an empty or skipped one, so document numbers are item indices.
    """
    head = []
    for item in items:
        head.append(item)
        if not (is_missing(item) or (isinstance(item, str) and not item)):
            break
    if is_token_list(head[-1]):
        sample = [head.pop(), *islice(items, _SAMPLE_ITEMS)]
        check_not_table_rows(sample)
        chunks = _read_token_lists(chain(head, sample, items), context)
        return ObjectCorpus(chunks, build_token_list_shard, has_rows=False)
    chunks = _read_texts(chain(head, items), context)
    return ObjectCorpus(chunks, build_prose_shard, isinstance(head[-1], Mapping))


def _read_texts(items: Iterable[Any], context: ReadContext) -> Iterator[DocumentChunk]:
    parser = RowParser(context, "")
    for index, item in enumerate(items):
        location = f"Document {index}"
        if isinstance(item, str):
            yield from split_long_document(_check_text(item, location, context), "", "", location)
        elif isinstance(item, Mapping):
            text, metadata_json = parser.parse_row(Row(location, item))
            yield from split_long_document(text or "", "", metadata_json, location)
        else:
            _skip_item(item, location, "a string", context)
            yield _EMPTY_DOCUMENT
    parser.check_field_was_found()


def _read_token_lists(items: Iterable[Any], context: ReadContext) -> Iterator[DocumentChunk]:
    for index, item in enumerate(items):
        location = f"Document {index}"
        if is_token_list(item):
            for chunk in join_tokens(item, location):
                yield chunk._replace(text=_check_text(chunk.text, location, context))
        else:
            if item != "":
                _skip_item(item, location, "a list of tokens like the first", context)
            yield _EMPTY_DOCUMENT


def _skip_item(item: object, location: str, expected: str, context: ReadContext) -> None:
    if is_missing(item):
        context.skipped.add_count(MISSING_TEXT_NOTICE, "")
    else:
        error = InputError(f"{location} is {type(item).__name__}, not {expected}.")
        context.handle_invalid_record(error, "document", "")


def _check_text(text: str, location: str, context: ReadContext) -> str:
    """Return `text`, with surrogates and NULs refused or replaced as `on_error` says."""
    index = find_undecodable(text)
    if index is None:
        return text
    error = InputError(
        f"{location}, character {index}: {text[index]!r} is not text. It may have been decoded "
        "with the wrong encoding."
    )
    text, count = replace_undecodable(text)
    context.handle_undecodable("", error, count)
    return text
