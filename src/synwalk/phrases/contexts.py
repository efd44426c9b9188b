"""Sum the context words of any set of occurrences, and fit the map that `context_map` applies.

The context of an occurrence is the words on both sides of it within its sentence, and the words
in the gap of a syntactic pair. Forms of its own words are excluded.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from synwalk.cooccurrence.sparse import get_position_dtype, group_positions_by_word
from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.phrases.context_map import ContextMap, compute_distance_weights, compute_word_weights
from synwalk.runtime.compilation import compile_kernel
from synwalk.runtime.kernels import (
    LANES,
    allocate_padded,
    broadcast_lanes,
    load_lanes,
    pad_rows,
    prefetch_element,
    store_lanes,
)
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, make_batch_slices
from synwalk.utils.linalg import normalize_rows

MAX_SAMPLED_OCCURRENCES = 1000
"""Occurrences summed for one vector. More barely change it."""
_MAX_CONTIGUOUS_OCCURRENCES = 250  # for mined terms, many of which are very frequent
_MAP_WORD_COUNT = 20_000  # the most frequent words, on which the map is fitted
_HALF_RELIABILITY_WEIGHT = 200  # the context weight at which a word has weight 0.5 in that fit
_SAMPLING_CHUNK_SIZE = 1 << 20
_WORD_BATCH_SIZE = 256


class Spans(NamedTuple):
    """Occurrences in a word id array. Each field has shape (occurrence count,)."""

    first: Array  # the position of the first word
    last: Array  # the position of the last word
    weights: Array  # float32


class ContextEncoder:
    """Sums weighted context vectors over a corpus."""

    def __init__(
        self, word_ids: Array, vectors: Array, counts: Array, lemma_ids: Array, window: int
    ) -> None:
        """Prepare the weights and an aligned copy of the vectors.

        Args:
            word_ids: The corpus, int32, with `BOUNDARY_ID` around each sentence and the id V
                for a dropped token.
            vectors: Shape (V, dim), float32.
            counts: Shape (V,).
            lemma_ids: Shape (V,), int32.
            window: The context extends `2 * window` vocabulary words on each side.
        """
        self.word_ids = word_ids
        self.vectors = vectors
        self.counts = counts
        self.lemma_ids = lemma_ids
        self._padded_vectors = pad_rows(vectors)
        self._padded_lemma_ids = np.append(lemma_ids, np.int32(-1))  # a dropped token has no lemma
        self._word_weights = compute_word_weights(counts)
        self._distance_weights = compute_distance_weights(window)

    def sum_contexts(
        self, spans: Spans, starts: Array, ends: Array, is_contiguous: bool = False
    ) -> tuple[Array, Array]:
        """Sum the contexts of each range `spans[starts[i] : ends[i]]`.

        Args:
            spans: The occurrences. One may be a dropped token.
            starts: Shape (n,).
            ends: Shape (n,).
            is_contiguous: Whether the words inside a span belong to the term, not to its context.

        Returns:
            The sums of g v_w (n, dim) and the context weights t (n,), both float32.
        """
        dim = self.vectors.shape[1]
        sums = allocate_padded(len(starts), dim)
        context_weights = np.zeros(len(starts), np.float32)
        _accumulate_contexts(
            self.word_ids,
            spans.first,
            spans.last,
            spans.weights,
            starts,
            ends,
            self._padded_vectors,
            self._padded_lemma_ids,
            self._word_weights,
            self._distance_weights,
            is_contiguous,
            sums,
            context_weights,
        )
        return sums[:, :dim], context_weights


def fit_context_map(encoder: ContextEncoder, seed: int, runtime: Runtime) -> ContextMap:
    """Regress the frequent words' unit vectors on their mean contexts, by weighted least squares.

    Regression shrinks the directions that it predicts badly, which would make all observed
    vectors similar. The map therefore also restores the covariance of the word vectors.
    """
    word_count = min(len(encoder.counts), _MAP_WORD_COUNT)
    sums, context_weights = _sum_word_contexts(encoder, word_count, seed, runtime)
    reliabilities = context_weights / (context_weights + _HALF_RELIABILITY_WEIGHT) + 1e-9
    reliabilities = reliabilities.astype(np.float64)
    inputs = sums / np.maximum(context_weights, 1e-9)[:, None]
    targets = normalize_rows(encoder.vectors[:word_count])
    centre, offset = np.average(inputs, 0, reliabilities), np.average(targets, 0, reliabilities)
    for rows, mean in ((inputs, centre), (targets, offset)):
        rows -= mean
        rows *= np.sqrt(reliabilities)[:, None]

    input_gram = (inputs.T @ inputs).astype(np.float64)
    target_gram = (targets.T @ targets).astype(np.float64)
    regression = _compute_matrix_power(input_gram, -1, ridge=1e-4) @ (inputs.T @ targets)
    whitening = _compute_matrix_power(regression.T @ input_gram @ regression, -0.5, ridge=0.03)
    matrix = regression @ whitening @ _compute_matrix_power(target_gram, 0.5, ridge=0)
    return ContextMap(
        centre.astype(np.float32), matrix.astype(np.float32), offset.astype(np.float32)
    )


def _sum_word_contexts(
    encoder: ContextEncoder, word_count: int, seed: int, runtime: Runtime
) -> tuple[Array, Array]:
    """Return `sum_contexts` of a sample of the occurrences of the first `word_count` words."""
    probabilities = np.zeros(len(encoder.counts) + 2, np.float32)  # last: dropped token, boundary
    sampled_counts = np.maximum(encoder.counts[:word_count], 1)
    probabilities[:word_count] = MAX_SAMPLED_OCCURRENCES / sampled_counts
    sample_chunk = partial(_sample_positions, encoder.word_ids, probabilities, seed)
    chunks = make_batch_slices(len(encoder.word_ids), _SAMPLING_CHUNK_SIZE)
    positions, word_ids = runtime.memory.concatenate_chunks(
        runtime.executor.map_lazy(sample_chunk, chunks)
    )
    order, offsets = group_positions_by_word(word_ids, word_count, runtime)
    runtime.progress.start_stage(word_count)

    def sum_batch(batch: slice) -> tuple[Array, Array]:
        runtime.progress.report_progress(batch.stop - batch.start)
        batch_offsets = offsets[batch.start : batch.stop + 1]
        batch_positions = positions[order[batch_offsets[0] : batch_offsets[-1]]]
        spans = Spans(batch_positions, batch_positions, np.ones(len(batch_positions), np.float32))
        span_offsets = batch_offsets - batch_offsets[0]
        return encoder.sum_contexts(spans, span_offsets[:-1], span_offsets[1:])

    results = runtime.executor.map_items(sum_batch, make_batch_slices(word_count, _WORD_BATCH_SIZE))
    sums, context_weights = zip(*results, strict=True)
    return np.concatenate(sums), np.concatenate(context_weights)


def _sample_positions(
    word_ids: Array, probabilities: Array, seed: int, chunk: slice
) -> tuple[Array, Array]:
    """Keep each position of `chunk` with its word's probability; return positions and word ids."""
    draws = np.random.default_rng([seed, chunk.start]).random(len(word_ids[chunk]), np.float32)
    positions = chunk.start + np.flatnonzero(draws < probabilities[word_ids[chunk]])
    return positions.astype(get_position_dtype(word_ids)), word_ids[positions]


def _compute_matrix_power(gram: Array, exponent: float, ridge: float) -> Array:
    """Raise a symmetric matrix to a power, after adding `ridge` times its mean eigenvalue."""
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    eigenvalues = np.maximum(eigenvalues, 0) + ridge * max(eigenvalues.mean(), 0) + 1e-12
    return (eigenvectors * eigenvalues**exponent) @ eigenvectors.T


@compile_kernel
def _accumulate_contexts(
    word_ids: Array,
    first_positions: Array,
    last_positions: Array,
    span_weights: Array,
    starts: Array,
    ends: Array,
    vectors: Array,
    lemma_ids: Array,
    word_weights: Array,
    distance_weights: Array,
    is_contiguous: bool,
    sums: Array,
    context_weights: Array,
) -> None:
    """Add g v_w to `sums` and g to `context_weights`. `vectors` and `sums` have padded rows."""
    max_distance = len(distance_weights)
    context_ids = np.empty(3 * max_distance, np.int32)
    coefficients = np.empty(3 * max_distance, np.float32)
    sample_size = _MAX_CONTIGUOUS_OCCURRENCES if is_contiguous else MAX_SAMPLED_OCCURRENCES
    for row in range(len(starts)):
        stride = max(math.ceil((ends[row] - starts[row]) / sample_size), 1)
        for span in range(starts[row], ends[row], stride):
            upcoming = np.int64(first_positions[min(span + 4 * stride, len(first_positions) - 1)])
            prefetch_element(word_ids, upcoming - 8)
            prefetch_element(word_ids, upcoming + 8)
            first, last = np.int64(first_positions[span]), np.int64(last_positions[span])
            first_lemma, last_lemma = lemma_ids[word_ids[first]], lemma_ids[word_ids[last]]
            gap_end = first + 1 if is_contiguous else max(last, first + 1)
            inner_end = last if is_contiguous else first
            context_count = 0
            for origin, direction, stop in ((first, -1, -1), (last, 1, -1), (first, 1, gap_end)):
                distance, position = 0, origin + direction
                while distance < max_distance and position != stop:
                    word_id = word_ids[position]
                    if word_id == BOUNDARY_ID:
                        break
                    position += direction
                    if word_id >= len(word_weights):
                        continue
                    lemma = lemma_ids[word_id]
                    is_own_word = (lemma == first_lemma) | (lemma == last_lemma)
                    for inner in range(first + 1, inner_end):
                        is_own_word |= lemma == lemma_ids[word_ids[inner]]
                    if not is_own_word:
                        weight = word_weights[word_id] * distance_weights[distance]
                        context_ids[context_count] = word_id
                        coefficients[context_count] = weight * span_weights[span] * stride
                        context_weights[row] += coefficients[context_count]
                        context_count += 1
                    distance += 1
            for column in range(0, vectors.shape[1], LANES):
                total = load_lanes(sums, row, column)
                for index in range(context_count):
                    context_vector = load_lanes(vectors, context_ids[index], column)
                    total += broadcast_lanes(coefficients[index]) * context_vector
                store_lanes(sums, row, column, total)
