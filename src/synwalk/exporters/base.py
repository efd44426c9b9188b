"""The interface of an export format."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, ClassVar

from synwalk.exporters.table import select_table
from synwalk.query.model import Model

ROWS_PER_BLOCK = 256
"""Text formats are written in blocks of this many rows."""


@dataclass(frozen=True)
class ExportOptions:
    """The checked options of `synwalk.export`. None means the format's default."""

    rows: str | None = None
    min_count: int | None = None
    limit: int | None = None
    threshold: float | None = None
    pairs: Path | None = None
    encoding: str | None = None
    keep_stop_words: bool | None = None


class Exporter(ABC):
    """Writes one model in one format. The constructor selects the rows, and writes nothing.

    Attributes:
        suffixes: The file suffixes for which this format is the default.
        file_names: The files of a format that is a directory; empty for a single file.
        option_names: The fields of `ExportOptions` that apply.
    """

    suffixes: ClassVar[tuple[str, ...]] = ()
    file_names: ClassVar[tuple[str, ...]] = ()
    option_names: ClassVar[tuple[str, ...]] = ("rows", "min_count", "limit")

    @abstractmethod
    def __init__(self, model: Model, options: ExportOptions) -> None: ...

    @property
    @abstractmethod
    def row_count(self) -> int:
        """The number of rows or rules that are written."""

    @abstractmethod
    def write_file(self, name: str, file: BinaryIO) -> None:
        """Write one of `file_names` or, for a single-file format, that file."""


class TableExporter(Exporter):
    """A format with one vector for each row of `table`."""

    default_rows: ClassVar[str] = "both"
    default_limit: ClassVar[int | None] = None

    def __init__(self, model: Model, options: ExportOptions) -> None:
        self.model = model
        self.table = select_table(
            model,
            options.rows or self.default_rows,
            options.min_count,
            options.limit or self.default_limit,
        )

    @property
    def row_count(self) -> int:
        return len(self.table)
