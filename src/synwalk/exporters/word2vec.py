"""word2vec's text and binary formats, and GloVe's, which is the text format without a header."""

from typing import BinaryIO

from synwalk.exporters.base import ROWS_PER_BLOCK, TableExporter
from synwalk.exporters.table import format_vectors, make_unique_keys
from synwalk.utils.arrays import Array, make_batch_slices


class GloveExporter(TableExporter):
    def write_file(self, name: str, file: BinaryIO) -> None:
        keys = make_unique_keys(self.table.texts)
        for rows in make_batch_slices(len(keys), ROWS_PER_BLOCK):
            values = self.encode_vectors(self.table.vectors[rows])
            lines = zip(keys[rows], values, strict=True)
            file.write(b"".join([b"%b %b\n" % (key.encode(), value) for key, value in lines]))

    def encode_vectors(self, vectors: Array) -> list[bytes]:
        return format_vectors(vectors, b" ")


class Word2VecExporter(GloveExporter):
    def write_file(self, name: str, file: BinaryIO) -> None:
        file.write(b"%d %d\n" % self.table.vectors.shape)
        super().write_file(name, file)


class Word2VecBinaryExporter(Word2VecExporter):
    suffixes = (".bin",)

    def encode_vectors(self, vectors: Array) -> list[bytes]:
        row_type = f"V{4 * vectors.shape[1]}"
        return vectors.astype("<f4", copy=False).view(row_type).ravel().tolist()
