"""Counts of syntactic pairs, and of the words in their context windows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Self

import numpy as np

from synwalk.cooccurrence.occurrences import PairOccurrences
from synwalk.cooccurrence.sparse import CsrCounts, count_context_rows
from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.model.pair_statistics import PairStatistics
from synwalk.model.pair_types import ROOT_IS_HEAD
from synwalk.runtime.memory import MemoryBudget
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, compute_offsets, find_run_offsets, split_by_offsets

_CHUNK_CELL_COUNT = 1 << 19  # copied at once

type PartitionLoader = Callable[[], PairOccurrences]


@dataclass(frozen=True)
class PairContextCounts(CsrCounts):
    """One relation's counts X[(a, b), w]. A nonzero cell is called a triple.

    Attributes:
        roots: (rows,) word id of each row's root a.
        others: (rows,) word id of each row's other word b.
    """

    roots: Array
    others: Array

    def count_nonempty_rows(self) -> int:
        """Return the number of pairs that have a triple."""
        return int(np.count_nonzero(np.diff(self.offsets)))

    def remove_pairs(self, root_ids: Array, other_ids: Array, memory: MemoryBudget) -> Self:
        """Return a copy without the rows of the pairs in the two (n,) id arrays."""
        removed_keys = _pack_pairs(root_ids, other_ids)
        cell_fields = [name for name in vars(self) if name not in ("offsets", "roots", "others")]

        def filter_rows(start: int, end: int) -> list[Array]:
            roots, others = self.roots[start:end], self.others[start:end]
            row_lengths = np.diff(self.offsets[start : end + 1])
            is_kept = ~np.isin(_pack_pairs(roots, others), removed_keys)
            cells = self.offsets[start] + np.flatnonzero(np.repeat(is_kept, row_lengths))
            cell_arrays = [getattr(self, name)[cells] for name in cell_fields]
            return [row_lengths[is_kept], roots[is_kept], others[is_kept], *cell_arrays]

        chunks = starmap(filter_rows, split_by_offsets(self.offsets, _CHUNK_CELL_COUNT))
        row_lengths, roots, others, *cell_arrays = memory.concatenate_chunks(chunks)
        return replace(
            self,
            offsets=compute_offsets(row_lengths),
            roots=roots,
            others=others,
            **dict(zip(cell_fields, cell_arrays, strict=True)),
        )


def _pack_pairs(root_ids: Array, other_ids: Array) -> Array:
    return root_ids.astype(np.int64) << 32 | other_ids


def count_pair_statistics(occurrences: PairOccurrences, runtime: Runtime) -> PairStatistics:
    """Count each distinct pair, and each word's roles in pairs."""

    def count_partition(load_partition: PartitionLoader) -> PairStatistics:
        reading_order = load_partition().get_reading_order()
        return PairStatistics.from_word_ids(
            occurrences.word_ids, *reading_order, occurrences.vocabulary_size
        )

    partitions = occurrences.partition_by_word(PairOccurrences.get_first_word_ids, runtime)
    summed_tables: list[Array] = []

    def iter_key_chunks() -> Iterator[tuple[Array, Array]]:
        """Yield each partition's keys and counts, while its dense tables are summed."""
        for statistics in runtime.executor.map_distributed(count_partition, partitions):
            tables = [statistics.roles, statistics.inside, statistics.distances]
            summed_tables[:] = map(np.add, summed_tables, tables) if summed_tables else tables
            yield statistics.keys, statistics.counts

    keys, counts = runtime.memory.concatenate_chunks(iter_key_chunks())
    return PairStatistics(keys, counts, *summed_tables)


def count_pair_contexts(
    occurrences: PairOccurrences, relation: int, window: int, runtime: Runtime
) -> PairContextCounts:
    """Count the words around each pair of one relation.

    X[(a, b), w] is the number of times that w is within `window` positions of the pair's syntactic
    head, in the same sentence. The pair's own words are not counted.
    """
    word_ids, vocabulary_size = occurrences.word_ids, occurrences.vocabulary_size

    def get_roots_and_others(pairs: PairOccurrences) -> tuple[Array, Array]:
        heads, dependents = word_ids[pairs.heads], word_ids[pairs.dependents]
        return (heads, dependents) if ROOT_IS_HEAD[relation] else (dependents, heads)

    def get_partition_words(pairs: PairOccurrences) -> Array:
        root_ids, _ = get_roots_and_others(pairs)
        return np.where(pairs.relations == relation, root_ids, BOUNDARY_ID)

    def count_partition(load_partition: PartitionLoader) -> tuple[Array, ...]:
        pairs = load_partition()
        root_ids, other_ids = get_roots_and_others(pairs)
        keys = root_ids.astype(np.int64) * vocabulary_size + other_ids
        order = np.argsort(keys, kind="stable")
        row_offsets = find_run_offsets(keys[order])
        row_arrays = count_context_rows(
            word_ids,
            pairs.heads[order],
            pairs.dependents[order],
            row_offsets,
            np.ones(window),
            vocabulary_size,
            vocabulary_size,
        )
        runtime.progress.report_progress()
        first_occurrences = order[row_offsets[:-1]]
        return *row_arrays, root_ids[first_occurrences], other_ids[first_occurrences]

    partitions = occurrences.partition_by_word(get_partition_words, runtime)
    runtime.progress.start_stage(len(partitions))
    row_lengths, columns, values, roots, others = runtime.memory.concatenate_chunks(
        runtime.executor.map_distributed(count_partition, partitions)
    )
    return PairContextCounts(compute_offsets(row_lengths), columns, values, roots, others)
