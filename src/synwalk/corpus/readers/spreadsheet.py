"""Excel and OpenDocument workbooks, through calamine."""

import re
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from synwalk.corpus.readers.base import CorpusFile, FileHead, ReadContext, ReadOptions
from synwalk.corpus.readers.tables import (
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
from synwalk.utils.files import check_expansion, open_bytes

MAX_SPARSE_CELLS = 20_000_000
"""Limit on the used range of a sheet that has more cells than bytes."""

_LAST_CELL = re.compile(rb'dimension ref="\w+:(?P<cell>(?P<column>[A-Z]{1,3})(?P<row>\d{1,9}))"')
_MEMBER_SIGNATURES = (b"xl/workbook.", b"xl/_rels/", b"xl/worksheets/", b"opendocument.spreadsheet")


class SpreadsheetReader(TableReader):
    suffixes = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

    def matches_content(self, head: FileHead, options: ReadOptions) -> bool:
        is_zip = head.data.startswith(b"PK\x03\x04")
        return is_zip and any(signature in head.data for signature in _MEMBER_SIGNATURES)

    def read_rows(self, file: CorpusFile, context: ReadContext) -> Iterator[Row]:
        """Yield the rows of every visible sheet that has the text column."""
        field_name = context.options.field_name
        errors, has_text_column = [], False
        for sheet in _load_sheets(file):
            location = f"{file.path}, sheet {sheet.name!r}"
            rows = (list(map(_format_cell, row)) for row in sheet.iter_rows())
            first_rows = list(islice(rows, MAX_TITLE_ROWS + 1))
            header_index = find_header(first_rows, field_name)
            if header_index is None:
                names = guess_header(first_rows)
                errors.append(make_missing_field_error(location, field_name, names))
                continue
            has_text_column = True
            header = first_rows[header_index]
            text_name = header[locate_text_column(header, field_name, location)]
            data_rows = chain(first_rows[header_index + 1 :], rows)
            for row_number, cells in enumerate(data_rows, header_index + 2):
                if any(cells) and cells != header:
                    fields = {name: cell for name, cell in zip(header, cells, strict=True) if name}
                    if fields[text_name] in MISSING_VALUE_MARKERS:
                        fields[text_name] = ""
                    yield Row(f"{location}, row {row_number}", fields)
        if errors and not has_text_column:
            raise errors[0]
        if errors:
            notice = "Skipped {} sheet(s) with no text column"
            context.skipped.add_count(notice, file.name, len(errors))
        context.report_progress(file.size)


def _load_sheets(file: CorpusFile) -> Iterator[Any]:
    """Yield the visible, non-empty worksheets."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with open_bytes(file.path) as (stream, _):
        try:
            if zipfile.is_zipfile(stream):
                with zipfile.ZipFile(stream) as archive:
                    _check_limits(archive, file)
            stream.seek(0)
            workbook = CalamineWorkbook.from_filelike(stream)
            for metadata in workbook.sheets_metadata:
                if metadata.visible == SheetVisibleEnum.Visible:
                    sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
                    if sheet.height:
                        yield sheet
        except (CalamineError, zipfile.BadZipFile, RuntimeError, ValueError) as error:
            raise InputError(f"{file.path} cannot be read as a spreadsheet: {error}.") from None


def _check_limits(archive: zipfile.ZipFile, file: CorpusFile) -> None:
    """Refuse bombs, and sheets with a far-off cell: calamine allocates the whole used range."""
    members = archive.infolist()
    check_expansion(file.path, sum(member.file_size for member in members), file.size)
    for member in members:
        if member.filename.startswith("xl/worksheets/"):
            with archive.open(member) as sheet:
                last_cell = _LAST_CELL.search(sheet.read(4096))
            if last_cell:
                letters = enumerate(reversed(last_cell["column"]))
                column_count = sum((letter - ord("@")) * 26**power for power, letter in letters)
                if column_count * int(last_cell["row"]) > max(MAX_SPARSE_CELLS, member.file_size):
                    raise InputError(
                        f"{file.path}: a sheet extends to cell {last_cell['cell'].decode()} but is "
                        "nearly empty. Delete its unused rows and columns, or save it as CSV."
                    )


def _format_cell(value: object) -> str:
    """Return a cell as a CSV export has it. Spreadsheets store integers as floats."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


READER = SpreadsheetReader()
