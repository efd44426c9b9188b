"""Logic shared by all tabular formats: header detection, and rows to documents."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import orjson

from synwalk.corpus.documents import DocumentChunk, split_long_document
from synwalk.corpus.readers.base import CorpusFile, DocumentReader, FileKind, ReadContext
from synwalk.errors import InputError
from synwalk.utils.files import check_expansion, find_undecodable
from synwalk.utils.frames import is_missing

MAX_COLUMNS = 16_384
MAX_TITLE_ROWS = 50
"""The header must be among this many first rows."""
MAX_METADATA_LENGTH = 1000
"""Longer values of other fields are not stored with a document."""
MISSING_TEXT_NOTICE = "Skipped {} row(s) with no text"
MISSING_VALUE_MARKERS = frozenset({"NA", "NaN", "#N/A", "NULL", "\\N"})
"""What R, pandas, spreadsheets and databases write for a missing cell."""

_MAX_ROWS_WITHOUT_FIELD = 10_000
_SCALAR_TYPES = frozenset({int, bool, type(None)})


class Row(NamedTuple):
    location: str
    fields: Mapping[Any, Any]


class TableReader(DocumentReader):
    """A format with one document in each row."""

    kind = FileKind.TABLE

    @abstractmethod
    def read_rows(self, file: CorpusFile, context: ReadContext) -> Iterator[Row]:
        """Yield the rows of one file."""

    def read_chunks(self, file: CorpusFile, context: ReadContext) -> Iterator[DocumentChunk]:
        parser = RowParser(context, file.name)
        character_count = 0
        for row in self.read_rows(file, context):
            text, metadata_json = parser.parse_row(row)
            if text and not text.isspace():
                character_count += len(text)
                check_expansion(file.path, character_count, file.size)  # dictionary encoding
                yield from split_long_document(text, file.name, metadata_json, row.location)
            elif text is not None:
                context.skipped.add_count(MISSING_TEXT_NOTICE, file.name)
        parser.check_field_was_found()


class RowParser:
    """Splits the rows of one table into text and metadata."""

    def __init__(self, context: ReadContext, source: str) -> None:
        self._context = context
        self._source = source
        self._field_name = context.options.field_name
        self._has_found_field = False
        self._first_row_without_field: Row | None = None
        self._missing_count = 0

    def parse_row(self, row: Row) -> tuple[str | None, str]:
        """Return the text, or None for a row that was counted as skipped, and the metadata."""
        fields, key = _locate_field(row.fields, self._field_name)
        if key is None:
            self._first_row_without_field = self._first_row_without_field or row
            self._missing_count += 1
            if self._missing_count == _MAX_ROWS_WITHOUT_FIELD:
                self.check_field_was_found()
            text = None
        else:
            self._has_found_field = True
            text = fields[key]
        metadata_json = _encode_metadata(fields, key)
        if isinstance(text, str):
            if find_undecodable(text) is not None:  # a truncated post may end in half an emoji
                text = text.encode(errors="ignore").decode().replace("\0", " ")
            return text, metadata_json
        if is_missing(text):
            self._context.skipped.add_count(MISSING_TEXT_NOTICE, self._source)
        else:
            cause = f"{self._field_name!r} is {type(text).__name__}, not a string."
            error = InputError(f"{row.location}: {cause}")
            self._context.handle_invalid_record(error, "row", self._source)
        return None, metadata_json

    def check_field_was_found(self) -> None:
        """Raise InputError if there were rows and none had the text field."""
        if not self._has_found_field and (row := self._first_row_without_field):
            paths = _list_field_paths(row.fields)
            raise make_missing_field_error(row.location, self._field_name, paths)


def make_missing_field_error(location: str, field_name: str, names: Iterable[Any]) -> InputError:
    listed_names = ", ".join(repr(str(name)[:30]) for name in islice(names, 20)) or "none"
    return InputError(
        f"{location}: there is no field {field_name!r}. Set `text_field` to the field that has "
        f"the text; found {listed_names}."
    )


def find_name(names: Iterable[Any], field_name: str) -> Any:
    """Return the first of `names` that is `field_name` but for case and padding, or None."""
    folded_name = field_name.strip().casefold()
    return next((name for name in names if str(name).strip().casefold() == folded_name), None)


def find_header(rows: Sequence[Sequence[str]], field_name: str) -> int | None:
    """Return the index of the header, or None if the header does not have `field_name`.

    Titles and notes may precede the header. A row is data, whatever its cells say, if an earlier
    row is as wide as it is and no blank row sets it apart.
    """
    is_blank = [not any(map(str.strip, row)) for row in rows]
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if find_name(row, field_name) is not None:
            is_set_apart = index and is_blank[index - 1] and not any(is_blank[index : index + 2])
            if is_set_apart or not any(_could_be_header(above, row) for above in rows[:index]):
                return index
            return None
    return None


def guess_header(rows: Sequence[Sequence[str]]) -> Sequence[str]:
    """Return the first row that is about as full as a typical row, for an error message."""
    counts = [_count_filled(row) for row in rows]
    filled_counts = sorted(filter(None, counts))
    if not filled_counts:
        return []
    min_count = filled_counts[len(filled_counts) // 2]
    return next(
        row
        for row, count in zip(rows, counts, strict=True)
        if count and count + (not row[0]) >= min_count  # an index column has no name
    )


def locate_text_column(header: Sequence[str], field_name: str, location: str) -> int:
    """Return the index of the text column, or raise InputError if its name is repeated."""
    name = field_name if field_name in header else find_name(header, field_name)
    if header.count(name) > 1:
        raise InputError(f"{location}: two columns are named {name!r}.")
    return header.index(name)


def _could_be_header(row: Sequence[str], data_row: Sequence[str]) -> bool:
    if not row or row[0].rstrip().endswith(":") or re.match(r"#.|sep=", row[0]):
        return False
    has_index_column = data_row[0].strip().isdecimal() or (len(row) > 1 and not row[0])
    return _count_filled(row) >= max(1, _count_filled(data_row) - has_index_column)


def _count_filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _locate_field(fields: Mapping[Any, Any], path: str) -> tuple[Mapping[Any, Any], Any]:
    """Return the fields beside and above a dotted path, and the path's key in them or None."""
    if path in fields:
        return fields, path
    if (key := find_name(fields, path)) is not None:
        return fields, key
    parent_name, _, child_path = path.partition(".")
    if child_path and isinstance(child := fields.get(find_name(fields, parent_name)), Mapping):
        child_fields, key = _locate_field(child, child_path)
        if key is not None:
            nested_fields = {f"{parent_name}.{name}": value for name, value in child_fields.items()}
            return {**fields, **nested_fields}, f"{parent_name}.{key}"
    return fields, None


def _list_field_paths(fields: Mapping[Any, Any]) -> Iterator[str]:
    for name, value in fields.items():
        if isinstance(value, Mapping) and value:
            yield from (f"{name}.{child_name}" for child_name in value)
        else:
            yield str(name)


def _encode_metadata(fields: Mapping[Any, Any], text_key: Any) -> str:
    """Return the short scalar fields other than the text, as JSON."""
    metadata: dict[str, Any] = {}
    for name, value in fields.items():
        if name == text_key:
            continue
        if isinstance(value, str):
            if len(value) <= MAX_METADATA_LENGTH:
                metadata[str(name)] = value
        elif type(value) in _SCALAR_TYPES:
            metadata[str(name)] = value
        elif not isinstance(value, Iterable):
            metadata[str(name)] = None if is_missing(value) else value
    if not metadata:
        return ""
    try:
        options = orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_SERIALIZE_NUMPY
        return orjson.dumps(metadata, default=str, option=options).decode()
    except TypeError:  # a lone surrogate, or an integer over 64 bits
        return json.dumps(metadata, default=str)
