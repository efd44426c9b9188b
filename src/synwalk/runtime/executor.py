"""The thread pool of a run.

Work is partitioned before it is submitted, so the number of threads never changes a result.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Self

from synwalk.runtime.blas import limit_blas_in_thread, limit_blas_threads


def count_available_cores() -> int:
    return os.process_cpu_count() or 1


class Executor:
    """A thread pool. Inside its `with` block, each BLAS call uses one thread."""

    def __init__(self, thread_count: int | None = None) -> None:
        self.thread_count = thread_count or count_available_cores()
        self._pool = ThreadPoolExecutor(self.thread_count, initializer=limit_blas_in_thread)
        self._exit_stack = ExitStack()

    def __enter__(self) -> Self:
        self._exit_stack.enter_context(limit_blas_threads())
        self._exit_stack.callback(self._pool.shutdown, cancel_futures=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._exit_stack.close()

    def map_items[T, R](self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Return the results in the order of `items`. `function` must not use this executor."""
        if self.thread_count == 1 or len(items) <= 1:
            return [function(item) for item in items]
        return list(self._pool.map(function, items))

    def map_lazy[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield the results in order, holding only a few for each thread in memory."""
        return iter_ordered_results(
            lambda item: self._pool.submit(function, item), items, 2 * self.thread_count
        )

    def map_distributed[T, R](
        self, function: Callable[[T], R], items: Sequence[T], threaded: bool = False
    ) -> Iterator[R]:
        """As `map_lazy`, for work that a cluster may run: `function` has no effect in memory.

        With `threaded`, `function` uses this executor itself, so local calls run one at a time.
        """
        return map(function, items) if threaded else self.map_lazy(function, items)


def iter_ordered_results[T](
    submit: Callable[[T], Any], items: Iterable[T], buffer_size: int
) -> Iterator[Any]:
    """Yield the results of the futures that `submit` returns, with `buffer_size` of them pending.

    This is `Executor.map(buffersize=)` for any kind of future: Dask's executor lacks it.
    """
    pending: deque[Future[Any]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) > buffer_size:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
