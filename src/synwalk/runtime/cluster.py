"""Run a stage's tasks on Dask workers that share the work directory.

The workers run the same functions as a local run. Large arrays never cross the network: each is
pickled as the name of a file in the work directory, which the worker maps.
"""

import io
import pickle
import tempfile
import threading
import uuid
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from numba.core.dispatcher import Dispatcher
from threadpoolctl import threadpool_limits

from synwalk.errors import OptionError, TrainingError, emit_warning, make_missing_extra_error
from synwalk.runtime.executor import Executor, iter_ordered_results
from synwalk.runtime.memory import MemoryBudget
from synwalk.runtime.progress import ProgressReporter
from synwalk.utils.array_files import MIN_MAPPED_BYTES, map_array, save_array
from synwalk.utils.arrays import Array
from synwalk.utils.version import compute_code_version

try:
    import cloudpickle
    import distributed
except ImportError:
    raise make_missing_extra_error("`scheduler` needs Dask", "dask") from None

_TIMEOUT_SECONDS = 5
_PENDING_TASKS_PER_THREAD = 4


class DaskExecutor(Executor):
    """Local threads, and a Dask cluster for `map_distributed`."""

    def __init__(self, thread_count: int, scratch_directory: Path, scheduler: Any) -> None:
        """`scheduler` is an address, a Dask cluster or a Dask client."""
        super().__init__(thread_count)
        self._scratch_directory = scratch_directory
        self._scheduler = scheduler

    def __enter__(self) -> Self:
        self._client = self._connect_client()
        try:
            if not self._client.nthreads():
                emit_warning("The Dask scheduler has no workers yet. Waiting for one.")
                self._client.wait_for_workers(1)
            self._scratch_directory.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._scratch_directory) as probe:
                self._client.run(_check_worker, Path(probe.name).resolve(), compute_code_version())
        except BaseException:
            self._close_client()
            raise
        return super().__enter__()

    def __exit__(self, *_: object) -> None:
        self._close_client()
        super().__exit__()

    def map_distributed[T, R](
        self, function: Callable[[T], R], items: Sequence[T], threaded: bool = False
    ) -> Iterator[R]:
        with tempfile.TemporaryDirectory(
            dir=self._scratch_directory, ignore_cleanup_errors=True
        ) as job_directory:
            job_path = Path(job_directory, "job").resolve()
            with job_path.open("wb") as file:
                pickler = _JobPickler(file, job_path.parent)
                pickler.dump((function, items))
            code_version = compute_code_version()

            def submit_task(index: int) -> Any:
                return self._client.submit(_run_task, job_path, code_version, index, pure=False)

            buffer_size = _PENDING_TASKS_PER_THREAD * max(sum(self._client.nthreads().values()), 1)
            try:
                for response in iter_ordered_results(submit_task, range(len(items)), buffer_size):
                    result, progress = pickle.loads(response)
                    for reporter in pickler.reporters:
                        reporter.report_progress(progress)
                    yield result
            except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
                raise TrainingError(
                    f"The cluster lost a task: {error} Run the same command to resume."
                ) from None

    def _connect_client(self) -> Any:
        if isinstance(self._scheduler, distributed.Client):
            return self._scheduler
        try:
            return distributed.Client(
                self._scheduler, timeout=_TIMEOUT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise OptionError(f"No Dask scheduler answers at {self._scheduler}: {error}.") from None

    def _close_client(self) -> None:
        if self._client is not self._scheduler:
            self._client.close()


class _JobPickler(cloudpickle.Pickler):
    """Pickles large arrays by file name, and the run's resources as a worker's equivalents."""

    def __init__(self, file: Any, array_directory: Path | None) -> None:
        """Large arrays that are not mapped from a named file are saved in `array_directory`."""
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.reporters: list[ProgressReporter] = []
        self._array_directory = array_directory

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.nbytes > MIN_MAPPED_BYTES:
            return self._reduce_array(value)
        if isinstance(value, Dispatcher):  # by name, so that the worker uses its compiled code
            return resolve_name, (f"{value.py_func.__module__}:{value.py_func.__name__}",)
        if isinstance(value, ProgressReporter):
            self.reporters.append(value)
            return _TaskProgressCounter, ()
        if isinstance(value, MemoryBudget):
            return MemoryBudget, ()
        if isinstance(value, Executor):
            return _get_worker_executor, ()
        if isinstance(value, distributed.Client | distributed.deploy.Cluster):  # in the config
            return type(None), ()
        if isinstance(value, Path):  # a worker has its own current directory
            return Path, (str(value.absolute()),)
        if isinstance(value, zipfile.Path):
            return zipfile.Path, (Path(str(value.root.filename)), value.at)
        return super().reducer_override(value)

    def _reduce_array(self, array: Array) -> Any:
        base: Any = array
        while isinstance(base.base, np.ndarray):
            base = base.base
        if isinstance(base, np.memmap) and base.filename and array.flags.c_contiguous:
            offset = base.offset + array.ctypes.data - base.ctypes.data
            return _map_file_range, (Path(base.filename), array.dtype, offset, array.shape)
        if self._array_directory is None:
            return NotImplemented
        path = self._array_directory / f"{uuid.uuid4().hex}.npy"
        save_array(array, path)
        return map_array, (path,)


def _map_file_range(path: Path, dtype: Any, offset: int, shape: tuple[int, ...]) -> Array:
    return np.asarray(np.memmap(path, dtype, "c", offset, shape))


class _TaskProgressCounter(ProgressReporter):
    """Sums each task's progress, which is returned with its result."""

    thread_state = threading.local()

    def report_progress(self, amount: float = 1) -> None:
        self.thread_state.progress += amount


@cache
def _get_worker_executor() -> Executor:
    threadpool_limits(1)
    return Executor(1)


def _check_worker(shared_path: Path, code_version: str) -> None:
    if not shared_path.exists():
        raise OptionError(
            f"A Dask worker cannot see the work directory ({shared_path.parent}). Put it, and the "
            "corpus, on storage that all workers have under the same path, and name it with `work`."
        )
    if code_version != compute_code_version():
        raise OptionError("A Dask worker has another version of synwalk. Install the same one.")


@lru_cache(1)
def _load_job(job_path: Path, code_version: str) -> Any:
    _check_worker(job_path, code_version)
    _get_worker_executor()
    return pickle.loads(job_path.read_bytes())


def _run_task(job_path: Path, code_version: str, index: int) -> bytes:
    function, items = _load_job(job_path, code_version)
    _TaskProgressCounter.thread_state.progress = 0
    result = function(items[index])
    response = io.BytesIO()
    _JobPickler(response, None).dump((result, _TaskProgressCounter.thread_state.progress))
    return response.getvalue()
