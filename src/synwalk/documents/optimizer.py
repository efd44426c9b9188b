"""Row-wise AdaGrad for a table whose rows are summed and normalized.

    embedding = normalize(bag @ rows)

An objective supplies batches of bags, and its gradient with respect to their embeddings.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from synwalk.runtime.compilation import compile_kernel
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_row_dots

_MIN_RELATIVE_SCALE = 0.3  # of the median row norm


class BagBatch(NamedTuple):
    """The input of one step.

    Attributes:
        bags: (n, rows) float32 CSR array.
        compute_gradient: Maps the (n, width) unit embeddings to the loss's gradient at them.
    """

    bags: Any
    compute_gradient: Callable[[Array], Array]


class BagOptimizer:
    """Updates `rows` in place. Steps are proportional to each row's initial norm."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows
        norms = np.sqrt(compute_row_dots(rows, rows))
        self._row_scales = np.maximum(norms, _MIN_RELATIVE_SCALE * np.median(norms))
        self._accumulators: Array | None = None

    def apply_batch(self, batch: BagBatch, learning_rate: float) -> None:
        """Take one step."""
        gradients = compute_sum_gradients(batch, self.rows)
        if self._accumulators is None:
            # Starting at a typical squared gradient keeps a row's first step from being its
            # largest whatever the evidence.
            typical_value = np.median(compute_row_dots(gradients, gradients)) + 1e-12
            self._accumulators = np.full(len(self.rows), typical_value, np.float32)
        columns = batch.bags.tocsc()
        _update_rows(
            self.rows,
            self._accumulators,
            self._row_scales * np.float32(learning_rate),
            columns.indptr.astype(np.int64, copy=False),
            columns.indices.astype(np.int64, copy=False),
            columns.data,
            gradients,
        )


def compute_sum_gradients(batch: BagBatch, rows: Array) -> Array:
    """Return the gradient with respect to `batch.bags @ rows`: (n, width), zero for a zero sum."""
    embeddings = batch.bags @ rows
    norms = np.sqrt(compute_row_dots(embeddings, embeddings))[:, None]
    inverse_norms = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    embeddings *= inverse_norms
    gradients = batch.compute_gradient(embeddings)
    gradients -= embeddings * compute_row_dots(gradients, embeddings)[:, None]
    gradients *= inverse_norms
    return gradients


def make_distillation_batch(bags: Any, unit_targets: Array, weight: float = 1.0) -> BagBatch:
    """Return a batch whose loss is -`weight` times each bag's cosine to its target, summed."""
    return BagBatch(bags, lambda _: np.float32(-weight) * unit_targets)


@compile_kernel
def _update_rows(
    rows: Array,
    accumulators: Array,
    rates: Array,
    column_offsets: Array,
    bag_ids: Array,
    bag_weights: Array,
    sum_gradients: Array,
) -> None:
    gradient = np.empty(rows.shape[1], np.float32)
    for row_id in range(len(rows)):
        if column_offsets[row_id] == column_offsets[row_id + 1]:
            continue
        gradient[:] = 0
        for entry in range(column_offsets[row_id], column_offsets[row_id + 1]):
            weight, sum_gradient = bag_weights[entry], sum_gradients[bag_ids[entry]]
            for column in range(len(gradient)):
                gradient[column] += weight * sum_gradient[column]
        accumulators[row_id] += np.dot(gradient, gradient)
        step, row = rates[row_id] / np.sqrt(accumulators[row_id]), rows[row_id]
        for column in range(len(gradient)):
            row[column] -= step * gradient[column]
