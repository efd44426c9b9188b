"""Sparse counts of the context words around groups of positions, for words and pairs alike.

Each row's windows are accumulated in a dense buffer, and only its nonzero entries are written out.
This needs no hash table and no sort, and rows are independent of one another.
"""

from dataclasses import dataclass

import numpy as np

from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.runtime.compilation import compile_kernel
from synwalk.runtime.kernels import prefetch_element
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, compute_offsets

_PREFETCH_DISTANCE = 16  # centre positions


@dataclass(frozen=True)
class CsrCounts:
    """A matrix in compressed sparse row form.

    Attributes:
        offsets: (rows + 1,) int64. Row r has the entries `offsets[r] : offsets[r + 1]`.
        columns: (entries,) int32 word ids, in order of first occurrence within each row.
        values: (entries,) float32.
    """

    offsets: Array
    columns: Array
    values: Array


def count_context_rows(
    word_ids: Array,
    centres: Array,
    skipped_positions: Array,
    row_offsets: Array,
    distance_weights: Array,
    vocabulary_size: int,
    first_max_column: int,
) -> tuple[Array, Array, Array]:
    """Count the context words of a range of rows.

    Args:
        word_ids: (tokens,) int32. The id `vocabulary_size` occupies a position but is not counted.
        centres: (occurrences,) positions in `word_ids`, grouped by row.
        skipped_positions: (occurrences,) for each centre, one position that is not counted.
        row_offsets: (rows + 1,) int64 offsets of the rows in `centres`.
        distance_weights: (window,) float64. A word at distance d adds `distance_weights[d - 1]`.
        vocabulary_size: The number of columns.
        first_max_column: Row r keeps only the columns up to `first_max_column + r`.

    Returns:
        The rows' lengths, and their concatenated columns and values.
    """
    row_count = len(row_offsets) - 1
    column_counts = np.minimum(first_max_column + 1 + np.arange(row_count), vocabulary_size)
    context_counts = np.diff(row_offsets) * 2 * len(distance_weights)
    capacity = np.minimum(context_counts, column_counts).sum()
    lengths = np.empty(row_count, np.int64)
    columns, values = np.empty(capacity, np.int32), np.empty(capacity, np.float32)
    entry_count = _accumulate_rows(
        word_ids,
        centres,
        skipped_positions,
        row_offsets,
        distance_weights,
        vocabulary_size,
        first_max_column,
        lengths,
        columns,
        values,
    )
    return lengths, columns[:entry_count], values[:entry_count]


def group_positions_by_word(
    word_ids: Array, vocabulary_size: int, runtime: Runtime
) -> tuple[Array, Array]:
    """Return the positions in `word_ids`, sorted by word id and then by position.

    Args:
        word_ids: (tokens,) int32 ids below `vocabulary_size`, or `BOUNDARY_ID`, which is omitted.
        vocabulary_size: The number of groups.
        runtime: Allocates the positions.

    Returns:
        The positions, and the (vocabulary_size + 1,) int64 offsets of each word's group.
    """
    counts = np.zeros(vocabulary_size + 1, np.int64)
    _count_ids(word_ids, counts)
    offsets = compute_offsets(counts[:vocabulary_size])
    positions = runtime.memory.allocate_array(offsets[-1], get_position_dtype(word_ids))
    _scatter_positions(word_ids, offsets[:-1].copy(), positions)
    return positions, offsets


def get_position_dtype(word_ids: Array) -> type[np.integer]:
    """Return the narrower of uint32 and int64 that can index `word_ids`."""
    return np.uint32 if len(word_ids) < 2**32 else np.int64


@compile_kernel
def _accumulate_rows(
    word_ids: Array,
    centres: Array,
    skipped_positions: Array,
    row_offsets: Array,
    distance_weights: Array,
    vocabulary_size: int,
    first_max_column: int,
    lengths: Array,
    columns: Array,
    values: Array,
) -> int:
    """Fill `lengths`, `columns` and `values` for `count_context_rows`; return the entry count."""
    sums = np.zeros(vocabulary_size + 1)
    nonzero_columns = np.empty(vocabulary_size + 2, np.int32)
    window = len(distance_weights)
    entry_count = 0
    for row in range(len(lengths)):
        nonzero_count = 0
        for index in range(row_offsets[row], row_offsets[row + 1]):
            upcoming = np.int64(centres[min(index + _PREFETCH_DISTANCE, len(centres) - 1)])
            prefetch_element(word_ids, upcoming - window)
            prefetch_element(word_ids, upcoming + window)
            centre, skipped = np.int64(centres[index]), np.int64(skipped_positions[index])
            for direction in (-1, 1):
                position = centre
                for weight in distance_weights:
                    position += direction
                    if word_ids[position] == BOUNDARY_ID:
                        break
                    word = np.uint32(vocabulary_size if position == skipped else word_ids[position])
                    nonzero_columns[nonzero_count] = word
                    nonzero_count += sums[word] == 0
                    sums[word] += weight
        row_start = entry_count
        max_column = min(first_max_column + row, vocabulary_size - 1)
        for column in nonzero_columns[:nonzero_count]:
            if column <= max_column:
                columns[entry_count], values[entry_count] = column, sums[column]
                entry_count += 1
            sums[column] = 0
        lengths[row] = entry_count - row_start
    return entry_count


@compile_kernel
def _count_ids(word_ids: Array, counts: Array) -> None:
    for word in word_ids:
        counts[word] += 1  # BOUNDARY_ID is -1, which indexes the extra last element


@compile_kernel
def _scatter_positions(word_ids: Array, cursors: Array, positions: Array) -> None:
    for position in range(len(word_ids)):
        word = word_ids[position]
        if word != BOUNDARY_ID:
            positions[cursors[word]] = position
            cursors[word] += 1
