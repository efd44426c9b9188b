"""RAND-WALK word vectors (Arora, Li, Liang, Ma and Risteski 2016).

    minimize   sum over w, w' of   f(X) ((log X - |v_w + v_w'|^2 - C)^2 + l2 (|v_w|^2 + |v_w'|^2))

by stochastic gradient descent with one AdaGrad accumulator for each word.
"""

import math
from typing import Any, ClassVar

import numpy as np

from synwalk.cooccurrence.sparse import CsrCounts
from synwalk.runtime.compilation import compile_no_alloc_kernel
from synwalk.runtime.kernels import (
    LANES,
    broadcast_lanes,
    load_lanes,
    pad_rows,
    store_lanes,
    sum_lanes,
)
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array
from synwalk.words.scale import TYPICAL_RANDWALK_NORM
from synwalk.words.settings import WordSettings
from synwalk.words.tiles import TiledTrainer, build_tiles, train_on_tiles
from synwalk.words.trainer import WordVectors

_SPARSE_CONSTANT_OFFSET = 2.0
"""If X is sparse, C converges slowly to about this far below the smallest log X, so it starts
there. If X is dense, C lies higher, and so low a start would waste a dimension on the offset."""
_DENSE_FRACTION = 0.9
_CONSTANT_LEARNING_RATE = 12  # per epoch, as a multiple of the mean residual


class RandWalkTrainer(TiledTrainer):
    """The reported loss is the mean squared error, weighted by f."""

    defaults: ClassVar[dict[str, Any]] = {
        "weighting": "flat",
        "subsample": 0.0,
        "epochs": 10,
        "learning_rate": 1.5,
        "l2": 0.0,
    }
    has_randwalk_scale = True

    def fit(
        self,
        data: CsrCounts,
        settings: WordSettings,
        runtime: Runtime,
        initial_vectors: Array | None = None,
    ) -> WordVectors:
        vocabulary_size, dim = len(data.offsets) - 1, settings.dim
        rng = np.random.default_rng(settings.seed)
        tiles = build_tiles(data, 4 * dim, settings.seed, runtime)
        scale = 0.1 / math.sqrt(dim)
        vectors = pad_rows(rng.standard_normal((vocabulary_size, dim), np.float32) * scale)
        if initial_vectors is not None:
            vectors[:, :dim] += TYPICAL_RANDWALK_NORM * initial_vectors
        # Padding gives each accumulator a cache line, so that threads share none.
        accumulators = pad_rows(np.ones((vocabulary_size, 1)))
        constant = np.array([_initialize_constant(data)])

        def update_jobs(_: int, learning_rate: float, jobs: Array, sums: Array) -> None:
            update_records(
                tiles.records,
                jobs,
                vectors,
                accumulators,
                constant[0],
                learning_rate,
                settings.l2,
                sums,
            )

        def update_constant(mean_residual: float) -> None:
            constant[0] += min(_CONSTANT_LEARNING_RATE / tiles.partition_count, 1) * mean_residual

        state = vectors, accumulators, constant
        losses = train_on_tiles(tiles, update_jobs, state, settings, rng, runtime, update_constant)
        return WordVectors(vectors[:, :dim].copy(), losses)


def _initialize_constant(counts: CsrCounts) -> float:
    vocabulary_size = len(counts.offsets) - 1
    nonzero_fraction = len(counts.values) / (vocabulary_size * (vocabulary_size + 1) / 2)
    offset = _SPARSE_CONSTANT_OFFSET if nonzero_fraction < _DENSE_FRACTION else 0
    return math.log(counts.values.min()) - offset


@compile_no_alloc_kernel
def update_records(
    records: Array,
    jobs: Array,
    vectors: Array,
    accumulators: Array,
    constant: float,
    learning_rate: float,
    l2: float,
    sums: Array,
) -> None:
    """Take a gradient step for each record of `jobs`, as `UpdateJobs` describes.

    `vectors` and `accumulators` are padded float32, with one row for each word. The gradient for
    either word of a record is -4 f r (v + v'), for the residual r.
    """
    width, base_rate, one = vectors.shape[1], np.float32(learning_rate), np.float32(1)
    for job in range(len(jobs)):
        loss = total_weight = total_residual = 0.0
        for tile in range(2):
            for index in range(jobs[job, tile, 0], jobs[job, tile, 1]):
                record = records[index]
                a, b = record.row, record.column
                squares = broadcast_lanes(0)
                for column in range(0, width, LANES):
                    pair_sum = load_lanes(vectors, a, column) + load_lanes(vectors, b, column)
                    squares += pair_sum * pair_sum
                squared_norm = sum_lanes(squares)
                residual = record.log_count - np.float32(constant) - squared_norm
                weighted_residual = record.weight * residual
                accumulators[a, 0] += weighted_residual * weighted_residual * squared_norm
                accumulators[b, 0] += weighted_residual * weighted_residual * squared_norm
                rate_a = base_rate / math.sqrt(accumulators[a, 0])
                rate_b = base_rate / math.sqrt(accumulators[b, 0])
                penalty = record.weight * np.float32(l2 / 2)
                step_a = broadcast_lanes(rate_a * weighted_residual)
                step_b = broadcast_lanes(rate_b * weighted_residual)
                decay_a = broadcast_lanes(one - rate_a * penalty)
                decay_b = broadcast_lanes(one - rate_b * penalty)
                for column in range(0, width, LANES):
                    pair_sum = load_lanes(vectors, a, column) + load_lanes(vectors, b, column)
                    # Row b is loaded after row a is stored, because they may be the same row.
                    updated = decay_a * load_lanes(vectors, a, column) + step_a * pair_sum
                    store_lanes(vectors, a, column, updated)
                    updated = decay_b * load_lanes(vectors, b, column) + step_b * pair_sum
                    store_lanes(vectors, b, column, updated)
                loss += weighted_residual * residual
                total_weight += record.weight
                total_residual += weighted_residual
        sums[job, 0], sums[job, 1], sums[job, 2] = loss, total_weight, total_residual
