"""Stochastic gradient descent on co-occurrence records, for GloVe and RAND-WALK.

Words are partitioned by id modulo the partition count. Tile (p, q) holds, in random order, the
records whose row is in partition p and whose column is in partition q. A round is a set of jobs
that share no partition, so its result does not depend on the thread count; and the vectors of one
tile fit in the processor's cache.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, starmap

import numpy as np

from synwalk.cooccurrence.sparse import CsrCounts
from synwalk.optim.epochs import run_epochs
from synwalk.runtime.compilation import compile_kernel
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, compute_offsets
from synwalk.words.settings import WordSettings
from synwalk.words.trainer import WordTrainer

RECORD_DTYPE = np.dtype([("row", "u4"), ("column", "u4"), ("log_count", "f4"), ("weight", "f4")])
"""One cell of X, with log X and f(X) = min(X / 100, 1) ^ 0.75. A record off the diagonal stands
for two cells of the symmetric matrix, so a record on it has half its weight."""
_WEIGHT_MAX_COUNT = 100.0
_WEIGHT_EXPONENT = 0.75
_PARTITION_BYTES = 1 << 19
_MIN_PARTITION_COUNT = 16
_MIN_TILE_RECORDS = 500
_MIN_PARALLEL_RECORDS = 4000
_SMALL_VOCABULARY_SIZE = 500
_MAX_EPOCH_MULTIPLIER = 20

type UpdateJobs = Callable[[int, float, Array, Array], None]
"""update_jobs(epoch, learning_rate, jobs, sums) takes a gradient step for each record of `jobs`,
and writes each job's sums of f r^2, f and f r, for residuals r, to the (jobs, 3) float64 `sums`."""


class TiledTrainer(WordTrainer[CsrCounts]):
    """A trainer that takes one gradient step for each nonzero count in each epoch."""

    data_type = CsrCounts

    def adapt_settings(
        self, settings: WordSettings, token_count: int, vocabulary_size: int
    ) -> WordSettings:
        """A small vocabulary has few nonzero counts, and so also gets more epochs."""
        adapted = super().adapt_settings(settings, token_count, vocabulary_size)
        multiplier = min((_SMALL_VOCABULARY_SIZE / vocabulary_size) ** 2, _MAX_EPOCH_MULTIPLIER)
        return replace(adapted, epochs=max(adapted.epochs, round(settings.epochs * multiplier)))


@dataclass(frozen=True)
class Tiles:
    """Co-occurrence records, sorted by tile.

    Attributes:
        records: (records,) of `RECORD_DTYPE`.
        offsets: (partition_count^2 + 1,) int64. Tile (p, q) has the index p * partition_count + q.
        partition_count: An even number.
    """

    records: Array
    offsets: Array
    partition_count: int

    def schedule_rounds(self, rng: np.random.Generator) -> list[Array]:
        """Return one epoch's rounds, as a round-robin tournament between the partitions.

        A round is (jobs, 2, 2) int64: the start and end offsets of each job's two tiles, which are
        (p, q) and (q, p), or (p, p) and (q, q).
        """
        count = self.partition_count
        partitions, distances = rng.permutation(count), np.arange(1, count // 2)
        tile_ids = [np.stack([partitions[::2], partitions[1::2]], 1) * (count + 1)]
        for rotation in range(count - 1):
            p = partitions[np.append((rotation + distances) % (count - 1), rotation)]
            q = partitions[np.append((rotation - distances) % (count - 1), count - 1)]
            tile_ids.append(np.stack([p * count + q, q * count + p], 1))
        return [
            np.stack([self.offsets[tile_ids[index]], self.offsets[tile_ids[index] + 1]], 2)
            for index in rng.permutation(len(tile_ids))
        ]


def train_on_tiles(
    tiles: Tiles,
    update_jobs: UpdateJobs,
    state: Sequence[Array],
    settings: WordSettings,
    rng: np.random.Generator,
    runtime: Runtime,
    finish_round: Callable[[float], None] | None = None,
) -> list[float]:
    """Run all epochs, with a learning rate that decays linearly to 0.

    Args:
        tiles: The training records.
        update_jobs: The gradient steps.
        state: The arrays that `update_jobs` and `finish_round` change, for checkpoints.
        settings: Supplies `epochs` and `learning_rate`.
        rng: Orders the rounds.
        runtime: Runs the jobs.
        finish_round: Called after each round with its weighted mean residual.

    Returns:
        The weighted mean squared residual of each epoch.
    """

    def run_epoch(epoch: int) -> float:
        rounds = tiles.schedule_rounds(rng)
        total_loss = total_weight = 0.0
        for index, jobs in enumerate(rounds):
            completed_fraction = (epoch + index / len(rounds)) / settings.epochs
            update = partial(update_jobs, epoch, settings.learning_rate * (1 - completed_fraction))
            loss, weight, residual = _run_round(jobs, update, runtime)
            if finish_round:
                finish_round(residual / max(weight, 1e-9))
            total_loss += loss
            total_weight += weight
            runtime.progress.report_progress(1 / len(rounds))
        return float(total_loss / total_weight)

    return run_epochs(settings.epochs, run_epoch, runtime, "learning_rate", state, rng)


def _run_round(jobs: Array, update: Callable[[Array, Array], None], runtime: Runtime) -> Array:
    """Divide `jobs` evenly between the threads, and return the totals of their three sums."""
    sums = np.zeros((len(jobs), 3))
    cumulative_sizes = np.cumsum((jobs[:, :, 1] - jobs[:, :, 0]).sum(1))
    record_count = cumulative_sizes[-1]
    task_count = runtime.executor.thread_count if record_count > _MIN_PARALLEL_RECORDS else 1
    bounds = np.searchsorted(cumulative_sizes, np.arange(1, task_count) * record_count / task_count)
    job_slices = list(starmap(slice, pairwise([0, *bounds, len(jobs)])))
    runtime.executor.map_items(
        lambda job_slice: update(jobs[job_slice], sums[job_slice]), job_slices
    )
    return sums.sum(0)


def build_tiles(counts: CsrCounts, bytes_per_word: int, seed: int, runtime: Runtime) -> Tiles:
    """Sort `counts` into tiles, sized for `bytes_per_word` of parameters and shuffled by `seed`."""
    row_lengths = np.diff(counts.offsets)
    partition_count = _choose_partition_count(len(row_lengths) * bytes_per_word, len(counts.values))
    partitions = range(partition_count)
    starts = compute_offsets([row_lengths[p::partition_count].sum() for p in partitions])
    records = runtime.memory.allocate_array(starts[-1], RECORD_DTYPE)

    def fill_partition(partition: int) -> Array:
        output = records[starts[partition] : starts[partition + 1]]
        rows = np.arange(partition, len(row_lengths), partition_count)
        order = np.random.default_rng([seed, partition]).permutation(len(output))
        tile_sizes = _sort_records(
            counts.offsets, counts.columns, counts.values, rows, partition_count, order, output
        )
        values = output["log_count"].copy()
        output["log_count"] = np.log(values)
        relative_counts = np.minimum(values / np.float32(_WEIGHT_MAX_COUNT), 1)
        output["weight"] *= relative_counts ** np.float32(_WEIGHT_EXPONENT)
        return tile_sizes

    tile_sizes = np.concatenate(runtime.executor.map_items(fill_partition, partitions))
    return Tiles(records, compute_offsets(tile_sizes), partition_count)


def _choose_partition_count(parameter_bytes: int, record_count: int) -> int:
    """Return an even count for which a partition fits in the cache, but tiles are not tiny."""
    cache_count = max(_MIN_PARTITION_COUNT, 2 * math.ceil(parameter_bytes / _PARTITION_BYTES / 2))
    return min(cache_count, 2 * max(1, math.isqrt(record_count // (4 * _MIN_TILE_RECORDS))))


@compile_kernel
def _sort_records(
    offsets: Array,
    columns: Array,
    values: Array,
    rows: Array,
    partition_count: int,
    order: Array,
    output: Array,
) -> Array:
    """Write the records of `rows` to `output`, shuffled by `order`, then sorted by tile.

    The `log_count` field receives the raw count. Returns the size of each tile.
    """
    shuffled = np.empty_like(output)
    tile_sizes, cursors = np.zeros(partition_count, np.int64), np.zeros(partition_count, np.int64)
    record_count = 0
    for row in rows:
        for index in range(offsets[row], offsets[row + 1]):
            record = shuffled[order[record_count]]
            record.row, record.column, record.log_count = row, columns[index], values[index]
            record.weight = 0.5 if row == columns[index] else 1.0
            tile_sizes[record.column % np.uint32(partition_count)] += 1
            record_count += 1
    for partition in range(1, partition_count):
        cursors[partition] = cursors[partition - 1] + tile_sizes[partition - 1]
    for record in shuffled:
        partition = record.column % np.uint32(partition_count)
        output[cursors[partition]] = record
        cursors[partition] += 1
    return tile_sizes
