"""Count the frequent n-grams of a corpus, level by level.

The positions of each frequent n-gram are split by the next word, with a dense counter for each
word, and only frequent extensions are kept. There is no hash table, and ranges of first words
are independent of one another. No n-gram contains punctuation or any other dropped token.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from synwalk.cooccurrence.sparse import group_positions_by_word
from synwalk.model.term_index import NODE_STRIDE
from synwalk.runtime.compilation import compile_kernel
from synwalk.runtime.kernels import prefetch_element
from synwalk.runtime.memory import MemoryBudget
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, compute_offsets, find_sorted, split_by_offsets

MIN_DISTINCT_CONTEXTS = 3
"""An n-gram with fewer distinct contexts on either side is part of a repeated passage."""
_CONTEXT_TOKEN_COUNT = 5  # on one side, across punctuation and sentence boundaries
_MAX_SAMPLED_OCCURRENCES = 128  # for the statistics of an n-gram's neighbours
_PARTITION_POSITION_COUNT = 1 << 20
_PREFETCH_DISTANCE = 24
_BYTES_PER_NGRAM = 120  # its level's columns, and the temporary arrays of term selection


@dataclass(frozen=True)
class NgramLevel:
    """The frequent n-grams of one length, sorted by their word ids. One row per n-gram.

    Attributes:
        prefixes: The row of the first n - 1 words in the previous level; for n = 2, a word id.
        suffixes: The same for the last n - 1 words.
        last_word_ids: The id of the last word.
        counts: The number of occurrences.
        left_free: The fraction of occurrences that no content word precedes.
        right_free: The fraction of occurrences that no content word follows.
        has_varied_contexts: Whether it has `MIN_DISTINCT_CONTEXTS` contexts on each side.
    """

    prefixes: Array
    suffixes: Array
    last_word_ids: Array
    counts: Array
    left_free: Array
    right_free: Array
    has_varied_contexts: Array

    def find_rows(self, prefixes: Array, last_word_ids: Array) -> Array:
        """Return the row of each n-gram with the given prefix row and last word, or -1."""
        keys = self.prefixes.astype(np.int64) * NODE_STRIDE + self.last_word_ids
        return find_sorted(keys, prefixes.astype(np.int64) * NODE_STRIDE + last_word_ids)


class _PartitionLevel(NamedTuple):
    """One partition's rows of an `NgramLevel`. `prefixes` index the partition's own rows."""

    prefixes: Array
    last_word_ids: Array
    counts: Array
    left_free: Array
    right_free: Array
    has_varied_contexts: Array


def count_frequent_ngrams(
    word_ids: Array, is_content_word: Array, min_count: int, max_length: int, runtime: Runtime
) -> list[NgramLevel]:
    """Count every sequence of vocabulary words that occurs at least `min_count` times.

    Args:
        word_ids: The corpus, as `build_sentence_word_ids` returns it.
        is_content_word: Shape (vocabulary size,), bool.
        min_count: The minimum number of occurrences, overlapping ones included.
        max_length: The maximum number of words.
        runtime: Distributes the partitions.

    Returns:
        The levels for lengths 2 to `max_length`.
    """
    vocabulary_size = len(is_content_word)
    positions, offsets = group_positions_by_word(word_ids, vocabulary_size + 1, runtime)
    word_ranges = split_by_offsets(offsets[:-1], _PARTITION_POSITION_COUNT)
    is_content_token = np.append(is_content_word, [False, False])  # dropped token, boundary
    count_partition = partial(
        _count_partition,
        word_ids,
        positions,
        offsets,
        is_content_token,
        min_count,
        max_length,
        runtime.memory,
    )
    runtime.progress.start_stage(len(word_ranges))
    partitions, ngram_count = [], 0
    for partition in runtime.executor.map_distributed(count_partition, word_ranges):
        partitions.append(partition)
        ngram_count += sum(len(level.counts) for level in partition)
        runtime.memory.check_capacity(_BYTES_PER_NGRAM * ngram_count, "Mining terms")
        runtime.progress.report_progress()
    return _merge_partitions(partitions, [start_id for start_id, _ in word_ranges])


def _count_partition(
    word_ids: Array,
    all_positions: Array,
    word_offsets: Array,
    is_content_token: Array,
    min_count: int,
    max_length: int,
    memory: MemoryBudget,
    word_range: tuple[int, int],
) -> list[_PartitionLevel]:
    """Count the n-grams whose first word id is in `word_range`."""
    start_id, end_id = word_range
    positions = all_positions[word_offsets[start_id] : word_offsets[end_id]]
    offsets = word_offsets[start_id : end_id + 1] - word_offsets[start_id]
    next_word_ids = memory.allocate_array(len(positions), np.int32)
    vocabulary_size = len(is_content_token) - 2
    levels = []
    for length in range(2, max_length + 1):
        extended_positions = memory.allocate_array(offsets[-1], positions.dtype)
        prefixes, last_word_ids, offsets = _extend_ngrams(
            word_ids,
            positions,
            offsets,
            length - 1,
            vocabulary_size,
            min_count,
            next_word_ids,
            extended_positions,
        )
        positions = extended_positions
        neighbours = _summarize_neighbours(word_ids, positions, offsets, length, is_content_token)
        levels.append(_PartitionLevel(prefixes, last_word_ids, np.diff(offsets), *neighbours))
    return levels


def _merge_partitions(
    partitions: Sequence[Sequence[_PartitionLevel]], first_word_ids: Sequence[int]
) -> list[NgramLevel]:
    """Concatenate the partitions of each level, and link each n-gram to its suffix."""
    levels: list[NgramLevel] = []
    prefix_offsets = np.array(first_word_ids)
    for parts in zip(*partitions, strict=True):
        row_counts = np.array([len(part.counts) for part in parts])
        merged = _PartitionLevel(*map(np.concatenate, zip(*parts, strict=True)))
        prefixes = merged.prefixes + np.repeat(prefix_offsets, row_counts).astype(np.int32)
        suffixes = merged.last_word_ids
        if levels:
            suffixes = levels[-1].find_rows(levels[-1].suffixes[prefixes], merged.last_word_ids)
        columns = merged._replace(prefixes=prefixes)._asdict()
        levels.append(NgramLevel(suffixes=suffixes.astype(np.int32), **columns))
        prefix_offsets = np.cumsum(row_counts) - row_counts
    return levels


def _extend_ngrams(
    word_ids: Array,
    positions: Array,
    offsets: Array,
    length: int,
    vocabulary_size: int,
    min_count: int,
    next_word_ids: Array,
    extended_positions: Array,
) -> tuple[Array, Array, Array]:
    """Extend n-grams of `length` words by each word that follows them `min_count` times.

    N-gram i starts at `positions[offsets[i] : offsets[i + 1]]`. The extensions' positions are
    written to `extended_positions`; `next_word_ids` is scratch space of the same size.

    Returns:
        Each extension's n-gram index and last word id, and the offsets of its positions.
    """
    extensions = np.empty((3, offsets[-1] // min_count), np.int64)
    word_counts = np.zeros(vocabulary_size + 1, np.int64)
    extension_count = _count_extensions(
        word_ids, positions, offsets, length, min_count, next_word_ids, word_counts, extensions
    )
    extensions = extensions[:, :extension_count]
    order = np.argsort(extensions[0] * NODE_STRIDE + extensions[1])
    prefixes, last_word_ids = (column[order].astype(np.int32) for column in extensions[:2])
    extended_offsets = compute_offsets(extensions[2, order])
    _scatter_extensions(
        positions,
        offsets,
        next_word_ids,
        np.searchsorted(prefixes, np.arange(len(offsets))),
        last_word_ids,
        extended_offsets,
        np.full(vocabulary_size + 1, -1, np.int64),
        extended_positions,
    )
    return prefixes, last_word_ids, extended_offsets


@compile_kernel
def _count_extensions(
    word_ids: Array,
    positions: Array,
    offsets: Array,
    length: int,
    min_count: int,
    next_word_ids: Array,
    word_counts: Array,
    extensions: Array,
) -> int:
    """Fill `next_word_ids`, and return the number of frequent extensions.

    Each fills a column of `extensions` with its n-gram index, last word id and count. `word_counts`
    is scratch space of zeros, whose last element stands for any token outside the vocabulary.
    """
    position_count, other_id, extension_count = offsets[-1], len(word_counts) - 1, 0
    for index in range(position_count):
        upcoming = positions[min(index + _PREFETCH_DISTANCE, position_count - 1)]
        prefetch_element(word_ids, np.int64(upcoming) + length)
        word_id = word_ids[np.int64(positions[index]) + length]
        next_word_ids[index] = other_id if word_id < 0 else word_id
    for ngram in range(len(offsets) - 1):
        for index in range(offsets[ngram], offsets[ngram + 1]):
            word_counts[next_word_ids[index]] += 1
        for index in range(offsets[ngram], offsets[ngram + 1]):
            word_id = next_word_ids[index]
            if word_counts[word_id] >= min_count and word_id != other_id:
                extensions[0, extension_count], extensions[1, extension_count] = ngram, word_id
                extensions[2, extension_count] = word_counts[word_id]
                extension_count += 1
            word_counts[word_id] = 0
    return extension_count


@compile_kernel
def _scatter_extensions(
    positions: Array,
    offsets: Array,
    next_word_ids: Array,
    first_extensions: Array,
    last_word_ids: Array,
    extended_offsets: Array,
    write_indices: Array,
    extended_positions: Array,
) -> None:
    """Group the positions by extension. `write_indices` is scratch space, -1 for each word."""
    for ngram in range(len(offsets) - 1):
        for extension in range(first_extensions[ngram], first_extensions[ngram + 1]):
            write_indices[last_word_ids[extension]] = extended_offsets[extension]
        for index in range(offsets[ngram], offsets[ngram + 1]):
            word_id = next_word_ids[index]
            if write_indices[word_id] >= 0:
                extended_positions[write_indices[word_id]] = positions[index]
                write_indices[word_id] += 1
        for extension in range(first_extensions[ngram], first_extensions[ngram + 1]):
            write_indices[last_word_ids[extension]] = -1


@compile_kernel
def _summarize_neighbours(
    word_ids: Array, positions: Array, offsets: Array, length: int, is_content_token: Array
) -> tuple[Array, Array, Array]:
    """Return `left_free`, `right_free` and `has_varied_contexts` from sampled occurrences."""
    ngram_count = len(offsets) - 1
    free_fractions = np.empty((2, ngram_count), np.float32)
    has_varied_contexts = np.empty(ngram_count, np.bool_)
    context_hashes = np.empty((2, MIN_DISTINCT_CONTEXTS), np.int64)
    distinct_counts, content_counts = np.zeros(2, np.int64), np.zeros(2, np.int64)
    for ngram in range(ngram_count):
        start, end = offsets[ngram], offsets[ngram + 1]
        stride = (end - start - 1) // _MAX_SAMPLED_OCCURRENCES + 1
        sample_count = 0
        for side in range(2):
            distinct_counts[side] = content_counts[side] = 0
        for index in range(start, end, stride):
            upcoming = positions[min(index + _PREFETCH_DISTANCE * stride, offsets[-1] - 1)]
            prefetch_element(word_ids, np.int64(upcoming) - 2)
            prefetch_element(word_ids, np.int64(upcoming) + length + 1)
            sample_count += 1
            for side in range(2):
                direction = 2 * side - 1
                neighbour = np.int64(positions[index]) + (length if side else -1)
                content_counts[side] += is_content_token[word_ids[neighbour]]
                if distinct_counts[side] == MIN_DISTINCT_CONTEXTS:
                    continue
                context_hash, is_new = 0, True
                for distance in range(_CONTEXT_TOKEN_COUNT):
                    position = min(max(int(neighbour) + direction * distance, 0), len(word_ids) - 1)
                    context_hash = context_hash * 1_000_003 + word_ids[position]
                for slot in range(distinct_counts[side]):
                    is_new &= context_hashes[side, slot] != context_hash
                context_hashes[side, distinct_counts[side]] = context_hash
                distinct_counts[side] += is_new
        for side in range(2):
            free_fractions[side, ngram] = 1 - content_counts[side] / sample_count
        has_varied_contexts[ngram] = (
            min(distinct_counts[0], distinct_counts[1]) == MIN_DISTINCT_CONTEXTS
        )
    return free_fractions[0], free_fractions[1], has_varied_contexts
