"""Build a `SubwordTable` from a corpus and its final word vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from synwalk.cooccurrence.sparse import get_position_dtype, group_positions_by_word
from synwalk.corpus.shards import Shard
from synwalk.corpus.vocabulary import Vocabulary
from synwalk.model.subword_table import SubwordTable, pack_rows, unpack_rows
from synwalk.phrases.context_map import ContextMap
from synwalk.phrases.contexts import ContextEncoder, Spans
from synwalk.runtime.runtime import Runtime
from synwalk.subwords.inference import PRIOR_WEIGHT
from synwalk.subwords.regression import fit_ngram_vectors
from synwalk.utils.arrays import (
    Array,
    compute_offsets,
    compute_string_offsets,
    make_batch_slices,
    select_strings,
)
from synwalk.utils.linalg import compute_inverse_norms, compute_row_dots, normalize_rows

MAX_RARE_WORDS = 260_000
"""Only the most frequent rare words are stored. This bounds the model's size."""
MAX_BUCKET_COUNT = 1 << 17
MAX_TRAINING_WORDS = 200_000
"""The n-gram regression uses at most this many vocabulary words, besides the rare words."""

_BUCKETS_PER_WORD = 2
_BYTES_PER_TRAINING_WORD = 700  # its string, its sparse row and its codes
_SAMPLE_SIZE = 100  # occurrences of one word, on average; more barely change its vector
_BYTES_PER_OCCURRENCE = 40
_BURST_DISTANCE = 1000  # tokens
_BATCH_SIZE = 2048


class _ObservedWords(NamedTuple):
    """The fields of `SubwordTable` for rare words, and their codes' inverse norms."""

    rare_ids: Array
    codes: Array
    context_weights: Array
    inverse_norms: Array


def build_subword_table(
    shards: Sequence[Shard],
    vocabulary: Vocabulary,
    words: Sequence[str],
    vectors: Array,
    encoder: ContextEncoder,
    context_map: ContextMap,
    runtime: Runtime,
) -> SubwordTable:
    """Observe the rare words, then regress all words' directions on their n-grams.

    Args:
        shards: The tokenized corpus.
        vocabulary: Its vocabulary and rare words.
        words: The model's words: those of `vocabulary`, then any that came from elsewhere.
        vectors: (len(words), dim) float32.
        encoder: Sums contexts in the word ids that `build_sentence_word_ids` returns.
        context_map: Maps those sums to word space.
        runtime: Threads, memory and progress.
    """
    words, vectors = words[:MAX_TRAINING_WORDS], vectors[:MAX_TRAINING_WORDS]
    by_count = np.argsort(-vocabulary.rare_counts.astype(np.int64), kind="stable")
    rare_ids = np.sort(by_count[:MAX_RARE_WORDS]).astype(np.int32)
    word_count = len(words) + len(rare_ids)
    occurrence_count = int(np.minimum(vocabulary.rare_counts[rare_ids], _SAMPLE_SIZE).sum())
    runtime.memory.check_capacity(
        _BYTES_PER_TRAINING_WORD * word_count + _BYTES_PER_OCCURRENCE * occurrence_count,
        "Learning subword vectors",
    )
    runtime.progress.start_stage(2 * len(rare_ids) + len(words))
    inverse_norms = compute_inverse_norms(vectors)
    mean_direction = np.einsum("i,ij->j", inverse_norms, vectors) / np.float32(len(vectors))
    spans, offsets = _locate_occurrences(shards, vocabulary, rare_ids, encoder.word_ids, runtime)

    def observe_batch(batch: slice) -> _ObservedWords:
        sums, context_weights = encoder.sum_contexts(spans, offsets[:-1][batch], offsets[1:][batch])
        observed = normalize_rows(context_map.project_contexts(sums, context_weights))
        has_context = context_weights > 0
        codes, _ = pack_rows(observed[has_context] - mean_direction)
        code_inverse_norms = compute_inverse_norms(unpack_rows(codes, len(mean_direction)))
        runtime.progress.report_progress(len(sums))
        return _ObservedWords(
            rare_ids[batch][has_context], codes, context_weights[has_context], code_inverse_norms
        )

    batches = make_batch_slices(len(rare_ids), _BATCH_SIZE) or [slice(0)]
    rare = _ObservedWords(
        *runtime.memory.concatenate_chunks(runtime.executor.map_lazy(observe_batch, batches))
    )
    packed_words = vocabulary.packed_rare_words
    rare_words = select_strings(packed_words, compute_string_offsets(packed_words), rare.rare_ids)
    ngram_codes, ngram_steps = _fit_ngram_codes(
        [*words, *rare_words], vectors, mean_direction, rare, runtime
    )
    # Rare words resemble the vocabulary's least frequent words.
    least_frequent = vectors[: len(vocabulary)][-max(len(vocabulary) // 10, 1) :]
    word_norm = np.median(np.sqrt(compute_row_dots(least_frequent, least_frequent)))
    return SubwordTable(
        rare_ids=rare.rare_ids,
        rare_codes=rare.codes,
        context_weights=rare.context_weights,
        ngram_codes=ngram_codes,
        ngram_steps=ngram_steps,
        mean_direction=mean_direction,
        word_norm=np.array([word_norm], np.float32),
    )


def _locate_occurrences(
    shards: Sequence[Shard],
    vocabulary: Vocabulary,
    rare_ids: Array,
    word_ids: Array,
    runtime: Runtime,
) -> tuple[Spans, Array]:
    """Return sampled occurrences of `rare_ids` in `word_ids`, grouped by word; and the offsets.

    The n occurrences in one burst are far from independent, so together they weigh sqrt(n).
    """
    row_by_rare_id = np.full(len(vocabulary.rare_counts) + 1, -1, np.int32)  # last: not rare
    row_by_rare_id[rare_ids] = np.arange(len(rare_ids))
    probabilities = _SAMPLE_SIZE / vocabulary.rare_counts[rare_ids]
    shard_offsets = compute_offsets([len(shard.tokens) + len(shard.sentences) for shard in shards])

    def locate_in_shard(shard_index: int) -> tuple[Array, Array]:
        shard = shards[shard_index]
        type_rows = row_by_rare_id[vocabulary.get_type_rare_ids(shard_index)]
        token_indices = np.flatnonzero((type_rows >= 0)[shard.tokens])
        boundary_counts = np.searchsorted(shard.sentences, token_indices, "right")
        positions = shard_offsets[shard_index] + token_indices + boundary_counts
        rows = type_rows[shard.tokens[token_indices]]
        is_sampled = np.random.default_rng(shard_index).random(len(rows)) < probabilities[rows]
        return positions[is_sampled].astype(get_position_dtype(word_ids)), rows[is_sampled]

    positions, rows = runtime.memory.concatenate_chunks(
        runtime.executor.map_lazy(locate_in_shard, range(len(shards)))
    )
    order, offsets = group_positions_by_word(rows, len(rare_ids), runtime)
    positions = positions[order]
    starts_burst = np.ones(len(positions), bool)
    starts_burst[1:] = np.diff(positions) > _BURST_DISTANCE
    starts_burst[offsets[:-1]] = True
    burst_sizes = np.diff(np.flatnonzero(starts_burst), append=len(positions))
    weights = np.repeat(1 / np.sqrt(burst_sizes.astype(np.float32)), burst_sizes)
    return Spans(positions, positions, weights), offsets


def _fit_ngram_codes(
    words: list[str], vectors: Array, mean_direction: Array, rare: _ObservedWords, runtime: Runtime
) -> list[Array]:
    """Return the n-grams' codes and steps. `words` are the rows of `vectors`, then of `rare`."""
    inverse_norms = compute_inverse_norms(vectors)[:, None]
    reliabilities = rare.context_weights / (rare.context_weights + np.float32(PRIOR_WEIGHT))
    weights = np.concatenate([np.ones(len(vectors), np.float32), reliabilities])

    def get_targets(columns: slice) -> Array:
        word_targets = inverse_norms * vectors[:, columns] - mean_direction[columns]
        codes = rare.codes[:, columns.start // 2 : (columns.stop + 1) // 2]
        rare_targets = unpack_rows(codes, columns.stop - columns.start)
        return np.concatenate([word_targets, rare.inverse_norms[:, None] * rare_targets])

    bucket_count = min(max(_BUCKETS_PER_WORD * len(words), 4096), MAX_BUCKET_COUNT)
    shape = bucket_count, vectors.shape[1]
    ngram_vectors = fit_ngram_vectors(words, weights, get_targets, shape, runtime)
    runtime.progress.report_progress(len(words))
    batches = make_batch_slices(bucket_count, _BATCH_SIZE)
    packed = runtime.executor.map_lazy(lambda batch: pack_rows(ngram_vectors[batch]), batches)
    return runtime.memory.concatenate_chunks(packed)
