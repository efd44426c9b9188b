"""Packed strings, offsets and batches."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def pack_strings(strings: Sequence[str]) -> Array:
    """Return the strings as uint8 UTF-8, each followed by a line feed. None may contain one."""
    return np.frombuffer("\n".join([*strings, ""]).encode(), np.uint8)


def unpack_strings(packed: Array) -> list[str]:
    """Invert `pack_strings`."""
    return packed.tobytes().decode().split("\n")[:-1]


def compute_string_offsets(packed: Array) -> Array:
    """Return the byte offset of each packed string, and the total size: (n + 1,)."""
    return np.append(0, np.flatnonzero(packed == ord("\n")) + 1)


def select_strings(packed: Array, offsets: Array, rows: Array) -> list[str]:
    """Decode only the strings at `rows`. `offsets` comes from `compute_string_offsets`."""
    data = packed.data
    spans = zip(offsets[rows].tolist(), offsets[rows + 1].tolist(), strict=True)
    return b"".join([data[start:end] for start, end in spans]).decode().split("\n")[:-1]


def compute_offsets(lengths: Array | Sequence[int]) -> Array:
    """Return 0 followed by the cumulative sums of `lengths`: (n + 1,) int64."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def split_by_offsets(offsets: Array, target_size: int) -> list[tuple[int, int]]:
    """Return (start, end) ranges of consecutive items that each span about `target_size`."""
    cuts = np.searchsorted(offsets, np.arange(target_size, offsets[-1], target_size))
    bounds = np.unique(np.concatenate([[0], cuts, [len(offsets) - 1]])).tolist()
    return list(pairwise(bounds))


def find_sorted(keys: Array, query_keys: Array) -> Array:
    """Return the index of each of `query_keys` in the sorted `keys`, or -1 if it is absent."""
    indices = np.full(len(query_keys), -1)
    if len(keys):
        order = np.argsort(query_keys)  # sorted queries have far fewer cache misses
        sorted_queries = query_keys[order]
        candidates = np.minimum(np.searchsorted(keys, sorted_queries), len(keys) - 1)
        indices[order] = np.where(keys[candidates] == sorted_queries, candidates, -1)
    return indices


def find_run_offsets(values: Array) -> Array:
    """Return the start of each run of equal values, followed by `len(values)`."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return np.concatenate([[0], changes, [len(values)]])[: len(values) + 1]


def make_batch_slices(length: int, batch_size: int) -> list[slice]:
    """Return consecutive slices of at most `batch_size` items that cover `range(length)`."""
    starts = range(0, length, batch_size)
    return [slice(start, min(start + batch_size, length)) for start in starts]
