"""GloVe (Pennington, Socher and Manning 2014).

    minimize   sum over w, c of   f(X) ((u_w . v_c + b_w + b'_c - log X)^2 + l2 (|u_w|^2 + |v_c|^2))

by stochastic gradient descent with one AdaGrad accumulator for each vector. X is symmetric, so an
epoch visits each record of its triangle in one orientation, and the next epoch in the other.
"""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from synwalk.cooccurrence.sparse import CsrCounts
from synwalk.runtime.compilation import compile_no_alloc_kernel
from synwalk.runtime.kernels import (
    LANES,
    allocate_padded,
    broadcast_lanes,
    load_lanes,
    pad_rows,
    store_lanes,
    sum_lanes,
)
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array
from synwalk.words.settings import WordSettings
from synwalk.words.tiles import TiledTrainer, build_tiles, train_on_tiles
from synwalk.words.trainer import WordVectors

_BIAS, _ACCUMULATOR = 0, 1  # the columns of `row_states`


class GloveTrainer(TiledTrainer):
    """A word's vector is u + v. The reported loss is the mean squared error, weighted by f."""

    defaults: ClassVar[dict[str, Any]] = {
        "weighting": "flat",
        "subsample": 1e-4,
        "epochs": 10,
        "learning_rate": 2.5,
        "l2": 0.0,
    }

    def adapt_settings(
        self, settings: WordSettings, token_count: int, vocabulary_size: int
    ) -> WordSettings:
        """The best learning rate falls as the counts grow: by 2.5 times from 3M to 30M tokens."""
        adapted = super().adapt_settings(settings, token_count, vocabulary_size)
        divisor = min(max((token_count / 3e6) ** 0.4, 1), 2.5)
        return replace(adapted, learning_rate=round(settings.learning_rate / divisor, 1))

    def fit(
        self,
        data: CsrCounts,
        settings: WordSettings,
        runtime: Runtime,
        initial_vectors: Array | None = None,
    ) -> WordVectors:
        row_count, dim = 2 * (len(data.offsets) - 1), settings.dim
        rng = np.random.default_rng(settings.seed)
        tiles = build_tiles(data, 8 * dim, settings.seed, runtime)
        vectors = pad_rows((rng.random((row_count, dim), np.float32) - 0.5) * (1 / math.sqrt(dim)))
        if initial_vectors is not None:
            vectors[:, :dim] += initial_vectors.repeat(2, axis=0)
        row_states = allocate_padded(row_count, 2)  # a cache line each, so threads share none
        row_states[:, _ACCUMULATOR] = 1

        def update_jobs(epoch: int, learning_rate: float, jobs: Array, sums: Array) -> None:
            update_records(
                tiles.records, jobs, epoch, vectors, row_states, learning_rate, settings.l2, sums
            )

        losses = train_on_tiles(tiles, update_jobs, (vectors, row_states), settings, rng, runtime)
        return WordVectors(vectors[::2, :dim] + vectors[1::2, :dim], losses)


@compile_no_alloc_kernel
def update_records(
    records: Array,
    jobs: Array,
    epoch: int,
    vectors: Array,
    row_states: Array,
    learning_rate: float,
    l2: float,
    sums: Array,
) -> None:
    """Take a gradient step for each record of `jobs`, as `UpdateJobs` describes.

    Row 2w of the padded float32 `vectors` is u_w, and row 2w + 1 is v_w. `row_states` has each
    row's bias and AdaGrad accumulator.
    """
    width, base_rate, one = vectors.shape[1], np.float32(learning_rate), np.float32(1)
    for job in range(len(jobs)):
        loss = total_weight = 0.0
        for tile in range(2):
            for index in range(jobs[job, tile, 0], jobs[job, tile, 1]):
                record, orientation = records[index], (index + epoch) & 1
                a = 2 * np.int64(record.row) + orientation
                b = 2 * np.int64(record.column) + 1 - orientation
                products = squares = broadcast_lanes(0)
                for column in range(0, width, LANES):
                    u, v = load_lanes(vectors, a, column), load_lanes(vectors, b, column)
                    products += u * v
                    squares += u * u + v * v
                target = record.log_count - row_states[a, _BIAS] - row_states[b, _BIAS]
                residual = target - sum_lanes(products)
                weighted_residual = record.weight * residual
                row_states[a, _ACCUMULATOR] += weighted_residual * weighted_residual
                row_states[b, _ACCUMULATOR] += weighted_residual * weighted_residual
                # A larger rate would overshoot a residual of 0.
                max_rate = one / (record.weight * (sum_lanes(squares) + np.float32(2)))
                rate_a = min(base_rate / math.sqrt(row_states[a, _ACCUMULATOR]), max_rate)
                rate_b = min(base_rate / math.sqrt(row_states[b, _ACCUMULATOR]), max_rate)
                row_states[a, _BIAS] += rate_a * weighted_residual
                row_states[b, _BIAS] += rate_b * weighted_residual
                penalty = record.weight * np.float32(l2)
                step_a = broadcast_lanes(rate_a * weighted_residual)
                step_b = broadcast_lanes(rate_b * weighted_residual)
                decay_a = broadcast_lanes(one - rate_a * penalty)
                decay_b = broadcast_lanes(one - rate_b * penalty)
                for column in range(0, width, LANES):
                    u, v = load_lanes(vectors, a, column), load_lanes(vectors, b, column)
                    store_lanes(vectors, a, column, decay_a * u + step_a * v)
                    store_lanes(vectors, b, column, decay_b * v + step_b * u)
                loss += weighted_residual * residual
                total_weight += record.weight
        sums[job, 0], sums[job, 1] = loss, total_weight
