"""PMI-SVD (Levy, Goldberg and Dagan 2015): a truncated SVD of positive, shifted, smoothed PMI.

    M[w, c] = max(0, log(P(c | w) / q(c)) - log shift),   q(c) proportional to X_c ^ smoothing

A word's vector is its row of U sqrt(S). scikit-learn computes the randomized SVD; its products
with M run in this module's kernel.
"""

import math
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from synwalk.cooccurrence.sparse import CsrCounts
from synwalk.errors import InputError
from synwalk.runtime.blas import limit_blas_threads
from synwalk.runtime.compilation import compile_no_alloc_kernel
from synwalk.runtime.kernels import LANES, allocate_padded, broadcast_lanes, load_lanes, store_lanes
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, compute_offsets, split_by_offsets
from synwalk.words.settings import WordSettings
from synwalk.words.trainer import WordTrainer, WordVectors

_POWER_ITERATIONS = 5
_PANEL_WIDTH = 4 * LANES  # columns of the dense factor that are multiplied at once
_ENTRIES_PER_TASK = 1 << 19


class PmiSvdTrainer(WordTrainer[CsrCounts]):
    """The solution is closed-form, so there are no epochs and no losses."""

    data_type = CsrCounts
    defaults: ClassVar[dict[str, Any]] = {
        "weighting": "linear",
        "subsample": 1e-4,
        "smoothing": 0.75,
        "shift": 1.0,
    }
    matrix_count = 10

    def fit(
        self,
        data: CsrCounts,
        settings: WordSettings,
        runtime: Runtime,
        initial_vectors: Array | None = None,
    ) -> WordVectors:
        runtime.progress.start_stage(2 * _POWER_ITERATIONS + 2)
        pmi, pmi_transpose = _compute_positive_pmi(data, settings, runtime)
        if not len(pmi.values):
            raise InputError("No word pair has a positive shifted PMI. Add text, or lower `shift`.")
        vocabulary_size = len(data.offsets) - 1
        rank = min(settings.dim, vocabulary_size)
        with limit_blas_threads():  # SciPy's own BLAS may have been loaded after the run began
            left_vectors, singular_values, _ = randomized_svd(
                _ParallelCsrArray.from_counts(pmi, pmi_transpose, runtime),
                rank,
                n_iter=_POWER_ITERATIONS,
                transpose=False,
                random_state=np.random.RandomState(np.random.MT19937(settings.seed)),
            )
        vectors = np.zeros((vocabulary_size, settings.dim), np.float32)
        vectors[:, :rank] = left_vectors * np.sqrt(singular_values)
        return WordVectors(vectors, [])


def _compute_positive_pmi(
    counts: CsrCounts, settings: WordSettings, runtime: Runtime
) -> list[CsrCounts]:
    """Return M and its transpose, given the lower triangle of X."""
    vocabulary_size = len(counts.offsets) - 1
    triangle = counts.offsets, counts.columns, counts.values
    row_sums = np.full(vocabulary_size, 1e-30)
    _add_symmetric_row_sums(*triangle, row_sums)
    smoothed_sums = row_sums**settings.smoothing
    word_scales = 1 / row_sums
    context_scales = smoothed_sums.sum() / smoothed_sums / settings.shift

    def build_matrix(scales: tuple[Array, Array]) -> CsrCounts:
        lengths = np.zeros(vocabulary_size, np.int64)
        _select_ratios(*triangle, *scales, lengths, np.empty(0, np.int32), np.empty(0, np.float32))
        offsets = compute_offsets(lengths)
        columns = runtime.memory.allocate_array(offsets[-1], np.int32)
        ratios = runtime.memory.allocate_array(offsets[-1], np.float32)
        _select_ratios(*triangle, *scales, offsets[:-1].copy(), columns, ratios)
        return CsrCounts(offsets, columns, np.log(ratios, out=ratios))

    return runtime.executor.map_items(
        build_matrix, [(word_scales, context_scales), (context_scales, word_scales)]
    )


class _ParallelCsrArray(csr_array):
    """A square sparse matrix whose products with dense matrices run on the runtime's threads."""

    _matrix: CsrCounts
    _transpose: CsrCounts
    _runtime: Runtime

    @classmethod
    def from_counts(cls, matrix: CsrCounts, transpose: CsrCounts, runtime: Runtime) -> Self:
        size = len(matrix.offsets) - 1
        offsets = matrix.offsets.astype(np.int32 if matrix.offsets[-1] < 2**31 else np.int64)
        array = cls((matrix.values, matrix.columns, offsets), shape=(size, size))
        array._matrix, array._transpose, array._runtime = matrix, transpose, runtime
        return array

    @property
    def T(self) -> Self:
        return self.from_counts(self._transpose, self._matrix, self._runtime)

    def __matmul__(self, dense: Array) -> Array:
        matrix, (row_count, column_count) = self._matrix, dense.shape
        padded_width = math.ceil(column_count / _PANEL_WIDTH) * _PANEL_WIDTH
        product = np.empty((row_count, padded_width), np.float32)
        panel = allocate_padded(row_count, _PANEL_WIDTH)
        row_ranges = split_by_offsets(matrix.offsets, _ENTRIES_PER_TASK)
        multiply = partial(_multiply_panel, matrix.offsets, matrix.columns, matrix.values, panel)
        for first_column in range(0, column_count, _PANEL_WIDTH):
            dense_columns = dense[:, first_column : first_column + _PANEL_WIDTH]
            panel[:, : dense_columns.shape[1]] = dense_columns
            self._runtime.executor.map_items(partial(multiply, product, first_column), row_ranges)
        self._runtime.progress.report_progress()
        return product[:, :column_count]

    def __rmatmul__(self, dense: Array) -> Any:
        return (self.T @ dense.T).T


@compile_no_alloc_kernel
def _add_symmetric_row_sums(offsets: Array, columns: Array, values: Array, sums: Array) -> None:
    """Add to `sums` the row sums of the symmetric matrix with this lower triangle."""
    for row in range(len(sums)):
        off_diagonal_sum = 0.0
        for index in range(offsets[row], offsets[row + 1]):
            sums[columns[index]] += values[index]
            off_diagonal_sum += values[index] * (columns[index] != row)
        sums[row] += off_diagonal_sum


@compile_no_alloc_kernel
def _select_ratios(
    offsets: Array,
    columns: Array,
    values: Array,
    row_scales: Array,
    column_scales: Array,
    cursors: Array,
    output_columns: Array,
    output_ratios: Array,
) -> None:
    """Store each X[r, c] row_scales[r] column_scales[c] that exceeds 1 at row r's cursor.

    If the outputs are empty, the cursors advance but nothing is stored.
    """
    for triangle_row in range(len(cursors)):
        for index in range(offsets[triangle_row], offsets[triangle_row + 1]):
            row, column = np.int64(triangle_row), np.int64(columns[index])
            for _ in range(1 + (row != column)):
                ratio = values[index] * row_scales[row] * column_scales[column]
                if ratio > 1:
                    if len(output_ratios):
                        output_columns[cursors[row]], output_ratios[cursors[row]] = column, ratio
                    cursors[row] += 1
                row, column = column, row


@compile_no_alloc_kernel
def _multiply_panel(
    offsets: Array,
    columns: Array,
    values: Array,
    panel: Array,
    product: Array,
    first_column: int,
    row_range: tuple[int, int],
) -> None:
    """Store the sparse rows of `row_range` times `panel` in `product`, from `first_column` on."""
    for row in range(row_range[0], row_range[1]):
        sum_0 = sum_1 = sum_2 = sum_3 = broadcast_lanes(0)
        for index in range(offsets[row], offsets[row + 1]):
            column, value = columns[index], broadcast_lanes(values[index])
            sum_0 += value * load_lanes(panel, column, 0)
            sum_1 += value * load_lanes(panel, column, LANES)
            sum_2 += value * load_lanes(panel, column, 2 * LANES)
            sum_3 += value * load_lanes(panel, column, 3 * LANES)
        store_lanes(product, row, first_column, sum_0)
        store_lanes(product, row, first_column + LANES, sum_1)
        store_lanes(product, row, first_column + 2 * LANES, sum_2)
        store_lanes(product, row, first_column + 3 * LANES, sum_3)
