"""Apache Parquet, through pyarrow."""

from collections.abc import Iterator

from synwalk.corpus.readers.base import CorpusFile, FileHead, ReadContext, ReadOptions
from synwalk.corpus.readers.tables import MAX_COLUMNS, Row, TableReader
from synwalk.errors import InputError, make_missing_extra_error
from synwalk.utils.files import check_expansion, open_bytes

_BATCH_ROWS = 64  # few, since dictionary encoding can repeat one very long value


class ParquetReader(TableReader):
    suffixes = (".parquet",)

    def matches_content(self, head: FileHead, options: ReadOptions) -> bool:
        return head.data.startswith(b"PAR1\x15")

    def read_rows(self, file: CorpusFile, context: ReadContext) -> Iterator[Row]:
        try:
            from pyarrow import ArrowException, parquet
        except ImportError:
            raise make_missing_extra_error(f"{file.path} needs pyarrow", "parquet") from None
        prefix, row_number = f"{file.path}, row ", 0
        with open_bytes(file.path) as (stream, _):
            try:
                table = parquet.ParquetFile(stream, buffer_size=1 << 20)
                metadata = table.metadata
                if metadata.num_columns > MAX_COLUMNS:
                    raise InputError(f"{file.path} has over {MAX_COLUMNS:,} columns.")
                row_groups = map(metadata.row_group, range(metadata.num_row_groups))
                expanded_bytes = sum(row_group.total_byte_size for row_group in row_groups)
                check_expansion(file.path, max(expanded_bytes, metadata.num_rows), file.size)
                for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
                    for fields in batch.to_pylist():
                        row_number += 1
                        yield Row(f"{prefix}{row_number}", fields)
            except (ArrowException, OSError, ValueError, OverflowError) as error:
                raise InputError(f"{file.path} is damaged, or is not Parquet: {error}") from None
        context.report_progress(file.size)


READER = ParquetReader()
