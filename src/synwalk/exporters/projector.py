"""A directory for TensorBoard and the Embedding Projector."""

from typing import BinaryIO

from synwalk.exporters.base import ROWS_PER_BLOCK, TableExporter
from synwalk.exporters.table import format_vectors
from synwalk.utils.arrays import make_batch_slices
from synwalk.utils.escaping import escape_spreadsheet_cell

_CONFIG = b"""embeddings {
  tensor_name: "synwalk"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


class ProjectorExporter(TableExporter):
    file_names = ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt")
    default_limit = 100_000

    def write_file(self, name: str, file: BinaryIO) -> None:
        table = self.table
        if name == "vectors.tsv":
            for rows in make_batch_slices(len(table), ROWS_PER_BLOCK):
                file.write(b"\n".join([*format_vectors(table.vectors[rows], b"\t"), b""]))
        elif name == "metadata.tsv":
            file.write(b"label\tkind\toccurrences\n")
            for text, relation, count in zip(
                table.texts, table.relations, table.counts, strict=True
            ):
                kind = relation or ("term" if " " in text else "word")
                file.write(f"{_format_label(text)}\t{kind}\t{count}\n".encode())
        else:
            file.write(_CONFIG)


def _format_label(text: str) -> str:
    """The projector reads no quoting, so an apostrophe also keeps a leading quote from opening."""
    label = escape_spreadsheet_cell(" ".join(text.split()) or "_")
    return f"'{label}" if label.startswith('"') else label
