"""Open, decompress and decode input files, with errors that name the file and line."""

import codecs
import hashlib
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from compression import zstd

from synwalk.errors import InputError, OptionError
from synwalk.utils.output import COMPRESSION_OPENERS

PathLike = str | os.PathLike[str]
type CountCallback = Callable[[int], None]

DEFAULT_ENCODING = "utf-8"
BLOCK_SIZE = 1 << 20
"""Characters or bytes that are read at a time."""
MAX_LINE_LENGTH = 1 << 20
"""Default limit on the characters of a line."""
MAX_EXPANSION_RATIO = 200
"""Limit on decompressed size over stored size. Natural text stays under 20."""
UNCHECKED_EXPANSION_BYTES = 64 << 20
"""Decompressed size up to which `MAX_EXPANSION_RATIO` is not enforced."""

_COMPRESSION_SIGNATURES = {
    ".gz": re.compile(rb"\x1f\x8b"),
    ".bz2": re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P)"),
    ".xz": re.compile(rb"\xfd7zXZ"),
    ".zst": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
}
_DECOMPRESSION_ERRORS = EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError
_UNDECODABLE = re.compile("[\0\ud800-\udfff]")
_ORDINARY_RATIO = 50
_READ_BUFFER_BYTES = 1 << 18  # at most, that a decompressor reads ahead
_MAX_REPLACED_FRACTION = 0.2  # more than this indicates another encoding, not stray bytes


class LocalCopy(Path):
    """A temporary copy of a URL, pipe or archive member. F-strings show its origin."""

    _origin: str

    def set_origin(self, origin: str) -> Self:
        self._origin = origin
        return self

    def __format__(self, format_spec: str) -> str:
        return getattr(self, "_origin", str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self),), vars(self)


def normalize_encoding(name: str) -> str:
    """Return the canonical name of a text encoding, or raise OptionError."""
    try:
        "".encode(name)
    except (LookupError, TypeError, ValueError):
        raise OptionError(f"`encoding` must name a text encoding; got {name!r}.") from None
    return codecs.lookup(name).name


def get_format_suffix(path: Path) -> str:
    """Return the lower-case suffix that precedes any compression suffix."""
    is_compressed = path.suffix.lower() in COMPRESSION_OPENERS
    return (Path(path.stem) if is_compressed else path).suffix.lower()


def check_expansion(path: Path, expanded_bytes: int, stored_bytes: int) -> None:
    """Raise InputError if `path` is a decompression bomb."""
    if expanded_bytes > max(UNCHECKED_EXPANSION_BYTES, MAX_EXPANSION_RATIO * stored_bytes):
        raise InputError(
            f"{path}: {stored_bytes:,} bytes expand to at least {expanded_bytes:,}, over the "
            f"limit of {MAX_EXPANSION_RATIO} to 1. If the content is really this repetitive, "
            "store it uncompressed."
        )


class _BoundedDecompressor(io.RawIOBase):
    """Applies `check_expansion` while a decompressing stream is read."""

    def __init__(self, stream: io.BufferedIOBase, path: Path) -> None:
        self._stream = stream
        self._path = path
        self._stored_bytes = path.stat().st_size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        while whence == os.SEEK_END and self.read(BLOCK_SIZE):
            pass  # finding the end decompresses everything, so it obeys the limit too
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        check_expansion(self._path, self._stream.tell(), self._stored_bytes)
        return self._stream.readinto(buffer)


@contextmanager
def open_bytes(path: Path) -> Iterator[tuple[io.BufferedReader, io.BufferedReader]]:
    """Open a file, and decompress it if it starts with a gzip, bzip2, xz or Zstandard signature.

    Yields:
        The decompressed stream, and the stored file, whose position measures progress.

    Raises:
        InputError: The file is unreadable, damaged or a decompression bomb.
    """
    try:
        with path.open("rb") as stored:
            signature = stored.peek(16)
            for suffix, pattern in _COMPRESSION_SIGNATURES.items():
                if pattern.match(signature):
                    with COMPRESSION_OPENERS[suffix](stored) as stream:
                        yield io.BufferedReader(_BoundedDecompressor(stream, path)), stored
                    return
            yield stored, stored
    except (OSError, *_DECOMPRESSION_ERRORS) as error:
        cause = getattr(error, "strerror", None) or f"the archive is damaged or truncated ({error})"
        raise InputError(f"{path}: {cause}.") from None


def probe_expansion(path: Path) -> None:
    """Raise InputError for a decompression bomb, before any time is spent on parsing it.

    Decompression stops once the ratio proves ordinary, which takes a few megabytes.
    """
    with open_bytes(path) as (stream, stored):
        while stream is not stored and stream.read(BLOCK_SIZE):
            if stream.tell() < _ORDINARY_RATIO * (stored.tell() - _READ_BUFFER_BYTES):
                return


def compute_file_digest(path: Path) -> str:
    """Return the SHA-256 of a file's stored bytes."""
    with open_bytes(path) as (_, stored):
        return hashlib.file_digest(stored, "sha256").hexdigest()


def read_blocks(
    path: Path,
    encoding: str,
    report_progress: CountCallback | None = None,
    handle_undecodable: Callable[[InputError, int], None] | None = None,
) -> Generator[str]:
    """Yield a file's text in blocks, with LF line endings and no byte order mark.

    Args:
        path: The file, which may be compressed.
        encoding: Its text encoding.
        report_progress: Called with the number of stored bytes that each block consumed.
        handle_undecodable: Called with the error and the number of undecodable bytes of a block.
            If it returns, those bytes become U+FFFD. By default the error is raised.
    """
    line_number, position = 1, 0
    with open_bytes(path) as (stream, stored):
        text_stream = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        try:
            while block := text_stream.read(BLOCK_SIZE):
                if (index := find_undecodable(block)) is not None:
                    error_line_number = line_number + block.count("\n", 0, index)
                    error = _make_decoding_error(f"{path}, line {error_line_number}", encoding)
                    block, byte_count = replace_undecodable(block)
                    is_wrong_encoding = byte_count > 2 + _MAX_REPLACED_FRACTION * len(block)
                    if handle_undecodable is None or is_wrong_encoding:
                        raise error
                    handle_undecodable(error, byte_count)
                yield block if position else block.removeprefix("\ufeff")
                line_number += block.count("\n")
                if report_progress:
                    report_progress(stored.tell() - position)
                position = stored.tell()
        except UnicodeError:
            raise _make_decoding_error(f"{path}", encoding) from None


def split_lines(blocks: Iterator[str], path: Path, max_length: int) -> Generator[tuple[int, str]]:
    """Yield each line's number and text, or raise InputError past `max_length` characters."""
    fragments: list[str] = []  # of the line that the previous block left unfinished
    line_number = 1
    for block in blocks:
        lines = block.split("\n")
        if sum(map(len, fragments)) + len(lines[0]) > max_length:
            raise make_line_length_error(path, line_number, max_length)
        unfinished = lines.pop()
        if lines:
            lines[0] = "".join([*fragments, lines[0]])
            fragments.clear()
        yield from enumerate(lines, line_number)
        line_number += len(lines)
        fragments.append(unfinished)
    if any(fragments):
        yield line_number, "".join(fragments)


def read_lines(path: Path, encoding: str) -> Generator[tuple[int, str]]:
    """Yield the number and text of each line of a file, without its line ending."""
    return split_lines(read_blocks(path, encoding), path, MAX_LINE_LENGTH)


def make_line_length_error(path: Path, line_number: int, max_length: int) -> InputError:
    return InputError(
        f"{path}, line {line_number}: the line is over {max_length:,} characters long."
    )


def find_undecodable(text: str) -> int | None:
    """Return the index of a surrogate (an undecoded byte) or else of a NUL, or None."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            return error.start
    index = text.find("\0")
    return index if index >= 0 else None


def replace_undecodable(text: str) -> tuple[str, int]:
    """Replace surrogates and NULs with U+FFFD, and count them."""
    return _UNDECODABLE.subn("\ufffd", text)


def _make_decoding_error(location: str, encoding: str) -> InputError:
    return InputError(
        f"{location}: these bytes are not {encoding} text. If it is a text file, set `encoding` "
        "(such as cp1252 or utf-16), or save it as UTF-8."
    )
