"""Delimited files of analogies or ratings, as published or as spreadsheets save them."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from synwalk.errors import InputError
from synwalk.evaluation.datasets.records import (
    Analogies,
    AnalogyQuestion,
    NumberedLine,
    RatedPair,
    Ratings,
)
from synwalk.evaluation.datasets.values import is_number, parse_number

_DELIMITERS = "\t;,|"  # in order of preference
_SAMPLE_LINE_COUNT = 50  # for format detection
_COMMENT_PREFIXES = ("# ", "#\t", "sep=")
_TEXT_COLUMN_NAME = re.compile(r"(?i)(word|term|phrase|text|sentence)[ _]?[12ab]")
_RATING_COLUMN_NAME = re.compile(
    r"(?i)simlex999|human \(mean\)|(.*[ _])?(score|similarity|relatedness|rating)"
)
# Missing values, spreadsheet errors and malformed numbers, none of which is a column name
_INVALID_RATING = re.compile(
    r"(?i)|na|n/a|nan|null|none|-|\?|[-+]?inf(inity)?|#\S+|[<>~]? ?\d[^a-z]*|.*\d[.,]\d+\W*"
)
_MAX_TERM_WORD_COUNT = 6  # texts with a longer median are sentences


class _Row(NamedTuple):
    line_number: int
    cells: list[str]

    def get_cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


class _RatingColumns(NamedTuple):
    first: int
    second: int
    rating: int


_STS_COLUMNS = _RatingColumns(first=5, second=6, rating=4)


def parse_table(lines: list[NumberedLine], path: Path) -> Analogies | list[Ratings]:
    """Return analogies if most rows have four non-numeric cells, and otherwise ratings.

    Args:
        lines: The file's non-blank lines.
        path: Named in error messages.

    Raises:
        InputError: The table is empty or malformed, or its columns are ambiguous.
    """
    first_comment = lines[0][1][1:] if lines and lines[0][1].startswith("#") else None
    lines = [(number, line) for number, line in lines if not line.startswith(_COMMENT_PREFIXES)]
    data_lines = [line for _, line in lines if not line.startswith(":")]
    if not data_lines:
        raise InputError(f"{path}: the data set is empty.")
    delimiter = _detect_delimiter(data_lines[-_SAMPLE_LINE_COUNT:])
    rows = [
        _Row(line_number, _split_cells(line, delimiter, f"{path}, line {line_number}"))
        for line_number, line in lines
    ]
    sample = [row.cells for row in rows if not row.cells[0].startswith(":")][-_SAMPLE_LINE_COUNT:]
    if _is_majority(len(cells) == 4 and not any(map(is_number, cells)) for cells in sample):
        return _parse_analogies(rows, path)
    comment_cells = _split_cells(first_comment, delimiter, f"{path}") if first_comment else []
    return [_parse_ratings(rows, comment_cells, path)]


def _is_majority(conditions: Iterable[bool]) -> bool:
    values = list(conditions)
    return 2 * sum(values) > len(values)


def _detect_delimiter(lines: list[str]) -> str | None:
    """Return the first delimiter that gives half of the lines three cells; None for whitespace."""
    for delimiter in _DELIMITERS:
        if 2 * sum(line.strip().count(delimiter) >= 2 for line in lines) >= len(lines):
            return delimiter
    return None


def _split_cells(line: str, delimiter: str | None, location: str) -> list[str]:
    """Return the line's stripped cells, without trailing empty ones."""
    if delimiter is None:
        return line.split()
    if delimiter == "\t":  # STS files have unescaped quotation marks, so they never span cells
        cells = [_unquote_cell(cell.strip()) for cell in line.split("\t")]
    else:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{location}: {error}.") from None
    cells = [cell.strip() for cell in cells]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


def _unquote_cell(cell: str) -> str:
    """Remove CSV quoting, if the whole cell is one well-formed quoted field."""
    content = cell[1:-1]
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in content.replace('""', ""):
        return content.replace('""', '"')
    return cell


def _parse_analogies(rows: list[_Row], path: Path) -> Analogies:
    sections: dict[str, list[AnalogyQuestion]] = {}
    section_name = ""
    for line_number, cells in rows:
        if cells[0].startswith(":"):
            section_name = " ".join(cells)[1:].strip()
        elif len(cells) == 4 and all(cells):
            sections.setdefault(section_name, []).append(AnalogyQuestion(*cells))
        else:
            term_count = sum(map(bool, cells))
            raise InputError(
                f"{path}, line {line_number}: an analogy has 4 terms; found {term_count}."
            )
    return Analogies(sections)


def _parse_ratings(rows: list[_Row], comment_cells: list[str], path: Path) -> Ratings:
    """Parse rows that may begin with titles and a header. `comment_cells` may be the header."""
    data_start = _find_data_start(rows, path)
    header = rows[data_start - 1].cells if data_start else comment_cells
    columns = _find_columns(header, rows[data_start:], path)
    if data_start and len(header) > 1:
        rating_name = rows[data_start - 1].get_cell(columns.rating)
        if _INVALID_RATING.fullmatch(rating_name) and not _has_text_names(header):
            data_start -= 1  # not a header but a row with a bad rating, which is reported below

    pairs: list[RatedPair] = []
    column_count = max(len(header), len(rows[data_start].cells))
    for row in rows[data_start:]:
        if row.cells == header and pairs:
            continue  # concatenated files repeat the header
        first, second = row.get_cell(columns.first), row.get_cell(columns.second)
        rating = parse_number(row.get_cell(columns.rating))
        has_extra_cells = column_count == 3 < len(row.cells)  # such as an unquoted decimal comma
        if not first or not second or rating is None or has_extra_cells:
            raise InputError(
                f"{path}, line {row.line_number}: expected two terms and a score; "
                f"found {[cell[:40] for cell in row.cells[:7]]}."
            )
        pairs.append(RatedPair(first, second, rating))

    word_counts = [len(text.split()) for pair in pairs for text in (pair.first, pair.second)]
    has_sentences = (
        columns == _STS_COLUMNS
        or any(name.lower().startswith("sentence") for name in header if _is_text_name(name))
        or median(word_counts) > _MAX_TERM_WORD_COUNT
    )
    is_bird = "relatedness score" in header and "term2: unigram or bigram" in header
    measures = ("spearman", "pearson") if is_bird or has_sentences else ("spearman",)
    return Ratings(pairs, measures, has_sentences=has_sentences)


def _find_data_start(rows: list[_Row], path: Path) -> int:
    """Return the index of the row after the header, or 0 if there is no header."""
    first_rated = next((index for index, row in enumerate(rows) if _has_rating(row.cells)), None)
    if first_rated is None:
        raise InputError(
            f"{path}, line {rows[0].line_number}: expected two terms and a score, or the four "
            "terms of an analogy, delimited by tabs, commas, semicolons or spaces."
        )
    if first_rated == 0:
        return 0
    # Titles are narrower than the data. Every row below the header is data, even with a bad score.
    column_count = len(rows[first_rated].cells)
    wide_rows = [index for index in range(first_rated) if len(rows[index].cells) >= column_count]
    named_rows = [index for index in wide_rows if _has_text_names(rows[index].cells)]
    return (named_rows or wide_rows or [first_rated - 1])[0] + 1


def _is_text_name(cell: str) -> bool:
    return _TEXT_COLUMN_NAME.fullmatch(cell) is not None


def _has_text_names(cells: list[str]) -> bool:
    return sum(map(_is_text_name, cells)) == 2


def _has_rating(cells: list[str]) -> bool:
    return len(cells) >= 3 and not _has_text_names(cells) and any(map(is_number, cells))


def _find_columns(header: list[str], rows: list[_Row], path: Path) -> _RatingColumns:
    """Identify the columns by their names, or else by which of them are numeric."""
    column_count = max(len(header), len(rows[0].cells))
    numeric_columns = [
        index
        for index in range(column_count)
        if _is_majority(is_number(row.get_cell(index)) for row in rows)
    ]
    text_columns = [index for index, name in enumerate(header) if _is_text_name(name)]
    if len(text_columns) != 2:
        if _is_sts_layout(column_count, numeric_columns):
            return _STS_COLUMNS
        text_columns = [
            index
            for index in range(column_count)
            if index not in numeric_columns and any(row.get_cell(index) for row in rows)
        ]
    rating_columns = [
        index
        for index, name in enumerate(header)
        if _RATING_COLUMN_NAME.fullmatch(name) and index in numeric_columns
    ]
    if len(text_columns) == 2 and len(rating_columns) != 1:
        later_columns = [index for index in numeric_columns if index > text_columns[1]]
        rating_columns = later_columns or numeric_columns
    if len(text_columns) != 2 or len(rating_columns) != 1:
        raise InputError(
            f"{path}, line {rows[0].line_number}: cannot tell which of {column_count} columns are "
            "the two terms and the score. Keep only those three, or name them term1, term2 and "
            "score in a header."
        )
    return _RatingColumns(text_columns[0], text_columns[1], rating_columns[0])


def _is_sts_layout(column_count: int, numeric_columns: list[int]) -> bool:
    """Match genre, file, year, index, score and two sentences, which two sources may follow."""
    return column_count in (7, 9) and set(numeric_columns) - {2} == {3, 4}
