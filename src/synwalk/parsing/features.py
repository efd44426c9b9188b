"""The built-in parser's token features. Its trainer uses the same definitions."""

from collections.abc import Mapping, Sequence
from itertools import repeat

import numpy as np
import regex

from synwalk.utils.arrays import Array, compute_offsets

FEATURE_NAMES = ("word", "shape", "prefix", "suffix2", "suffix3", "suffix4")
WORD_FEATURE, SHAPE_FEATURE = 0, 1
UNKNOWN_VALUE = 0
"""In each feature's rows, the one that represents every value outside its table."""

_ASCII_PUNCTUATION = str.maketrans("‘’“”‐‑–", "''\"\"---")
_SHAPE_SUBSTITUTIONS = [
    (regex.compile(r"[\p{Ll}\p{Lo}\p{M}]+"), "x"),
    (regex.compile(r"\p{Lu}"), "X"),
    (regex.compile(r"\p{N}"), "d"),
    (regex.compile(r"(?<=XX)X+|(?<=dddd)d+"), ""),
]


def extract_features(types: Sequence[str]) -> list[list[str]]:
    """Return, for each of `FEATURE_NAMES`, its value for every type."""
    lines = "\n".join([*types, ""]).translate(_ASCII_PUNCTUATION)
    words = lines.lower().split("\n")[:-1]
    for pattern, symbol in _SHAPE_SUBSTITUTIONS:
        lines = pattern.sub(symbol, lines, concurrent=False)
    shapes = lines.split("\n")[:-1]
    prefixes = [word[:3] for word in words]
    suffixes = [[word[-length:] for word in words] for length in (2, 3, 4)]
    return [words, shapes, prefixes, *suffixes]


class FeatureEncoder:
    """Maps token types to rows of the parser's embedding table."""

    def __init__(self, values_by_feature: Sequence[Sequence[str]]) -> None:
        """Take the known values of each of `FEATURE_NAMES`, by descending frequency."""
        row_counts = [len(values) + 1 for values in values_by_feature]
        self.row_count = sum(row_counts)
        self._first_rows: list[int] = compute_offsets(row_counts)[:-1].tolist()
        self._row_by_value: list[Mapping[str, int]] = [
            {value: row for row, value in enumerate(values, first_row + 1)}
            for values, first_row in zip(values_by_feature, self._first_rows, strict=True)
        ]

    def get_row(self, feature: int, value: str) -> int:
        """Return the row of one feature value. A word's row is its frequency rank, from 1."""
        return self._row_by_value[feature].get(value, self._first_rows[feature] + UNKNOWN_VALUE)

    def encode_types(self, types: Sequence[str]) -> Array:
        """Return the row of each feature of each type: (types, features) int32."""
        rows = np.empty((len(types), len(FEATURE_NAMES)), np.int32)
        for feature, values in enumerate(extract_features(types)):
            unknown_rows = repeat(self._first_rows[feature] + UNKNOWN_VALUE)
            known_rows = self._row_by_value[feature]
            rows[:, feature] = np.fromiter(map(known_rows.get, values, unknown_rows), np.int32)
        return rows
