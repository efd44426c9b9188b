"""CSV and TSV files with the columns text, relation, occurrences, v0, v1, ..."""

import csv
import io
from typing import BinaryIO, ClassVar

from synwalk.exporters.base import ROWS_PER_BLOCK, TableExporter
from synwalk.exporters.table import format_vectors
from synwalk.utils.arrays import make_batch_slices
from synwalk.utils.escaping import escape_spreadsheet_cell


class CsvExporter(TableExporter):
    suffixes: ClassVar[tuple[str, ...]] = (".csv",)
    delimiter: ClassVar[str] = ","

    def write_file(self, name: str, file: BinaryIO) -> None:
        table, delimiter = self.table, self.delimiter
        header = ["text", "relation", "occurrences", *(f"v{i}" for i in range(self.model.dim))]
        file.write(f"{delimiter.join(header)}\n".encode())
        for rows in make_batch_slices(len(table), ROWS_PER_BLOCK):
            texts = map(escape_spreadsheet_cell, table.texts[rows])
            labels = io.StringIO()
            writer = csv.writer(labels, delimiter=delimiter, lineterminator="\n")
            writer.writerows(zip(texts, table.relations[rows], table.counts[rows], strict=True))
            separator = delimiter.encode()
            values = format_vectors(table.vectors[rows], separator)
            lines = zip(labels.getvalue().encode().splitlines(), values, strict=True)
            file.write(b"".join([separator.join(line) + b"\n" for line in lines]))


class TsvExporter(CsvExporter):
    suffixes = (".tsv",)
    delimiter = "\t"
