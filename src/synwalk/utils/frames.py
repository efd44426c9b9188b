"""Iterate over the data frames, columns and Arrow objects of any library as Python values."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from synwalk.errors import InputError

_SLICE_ROWS = 4096


def is_missing(value: object) -> bool:
    """Return whether `value` is None, NaN, `pandas.NA` or `pandas.NaT`."""
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def is_iterable_source(source: object) -> bool:
    """Return whether `iterate_values` accepts `source`."""
    return isinstance(source, Iterable) or _iterate_frame(source) is not None


def iterate_values(source: Any) -> Iterator[Any]:
    """Yield the rows of a frame as dicts, the values of a column, or the items of an iterable.

    An iterable of frames or columns, such as `pandas.read_csv(chunksize=...)`, is concatenated.
    """
    values = _iterate_frame(source)
    if values is not None:
        yield from values
        return
    for item in source:
        values = None if isinstance(item, str | dict | list) else _iterate_frame(item)
        if values is None:
            yield item
        else:
            yield from values


def iterate_items(source: Any) -> Iterator[Any]:
    """Like `iterate_values`, but yield "" for a missing value, so that rows stay aligned."""
    return ("" if is_missing(value) else value for value in iterate_values(source))


def _iterate_frame(source: Any) -> Iterator[Any] | None:
    """Return a lazy iterator over a frame or column, or None for any other object."""
    if type(source).__module__ in ("builtins", "numpy") or isinstance(source, os.PathLike):
        return None
    import narwhals

    if (pyarrow := sys.modules.get("pyarrow")) is not None:
        if isinstance(source, pyarrow.RecordBatch):
            source = pyarrow.Table.from_batches([source])
        elif isinstance(source, pyarrow.Array):
            source = pyarrow.chunked_array([source])
        elif hasattr(source, "to_batches") and not isinstance(source, pyarrow.Table):
            return _iterate_batches(source)  # a dataset or scanner
    try:
        frame = narwhals.from_native(source, allow_series=True, pass_through=True)
    except narwhals.exceptions.DuplicateError as error:
        raise InputError(f"The data frame has duplicate column names. {error}") from None
    is_frame = isinstance(frame, narwhals.DataFrame | narwhals.LazyFrame | narwhals.Series)
    return _iterate_slices(frame) if is_frame else None


def _iterate_batches(dataset: Any) -> Iterator[Any]:
    yield from iterate_values(dataset.to_batches())


def _iterate_slices(frame: Any) -> Iterator[Any]:
    import narwhals

    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    for start in range(0, len(frame), _SLICE_ROWS):
        rows = frame[start : start + _SLICE_ROWS]
        yield from rows.to_list() if isinstance(rows, narwhals.Series) else rows.rows(named=True)
