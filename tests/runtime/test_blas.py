import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from synwalk.runtime.runtime import open_runtime


def get_blas_thread_counts(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_has_one_thread_until_the_last_run_ends():
    second_started, first_ended = threading.Event(), threading.Event()

    def run_second():
        with open_runtime(2) as runtime:
            second_started.set()
            first_ended.wait()
            in_pool = runtime.executor.map_items(get_blas_thread_counts, range(2))
            return [get_blas_thread_counts(), *in_pool]

    initial_counts = get_blas_thread_counts()
    if initial_counts == {1}:
        pytest.skip("BLAS has one thread anyway")
    with ThreadPoolExecutor(1) as pool:
        with open_runtime(2):
            future = pool.submit(run_second)
            second_started.wait()
        first_ended.set()
        assert future.result() == [{1}] * 3
        assert get_blas_thread_counts() == initial_counts
