"""Upgrade a saved model, in memory, from each released format to the next."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from synwalk.model.schema import TERM_ARRAYS
from synwalk.model.term_migration import convert_phrase_table
from synwalk.utils.array_files import ArrayLoader
from synwalk.utils.arrays import Array

type Manifest = dict[str, Any]
type SavedArrays = dict[str, ArrayLoader]
"""For each saved name, a function that returns the verified array."""


def _migrate_format_1(manifest: Manifest, arrays: SavedArrays) -> None:
    """Format 1 has no lemmas, and no statistics for detecting pairs in longer text.

    With zero counts at every distance, no pair is detected, so longer text stays a sum.
    """
    arrays["families"] = partial(np.arange, len(arrays["counts"]()), dtype=np.int32)
    word_count, _, type_count = arrays["lexicon_roles"]().shape
    arrays["lexicon_inside"] = partial(np.zeros, (word_count, type_count), np.uint32)
    arrays["lexicon_distances"] = partial(np.zeros, (4, type_count), np.uint32)
    for relation in manifest["relations"].values():
        if "rank" in relation:
            relation["dense"] = False


def _migrate_format_2(_manifest: Manifest, arrays: SavedArrays) -> None:
    """Format 2 has a table of word pairs, which becomes the term table on first access."""
    if "phrases_keys" not in arrays:
        return
    get_term_table = cache(partial(convert_phrase_table, dict(arrays)))

    def load_term_array(field_name: str) -> Array:
        array: Array = getattr(get_term_table(), field_name)
        return array

    for field_name, saved_name in TERM_ARRAYS.items():
        arrays[saved_name] = partial(load_term_array, field_name)


_MIGRATIONS: dict[int, Callable[[Manifest, SavedArrays], None]] = {
    1: _migrate_format_1,
    2: _migrate_format_2,
}


def migrate_model(manifest: Manifest, arrays: SavedArrays) -> None:
    """Bring `manifest` and `arrays` to the current format in place. "version" is not changed."""
    for version, migrate in _MIGRATIONS.items():
        if manifest["version"] <= version:
            migrate(manifest, arrays)
