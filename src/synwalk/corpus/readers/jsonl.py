"""JSON Lines, and JSON files that hold an array or a sequence of objects."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from synwalk.corpus.readers.base import (
    MAX_RECORD_LENGTH,
    CorpusFile,
    FileHead,
    ReadContext,
    ReadOptions,
)
from synwalk.corpus.readers.tables import Row, TableReader, find_name
from synwalk.errors import InputError
from synwalk.utils.files import split_lines

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_JSON_START = re.compile(rf'(?:\[\s*)?\{{\s*{_STRING}\s*:|\[\s*{_STRING}\s*,\s*"')
_MULTILINE_START = re.compile(r"\s*+(?:\[|\{(?:[^\n]*[{\[,])?[ \t]*\n)")
_SEPARATOR = re.compile(r"[\s,\ufeff]*")
_LENIENT_DECODER = json.JSONDecoder(strict=False)


class _MalformedLine(NamedTuple):
    text: str


class JsonReader(TableReader):
    suffixes = (".jsonl", ".json", ".ndjson")

    def matches_content(self, head: FileHead, options: ReadOptions) -> bool:
        return bool(_JSON_START.match(head.text))

    def read_rows(self, file: CorpusFile, context: ReadContext) -> Iterator[Row]:
        blocks = context.read_blocks(file)
        first_block = next(blocks, "")
        read_values = _read_value_stream if _MULTILINE_START.match(first_block) else _read_lines
        field_name, prefix = context.options.field_name, f"{file.path}, line "
        values = read_values(chain([first_block], blocks), file.path)
        for index, (line_number, value) in enumerate(values):
            location = f"{prefix}{line_number}"
            if isinstance(value, dict):
                for record in _unwrap_records(value, field_name) if index == 0 else [value]:
                    yield Row(location, record)
            elif isinstance(value, str) or value is None:
                yield Row(location, {field_name: value})
            else:
                cause = f"expected a JSON object; found {type(value).__name__}"
                if isinstance(value, _MalformedLine):
                    cause = f"the line that starts {value.text[:30]!r} is truncated or not JSON"
                context.handle_invalid_record(InputError(f"{location}: {cause}."), "row", file.name)


def _unwrap_records(value: dict[str, Any], field_name: str) -> list[dict[str, Any]]:
    """Return the records of a wrapper such as `{"data": [...]}`, or else `[value]`."""
    if find_name(value, field_name) is None:
        for member in value.values():
            is_table = isinstance(member, list) and all(isinstance(row, dict) for row in member)
            if is_table and any(find_name(row, field_name) is not None for row in member):
                return member
    return [value]


def _read_lines(blocks: Iterator[str], path: Path) -> Iterator[tuple[int, Any]]:
    for line_number, line in split_lines(blocks, path, MAX_RECORD_LENGTH):
        try:
            value = orjson.loads(line)
        except ValueError:  # orjson rejects NaN, control characters and lone surrogates
            line = line.removeprefix("\ufeff").strip().removesuffix(",")
            if not line:
                continue
            try:
                value = _LENIENT_DECODER.decode(line)
            except (ValueError, RecursionError):
                value = _MalformedLine(line)
        yield line_number, value


def _read_value_stream(blocks: Iterator[str], path: Path) -> Iterator[tuple[int, Any]]:
    """Yield consecutive JSON values, and the elements of top-level arrays, in bounded memory."""
    buffer, position, line_number = "", 0, 1
    is_in_array = is_exhausted = False
    while True:
        separator = _SEPARATOR.match(buffer, position)
        start = separator.end() if separator else position
        line_number += buffer.count("\n", position, start)
        if buffer.startswith("]" if is_in_array else "[", start):
            is_in_array, position = not is_in_array, start + 1
            continue
        try:
            value, position = _LENIENT_DECODER.raw_decode(buffer, start)
        except (ValueError, RecursionError):
            buffer, position = buffer[start:], 0
            if is_exhausted and not (buffer or is_in_array):
                return
            if is_exhausted or len(buffer) > MAX_RECORD_LENGTH:
                raise InputError(
                    f"{path}, line {line_number}: the JSON value that starts {buffer[:30]!r} is "
                    f"malformed, truncated or over {MAX_RECORD_LENGTH:,} characters long."
                ) from None
            # Doubling the buffer keeps the repeated parsing of a long value linear.
            min_length = min(2 * len(buffer), MAX_RECORD_LENGTH)
            while not is_exhausted and len(buffer) <= min_length:
                block = next(blocks, None)
                buffer, is_exhausted = buffer + (block or ""), block is None
        else:
            yield line_number, value
            line_number += buffer.count("\n", start, position)


READER = JsonReader()
