"""Write files atomically, and identify synwalk's own directories."""

import bz2
import gzip
import lzma
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from compression import zstd

from synwalk.errors import OutputError

MODEL_MANIFEST = "synwalk.json"
WORK_MARKER = "synwalk.work"

COMPRESSION_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_SYSTEM_FILE_NAMES = frozenset({".ds_store", "desktop.ini", "thumbs.db", ".directory"})


def is_system_file(name: str) -> bool:
    """Return whether a file manager creates files named `name`, as Finder does .DS_Store."""
    return name.lower() in _SYSTEM_FILE_NAMES or name.startswith("._")


def list_entries(directory: Path) -> list[Path]:
    """Return the entries of `directory`, without a file manager's own files."""
    return [path for path in directory.iterdir() if not is_system_file(path.name)]


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` on success, compressed according to its suffix.

    For a path that the user chose, use `provenance.write_output`, which protects existing files.

    Raises:
        OutputError: The file cannot be written.
    """
    if path.exists() and not path.is_file():
        raise OutputError(f"{path} is a directory or a device. Name a file.")
    staging_path = path.with_name(f".{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with COMPRESSION_OPENERS.get(path.suffix.lower(), open)(staging_path, "wb") as file:
                yield file
            staging_path.replace(path)
        finally:
            staging_path.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{path}: {error.strerror}.") from error
