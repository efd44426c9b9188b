"""The samplers of the CPU word2vec kernels: window radii, negative samples and Huffman paths."""

from typing import NamedTuple

import numpy as np

from synwalk.cooccurrence.weighting import compute_distance_weights
from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.runtime.compilation import compile_kernel, compile_no_alloc_kernel, compile_subroutine
from synwalk.utils.arrays import Array
from synwalk.words.settings import HIERARCHICAL_SOFTMAX, WordSettings
from synwalk.words.word2vec import compute_negative_distribution

END_OF_PATH = -1
_RADIUS_TABLE_SIZE = 1024  # a power of two


class NegativeTable(NamedTuple):
    """Walker's alias tables for the negative samples, one for each partition (word id mod count).

    Attributes:
        thresholds: (vocabulary_size,) float32 probability of keeping a uniformly drawn word.
        aliases: (vocabulary_size,) int32 word that replaces it otherwise.
        partition_weights: (partitions,) float64: k times the partition's total probability. All
            zero with hierarchical softmax.
    """

    thresholds: Array
    aliases: Array
    partition_weights: Array


def build_negative_table(
    word_counts: Array, settings: WordSettings, partition_count: int
) -> NegativeTable:
    """Return the alias tables for `word_counts`, which must be in descending order."""
    words = np.arange(len(word_counts), dtype=np.int32)
    distribution = compute_negative_distribution(word_counts, settings.smoothing)
    thresholds, aliases = np.ones(len(words), np.float32), words.copy()
    _fill_alias_tables(distribution, partition_count, thresholds, aliases)
    negative_count = 0 if settings.objective == HIERARCHICAL_SOFTMAX else settings.negatives
    partition_weights = negative_count * np.bincount(words % partition_count, distribution)
    return NegativeTable(thresholds, aliases, partition_weights)


def build_target_paths(word_counts: Array, objective: str) -> Array:
    """Return each word's positive targets as a linked list of codes, (2 * vocabulary_size,) int32.

    A code is twice an output row, plus 1 if its score should be low rather than high. Element w is
    the first code of word w; element `vocabulary_size + row` is the code after output row `row`, or
    `END_OF_PATH`. Without hierarchical softmax, a word's only target is its own output row.
    """
    vocabulary_size = len(word_counts)
    paths = np.full(2 * vocabulary_size, END_OF_PATH, np.int32)
    paths[:vocabulary_size] = 2 * np.arange(vocabulary_size)
    if objective == HIERARCHICAL_SOFTMAX:
        _fill_huffman_paths(np.array(word_counts), paths)
    return paths


def build_radius_table(settings: WordSettings) -> Array:
    """Return equally likely int32 window radii, such that P(radius >= d) is d's distance weight."""
    weights = compute_distance_weights(settings.weighting, settings.window)
    quantiles = (np.arange(_RADIUS_TABLE_SIZE) + 0.5) / _RADIUS_TABLE_SIZE
    return np.searchsorted(-weights, -quantiles).astype(np.int32)


@compile_subroutine
def advance_rng(rng_state: int) -> int:
    """Return the next state of a 64-bit linear congruential generator. Use only its high bits."""
    return rng_state * 6364136223846793005 + 1442695040888963407


@compile_subroutine
def draw_window(word_ids: Array, centre: int, radii: Array, rng_state: int) -> tuple[int, int]:
    """Return the start and end of a window of random radius, within the document of `centre`."""
    radius = radii[(rng_state >> 40) & (_RADIUS_TABLE_SIZE - 1)]
    first = last = centre
    while first > centre - radius and word_ids[first - 1] != BOUNDARY_ID:
        first -= 1
    while last < centre + radius and word_ids[last + 1] != BOUNDARY_ID:
        last += 1
    return first, last + 1


@compile_subroutine
def draw_negatives(table: NegativeTable, partition: int, rng_state: int, negatives: Array) -> int:
    """Fill `negatives` with rows within one `partition`, and return the new `rng_state`."""
    partition_count = len(table.partition_weights)
    partition_size = (len(table.aliases) - partition + partition_count - 1) // partition_count
    for index in range(len(negatives)):
        rng_state = advance_rng(rng_state)
        slot = (((rng_state >> 33) & 0x7FFFFFFF) * partition_size) >> 31
        word = partition + partition_count * slot
        is_kept = (rng_state >> 13) & 0xFFFFF < table.thresholds[word] * 0x100000
        negatives[index] = slot if is_kept else table.aliases[word] // partition_count
    return rng_state


@compile_no_alloc_kernel
def _fill_alias_tables(
    distribution: Array, partition_count: int, thresholds: Array, aliases: Array
) -> None:
    """Pair the rarest words with the most frequent; `distribution` must be in descending order."""
    for partition in range(partition_count):
        mass = size = 0.0
        for word in range(partition, len(distribution), partition_count):
            mass += distribution[word]
            size += 1
        donor, donor_mass = partition, distribution[partition] * size / mass
        word = partition + partition_count * (int(size) - 1)
        while word > donor:
            if donor_mass >= 1:  # the donor fills the slot of the rarest remaining word
                thresholds[word], aliases[word] = distribution[word] * size / mass, donor
                donor_mass -= 1 - distribution[word] * size / mass
                word -= partition_count
            else:  # the next donor fills the slot of this one
                thresholds[donor], aliases[donor] = donor_mass, donor + partition_count
                donor += partition_count
                donor_mass += distribution[donor] * size / mass - 1


@compile_kernel
def _fill_huffman_paths(word_counts: Array, paths: Array) -> None:
    """Repeatedly merge the two rarest words or subtrees; `word_counts` must be descending."""
    vocabulary_size = len(word_counts)
    node_counts = np.zeros(vocabulary_size, np.int64)
    word, subtree = vocabulary_size - 1, 0
    for node in range(vocabulary_size - 1):
        for branch in range(2):
            if word >= 0 and (subtree == node or word_counts[word] <= node_counts[subtree]):
                node_counts[node] += word_counts[word]
                paths[word] = 2 * node + branch
                word -= 1
            else:
                node_counts[node] += node_counts[subtree]
                paths[vocabulary_size + subtree] = 2 * node + branch
                subtree += 1
