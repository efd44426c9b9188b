"""Word-word co-occurrence counts."""

from synwalk.cooccurrence.sparse import CsrCounts, count_context_rows, group_positions_by_word
from synwalk.cooccurrence.weighting import compute_distance_weights
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, compute_offsets, split_by_offsets

_POSITIONS_PER_TASK = 1 << 19


def count_word_cooccurrences(
    word_ids: Array, vocabulary_size: int, window: int, weighting: str, runtime: Runtime
) -> CsrCounts:
    """Return the lower triangle, diagonal included, of the symmetric co-occurrence matrix X.

    X[a, b] sums the distance weights of the occurrences of b within `window` words of an a.

    Args:
        word_ids: (tokens,) int32, with `BOUNDARY_ID` around each document.
        vocabulary_size: The number of rows and columns.
        window: The largest distance that is counted.
        weighting: A key of `WEIGHTINGS`.
        runtime: Runs the tasks and allocates the result.
    """
    positions, offsets = group_positions_by_word(word_ids, vocabulary_size, runtime)
    weights = compute_distance_weights(weighting, window)
    runtime.progress.start_stage(len(positions))

    def count_rows(row_range: tuple[int, int]) -> tuple[Array, Array, Array]:
        first_row, end_row = row_range
        row_offsets = offsets[first_row : end_row + 1]
        runtime.progress.report_progress(int(row_offsets[-1] - row_offsets[0]))
        return count_context_rows(
            word_ids, positions, positions, row_offsets, weights, vocabulary_size, first_row
        )

    row_ranges = split_by_offsets(offsets, _POSITIONS_PER_TASK)
    chunks = runtime.executor.map_distributed(count_rows, row_ranges)
    lengths, columns, values = runtime.memory.concatenate_chunks(chunks)
    return CsrCounts(compute_offsets(lengths), columns, values)
