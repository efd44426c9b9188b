"""Split CoNLL-U lines into the fields that synwalk uses, without the interpreter."""

from typing import NamedTuple

import numpy as np

from synwalk.runtime.compilation import compile_kernel, compile_subroutine
from synwalk.utils.arrays import Array

FIELD_COUNT = 10
FORM, UPOS, HEAD, DEPREL, MISC = 1, 3, 6, 7, 9
BLANK, COMMENT, NEW_DOCUMENT, NOT_A_WORD, MALFORMED = -1, -2, -3, -4, -5
"""Values of `ScannedLines.ids` for lines that are not words."""

_TAB, _LINE_FEED, _SPACE, _HASH, _HYPHEN, _DOT, _ZERO, _UNDERSCORE = b"\t\n #-.0_"
_NEWDOC = tuple(b"newdoc")
_NO_SPACE_AFTER = tuple(b"SpaceAfter=No")
_INVALID_NUMBER = 2**31 - 1


class ScannedLines(NamedTuple):
    offsets: Array  # (lines + 1,) int64, in bytes
    ids: Array  # (lines,) int32: a word's ID, or the type of any other line
    heads: Array  # (lines,) int32: HEAD; 0 for "_", and the largest int32 if it is not a number
    spaces: Array  # (lines,) bool: white space follows the word
    forms: Array  # packed strings, one for each word
    tags: Array
    labels: Array


def scan_lines(data: Array) -> ScannedLines:
    """Scan UTF-8 bytes that end in a line feed."""
    offsets = np.append(0, np.flatnonzero(data == _LINE_FEED) + 1)
    ids, heads = np.zeros((2, len(offsets) - 1), np.int32)
    spaces = np.ones(len(ids), bool)
    columns, sizes = np.empty((3, len(data)), np.uint8), np.zeros(3, np.int64)
    _scan_lines(
        data, offsets, np.empty(FIELD_COUNT + 1, np.int64), ids, heads, spaces, columns, sizes
    )
    forms, tags, labels = (
        column[:size].copy() for column, size in zip(columns, sizes, strict=True)
    )
    return ScannedLines(offsets, ids, heads, spaces, forms, tags, labels)


@compile_kernel
def _scan_lines(
    data: Array,
    offsets: Array,
    starts: Array,
    ids: Array,
    heads: Array,
    spaces: Array,
    columns: Array,
    sizes: Array,
) -> None:
    """`starts` is scratch space for the offsets of one line's fields."""
    for line in range(len(ids)):
        start, end = offsets[line], offsets[line + 1] - 1
        while end > start and data[end - 1] <= _SPACE:
            end -= 1
        if end == start:
            ids[line] = BLANK
            continue
        if data[start] == _HASH:
            start += 1
            while start < end and data[start] <= _SPACE:
                start += 1
            ids[line] = NEW_DOCUMENT if _starts_with(data, start, end, _NEWDOC) else COMMENT
            continue
        starts[0], field_count = start, 1
        for index in range(start, end):  # branch-free, since tabs are frequent and irregular
            starts[min(field_count, FIELD_COUNT)] = index + 1
            field_count += data[index] == _TAB
        ids[line] = (
            _parse_id(data, start, starts[1] - 1) if field_count == FIELD_COUNT else MALFORMED
        )
        if ids[line] < 0:
            continue
        head_start, head_end = starts[HEAD], starts[HEAD + 1] - 1
        if head_end - head_start != 1 or data[head_start] != _UNDERSCORE:
            heads[line] = _parse_number(data, head_start, head_end)
        for index in range(starts[MISC], end - len(_NO_SPACE_AFTER) + 1):
            if _starts_with(data, index, end, _NO_SPACE_AFTER):
                spaces[line] = False
        for column, field in enumerate((FORM, UPOS, DEPREL)):
            size = sizes[column]
            for index in range(starts[field], starts[field + 1] - 1):
                columns[column, size] = max(data[index], _SPACE)  # controls would end the string
                size += 1
            if size == sizes[column]:
                columns[column, size] = _UNDERSCORE
                size += 1
            columns[column, size] = _LINE_FEED
            sizes[column] = size + 1


@compile_subroutine
def _starts_with(data: Array, start: int, end: int, prefix: tuple[int, ...]) -> bool:
    length = 0
    while length < min(len(prefix), end - start) and data[start + length] == prefix[length]:
        length += 1
    return length == len(prefix)


@compile_subroutine
def _parse_number(data: Array, start: int, end: int) -> int:
    if not 0 < end - start < 10:
        return _INVALID_NUMBER
    number = 0
    for index in range(start, end):
        digit = data[index] - _ZERO
        if not 0 <= digit <= 9:
            return _INVALID_NUMBER
        number = 10 * number + digit
    return number


@compile_subroutine
def _parse_id(data: Array, start: int, end: int) -> int:
    """Return a word's ID, NOT_A_WORD for a range (3-4) or an empty node (5.1), or MALFORMED."""
    for index in range(start, end):
        if data[index] == _HYPHEN or data[index] == _DOT:
            larger = max(_parse_number(data, start, index), _parse_number(data, index + 1, end))
            return MALFORMED if larger == _INVALID_NUMBER else NOT_A_WORD
    number = _parse_number(data, start, end)
    return MALFORMED if number == _INVALID_NUMBER else number
