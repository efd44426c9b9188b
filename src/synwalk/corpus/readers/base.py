"""The interface of a corpus format, and the state that readers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from synwalk.corpus.documents import DocumentChunk, batch_chunks
from synwalk.corpus.plaintext import build_text_shard
from synwalk.corpus.readers.line_breaks import resolve_line_breaks
from synwalk.corpus.readers.markup import render_html_fragment
from synwalk.corpus.shards import Shard
from synwalk.errors import InputError
from synwalk.utils.files import DEFAULT_ENCODING, CountCallback, read_blocks, split_lines

DEFAULT_TEXT_FIELD = "text"
MAX_RECORD_LENGTH = 64 << 20
"""Limit on the characters of a table row, a dump page or an HTML file."""

type ShardBuilder = Callable[[], Shard]


class FileKind(Enum):
    """Classes of formats. A directory supplies files of one kind, the first that it has."""

    DUMP = "Wikipedia dumps"
    TEXT = "text files"
    TABLE = "tables"
    WEB_PAGE = "HTML files"
    ARCHIVE = "archives"


@dataclass(frozen=True)
class CorpusFile:
    path: Path
    name: str  # relative to the directory or archive that the user named
    size: int  # stored bytes
    format: str


class FileHead(NamedTuple):
    """The start of a decompressed file, from which its format is detected."""

    data: bytes
    text: str  # decoded, with LF line endings and no byte order mark or leading white space
    is_whole_file: bool


@dataclass(frozen=True)
class ReadOptions:
    """The options of `train` that affect reading."""

    format: str | None = None
    text_field: str | None = None
    encoding: str = DEFAULT_ENCODING
    documents: str = "paragraph"
    on_error: str = "error"

    @property
    def field_name(self) -> str:
        return self.text_field or DEFAULT_TEXT_FIELD


@dataclass
class SkippedInput:
    """Counts of input that was skipped or replaced, in parallel lists with one entry per cause."""

    templates: list[str] = field(default_factory=list)  # notices, with {} for the count
    counts: list[int] = field(default_factory=list)
    first_sources: list[str] = field(default_factory=list)

    def add_count(self, template: str, source: str, count: int = 1) -> None:
        if template in self.templates:
            self.counts[self.templates.index(template)] += count
        else:
            self.templates.append(template)
            self.counts.append(count)
            self.first_sources.append(source)

    def merge_counts(self, other: "SkippedInput") -> None:
        for entry in zip(other.templates, other.first_sources, other.counts, strict=True):
            self.add_count(*entry)

    def format_notices(self) -> list[str]:
        entries = zip(self.templates, self.counts, self.first_sources, strict=True)
        return [
            template.format(f"{count:,}") + (f", first in {source}." if source else ".")
            for template, count, source in entries
        ]


@dataclass(frozen=True)
class ReadContext:
    """The options of one pass over some input, and the receivers of its progress and counts."""

    options: ReadOptions = field(default_factory=ReadOptions)
    report_progress: CountCallback = field(default=lambda byte_count: None)
    skipped: SkippedInput = field(default_factory=SkippedInput)

    def handle_invalid_record(self, error: InputError, record_type: str, source: str) -> None:
        """Raise `error` or, if `on_error` is "skip", count one skipped row or sentence."""
        if self.options.on_error != "skip":
            hint = f'Pass `on_error="skip"` to skip invalid {record_type}s.'
            raise InputError(f"{error} {hint}") from None
        self.skipped.add_count(f"Skipped {{}} invalid {record_type}(s)", source)

    def handle_undecodable(self, source: str, error: InputError, byte_count: int) -> None:
        """Raise `error` or, if `on_error` is "skip", count the replaced bytes."""
        if self.options.on_error != "skip":
            raise InputError(f'{error} Pass `on_error="skip"` to replace a few stray bytes.')
        self.skipped.add_count("Replaced {} undecodable byte(s) with U+FFFD", source, byte_count)

    def read_blocks(self, file: CorpusFile) -> Generator[str]:
        handler = partial(self.handle_undecodable, file.name)
        return read_blocks(file.path, self.options.encoding, self.report_progress, handler)

    def read_lines(self, file: CorpusFile) -> Generator[tuple[int, str]]:
        return split_lines(self.read_blocks(file), file.path, MAX_RECORD_LENGTH)


class CorpusReader(ABC):
    """A corpus format."""

    kind: FileKind
    suffixes: tuple[str, ...] = ()
    """File name suffixes that select this format whatever the content."""

    def matches_content(self, head: FileHead, options: ReadOptions) -> bool:
        """Return whether a file with an uninformative name is in this format."""
        return False

    @abstractmethod
    def plan_shards(
        self, files: Sequence[CorpusFile], context: ReadContext
    ) -> Iterator[ShardBuilder]:
        """Read files in order, and yield a function for each shard. These may run in parallel."""


class DocumentReader(CorpusReader):
    """A format that holds untokenized text."""

    @abstractmethod
    def read_chunks(self, file: CorpusFile, context: ReadContext) -> Iterator[DocumentChunk]:
        """Yield the documents of one file."""

    def build_shard(self, chunks: list[DocumentChunk]) -> Shard:
        """Tokenize a batch of the chunks that `read_chunks` yielded."""
        return build_prose_shard(chunks)

    def plan_shards(
        self, files: Sequence[CorpusFile], context: ReadContext
    ) -> Iterator[ShardBuilder]:
        chunks = chain.from_iterable(self.read_chunks(file, context) for file in files)
        return (partial(self.build_shard, batch) for batch in batch_chunks(chunks))


def build_prose_shard(chunks: list[DocumentChunk]) -> Shard:
    """Tokenize chunks after rendering any HTML in them and resolving their line breaks."""
    texts = resolve_line_breaks([render_html_fragment(chunk.text) for chunk in chunks])
    return build_text_shard(
        [
            chunk if text is chunk.text else chunk._replace(text=text)
            for chunk, text in zip(chunks, texts, strict=True)
        ]
    )
