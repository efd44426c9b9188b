"""The memory limit of a run. Large arrays that grow with the corpus are backed by files."""

import ctypes
import math
import os
import platform
import re
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from synwalk.errors import OptionError
from synwalk.utils.arrays import Array

_LIBRARY_OVERHEAD_BYTES = 200_000_000
_THREAD_OVERHEAD_BYTES = 200_000_000
_LIMIT_BYTES_PER_THREAD = 500_000_000  # so that the threads' buffers take under half of the limit
_DEFAULT_SPILL_BYTES = 256 << 20  # with no limit, larger arrays are backed by files
_SIZE = re.compile(r"(?i)\s*(?P<number>\d{1,9}(?:\.\d+)?)\s*(?P<prefix>[mgt])(?P<binary>i?)b?\s*")
_PREFIX_EXPONENTS = {"m": 2, "g": 3, "t": 4}


def parse_size(text: object) -> int:
    """Return the bytes in a size such as "4GB" or "800 MiB"."""
    if not (isinstance(text, str) and (match := _SIZE.fullmatch(text))):
        raise OptionError(f"`memory` must be a size, such as 4GB or 800MB; got {text!r}.")
    base = 1024 if match["binary"] else 1000
    return int(float(match["number"]) * base ** _PREFIX_EXPONENTS[match["prefix"].lower()])


@dataclass(frozen=True)
class MemoryBudget:
    """Allocates large arrays, and refuses work that cannot fit.

    Attributes:
        scratch_directory: Holds the files behind large arrays, which are deleted with the arrays.
            With None, all arrays are in memory.
        limit_bytes: The `memory` option, or None.
    """

    scratch_directory: Path | None = None
    limit_bytes: int | None = None

    def limit_thread_count(self, thread_count: int) -> int:
        """Return how many of `thread_count` threads the limit allows."""
        if self.limit_bytes is None:
            return thread_count
        return max(min(thread_count, self.limit_bytes // _LIMIT_BYTES_PER_THREAD), 1)

    def check_capacity(self, allocation_bytes: float, operation_name: str) -> None:
        """Raise OptionError if `allocation_bytes` plus the fixed overhead cannot fit.

        The bound is `limit_bytes` or, without one, the machine's physical memory.
        """
        required_bytes = allocation_bytes + _LIBRARY_OVERHEAD_BYTES + _THREAD_OVERHEAD_BYTES
        requirement = f"{operation_name} needs at least {required_bytes / 1e9:.2f} GB"
        if self.limit_bytes is not None and required_bytes > self.limit_bytes:
            raise OptionError(
                f"{requirement}, and `memory` is {self.limit_bytes / 1e9:.2f} GB. "
                "Raise it, or make the job smaller."
            )
        if required_bytes > (physical_bytes := _measure_physical_memory()):
            raise OptionError(
                f"{requirement}, and this computer has {physical_bytes / 1e9:.2f} GB. "
                "Make the job smaller."
            )

    def release_heap(self) -> None:
        """Return freed memory to the system. glibc would keep it, against the next stage's use."""
        if self.limit_bytes is not None and platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)

    def allocate_array(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        """Return an uninitialized array, backed by a file if it is large."""
        byte_count = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
        if not self._should_spill(byte_count):
            return np.empty(shape, dtype)
        with tempfile.TemporaryFile(dir=self.scratch_directory) as file:
            if hasattr(os, "posix_fallocate"):  # a full disk is then an error now, not a SIGBUS
                os.posix_fallocate(file.fileno(), 0, byte_count)
            return np.asarray(np.memmap(file, dtype, "r+", shape=shape))

    def concatenate_chunks(self, chunks: Iterable[Sequence[Array]]) -> list[Array]:
        """Concatenate several arrays at once. Each chunk has the next rows of every array."""
        with ExitStack() as stack:
            builders: list[_ArrayBuilder] = []
            for chunk in chunks:
                builders = builders or [_ArrayBuilder(rows) for rows in chunk]
                for builder, rows in zip(builders, chunk, strict=True):
                    byte_count = builder.byte_count + rows.nbytes
                    if builder.file is None and self._should_spill(byte_count):
                        builder.file = stack.enter_context(
                            tempfile.TemporaryFile(dir=self.scratch_directory)
                        )
                    builder.append_rows(rows)
            return [builder.build_array() for builder in builders]

    def _should_spill(self, byte_count: int) -> bool:
        threshold = self.limit_bytes // 100 if self.limit_bytes else _DEFAULT_SPILL_BYTES
        return self.scratch_directory is not None and byte_count > threshold


class _ArrayBuilder:
    """Accumulates rows in memory or, once `file` is set, in that file."""

    def __init__(self, prototype: Array) -> None:
        self.file: IO[bytes] | None = None
        self.byte_count = 0
        self._dtype = prototype.dtype
        self._row_shape = prototype.shape[1:]
        self._chunks: list[Array] = []

    def append_rows(self, rows: Array) -> None:
        self._chunks.append(np.ascontiguousarray(rows, self._dtype))
        self.byte_count += rows.nbytes
        if self.file:
            self.file.writelines(chunk.reshape(-1).view(np.uint8).data for chunk in self._chunks)
            self._chunks.clear()

    def build_array(self) -> Array:
        if self.file is None:
            chunks, self._chunks = self._chunks, []
            return np.concatenate(chunks)
        self.file.flush()
        return np.asarray(np.memmap(self.file, self._dtype, "r+")).reshape(-1, *self._row_shape)


def _measure_physical_memory() -> float:
    """Return the machine's memory in bytes, or infinity where the system does not report it."""
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
