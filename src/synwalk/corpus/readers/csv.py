"""Delimited text with a header row. The header determines the delimiter."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from synwalk.corpus.readers.base import (
    MAX_RECORD_LENGTH,
    CorpusFile,
    FileHead,
    ReadContext,
    ReadOptions,
)
from synwalk.corpus.readers.tables import (
    MAX_COLUMNS,
    MAX_TITLE_ROWS,
    MISSING_VALUE_MARKERS,
    Row,
    TableReader,
    find_header,
    guess_header,
    locate_text_column,
    make_missing_field_error,
)
from synwalk.errors import InputError

_DELIMITERS = "\t,;|"
_NO_DELIMITER = "\x1f"  # for a single column, whose text may have unquoted commas
_SAMPLE_ROWS = 2 * MAX_TITLE_ROWS
_COLUMN_NAME = re.compile(r"[^\W\d][\w.:/#()-]{0,40}(?: [\w.:/#()-]{1,20}){0,2}(?<!\.)")
_QUOTED_NAMES = re.compile(r'"[^"\n]*"(?: "[^"\n]*")+\n')  # the default of R's write.table


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: list[str]
    header_line_number: int  # of its last line
    has_row_names: bool = False  # R writes a first column that the header omits
    is_quoted: bool = True


class _Record(NamedTuple):
    cells: list[str]
    line_number: int
    lines: list[str]  # the physical lines
    error: str | None = None


class DelimitedReader(TableReader):
    def __init__(self, suffixes: tuple[str, ...], usual_delimiters: str) -> None:
        self.suffixes = suffixes
        self._usual_delimiters = usual_delimiters

    def matches_content(self, head: FileHead, options: ReadOptions) -> bool:
        """Accept a first line of column names that has the text field, or rows of its width."""
        first_line = head.text.partition("\n")[0].rstrip()
        for delimiter in self._usual_delimiters:
            names = [name.strip('"') for name in first_line.split(delimiter)]
            if len(names) < 2:
                continue
            if options.field_name.casefold() in map(str.casefold, names) and not any(
                name.startswith(" ") for name in names
            ):
                return True
            if all(map(_COLUMN_NAME.fullmatch, names if names[0] else names[1:])):
                rows = [row for row, _ in _parse_sample(head.text, delimiter) if row]
                whole_rows = rows if head.is_whole_file else rows[:-1]
                has_data = len(rows) > 2 or not head.is_whole_file
                if has_data and {len(row) for row in whole_rows} == {len(names)}:
                    return True
        return False

    def read_rows(self, file: CorpusFile, context: ReadContext) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_LENGTH))
        layout = self._read_layout(file, context.options)
        if layout is None:
            return
        header, prefix = layout.header, f"{file.path}, line "
        header_location = f"{prefix}{layout.header_line_number}"
        text_index = locate_text_column(header, context.options.field_name, header_location)
        min_width = text_index + 1 if layout.is_quoted else len(header)
        for record in _parse_records(context.read_lines(file), layout, file.path):
            cells, location, cause = record.cells, f"{prefix}{record.line_number}", record.error
            if cause is None and (cells == header or not any(map(str.strip, cells))):
                continue  # concatenated files repeat the header
            if layout.has_row_names:
                del cells[:1]
            if len(record.lines) > 1 and (cause or _has_merged_rows(record, layout)):
                # Skipping would lose an unknown number of rows, so this is always an error.
                raise InputError(
                    f"{location}: a quote is not closed on this line, and takes in the rows after "
                    "it. A cell with a quote must be quoted, with its own quotes doubled."
                )
            is_ragged = len(cells) != len(header)
            if is_ragged and (len(cells) < min_width or any(map(str.strip, cells[len(header) :]))):
                cause = cause or (
                    f"the row has {len(cells)} cells, and the header has {len(header)}. A cell "
                    f"with {layout.delimiter!r} or a line break must be quoted."
                )
            if cause:
                context.handle_invalid_record(InputError(f"{location}: {cause}"), "row", file.name)
                continue
            if len(cells[text_index]) < 5 and cells[text_index] in MISSING_VALUE_MARKERS:
                cells[text_index] = ""
            yield Row(location, dict(zip(header, cells, strict=False)))

    def _read_layout(self, file: CorpusFile, options: ReadOptions) -> _Layout | None:
        """Return the file's delimiter, header and quoting, or None if it is blank."""
        context = ReadContext(options)  # reports no progress or counts
        with closing(context.read_blocks(file)) as blocks:
            sample = next(blocks, "")
        if not sample.strip():
            return None
        layout = self._detect_header(sample, options.field_name, file.path)
        if layout.delimiter != "\t" or layout.has_row_names:
            return layout
        with closing(context.read_lines(file)) as lines:
            return replace(layout, is_quoted=_detect_quoting(lines, layout, file.path))

    def _detect_header(self, sample: str, field_name: str, path: Path) -> _Layout:
        """Find the delimiter for which a header has `field_name`."""
        layouts, guesses = [], []
        for delimiter in _DELIMITERS + " " * bool(_QUOTED_NAMES.match(sample)):
            parsed = _parse_sample(sample, delimiter)
            rows = [row for row, _ in parsed]
            guesses.append(guess_header(rows))
            index = find_header(rows, field_name)
            if index is not None:
                header, line_number = parsed[index]
                header_line = sample.split("\n", line_number)[line_number - 1]
                is_written_by_r = delimiter == "\t" or header_line.startswith('"')
                has_row_names = is_written_by_r and _has_row_names(header, rows[index + 1 :])
                layouts.append(_Layout(delimiter, header, line_number, has_row_names))
        if not layouts:
            names = max(guesses, key=len)
            raise make_missing_field_error(f"{path}", field_name, names)
        layout = max(layouts, key=lambda layout: (-layout.header_line_number, len(layout.header)))
        if len(layout.header) > MAX_COLUMNS:
            raise _make_column_limit_error(path, layout.header_line_number)
        if len(layout.header) == 1 and not layout.has_row_names:
            delimiter = "\t" if self._usual_delimiters == "\t" else _NO_DELIMITER
            return replace(layout, delimiter=delimiter)
        return layout


def _parse_sample(sample: str, delimiter: str) -> list[tuple[list[str], int]]:
    """Return the first rows of a file, leniently parsed, each with its last line's number."""
    lines = (line + "\n" for line in sample.split("\n"))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    rows = []
    with suppress(csv.Error):
        for row in islice(reader, _SAMPLE_ROWS):
            rows.append((row[: MAX_COLUMNS + 1], reader.line_num))
    return rows


def _has_row_names(header: list[str], rows: Sequence[list[str]]) -> bool:
    rows = [row for row in rows if row]
    rows = rows[:-1] or rows  # the sample may end inside the last row
    return (
        all(len(row) > len(header) for row in rows)
        and any(len(row) == len(header) + 1 and row[-1].strip() for row in rows)
        and len({row[0] for row in rows}) == len(rows)
        and (len(header) > 1 or all(row[0].isdecimal() for row in rows))
    )


def _detect_quoting(lines: Iterator[tuple[int, str]], layout: _Layout, path: Path) -> bool:
    """Return whether quotes in a TSV file delimit cells, as spreadsheets write, or are text."""
    for line_number, line in lines:
        if line_number > layout.header_line_number and (line.startswith('"') or '\t"' in line):
            record = next(_parse_records(chain([(line_number, line)], lines), layout, path))
            if record.error or _has_merged_rows(record, layout):
                return False
            has_doubled_quote = '""' in line and any('"' in cell for cell in record.cells)
            if len(record.lines) > 1 or has_doubled_quote:
                return True
    return True


def _has_merged_rows(record: _Record, layout: _Layout) -> bool:
    """Return whether each line of a multi-line record is a row, between two stray quotes."""
    if len(record.lines) < 2 or len(layout.header) < 2:
        return False
    rows = [line.split(layout.delimiter, len(layout.header)) for line in record.lines if line]
    if any(len(row) < len(layout.header) for row in rows):
        return False
    ids = [int(row[0]) if row[0].isdecimal() and len(row[0]) < 20 else None for row in rows]
    if layout.delimiter == "\t":  # rare in text, so its count is evidence
        is_rectangular = all(len(row) == len(layout.header) for row in rows)
        return is_rectangular and len({row_id is None for row_id in ids}) == 1
    return ids[0] is not None and ids == list(range(ids[0], ids[0] + len(ids)))


def _parse_records(
    numbered_lines: Iterator[tuple[int, str]], layout: _Layout, path: Path
) -> Iterator[_Record]:
    """Yield the records after the header, enforcing the limits before a line is parsed."""
    lines: list[str] = []  # of the current record
    line_number = record_length = 0

    def feed_lines() -> Iterator[str]:
        nonlocal line_number, record_length
        for number, line in numbered_lines:
            if number <= layout.header_line_number:
                continue
            if not lines:
                line_number, record_length = number, 0
            record_length += len(line) + 1
            if record_length > MAX_RECORD_LENGTH:
                raise InputError(
                    f"{path}, line {line_number}: the row is over {MAX_RECORD_LENGTH:,} "
                    "characters long, or has a quote that is not closed."
                )
            if len(line) >= MAX_COLUMNS and _exceeds_column_limit(line, layout, bool(lines)):
                raise _make_column_limit_error(path, line_number)
            lines.append(line)
            yield (line.replace('\\"', '""') if layout.has_row_names else line) + "\n"

    reader = csv.reader(
        feed_lines(),
        delimiter=layout.delimiter,
        quoting=csv.QUOTE_MINIMAL if layout.is_quoted else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=layout.delimiter != " ",
    )
    while True:
        try:
            for cells in reader:
                if len(cells) > MAX_COLUMNS:
                    raise _make_column_limit_error(path, line_number)
                yield _Record(cells, line_number, lines)
                lines = []
            return
        except csv.Error as error:
            cause = f"a quote is not closed, or one within a cell is not doubled ({error})."
            yield _Record([], line_number, lines, cause)
            lines = []


def _exceeds_column_limit(line: str, layout: _Layout, starts_in_quotes: bool) -> bool:
    delimiter = layout.delimiter
    if line.count(delimiter) < MAX_COLUMNS:
        return False
    if not layout.is_quoted:
        return True
    cell = rf'(?: *+(?:"[^"]*+(?:"|$))++)?+[^{delimiter}]*+'
    too_many_cells = re.compile(rf"(?:{cell}[{delimiter}]){{{MAX_COLUMNS}}}+")
    return bool(too_many_cells.match('"' + line if starts_in_quotes else line))


def _make_column_limit_error(path: Path, line_number: int) -> InputError:
    return InputError(f"{path}, line {line_number}: the row has over {MAX_COLUMNS:,} columns.")


READER = DelimitedReader(suffixes=(".csv",), usual_delimiters=",;|")
