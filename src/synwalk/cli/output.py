"""Options that the commands share, and output as aligned columns, JSON Lines or CSV."""

import json as json_module
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from synwalk.errors import OptionError
from synwalk.utils.csv_output import write_csv
from synwalk.utils.escaping import escape_controls, escape_json_controls
from synwalk.utils.table import format_cell


def declare_option(metavar: str, help_text: str) -> Any:
    """Return the Typer annotation of an option that takes a value."""
    return typer.Option(metavar=metavar, help=help_text)


DeviceName = Annotated[str | None, declare_option("cpu|cuda", "Where matrix products run.")]
Work = Annotated[Path | None, declare_option("DIR", "The work directory. Default: MODEL.work.")]
ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model directory, or a vector file.")
]
Json = Annotated[bool, typer.Option("--json", help="Write JSON Lines.")]
Csv = Annotated[bool, typer.Option("--csv", help="Write CSV with a header row.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace an existing file that synwalk did not write.")
]


def format_megabytes(byte_count: int) -> str:
    return f"{byte_count / 1e6:,.1f} MB"


def print_message(message: str) -> None:
    """Print one line on standard error, with control characters escaped."""
    print(escape_controls(message), file=sys.stderr)


def print_records(
    records: Iterable[Mapping[str, Any]], *, json: bool, csv: bool, columns: Sequence[str] = ()
) -> None:
    """Stream records as JSON Lines or CSV. Call it if either flag is set.

    Args:
        records: Rows with the same keys.
        json: The command's --json flag.
        csv: The command's --csv flag.
        columns: The CSV header to print if there are no records.
    """
    if json and csv:
        raise OptionError("Choose either `json` or `csv`.")
    if json:
        print_json(records)
    else:
        write_csv(sys.stdout, records, columns)


def print_json(records: Iterable[Mapping[str, Any]]) -> None:
    """Print each record as one line of JSON."""
    encode = json_module.JSONEncoder(ensure_ascii=False).encode
    for record in records:
        print(escape_json_controls(encode(record)))


def print_table(rows: Sequence[Sequence[object]], file: TextIO | None = None) -> None:
    """Print aligned columns: numbers to the right, text to the left, control characters escaped."""
    cells = [[escape_controls(format_cell(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row, texts in zip(rows, cells, strict=True):
        aligned = (
            text.rjust(width) if isinstance(value, int | float) else text.ljust(width)
            for value, text, width in zip(row, texts, widths, strict=True)
        )
        print("  ".join(aligned).rstrip(), file=file)
