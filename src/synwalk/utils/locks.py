"""Inter-process locks on directories."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synwalk.errors import emit_warning


@contextmanager
def lock_directory(
    directory: Path, lock_path: Path | None = None, *, quiet: bool = False
) -> Iterator[None]:
    """Hold an exclusive lock on `directory`. The system releases it if the process is killed.

    Args:
        directory: The directory to lock.
        lock_path: The lock file. The default is in the system's temporary directory, which leaves
            no file in or beside `directory`.
        quiet: Emit no notice while waiting.
    """
    from filelock import FileLock, Timeout  # queries never lock

    user_id = os.getuid() if hasattr(os, "getuid") else 0
    key = hashlib.sha256(os.fsencode(f"{user_id} {directory.resolve()}")).hexdigest()
    lock = FileLock(lock_path or Path(tempfile.gettempdir(), f"synwalk-{key[:24]}.lock"))
    try:
        lock.acquire(blocking=quiet)
    except Timeout:
        emit_warning(f"Waiting for another run, which is using {directory}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
