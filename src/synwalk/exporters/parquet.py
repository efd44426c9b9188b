"""A Parquet file with the columns text, relation, occurrences and vector."""

from typing import BinaryIO

from synwalk.errors import make_missing_extra_error
from synwalk.exporters.base import TableExporter

_ROW_GROUP_SIZE = 20_000


class ParquetExporter(TableExporter):
    suffixes = (".parquet",)

    def write_file(self, name: str, file: BinaryIO) -> None:
        try:
            import pyarrow as pa
            from pyarrow import parquet
        except ImportError:
            raise make_missing_extra_error("Parquet needs pyarrow", "parquet") from None
        vectors = self.table.vectors
        columns = {
            "text": self.table.texts,
            "relation": pa.array(self.table.relations, pa.string()),
            "occurrences": self.table.counts,
            "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
        }
        parquet.write_table(
            pa.table(columns),
            file,
            _ROW_GROUP_SIZE,
            use_dictionary=["relation"],
            compression="none",
        )
