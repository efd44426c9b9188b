"""Turn document fields into the groups and controls of a regression."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from synwalk.analysis.documents import FieldColumn
from synwalk.errors import QueryError, check_number
from synwalk.utils.arrays import Array

MAX_GROUP_COUNT = 100
MAX_CONTROL_LEVEL_COUNT = 300
_MAX_DISCRETE_COUNT = 12  # a field with more distinct numbers is continuous
_MISSING_MARKERS = frozenset({"na", "n/a", "nan", "null", "none"})  # among numbers only
_LISTED_GROUP_COUNT = 20


@dataclass(frozen=True)
class Covariate:
    """A categorical or numeric variable over all documents.

    Attributes:
        name: The field's name.
        levels: The names of the categories; empty for a numeric covariate.
        values: (documents,) indices into `levels` with -1 for missing, or standardized float64
            values with NaN for missing.
        is_ordered: Whether the levels are numbers or bins in ascending order.
    """

    name: str
    levels: list[str]
    values: Array
    is_ordered: bool = False

    def find_present(self) -> Array:
        """Return a mask of the documents that have a value."""
        return np.asarray(self.values >= 0 if self.levels else ~np.isnan(self.values))


def encode_groups(
    name: str, column: FieldColumn, width: float | None, only: Sequence[str]
) -> Covariate:
    """Return the groups of a field: its values, or bins of `width` if it is continuous.

    Raises:
        QueryError: `width` is given for a non-numeric field, or `only` names no group.
    """
    numbers = _parse_numbers(column.values)
    if numbers is None:
        if width is not None:
            text = next((value for value in column.values if _parse_number(value) is None), "")
            raise QueryError(f"`width` needs numbers, but {name!r} has the value {text[:30]!r}.")
        labels, levels = column.values, sorted(column.values)
    else:
        labels = _label_numbers(column.values, numbers, width)
        levels = list(dict.fromkeys(filter(None, (labels[row] for row in np.argsort(numbers)))))
    if not levels:
        raise QueryError(f"The field {name!r} is empty in every document.")
    indices = [_find_level(str(level), levels) for level in only] or list(range(len(levels)))
    index_by_level = {levels[index]: rank for rank, index in enumerate(indices)}
    level_by_code = np.array([*(index_by_level.get(label, -1) for label in labels), -1])
    is_ordered = numbers is not None and indices == sorted(indices)
    return Covariate(name, list(index_by_level), level_by_code[column.codes], is_ordered)


def encode_control(name: str, column: FieldColumn) -> Covariate:
    """Return a field as a linear control if it is continuous, and otherwise as categories.

    Raises:
        QueryError: The field has more than `MAX_CONTROL_LEVEL_COUNT` categories.
    """
    numbers = _parse_numbers(column.values)
    if numbers is not None and _is_continuous(numbers):
        values = np.append(numbers, np.nan)[column.codes]
        return Covariate(name, [], (values - np.nanmean(values)) / np.nanstd(values))
    if len(column.values) > MAX_CONTROL_LEVEL_COUNT:
        raise QueryError(
            f"The `control` field {name!r} has {len(column.values):,} categories; the limit is "
            f"{MAX_CONTROL_LEVEL_COUNT}. If it identifies authors or sources, use it as `cluster`."
        )
    return encode_groups(name, column, None, ())


def _find_level(level: str, levels: list[str]) -> int:
    if level not in levels:
        known_levels = ", ".join(levels[:_LISTED_GROUP_COUNT])
        raise QueryError(f"There is no group {level!r}. There are: {known_levels}.")
    return levels.index(level)


def _parse_number(text: str) -> float | None:
    """Return a finite number, NaN for a missing-value marker, or None for other text."""
    if text.lower() in _MISSING_MARKERS:
        return math.nan
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None


def _parse_numbers(values: Sequence[str]) -> Array | None:
    """Return `values` as float64, or None unless the field is numeric."""
    numbers = []
    for value in values:
        if (number := _parse_number(value)) is None:
            return None
        numbers.append(number)
    return None if np.isnan(numbers).all() else np.array(numbers)


def _is_continuous(numbers: Array) -> bool:
    return len(np.unique(numbers[~np.isnan(numbers)])) > _MAX_DISCRETE_COUNT


def _label_numbers(values: Sequence[str], numbers: Array, width: float | None) -> list[str]:
    """Return each number's bin or, for a discrete field, its text in `values`; "" for NaN."""
    if width is not None:
        width = check_number("width", width, 1e-9, 1e18)
    elif _is_continuous(numbers):
        width = _choose_bin_width(np.nanmax(numbers) - np.nanmin(numbers))
    labels = []
    for value, number in zip(values, numbers.tolist(), strict=True):
        if math.isnan(number):
            labels.append("")
        else:
            labels.append(value if width is None else _format_bin(number, width))
    return labels


def _choose_bin_width(span: float) -> float:
    """Return 1, 2 or 5 times a power of ten that divides `span` into about five bins."""
    power = 10.0 ** math.floor(math.log10(max(span, 1e-6) / 6))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= span / 6)


def _format_bin(number: float, width: float) -> str:
    start = math.floor(round(number / width, 9)) * width
    return f"{start:.12g} to under {start + width:.12g}"
