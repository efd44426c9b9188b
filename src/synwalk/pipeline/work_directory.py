"""The work directory: its layout, its lock, its size, and deleting what synwalk wrote in it.

synwalk.work            marks the directory as synwalk's
STAGE/HASH/             a task's records, with a marker file
synwalk-corpora/        for each model, the tasks that it was trained from
synwalk-indexes/ID/     indexes that queries build for one model
synwalk-scratch/        temporary files of the current run
"""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from synwalk.errors import OptionError
from synwalk.utils.locks import lock_directory
from synwalk.utils.output import WORK_MARKER, list_entries
from synwalk.utils.records import VALUES_FILE

CORPORA = "synwalk-corpora"
INDEXES = "synwalk-indexes"
SCRATCH = "synwalk-scratch"
TASK_MARKER = "synwalk.task"
_LOCK_FILE = "synwalk.lock"
_TASK_NAME = re.compile(r"[0-9a-f]{24}")
_WORK_BYTES_PER_TEXT_BYTE = 1.5  # for words alone; phrases take twice that


def resolve_work_directory(
    model_path: str | os.PathLike[str], work: str | os.PathLike[str] | None
) -> Path:
    """Return `work` or, by default, MODEL.work."""
    return Path(work or f"{Path(model_path).resolve()}.work")


def is_work_directory(directory: Path) -> bool:
    return (directory / WORK_MARKER).is_file()


def check_work_directory(directory: Path) -> None:
    """Raise OptionError unless `directory` is absent, empty or a work directory."""
    if not directory.exists() or is_work_directory(directory):
        return
    if not directory.is_dir() or list_entries(directory):
        raise OptionError(
            f"{directory} exists and is not a synwalk work directory, so it was not changed. "
            "Choose another with `work`."
        )


@contextmanager
def use_work_directory(directory: Path) -> Iterator[None]:
    """Create and lock the directory. A second run waits, then reuses the first one's results."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / WORK_MARKER).write_text("Intermediate results of synwalk. They can be deleted.\n")
    with lock_directory(directory, directory / _LOCK_FILE):
        shutil.rmtree(directory / SCRATCH, ignore_errors=True)  # left by a killed run
        try:
            yield
        finally:
            shutil.rmtree(directory / SCRATCH, ignore_errors=True)


def measure_directory_size(directory: Path) -> int:
    """Return the total size in bytes of the files under `directory`."""
    return sum(
        (parent / name).lstat().st_size for parent, _, names in directory.walk() for name in names
    )


def check_disk_space(directory: Path, text_bytes: float) -> None:
    """Raise OptionError if the results for a corpus of `text_bytes` cannot fit in `directory`."""
    required_bytes = _WORK_BYTES_PER_TEXT_BYTE * text_bytes
    free_bytes = shutil.disk_usage(directory).free
    if required_bytes <= free_bytes:
        return
    if required_bytes > free_bytes + measure_directory_size(directory):
        raise OptionError(
            f"This corpus needs at least {required_bytes / 1e9:.1f} GB in {directory}, and "
            f"{free_bytes / 1e9:.1f} GB are free. Free some space, or name another disk with "
            "`work`."
        )


def delete_tasks(directory: Path, keep: Collection[str] = ()) -> None:
    """Delete every task but those in `keep`, given as "stage/hash".

    Raises:
        OSError: A task could not be deleted. The others were.
    """
    failures = []
    for task_directory in list(_iter_task_directories(directory)):
        stage_directory = task_directory.parent
        if f"{stage_directory.name}/{task_directory.name}" in keep:
            continue
        try:
            _delete_task(task_directory)
            if not list_entries(stage_directory):
                shutil.rmtree(stage_directory)
        except OSError as error:
            failures.append(error)
    if failures:
        raise failures[0]


def delete_work_directory(directory: Path) -> int:
    """Delete what synwalk wrote, and the directory if nothing else is left. Return the bytes."""
    with lock_directory(directory, directory / _LOCK_FILE):
        initial_size = measure_directory_size(directory)
        delete_tasks(directory)
        for name in (CORPORA, INDEXES, SCRATCH):
            with suppress(FileNotFoundError):
                shutil.rmtree(directory / name)
    (directory / _LOCK_FILE).unlink(missing_ok=True)
    if list_entries(directory) == [directory / WORK_MARKER]:
        for path in directory.iterdir():
            path.unlink()
        with suppress(OSError):  # it may be the current directory, or a symbolic link
            directory.rmdir()
    return initial_size - measure_directory_size(directory)


def _iter_task_directories(directory: Path) -> Iterator[Path]:
    """Yield the directories that provably hold a task: each has a marker or a record."""
    for path in directory.glob("*/*/"):
        if not _TASK_NAME.fullmatch(path.name) or path.is_symlink() or path.parent.is_symlink():
            continue
        if (path / TASK_MARKER).is_file() or any(path.glob(f"{'[0-9]' * 6}/{VALUES_FILE}")):
            yield path


def _delete_task(task_directory: Path) -> None:
    """Delete the marker last, so that a partly deleted task is still recognised."""
    for path in task_directory.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
    shutil.rmtree(task_directory)
