"""Count a corpus's words, and select its vocabulary and its rare words."""

from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from synwalk.corpus.interner import StringInterner
from synwalk.corpus.shards import Shard
from synwalk.corpus.vocabulary import Vocabulary
from synwalk.errors import InputError
from synwalk.runtime.runtime import Runtime
from synwalk.text.normalizer import TokenNormalizer, hash_words
from synwalk.text.privacy import MIN_IDENTIFIER_COUNT, MIN_REVEALED_COUNT, is_identifier
from synwalk.utils.arrays import (
    Array,
    compute_offsets,
    compute_string_offsets,
    make_batch_slices,
    pack_strings,
    select_strings,
    unpack_strings,
)

_BYTES_PER_TYPE = 150
_STRING_BATCH_SIZE = 1 << 16  # Python strings in memory at once
_ID_BATCH_SIZE = 1 << 20
_PUNCTUATION = "."  # represents every token that is not a word
_PUNCTUATION_ID = 0


class _WordCounts(NamedTuple):
    """All the distinct normalized words of a corpus, in order of first occurrence."""

    packed_words: Array
    word_offsets: Array  # from `compute_string_offsets`
    counts: Array  # int64; 0 for punctuation
    type_word_ids: Array  # int32: for the types of all shards in turn, the word's index here
    type_offsets: Array  # of each shard in `type_word_ids`

    def iter_batches(self, word_ids: Array) -> Iterator[list[str]]:
        """Yield the words at `word_ids`, in batches of bounded size."""
        for batch in make_batch_slices(len(word_ids), _STRING_BATCH_SIZE):
            yield select_strings(self.packed_words, self.word_offsets, word_ids[batch])

    def select_matching(self, word_ids: Array, predicate: Callable[[str], bool]) -> Array:
        """Return those of `word_ids` whose word satisfies `predicate`."""
        flags = (predicate(word) for batch in self.iter_batches(word_ids) for word in batch)
        return word_ids[np.fromiter(flags, bool, len(word_ids))]


def build_vocabulary(
    shards: Sequence[Shard],
    normalizer: TokenNormalizer,
    resolve_min_count: Callable[[int], int],
    runtime: Runtime,
    allowed_words: Container[str] | None = None,
    keep_identifiers: bool = False,
) -> Vocabulary:
    """Count the normalized words of `shards`, and keep the frequent ones.

    Args:
        shards: The tokenized corpus.
        normalizer: Converts tokens to words, and names the stop words.
        resolve_min_count: Returns `min_count` for a corpus of so many words. With 0, the
            threshold is `MIN_REVEALED_COUNT`.
        runtime: Threads, memory and progress.
        allowed_words: If given, all other words are treated as rare words.
        keep_identifiers: Treat rare e-mail addresses, URLs and long numbers like other words.

    Raises:
        InputError: The corpus has no words, or none is kept.
    """
    runtime.progress.start_stage(len(shards) + 1)
    corpus_words = _count_words(shards, normalizer, runtime)
    counts = corpus_words.counts
    token_count = int(counts.sum())
    if not token_count:
        raise InputError("The corpus is empty: it has no words.")
    min_count = resolve_min_count(token_count)
    threshold = min_count or MIN_REVEALED_COUNT

    # From here on, a count of 0 excludes a word from both the vocabulary and the rare words.
    if normalizer.stop_words:
        counts[corpus_words.select_matching(np.flatnonzero(counts), normalizer.is_stop_word)] = 0
    identifier_count = 0 if keep_identifiers else _remove_identifiers(corpus_words, threshold)
    if counts.max() < threshold:
        raise _make_empty_vocabulary_error(token_count, threshold, counts.max(), identifier_count)
    kept_ids = np.flatnonzero(counts >= threshold)
    if allowed_words is not None:
        kept_ids = corpus_words.select_matching(kept_ids, allowed_words.__contains__)
        if not len(kept_ids):
            raise InputError("The vector file has none of the corpus's words.")
    words, kept_ids = _sort_words(corpus_words, kept_ids)

    is_rare = counts >= MIN_REVEALED_COUNT
    is_rare[kept_ids] = False
    rare_hashes, rare_ids = _sort_by_hash(corpus_words, np.flatnonzero(is_rare))
    rare_batches = map(pack_strings, corpus_words.iter_batches(rare_ids))
    return Vocabulary(
        packed_words=pack_strings(words),
        counts=counts[kept_ids],
        type_word_ids=_index_types(corpus_words, kept_ids, len(kept_ids), runtime),
        type_rare_ids=_index_types(corpus_words, rare_ids, -1, runtime),
        type_offsets=corpus_words.type_offsets,
        packed_rare_words=np.concatenate([pack_strings([]), *rare_batches]),
        rare_hashes=rare_hashes,
        rare_counts=counts[rare_ids].astype(np.uint32),
        min_count=min_count,
        token_count=token_count,
        identifier_count=identifier_count,
    )


def _count_words(
    shards: Sequence[Shard], normalizer: TokenNormalizer, runtime: Runtime
) -> _WordCounts:
    """Merge the shards' types, then normalize each distinct type once."""
    types = StringInterner()
    type_counts = np.zeros(0, np.int64)
    types_per_shard = []

    def merge_shard(shard: Shard, shard_type_counts: Array) -> list[Array]:
        nonlocal type_counts
        type_ids = types.intern_strings(shard.packed_types)
        operation_name = "Counting the corpus's distinct words"
        runtime.memory.check_capacity(_BYTES_PER_TYPE * len(types), operation_name)
        if len(types) > len(type_counts):
            type_counts = np.pad(type_counts, (0, len(types)))
        np.add.at(type_counts, type_ids, shard_type_counts)
        types_per_shard.append(len(type_ids))
        runtime.progress.report_progress()
        return [type_ids]

    counts_by_shard = runtime.executor.map_lazy(lambda shard: np.bincount(shard.tokens), shards)
    (ids,) = runtime.memory.concatenate_chunks(map(merge_shard, shards, counts_by_shard))
    words, word_id_by_type = _normalize_types(types, normalizer)
    for batch in make_batch_slices(len(ids), _ID_BATCH_SIZE):
        ids[batch] = word_id_by_type[ids[batch]]
    counts = np.bincount(word_id_by_type, type_counts[: len(types)], len(words)).astype(np.int64)
    counts[_PUNCTUATION_ID] = 0
    word_offsets = compute_string_offsets(words.packed)
    return _WordCounts(words.packed, word_offsets, counts, ids, compute_offsets(types_per_shard))


def _normalize_types(
    types: StringInterner, normalizer: TokenNormalizer
) -> tuple[StringInterner, Array]:
    """Return the distinct words, and the word id of each type."""
    words = StringInterner(expected_count=len(types))
    words.intern_strings(pack_strings([_PUNCTUATION]))
    byte_offsets = compute_string_offsets(types.packed)
    word_ids = np.empty(len(types), np.int32)
    for batch in make_batch_slices(len(types), _STRING_BATCH_SIZE):
        tokens = unpack_strings(types.packed[byte_offsets[batch.start] : byte_offsets[batch.stop]])
        batch_words = [word or _PUNCTUATION for word in normalizer.normalize_tokens(tokens)]
        word_ids[batch] = words.intern_strings(pack_strings(batch_words))
    return words, word_ids


def _remove_identifiers(corpus_words: _WordCounts, threshold: int) -> int:
    """Zero the counts of rare identifiers. Return their occurrences that met `threshold`."""
    counts = corpus_words.counts
    is_revealed = counts >= min(threshold, MIN_REVEALED_COUNT)
    candidate_ids = np.flatnonzero(is_revealed & (counts < MIN_IDENTIFIER_COUNT))
    identifier_ids = corpus_words.select_matching(candidate_ids, is_identifier)
    identifier_counts = counts[identifier_ids]
    counts[identifier_ids] = 0
    return int(identifier_counts[identifier_counts >= threshold].sum())


def _sort_words(corpus_words: _WordCounts, word_ids: Array) -> tuple[list[str], Array]:
    """Return the words and their ids by descending count, then in code point order."""
    words = [word for batch in corpus_words.iter_batches(word_ids) for word in batch]
    order = np.array(sorted(range(len(words)), key=words.__getitem__))
    order = order[np.argsort(-corpus_words.counts[word_ids[order]], kind="stable")]
    return [words[index] for index in order.tolist()], word_ids[order]


def _sort_by_hash(corpus_words: _WordCounts, word_ids: Array) -> tuple[Array, Array]:
    """Return the sorted hashes of the words, and their ids in the same order."""
    hashes = np.concatenate([hash_words([]), *map(hash_words, corpus_words.iter_batches(word_ids))])
    order = np.argsort(hashes)
    return hashes[order], word_ids[order]


def _index_types(
    corpus_words: _WordCounts, word_ids: Array, missing_index: int, runtime: Runtime
) -> Array:
    """Return, for each type of each shard, its word's index in `word_ids`, or `missing_index`."""
    index_by_word = np.full(len(corpus_words.counts), missing_index, np.int32)
    index_by_word[word_ids] = np.arange(len(word_ids))
    type_word_ids = corpus_words.type_word_ids
    indices = runtime.memory.allocate_array(len(type_word_ids), np.int32)

    def index_batch(batch: slice) -> None:
        indices[batch] = index_by_word[type_word_ids[batch]]

    runtime.executor.map_items(index_batch, make_batch_slices(len(indices), _ID_BATCH_SIZE))
    return indices


def _make_empty_vocabulary_error(
    token_count: int, threshold: int, max_count: int, identifier_count: int
) -> InputError:
    if identifier_count:
        return InputError(
            "The vocabulary is empty: its words are e-mail addresses, URLs or long numbers that "
            f"occur fewer than {MIN_IDENTIFIER_COUNT} times. Pass `keep_identifiers=True`."
        )
    return InputError(
        f"The vocabulary is empty: among the corpus's {token_count:,} words, none except stop "
        f"words occurs {threshold:,} times (the highest count is {max_count:,}). "
        "Lower `min_count`, or add text."
    )
