"""The vocabulary, and the mapping to it from each shard's types."""

from dataclasses import dataclass

from synwalk.utils.arrays import Array, unpack_strings


@dataclass(frozen=True)
class Vocabulary:
    """Words by descending count, then in code point order.

    A rare word is one outside the vocabulary that a model may still reveal (see `text.privacy`).

    Attributes:
        packed_words: The words, from `pack_strings`.
        counts: Their int64 counts.
        type_word_ids: For the types of all shards in turn, the int32 word id, or `len(self)`.
        type_rare_ids: For the same types, the int32 index of the rare word, or -1.
        type_offsets: The offset of each shard's types in those two arrays.
        packed_rare_words: The rare words, ordered by hash. A model saves only their hashes.
        rare_hashes: Their sorted uint64 hashes.
        rare_counts: Their uint32 counts.
        min_count: The resolved `min_count` option.
        token_count: The number of word tokens in the corpus, including dropped ones.
        identifier_count: The number of tokens that were dropped only for being identifiers.
    """

    packed_words: Array
    counts: Array
    type_word_ids: Array
    type_rare_ids: Array
    type_offsets: Array
    packed_rare_words: Array
    rare_hashes: Array
    rare_counts: Array
    min_count: int
    token_count: int
    identifier_count: int

    def __len__(self) -> int:
        return len(self.counts)

    def unpack_words(self) -> list[str]:
        return unpack_strings(self.packed_words)

    def get_type_word_ids(self, shard_index: int) -> Array:
        """Return the word id of each of a shard's types, or `len(self)` if it was dropped."""
        return self.type_word_ids[self._slice_types(shard_index)]

    def get_type_rare_ids(self, shard_index: int) -> Array:
        """Return the rare word index of each of a shard's types, or -1."""
        return self.type_rare_ids[self._slice_types(shard_index)]

    def _slice_types(self, shard_index: int) -> slice:
        return slice(self.type_offsets[shard_index], self.type_offsets[shard_index + 1])
