"""Readers of evaluation data sets. The type of a data set is detected from its content."""

import re
from pathlib import Path

from synwalk.evaluation.datasets.beir import read_beir_directory
from synwalk.evaluation.datasets.json_lines import parse_json_dataset
from synwalk.evaluation.datasets.published import parse_published_dataset
from synwalk.evaluation.datasets.records import Dataset
from synwalk.evaluation.datasets.tables import parse_table
from synwalk.utils.files import get_format_suffix, read_lines

_CONTENT_CHARACTER = re.compile(r'[^\s,;"]')  # spreadsheets save empty rows as delimiters


def read_dataset(path: Path, encoding: str) -> Dataset:
    """Read one data set.

    Args:
        path: A file, which may be compressed, or a directory in the BEIR layout.
        encoding: The text encoding.

    Raises:
        InputError: The data set is unreadable, malformed or ambiguous.
    """
    if path.is_dir():
        return read_beir_directory(path, encoding)
    lines = [
        (line_number, line)
        for line_number, line in read_lines(path, encoding)
        if _CONTENT_CHARACTER.search(line)
    ]
    has_json_suffix = get_format_suffix(path) in (".json", ".jsonl")
    if lines and (has_json_suffix or lines[0][1].lstrip().startswith("{")):
        return parse_json_dataset(lines, path)
    return parse_published_dataset(lines, path) or parse_table(lines, path)
