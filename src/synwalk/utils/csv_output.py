"""Write records as CSV that is safe to open in a spreadsheet."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from synwalk.utils.escaping import escape_spreadsheet_cell


def write_csv(
    file: TextIO, records: Iterable[Mapping[str, Any]], columns: Sequence[str] = ()
) -> None:
    """Stream `records` under a header of the first one's keys or, if there are none, `columns`."""
    writer = csv.writer(file, lineterminator="\n")
    header: list[str] | None = None
    for record in records:
        if header is None:
            header = list(record)
            writer.writerow(map(escape_spreadsheet_cell, header))
        writer.writerow(_format_csv_cell(record.get(column)) for column in header)
    if header is None and columns:
        writer.writerow(columns)


def _format_csv_cell(value: object) -> object:
    """Numbers keep their precision, lists are joined, and mappings become JSON."""
    if isinstance(value, Mapping):
        value = json.dumps(value, ensure_ascii=False)
    elif isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    return escape_spreadsheet_cell(value) if isinstance(value, str) else value
