"""Record which output files synwalk wrote, so that it replaces no others.

A hidden file in each output directory lists the size and checksum of every output. A file that was
edited afterwards no longer matches, and is the user's.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import xxhash

from synwalk.errors import OutputError
from synwalk.utils.locks import lock_directory
from synwalk.utils.output import write_atomically

OUTPUT_LOG = ".synwalk-outputs.json"


@contextmanager
def write_output(path: Path, *, force: bool = False, is_corpus: bool = False) -> Iterator[BinaryIO]:
    """Yield a binary file that atomically replaces `path`, and record it as synwalk's.

    Args:
        path: The output file. A compression suffix compresses it.
        force: Replace an existing file even if synwalk did not write it.
        is_corpus: The file is text to train on, so corpus readers must not skip it.

    Raises:
        OutputError: `path` is a file that synwalk did not write, or cannot be written.
    """
    check_replaceable(path, force=force)
    with write_atomically(path) as file:
        yield file
    entry = {"size": path.stat().st_size, "checksum": _hash_file(path), "corpus": is_corpus}
    with lock_directory(path.parent, quiet=True):
        entries = _read_log(path.parent) | {path.name: entry}
        existing = {name: entries[name] for name in entries if (path.parent / name).exists()}
        with write_atomically(path.parent / OUTPUT_LOG) as log:
            log.write(json.dumps(existing, indent=1).encode())


def check_replaceable(path: Path, *, force: bool = False) -> None:
    """Raise OutputError if `path` is a file that synwalk did not write, unless `force`."""
    if not force and path.is_file() and _find_entry(path) is None:
        raise OutputError(
            f"{path} exists and is not an unchanged output of synwalk, so it was not replaced. "
            "Choose another path, or pass `force=True`."
        )


def is_generated_file(path: Path) -> bool:
    """Return whether `path` is an unchanged export or report, which is no text to train on."""
    entry = _find_entry(path)
    return entry is not None and not entry.get("corpus")


def _find_entry(path: Path) -> dict[str, Any] | None:
    """Return the log's entry with the content of `path`, under any name in its directory."""
    entries = _read_log(path.parent).values()
    same_size = [entry for entry in entries if entry.get("size") == path.stat().st_size]
    if not same_size:
        return None
    checksum = _hash_file(path)
    return next((entry for entry in same_size if entry.get("checksum") == checksum), None)


def _read_log(directory: Path) -> dict[str, dict[str, Any]]:
    """Return the log's entries by file name. A missing or damaged log proves nothing."""
    try:
        log = json.loads((directory / OUTPUT_LOG).read_bytes())
        return {name: dict(entry) for name, entry in log.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _hash_file(path: Path) -> str:
    hasher: Any = xxhash.xxh3_128
    with path.open("rb") as file:
        return hashlib.file_digest(file, hasher).hexdigest()
