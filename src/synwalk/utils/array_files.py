"""Arrays on disk: writing, memory mapping, checksums, and dataclasses that load them lazily."""

import dataclasses
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from synwalk.utils.arrays import Array

type ArrayLoader = Callable[[], Array]

MIN_MAPPED_BYTES = 1 << 18
"""Smaller files are read, because each memory map holds a file descriptor."""


def save_array(array: Array, path: Path) -> None:
    """Write a .npy file. Unlike `np.save`, report a full disk with its errno."""
    array = np.ascontiguousarray(array)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.reshape(-1).view(np.uint8).data)


def map_array(path: Path) -> Array:
    """Map a .npy file copy-on-write, so that Numba treats it as any writable array."""
    is_large = path.stat().st_size > MIN_MAPPED_BYTES
    return np.asarray(np.load(path, mmap_mode="c" if is_large else None))


def compute_checksum(array: Array) -> str:
    """Return 16 hexadecimal digits: the XXH3 hash of the array's dtype, shape and data."""
    array = np.ascontiguousarray(array)
    hasher = xxhash.xxh3_64(f"{array.dtype.str} {array.shape}".encode())
    hasher.update(array.reshape(-1).view(np.uint8).data)
    return hasher.hexdigest()


def make_lazy_record[T](
    record_type: type[T], values: Mapping[str, Any], loaders: Mapping[str, ArrayLoader]
) -> T:
    """Return an instance of a dataclass whose array fields are loaded on first access.

    Args:
        record_type: The dataclass. Its `__post_init__` is not called.
        values: The fields that are known now. Fields in neither mapping get their defaults.
        loaders: For each other field, a function that verifies and returns its array.
    """
    base_type: Any = record_type
    record: Any = object.__new__(_make_lazy_type(base_type))
    for field in dataclasses.fields(record):
        if field.name in values:
            vars(record)[field.name] = values[field.name]
        elif field.name not in loaders:
            factory = field.default_factory
            vars(record)[field.name] = factory() if callable(factory) else field.default
    vars(record)["_loaders"] = loaders
    return record


class _LazyField:
    """A non-data descriptor: once it stores the array, the instance's attribute hides it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, record: Any, _owner: object = None) -> Any:
        if record is None:
            return self
        array = vars(record)[self._name] = record._loaders[self._name]()
        return array


@cache
def _make_lazy_type(record_type: Any) -> type:
    field_names = [field.name for field in dataclasses.fields(record_type)]

    def reduce_record(record: Any) -> tuple[Any, ...]:
        """Pickle as the plain dataclass, with every array."""
        values = {name: getattr(record, name) for name in field_names}
        return _construct_record, (record_type, values)

    members: dict[str, Any] = {name: _LazyField(name) for name in field_names}
    return type(record_type.__name__, (record_type,), members | {"__reduce__": reduce_record})


def _construct_record(record_type: Any, values: dict[str, Any]) -> Any:
    return record_type(**values)
