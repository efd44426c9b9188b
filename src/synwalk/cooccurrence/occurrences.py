"""The corpus as one word id array with sentence boundaries, and the positions of its pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from synwalk.cooccurrence.sparse import get_position_dtype, group_positions_by_word
from synwalk.corpus.shards import Shard
from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.corpus.vocabulary import Vocabulary
from synwalk.model.pair_types import ROOT_IS_HEAD, encode_pair_types
from synwalk.parsing.pairs import ShardPairs
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, compute_offsets, make_batch_slices, split_by_offsets

_PASSAGE_TOKEN_COUNT = 5000
_PARTITION_PAIR_COUNT = 1 << 19


@dataclass(frozen=True)
class PairOccurrences:
    """The syntactic pairs whose two words are both in the vocabulary.

    Attributes:
        word_ids: The corpus, as `build_sentence_word_ids` returns it.
        relations: The relation id of each pair.
        heads: The position in `word_ids` of each pair's syntactic head.
        dependents: The position of each pair's dependent.
        passages: The position at which each passage starts. A passage is a document, or 5,000
            tokens of a longer one.
        vocabulary_size: The number of words, which is also the id of a dropped token.
    """

    word_ids: Array
    relations: Array
    heads: Array
    dependents: Array
    passages: Array
    vocabulary_size: int

    def select_pairs(self, rows: Array | slice) -> "PairOccurrences":
        """Return the pairs `rows`, in the same corpus."""
        return replace(
            self,
            relations=self.relations[rows],
            heads=self.heads[rows],
            dependents=self.dependents[rows],
        )

    def get_reading_order(self) -> tuple[Array, Array, Array]:
        """Return the positions of each pair's first and second word, and its pair type."""
        heads, dependents = self.heads, self.dependents
        root_first_flags = ROOT_IS_HEAD[self.relations] == (heads < dependents)
        pair_types = encode_pair_types(self.relations, root_first_flags)
        return np.minimum(heads, dependents), np.maximum(heads, dependents), pair_types

    def get_first_word_ids(self) -> Array:
        """Return the id of each pair's first word in reading order."""
        return self.word_ids[np.minimum(self.heads, self.dependents)]

    def partition_by_word(
        self, get_word_ids: Callable[["PairOccurrences"], Array], runtime: Runtime
    ) -> list[Callable[[], "PairOccurrences"]]:
        """Split the pairs into partitions of bounded size, by ascending ranges of a word id.

        Args:
            get_word_ids: Returns one word id for each of some pairs. Pairs with the same id are
                in the same partition; `BOUNDARY_ID` excludes a pair.
            runtime: Supplies the threads and the memory budget.

        Returns:
            For each partition, a function that loads its pairs in corpus order.
        """
        batches = make_batch_slices(len(self.heads), _PARTITION_PAIR_COUNT) or [slice(0)]
        chunks = runtime.executor.map_lazy(
            lambda batch: [get_word_ids(self.select_pairs(batch))], batches
        )
        (partition_word_ids,) = runtime.memory.concatenate_chunks(chunks)
        order, offsets = group_positions_by_word(partition_word_ids, self.vocabulary_size, runtime)
        return [
            partial(self._load_partition, order, offsets[start_id], offsets[end_id])
            for start_id, end_id in split_by_offsets(offsets, _PARTITION_PAIR_COUNT)
        ]

    def _load_partition(self, order: Array, start: int, end: int) -> "PairOccurrences":
        return self.select_pairs(np.sort(order[start:end]))


def build_sentence_word_ids(
    shards: Sequence[Shard], vocabulary: Vocabulary, runtime: Runtime
) -> tuple[Array, Array]:
    """Concatenate the shards' tokens as word ids, with `BOUNDARY_ID` around each sentence.

    Returns:
        The int32 word ids, in which punctuation and other dropped tokens keep their positions
        with the id `len(vocabulary)`; and the offset of each shard in them.
    """
    shard_offsets = compute_offsets([len(shard.tokens) + len(shard.sentences) for shard in shards])
    word_ids = runtime.memory.allocate_array(shard_offsets[-1], np.int32)

    def write_shard(shard_index: int) -> None:
        shard = shards[shard_index]
        token_word_ids = vocabulary.get_type_word_ids(shard_index)[shard.tokens]
        destination = slice(shard_offsets[shard_index], shard_offsets[shard_index + 1])
        word_ids[destination] = np.insert(token_word_ids, shard.sentences, BOUNDARY_ID)

    runtime.executor.map_items(write_shard, range(len(shards)))
    return word_ids, shard_offsets


def locate_pairs(
    shards: Sequence[Shard], pairs: Sequence[ShardPairs], vocabulary: Vocabulary, runtime: Runtime
) -> PairOccurrences:
    """Convert each shard's pairs to positions in the corpus, and drop those with a rare word."""
    word_ids, shard_offsets = build_sentence_word_ids(shards, vocabulary, runtime)
    position_dtype = get_position_dtype(word_ids)

    def locate_shard_pairs(shard_index: int) -> tuple[Array, Array, Array, Array]:
        shard, shard_pairs = shards[shard_index], pairs[shard_index]
        shard_offset = shard_offsets[shard_index]
        shifts = shard_offset + np.searchsorted(shard.sentences, shard_pairs.dependents, "right")
        heads, dependents = shard_pairs.heads + shifts, shard_pairs.dependents + shifts
        is_known = np.maximum(word_ids[heads], word_ids[dependents]) < len(vocabulary)
        passages = _find_passage_starts(shard.documents)
        return (
            shard_pairs.relations[is_known],
            heads[is_known].astype(position_dtype),
            dependents[is_known].astype(position_dtype),
            shard_offset + passages + np.searchsorted(shard.sentences, passages),
        )

    relations, heads, dependents, passages = runtime.memory.concatenate_chunks(
        runtime.executor.map_lazy(locate_shard_pairs, range(len(shards)))
    )
    return PairOccurrences(word_ids, relations, heads, dependents, passages, len(vocabulary))


def _find_passage_starts(document_offsets: Array) -> Array:
    """Return the token index of each document's start, and of each split in a long document."""
    long_documents = np.flatnonzero(np.diff(document_offsets) > _PASSAGE_TOKEN_COUNT)
    splits = [
        np.arange(document_offsets[index], document_offsets[index + 1], _PASSAGE_TOKEN_COUNT)
        for index in long_documents
    ]
    return np.unique(np.concatenate([document_offsets[:-1], *splits]))
