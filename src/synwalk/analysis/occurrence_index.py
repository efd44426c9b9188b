"""An inverted index of every token of the corpus, cached in the work directory.

The postings are partitioned by ranges of token ids. A partition is built, verified and mapped when
a query first needs it, so that a query reads a small part of the index.
"""

import threading
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from synwalk.analysis.token_stream import TokenStream, build_token_stream, hash_keys
from synwalk.pipeline.corpus_cache import CorpusCache
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.arrays import Array, find_sorted, make_batch_slices, split_by_offsets

_PARTITION_SIZE = 1 << 22  # positions
_SCAN_BATCH_SIZE = 1 << 16


@dataclass(frozen=True)
class _ArrayRecord:
    values: Array


class OccurrenceIndex:
    """Maps token ids to their positions in `stream`, and positions to sentences and documents."""

    def __init__(self, corpus: CorpusCache, normalizer: TokenNormalizer) -> None:
        self._corpus = corpus
        build = partial(build_token_stream, corpus, normalizer)
        self.stream = corpus.open_index("tokens", None, TokenStream, build)
        self._partitions: dict[int, Array] = {}
        self._partition_lock = threading.Lock()

    @cached_property
    def head_offsets(self) -> Array:
        """(positions,) int16: from a parsed pair's dependent to its head, and 0 elsewhere."""
        return self._corpus.open_index("heads", None, _ArrayRecord, self._build_head_offsets).values

    def find_extra_token(self, key: str) -> int | None:
        """Return the id of a normalized token outside the vocabulary, if the corpus has it."""
        row = find_sorted(self.stream.extra_hashes, hash_keys([key])).item()
        return None if row < 0 else int(self.stream.extra_ids[row])

    def count_token(self, token_id: int) -> int:
        """Return the number of occurrences of a token; 0 for a negative id."""
        offsets = self.stream.token_offsets
        return int(offsets[token_id + 1] - offsets[token_id]) if token_id >= 0 else 0

    def get_positions(self, token_id: int) -> Array:
        """Return a token's positions in ascending order; none for a negative id."""
        if token_id < 0:
            return self.stream.boundaries[:0]
        partition = int(np.searchsorted(self._partition_bounds, token_id, "right")) - 1
        first_id, end_id = self._partition_bounds[partition : partition + 2].tolist()
        with self._partition_lock:
            if partition not in self._partitions:
                build, key = partial(self._build_partition, first_id, end_id), [first_id, end_id]
                record = self._corpus.open_index("postings", key, _ArrayRecord, build)
                self._partitions[partition] = record.values
        offsets = self.stream.token_offsets
        start, end = offsets[token_id : token_id + 2] - offsets[first_id]
        return self._partitions[partition][start:end]

    def get_documents(self, positions: Array) -> Array:
        """Return the index of the document that contains each position."""
        return _find_intervals(self.stream.document_offsets, positions)

    def get_sentences(self, positions: Array) -> Array:
        """Return the index in `boundaries` of the last boundary at or before each position."""
        return _find_intervals(self.stream.boundaries, positions)

    @cached_property
    def _partition_bounds(self) -> Array:
        ranges = split_by_offsets(self.stream.token_offsets, _PARTITION_SIZE)
        return np.array([0, *(end_id for _, end_id in ranges)])

    def _build_partition(self, first_id: int, end_id: int) -> _ArrayRecord:
        """Return the positions of the ids `first_id:end_id`, sorted by id and then by position."""
        token_ids, parts = self.stream.token_ids, []
        position_bits = len(token_ids).bit_length()
        for batch in make_batch_slices(len(token_ids), _SCAN_BATCH_SIZE):
            relative_ids = (token_ids[batch] - first_id).view(np.uint32)
            rows = np.flatnonzero(relative_ids < end_id - first_id)
            parts.append(relative_ids[rows].astype(np.int64) << position_bits | rows + batch.start)
        keys = np.concatenate(parts)
        keys.sort()
        keys &= (1 << position_bits) - 1
        return _ArrayRecord(keys.astype(self.stream.boundaries.dtype))

    def _build_head_offsets(self) -> _ArrayRecord:
        head_offsets = np.zeros(self.stream.shard_offsets[-1], np.int16)
        shards = zip(
            self._corpus.shards, self._corpus.pairs, self.stream.shard_offsets, strict=False
        )
        for shard, pairs, start in shards:
            boundary_counts = np.searchsorted(shard.sentences, pairs.dependents, "right")
            head_offsets[start + pairs.dependents + boundary_counts] = (
                pairs.heads - pairs.dependents
            )
        return _ArrayRecord(head_offsets)


def _find_intervals(offsets: Array, positions: Array) -> Array:
    # With unequal dtypes, searchsorted would convert all of the mapped `offsets`.
    return np.searchsorted(offsets, np.asarray(positions, offsets.dtype), "right") - 1
