"""The stage cache. A task's result is a directory named by a hash of all its inputs.

A rerun therefore reuses every result that is still valid, and never one of changed input. Each of a
task's records appears by one rename, so an interrupted task resumes after its last whole record.
"""

import hashlib
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from synwalk.pipeline.work_directory import SCRATCH, TASK_MARKER
from synwalk.runtime.progress import ProgressCallback, ProgressReporter
from synwalk.runtime.runtime import Runtime
from synwalk.utils.records import is_intact_record, load_record, save_record
from synwalk.utils.version import compute_code_version

_MAX_OPEN_FILES = 10_240
_COMPLETION_FILE = "done"  # contains the number of records
_CHECKPOINTS = "checkpoints"


@dataclass(frozen=True)
class CachedResult[T]:
    """A result, and the key by which later tasks list it among their inputs."""

    key: str
    value: T


class StageCache:
    """Runs tasks, or maps their results from an earlier run.

    Attributes:
        directory: The work directory.
        runtime: The run's resources, without a stage's progress reporter.
    """

    def __init__(
        self, directory: Path, runtime: Runtime, callback: ProgressCallback | None
    ) -> None:
        self.directory = directory
        self.runtime = runtime
        self._callback = callback
        self._code_version = compute_code_version()
        self._has_computed = False
        self._finished_stages: set[Path] = set()
        _raise_open_file_limit()
        self._scratch_directory = directory / SCRATCH
        self._scratch_directory.mkdir(parents=True, exist_ok=True)
        # A file, so that tasks that run on a cluster's workers are recorded too.
        self._used_tasks_directory = Path(tempfile.mkdtemp(dir=self._scratch_directory))

    def __getstate__(self) -> dict[str, object]:
        """Pickle for a cluster's worker, which has no progress callback."""
        self._has_computed = True
        return vars(self) | {"_callback": None}

    def list_used_tasks(self) -> list[str]:
        """Return "stage/hash" for each task that this run computed or reused."""
        return sorted(path.name.replace(" ", "/") for path in self._used_tasks_directory.iterdir())

    @contextmanager
    def open_scratch_directory(self) -> Iterator[Path]:
        """Yield a temporary directory inside the work directory."""
        with tempfile.TemporaryDirectory(
            dir=self._scratch_directory, ignore_cleanup_errors=True
        ) as name:
            yield Path(name)

    @contextmanager
    def open_stage(self, title: str) -> Iterator[Runtime]:
        """Yield a runtime that reports the tasks run inside the block as one stage."""
        reporter = ProgressReporter(title, self._callback)
        self._has_computed = False
        self.runtime.memory.release_heap()
        reporter.start_stage(None)
        try:
            yield replace(self.runtime, progress=reporter)
        except BaseException:
            reporter.cancel_stage()
            raise
        reporter.finish_stage(reused=not self._has_computed)

    def run_stage[T](
        self, title: str, inputs: object, record_type: type[T], compute: Callable[[Runtime], T]
    ) -> CachedResult[T]:
        """Run a stage that has one task with one record. Its runtime has a checkpoint directory."""
        name = title.lower().replace(" ", "-")
        task_directory = self._locate_task(name, inputs)
        if task_directory in self._finished_stages:  # two stages of this run depend on it
            return _load_result(record_type, task_directory, 0)
        with self.open_stage(title) as runtime:
            checkpoint_directory = task_directory / _CHECKPOINTS
            stage_runtime = replace(runtime, checkpoint_directory=checkpoint_directory)
            (result,) = self.run_task(
                name, inputs, record_type, lambda: [lambda: compute(stage_runtime)]
            )
        self._finished_stages.add(task_directory)
        return result

    def run_task[T](
        self,
        name: str,
        inputs: object,
        record_type: type[T],
        list_producers: Callable[[], Iterable[Callable[[], T]]],
        threaded: bool = False,
    ) -> list[CachedResult[T]]:
        """Return a task's records, mapped from disk. Missing and damaged ones are computed.

        Args:
            name: The name of the stage's directory.
            inputs: Everything that the result depends on, as JSON values or dataclasses.
            record_type: A dataclass whose fields are arrays or JSON values.
            list_producers: Returns one function for each record. Not called on a cache hit.
            threaded: Run several producers at once.
        """
        task_directory = self._locate_task(name, inputs)
        (self._used_tasks_directory / f"{name} {task_directory.name}").touch()

        def produce_record(indexed_producer: tuple[int, Callable[[], T]]) -> None:
            index, produce = indexed_producer
            record_directory = _locate_record(task_directory, index)
            if not is_intact_record(record_directory):
                shutil.rmtree(record_directory, ignore_errors=True)
                self._save_record(produce(), record_directory)

        record_count = _count_complete_records(task_directory)
        if record_count is None:
            self._has_computed = True
            task_directory.mkdir(parents=True, exist_ok=True)
            (task_directory / TASK_MARKER).touch()
            map_producers = self.runtime.executor.map_lazy if threaded else map
            record_count = len(list(map_producers(produce_record, enumerate(list_producers()))))
            shutil.rmtree(task_directory / _CHECKPOINTS, ignore_errors=True)
            (task_directory / _COMPLETION_FILE).write_text(f"{record_count}\n")
        return [_load_result(record_type, task_directory, index) for index in range(record_count)]

    def _save_record(self, record: object, record_directory: Path) -> None:
        with self.open_scratch_directory() as scratch_directory:
            save_record(record, scratch_directory / "record")
            try:
                (scratch_directory / "record").rename(record_directory)
            except OSError:
                # A cluster may run a task twice, and the other worker may have finished first.
                if not is_intact_record(record_directory):
                    raise

    def _locate_task(self, name: str, inputs: object) -> Path:
        text = json.dumps([self._code_version, name, inputs], default=asdict)
        return self.directory / name / hashlib.sha256(text.encode()).hexdigest()[:24]


def _locate_record(task_directory: Path, index: int) -> Path:
    return task_directory / f"{index:06}"


def _load_result[T](record_type: type[T], task_directory: Path, index: int) -> CachedResult[T]:
    path = _locate_record(task_directory, index)
    return CachedResult(f"{task_directory.name}/{path.name}", load_record(record_type, path))


def _count_complete_records(task_directory: Path) -> int | None:
    """Return the number of records, or None if the task is unfinished or damaged."""
    try:
        record_count = int((task_directory / _COMPLETION_FILE).read_text())
    except (FileNotFoundError, ValueError):
        return None
    directories = sorted(task_directory.glob("[0-9]*"))
    is_complete = len(directories) == record_count and all(map(is_intact_record, directories))
    return record_count if is_complete else None


def _raise_open_file_limit() -> None:
    """Each mapped array holds a file descriptor, and some systems default to 256 of them."""
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft_limit < _MAX_OPEN_FILES:
            new_limit = _MAX_OPEN_FILES if hard_limit < 0 else min(_MAX_OPEN_FILES, hard_limit)
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (new_limit, hard_limit))
