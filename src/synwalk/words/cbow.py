"""CBOW (Mikolov et al. 2013): the mean of a window's input vectors predicts its centre word.

As in word2vec, each context word receives the whole gradient of the mean. A window's words cannot
be partitioned between threads, so threads update shared rows without locks, and only a run on one
thread is deterministic.
"""

from typing import Any, ClassVar

import numpy as np

from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.corpus.subsample import compute_keep_probabilities, subsample_words
from synwalk.optim.epochs import run_epochs
from synwalk.runtime.compilation import compile_kernel, compile_subroutine
from synwalk.runtime.kernels import (
    LANES,
    allocate_padded,
    broadcast_lanes,
    load_lanes,
    prefetch_row,
    store_lanes,
)
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array
from synwalk.words.logistic import (
    SCRATCH_SHAPE,
    SHARED_NEGATIVES,
    choose_batch_size,
    update_negatives,
    update_pairs,
)
from synwalk.words.sampling import (
    END_OF_PATH,
    NegativeTable,
    advance_rng,
    build_negative_table,
    build_radius_table,
    build_target_paths,
    draw_negatives,
    draw_window,
)
from synwalk.words.settings import NEGATIVE_SAMPLING, WordSettings
from synwalk.words.trainer import TokenStream
from synwalk.words.word2vec import Word2VecParameters, Word2VecTrainer

_MAX_TASK_TOKENS = 1 << 15
_MIN_TASK_COUNT = 16


class CbowTrainer(Word2VecTrainer):
    """The reported loss is the mean for one window."""

    defaults: ClassVar[dict[str, Any]] = {
        "weighting": "linear",
        "subsample": 1e-4,
        "epochs": 5,
        "learning_rate": 0.1,
        "l2": 0.0,
        "objective": NEGATIVE_SAMPLING,
        "negatives": 8,
        "smoothing": 0.5,
    }

    def get_cache_tag(self, runtime: Runtime) -> str:
        return "lock-free" if runtime.executor.thread_count > 1 else ""

    def optimize_parameters(
        self,
        parameters: Word2VecParameters,
        data: TokenStream,
        settings: WordSettings,
        rng: np.random.Generator,
        runtime: Runtime,
    ) -> list[float]:
        negative_table = build_negative_table(data.word_counts, settings, 1)
        paths = build_target_paths(data.word_counts, settings.objective)
        radii = build_radius_table(settings)
        keep_probabilities = compute_keep_probabilities(data.word_counts, settings.subsample)

        def run_epoch(epoch: int) -> float:
            word_ids = subsample_words(data.word_ids, keep_probabilities, rng, runtime)
            task_tokens = min(_MAX_TASK_TOKENS, len(word_ids) // _MIN_TASK_COUNT + 1)
            starts = rng.permutation(np.arange(0, len(word_ids), task_tokens))
            seeds = rng.integers(2**63, size=len(starts))

            def run_task(task: int) -> tuple[float, int]:
                runtime.progress.report_progress(1 / len(starts))
                completed_fraction = (epoch + task / len(starts)) / settings.epochs
                return _train_span(
                    parameters,
                    negative_table,
                    paths,
                    radii,
                    word_ids,
                    starts[task],
                    min(starts[task] + task_tokens, len(word_ids)),
                    choose_batch_size(len(data.word_counts)),
                    settings.learning_rate * (1 - completed_fraction),
                    settings.l2,
                    seeds[task],
                    allocate_padded(2 * LANES, settings.dim),
                )

            loss, window_count = np.sum(runtime.executor.map_items(run_task, range(len(starts))), 0)
            return float(loss / max(window_count, 1))

        state = parameters.inputs, parameters.outputs
        return run_epochs(settings.epochs, run_epoch, runtime, "learning_rate", state, rng)


@compile_kernel
def _train_span(
    parameters: Word2VecParameters,
    negative_table: NegativeTable,
    paths: Array,
    radii: Array,
    word_ids: Array,
    start: int,
    end: int,
    batch_size: int,
    learning_rate: float,
    l2: float,
    rng_state: int,
    means: Array,
) -> tuple[float, int]:
    """Train on the centres `start` to `end`; return the total loss and the number of windows.

    `means` is a (2 * LANES, padded dim) float32 buffer, as `_average_windows` describes.
    """
    inputs, outputs = parameters.inputs, parameters.outputs
    mean_parameters = Word2VecParameters(means, outputs, parameters.biases)
    negative_count = negative_table.partition_weights[0]
    group_count = max(round(negative_count / SHARED_NEGATIVES), 1) if negative_count else 0
    weight = negative_count / (SHARED_NEGATIVES * max(group_count, 1))
    negatives = np.empty(group_count * SHARED_NEGATIVES, np.int32)
    scratch, windows = np.empty(SCRATCH_SHAPE, np.float32), np.empty((LANES, 3), np.int64)
    pairs, lanes = np.empty((LANES, 2), np.int32), np.arange(LANES, dtype=np.int32)
    loss, total_window_count = 0.0, 0
    # A stride spreads each step's windows over the span, so that few of them share a row.
    stride = (end - start + batch_size - 1) // batch_size
    for first_centre in range(start, start + stride):
        window_count = 0
        for centre in range(first_centre, end, stride):
            if word_ids[centre] != BOUNDARY_ID:
                rng_state = advance_rng(rng_state)
                window_start, window_end = draw_window(word_ids, centre, radii, rng_state)
                windows[window_count, 0], windows[window_count, 1] = window_start, centre
                windows[window_count, 2] = window_end
                window_count += window_end - window_start > 1
                prefetch_row(outputs, word_ids[centre])
                prefetch_row(inputs, word_ids[min(centre + 3, end - 1)])
        total_window_count += window_count
        rng_state = draw_negatives(negative_table, 0, rng_state, negatives)
        for word in negatives:
            prefetch_row(outputs, word)
        _average_windows(inputs, word_ids, windows, window_count, means)

        pair_count = 0
        for lane in range(window_count):
            code = paths[word_ids[windows[lane, 1]]]
            while code != END_OF_PATH:
                pairs[pair_count, 0], pairs[pair_count, 1] = lane, code
                pair_count += 1
                code = paths[len(inputs) + (code >> 1)]
                if pair_count == batch_size or (lane == window_count - 1 and code == END_OF_PATH):
                    loss += update_pairs(
                        mean_parameters, pairs, pair_count, learning_rate, l2, scratch
                    )
                    pair_count = 0
        for group_start in range(0, len(negatives), SHARED_NEGATIVES):
            group = negatives[group_start : group_start + SHARED_NEGATIVES]
            loss += weight * update_negatives(
                mean_parameters, lanes, window_count, group, learning_rate * weight, scratch
            )
        _propagate_mean_updates(inputs, word_ids, windows, window_count, means)
    return loss, total_window_count


@compile_subroutine
def _average_windows(
    inputs: Array, word_ids: Array, windows: Array, window_count: int, means: Array
) -> None:
    """Store window i's mean input vector in row i of `means`, and a copy in row LANES + i.

    `windows` is (LANES, 3) int64: the start, centre and end of each window.
    """
    width = inputs.shape[1]
    for lane in range(window_count):
        start, centre, end = windows[lane, 0], windows[lane, 1], windows[lane, 2]
        weight = broadcast_lanes(1 / (end - start - 1))
        for column in range(0, width, LANES):
            store_lanes(means, lane, column, broadcast_lanes(0))
        for position in range(start, end):
            if position != centre:
                word = word_ids[position]
                for column in range(0, width, LANES):
                    term = weight * load_lanes(inputs, word, column)
                    store_lanes(means, lane, column, load_lanes(means, lane, column) + term)
        for column in range(0, width, LANES):
            store_lanes(means, LANES + lane, column, load_lanes(means, lane, column))


@compile_subroutine
def _propagate_mean_updates(
    inputs: Array, word_ids: Array, windows: Array, window_count: int, means: Array
) -> None:
    """Add the change in each window's mean, since `_average_windows`, to its context words."""
    width = inputs.shape[1]
    for lane in range(window_count):
        for column in range(0, width, LANES):
            delta = load_lanes(means, lane, column) - load_lanes(means, LANES + lane, column)
            store_lanes(means, lane, column, delta)
        for position in range(windows[lane, 0], windows[lane, 2]):
            if position != windows[lane, 1]:
                word = word_ids[position]
                for column in range(0, width, LANES):
                    updated = load_lanes(inputs, word, column) + load_lanes(means, lane, column)
                    store_lanes(inputs, word, column, updated)
