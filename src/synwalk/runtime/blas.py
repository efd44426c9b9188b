"""Limit BLAS to one thread per call.

With more threads, the order of its sums changes, and so do a model's bytes.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
from threadpoolctl import threadpool_limits


class _ProcessLimit:
    """A reference-counted limit for the process.

    OpenBLAS has one setting per process, and only the thread that changed it may restore it. A
    dedicated thread therefore holds the limit from the first run's start to the last run's end.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reference_count = 0
        self._exit_stack = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._reference_count:
                owner_thread = self._exit_stack.enter_context(ThreadPoolExecutor(1))
                limit = ExitStack()
                self._exit_stack.callback(lambda: owner_thread.submit(limit.close).result())
                owner_thread.submit(lambda: limit.enter_context(threadpool_limits(1))).result()
            self._reference_count += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._reference_count -= 1
            if not self._reference_count:
                self._exit_stack.close()


_PROCESS_LIMIT = _ProcessLimit()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread inside the block."""
    with _PROCESS_LIMIT, threadpool_limits(1):  # MKL and OpenMP have a setting for each thread
        yield


def limit_blas_in_thread() -> None:
    """Limit BLAS for the rest of the calling thread's life. For a pool's initializer."""
    threadpool_limits(1)


def warm_blas_buffers() -> None:
    """Page in OpenBLAS's buffers before many products of narrow matrices.

    Its AVX2 kernels prefetch past the part of the buffers that such products fill, and run at half
    speed until those pages exist.
    """
    np.ones((64, 512), np.float32) @ np.ones((512, 64), np.float32)
