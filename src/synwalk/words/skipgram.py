"""Skip-gram (Mikolov et al. 2013) on the CPU: a word predicts each word of its window.

Threads never share a row, so the result does not depend on the thread count. Rows are partitioned
by id modulo the partition count. A chunk of text becomes samples, which are sorted into blocks by
(input partition, output partition), and each round trains one block of every input partition and
every output partition. A negative sample goes to a random output partition, independently of the
word's contexts, so the objective is exactly that of `word2vec`.
"""

import math
from functools import partial
from operator import call
from typing import Any, ClassVar, NamedTuple

import numpy as np

from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.corpus.subsample import NO_PAIRS_MESSAGE, compute_keep_probabilities, subsample_words
from synwalk.errors import InputError
from synwalk.optim.epochs import run_epochs
from synwalk.runtime.compilation import compile_kernel, compile_no_alloc_kernel, compile_subroutine
from synwalk.runtime.kernels import LANES, allocate_padded, atomic_increment, prefetch_row
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, compute_offsets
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

NEGATIVES_PER_SAMPLE = 2 * SHARED_NEGATIVES
"""The negative terms that are computed for each load of an input row."""
_SPAN_TOKENS = 4096  # a chunk is a random subset of the corpus's spans
_CHUNK_SAMPLES = 12_000_000
_MIN_CHUNK_COUNT = 4
_NEGATIVE_WEIGHT = 1.25  # negative terms of the objective per term that is computed
_MAX_PARTITION_COUNT = 32
_MIN_PARTITION_WORDS = 256  # smaller partitions would be unevenly loaded
_SORT_TASK_COUNT = 8
_NEGATIVE_CODE = -1


class SkipGramTrainer(Word2VecTrainer):
    """The reported loss is the mean for one (word, context) pair."""

    defaults: ClassVar[dict[str, Any]] = {
        "weighting": "harmonic",
        "subsample": 1e-4,
        "epochs": 5,
        "learning_rate": 0.05,
        "l2": 0.0,
        "objective": NEGATIVE_SAMPLING,
        "negatives": 10,
        "smoothing": 0.5,
        "share_forms": 0.5,
    }

    def optimize_parameters(
        self,
        parameters: Word2VecParameters,
        data: TokenStream,
        settings: WordSettings,
        rng: np.random.Generator,
        runtime: Runtime,
    ) -> list[float]:
        optimizer = _BlockOptimizer(parameters, data, settings, rng, runtime)
        state = optimizer.partitions.inputs, optimizer.partitions.outputs
        losses = run_epochs(
            settings.epochs, optimizer.run_epoch, runtime, "learning_rate", state, rng
        )
        for matrix, partitions in zip(parameters[:2], state, strict=True):
            _merge_partitions(partitions, matrix)
        return losses


class _SampleBlocks(NamedTuple):
    """The samples of one chunk, sorted by block.

    Attributes:
        samples: (samples, 2) int32 input rows and target codes, within their partitions. A sample
            with `_NEGATIVE_CODE` stands for `NEGATIVES_PER_SAMPLE` negative terms, whose words are
            drawn during training.
        offsets: (partitions^2 + 1,) int64. Block (p, q) has the index p * partitions + q.
        pair_count: The number of (word, context) pairs that the samples came from.
    """

    samples: Array
    offsets: Array
    pair_count: int


class _BlockOptimizer:
    """Stochastic gradient descent over blocks, with a learning rate that decays linearly to 0."""

    def __init__(
        self,
        parameters: Word2VecParameters,
        data: TokenStream,
        settings: WordSettings,
        rng: np.random.Generator,
        runtime: Runtime,
    ) -> None:
        self._data, self._settings = data, settings
        self._rng, self._runtime = rng, runtime
        word_counts = data.word_counts
        self._partition_count = _choose_partition_count(len(word_counts))
        self.partitions = Word2VecParameters(
            *(_split_partitions(array, self._partition_count) for array in parameters)
        )
        self._negative_table = build_negative_table(word_counts, settings, self._partition_count)
        self._paths = build_target_paths(word_counts, settings.objective)
        self._radii = build_radius_table(settings)
        self._keep_probabilities = compute_keep_probabilities(word_counts, settings.subsample)
        negative_count = self._negative_table.partition_weights.sum()
        self._negative_samples_per_pair = negative_count / NEGATIVES_PER_SAMPLE / _NEGATIVE_WEIGHT

    def run_epoch(self, epoch: int) -> float:
        """Train on the whole corpus once, and return the mean loss of a pair."""
        rng, epoch_count = self._rng, self._settings.epochs
        word_ids = subsample_words(
            self._data.word_ids, self._keep_probabilities, rng, self._runtime
        )
        span_starts = rng.permutation(np.arange(0, len(word_ids), _SPAN_TOKENS))
        chunk_count = min(len(span_starts), self._choose_chunk_count(len(word_ids)))
        chunk_fraction = 1 / (chunk_count * epoch_count)
        loss, pair_count = 0.0, 0
        for index, chunk in enumerate(np.array_split(span_starts, chunk_count)):
            blocks = self._generate_blocks(word_ids, chunk)
            completed_fraction = (epoch * chunk_count + index) * chunk_fraction
            loss += self._train_chunk(blocks, completed_fraction, chunk_fraction)
            pair_count += blocks.pair_count
            del blocks  # frees the samples before the next chunk's are allocated
            self._runtime.progress.report_progress(1 / chunk_count)
        if not pair_count:
            raise InputError(NO_PAIRS_MESSAGE)
        return loss / pair_count

    def _choose_chunk_count(self, token_count: int) -> int:
        if self._negative_samples_per_pair:
            samples_per_pair = 1 + self._negative_samples_per_pair
        else:
            samples_per_pair = math.log2(len(self._data.word_counts))
        sample_count = token_count * 2 * self._radii.mean() * samples_per_pair
        return max(_MIN_CHUNK_COUNT, math.ceil(sample_count / _CHUNK_SAMPLES))

    def _generate_blocks(self, word_ids: Array, span_starts: Array) -> _SampleBlocks:
        """Counting sort: the samples are generated once to count them, and again to store them."""
        task_spans = np.array_split(span_starts, _SORT_TASK_COUNT)
        seeds = self._rng.integers(2**63, size=_SORT_TASK_COUNT)
        cursors = np.zeros((_SORT_TASK_COUNT, self._partition_count**2), np.int64)

        def run_task(samples: Array, task: int) -> int:
            return _generate_samples(
                word_ids,
                task_spans[task],
                self._paths,
                self._radii,
                self._partition_count,
                self._negative_samples_per_pair,
                seeds[task],
                cursors[task],
                samples,
            )

        executor, tasks = self._runtime.executor, range(_SORT_TASK_COUNT)
        pair_count = sum(executor.map_items(partial(run_task, np.empty((0, 2), np.int32)), tasks))
        offsets = compute_offsets(cursors.T.ravel())
        cursors[:] = offsets[:-1].reshape(-1, _SORT_TASK_COUNT).T
        samples = np.empty((offsets[-1], 2), np.int32)
        executor.map_items(partial(run_task, samples), tasks)
        return _SampleBlocks(samples, offsets[::_SORT_TASK_COUNT].copy(), pair_count)

    def _train_chunk(
        self, blocks: _SampleBlocks, completed_fraction: float, chunk_fraction: float
    ) -> float:
        """Train on every block, and return the total loss. The fractions are of all training."""
        partition_count, executor = self._partition_count, self._runtime.executor
        partitions, block_sizes = np.arange(partition_count), np.diff(blocks.offsets)
        total_loss, block_losses = 0.0, np.zeros(partition_count)
        for round_index, rotation in enumerate(self._rng.permutation(partition_count).tolist()):
            decay = 1 - completed_fraction - chunk_fraction * round_index / partition_count
            block_ids = partitions * partition_count + (partitions + rotation) % partition_count
            train_blocks = partial(
                _train_blocks,
                self.partitions,
                self._negative_table,
                blocks,
                block_ids[np.argsort(-block_sizes[block_ids])],  # the largest first
                np.zeros(1, np.int64),
                self._rng.integers(2**63, size=partition_count),
                choose_batch_size(len(self._data.word_counts)),
                self._settings.learning_rate * decay,
                self._settings.l2,
                self._negative_samples_per_pair,
                block_losses,
            )
            executor.map_items(call, [train_blocks] * min(executor.thread_count, partition_count))
            total_loss += block_losses.sum()
        return total_loss


def _choose_partition_count(vocabulary_size: int) -> int:
    """Return a power of two, so that a bit mask gives a row's partition."""
    max_count = max(vocabulary_size // _MIN_PARTITION_WORDS, 1)
    return min(_MAX_PARTITION_COUNT, 1 << (max_count.bit_length() - 1))


def _split_partitions(array: Array, partition_count: int) -> Array:
    """Return a copy of shape (partitions, rows, ...), padded with zeros.

    A contiguous partition spans few memory pages, which avoids most TLB misses.
    """
    shape = partition_count, math.ceil(len(array) / partition_count), *array.shape[1:]
    size = math.prod(shape)
    partitions = allocate_padded(1, size)[0, :size].reshape(shape)
    for index, partition in enumerate(partitions):
        rows = array[index::partition_count]
        partition[: len(rows)] = rows
    return partitions


def _merge_partitions(partitions: Array, output: Array) -> None:
    for index, partition in enumerate(partitions):
        rows = output[index :: len(partitions)]
        rows[:] = partition[: len(rows)]


@compile_no_alloc_kernel
def _generate_samples(
    word_ids: Array,
    span_starts: Array,
    paths: Array,
    radii: Array,
    partition_count: int,
    negative_samples_per_pair: float,
    rng_state: int,
    cursors: Array,
    samples: Array,
) -> int:
    """Store the spans' samples at their blocks' `cursors`, and return the number of pairs.

    If `samples` is empty, the cursors advance but nothing is stored.
    """
    vocabulary_size, partition_mask = len(paths) // 2, partition_count - 1
    partition_bits = int(math.log2(partition_count))
    is_hierarchical = not negative_samples_per_pair
    pair_count = 0
    for span_start in span_starts:
        for centre in range(span_start, min(span_start + _SPAN_TOKENS, len(word_ids))):
            word = word_ids[centre]
            if word == BOUNDARY_ID:
                continue
            rng_state = advance_rng(rng_state)
            start, end = draw_window(word_ids, centre, radii, rng_state)
            first_block = (word & partition_mask) * partition_count
            row = word >> partition_bits
            for position in range(start, end):
                if position == centre:
                    continue
                code = paths[word_ids[position]] if is_hierarchical else 2 * word_ids[position]
                while code != END_OF_PATH:
                    block = first_block + ((code >> 1) & partition_mask)
                    local_code = 2 * (code >> 1 >> partition_bits) + (code & 1)
                    _append_sample(block, row, local_code, cursors, samples)
                    code = paths[vocabulary_size + (code >> 1)] if is_hierarchical else END_OF_PATH
            pair_count += end - start - 1
            # Round at random: carrying the remainder over would alias with periodic text.
            fraction = (((rng_state >> 50) & 0x3FFF) + 0.5) / 0x4000
            for _ in range(int((end - start - 1) * negative_samples_per_pair + fraction)):
                rng_state = advance_rng(rng_state)
                block = first_block + ((rng_state >> 40) & partition_mask)
                _append_sample(block, row, _NEGATIVE_CODE, cursors, samples)
    return pair_count


@compile_subroutine
def _append_sample(block: int, row: int, code: int, cursors: Array, samples: Array) -> None:
    if len(samples):
        samples[cursors[block], 0], samples[cursors[block], 1] = row, code
    cursors[block] += 1


@compile_kernel
def _train_blocks(
    partitions: Word2VecParameters,
    table: NegativeTable,
    blocks: _SampleBlocks,
    block_ids: Array,
    next_block: Array,
    seeds: Array,
    batch_size: int,
    learning_rate: float,
    l2: float,
    negative_samples_per_pair: float,
    losses: Array,
) -> None:
    """Train on `block_ids`, which the threads claim through the atomic counter `next_block`.

    `seeds` and the output `losses` have one element for each input partition.
    """
    partition_count, samples = len(seeds), blocks.samples
    scratch = np.empty(SCRATCH_SHAPE, np.float32)
    pairs, input_rows = np.empty((LANES, 2), np.int32), np.empty(LANES, np.int32)
    negatives = np.empty(SHARED_NEGATIVES, np.int32)
    while True:
        claimed = atomic_increment(next_block)
        if claimed >= partition_count:
            break
        block = block_ids[claimed]
        input_partition, output_partition = divmod(block, partition_count)
        parameters = Word2VecParameters(
            partitions.inputs[input_partition],
            partitions.outputs[output_partition],
            partitions.biases[output_partition],
        )
        weight = table.partition_weights[output_partition] * partition_count
        weight /= NEGATIVES_PER_SAMPLE * max(negative_samples_per_pair, 1e-9)
        negative_rate = learning_rate * weight
        rng_state, loss, pair_count, input_count = seeds[input_partition], 0.0, 0, 0
        start, end = blocks.offsets[block], blocks.offsets[block + 1]
        # A stride spreads each step's samples over the text, so that few of them share a row.
        stride, index, pass_count = (end - start + LANES - 1) // LANES, start, 0
        for remaining in range(end - start - 1, -1, -1):
            row, code = samples[index, 0], samples[index, 1]
            index += stride
            if index >= end:
                pass_count += 1
                index = start + pass_count
            pairs[pair_count, 0], pairs[pair_count, 1], input_rows[input_count] = row, code, row
            pair_count += code != _NEGATIVE_CODE
            input_count += code == _NEGATIVE_CODE
            prefetch_row(parameters.inputs, row)
            if code != _NEGATIVE_CODE:
                prefetch_row(parameters.outputs, code >> 1)
            if pair_count == batch_size or (pair_count and not remaining):
                loss += update_pairs(parameters, pairs, pair_count, learning_rate, l2, scratch)
                pair_count = 0
            if input_count == batch_size or (input_count and not remaining):
                for _ in range(NEGATIVES_PER_SAMPLE // SHARED_NEGATIVES):
                    rng_state = draw_negatives(table, output_partition, rng_state, negatives)
                    loss += weight * update_negatives(
                        parameters, input_rows, input_count, negatives, negative_rate, scratch
                    )
                input_count = 0
        losses[input_partition] = loss
