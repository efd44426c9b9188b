"""Observed vectors of a term, one for each document, computed without Numba.

The context of an occurrence is weighted as in training (see `phrases/context_map.py`).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from synwalk.analysis.matching import DocumentMatches
from synwalk.analysis.occurrence_index import OccurrenceIndex
from synwalk.analysis.token_stream import BOUNDARY_ID
from synwalk.phrases.context_map import ContextMap, compute_distance_weights, compute_word_weights
from synwalk.pipeline.corpus_cache import CorpusCache
from synwalk.query.model import Model
from synwalk.utils.arrays import Array, compute_offsets

_BACKGROUND_TOKEN_COUNT = 300_000


class Sample(NamedTuple):
    """The rows of a regression, one for each document.

    Attributes:
        documents: (n,) document indices.
        vectors: (n, dim) float32 responses.
        weights: (n,) positive weights.
    """

    documents: Array
    vectors: Array
    weights: Array

    def select_rows(self, rows: Array) -> "Sample":
        """Return the documents at `rows`, which are indices or a mask."""
        return Sample(self.documents[rows], self.vectors[rows], self.weights[rows])

    def compute_mean(self) -> Array:
        """Return the weighted mean vector."""
        return np.asarray(self.weights @ self.vectors / self.weights.sum())


class ContextWords(NamedTuple):
    """The words around a term, by document.

    Attributes:
        documents: (n,) document indices.
        weights: (n, vocabulary size) sparse context weights; a word may repeat within a row.
        scales: (n,) factors that turn a row's total weight into its weight in a regression.
    """

    documents: Array
    weights: csr_array
    scales: Array


class ContextReader:
    """Reads contexts from the index, and maps them into the model's vector space."""

    def __init__(self, model: Model, corpus: CorpusCache, index: OccurrenceIndex) -> None:
        self._index, self._vocabulary_size = index, len(corpus.vocabulary)
        self._vectors = model.vectors[: self._vocabulary_size]
        self._lemma_ids = model.families[: self._vocabulary_size]
        self._word_weights = compute_word_weights(model.counts[: self._vocabulary_size])
        self._distance_weights = compute_distance_weights(model.metadata.window)
        self._span = 2 * len(self._distance_weights)  # in tokens, of which some are no words
        self._context_map = _load_context_map(model, corpus, index)

    def read_term_contexts(self, term: DocumentMatches, occurrence_limit: int) -> ContextWords:
        """Return the context words of each document, without forms of the term's own words.

        If there are more than `occurrence_limit` occurrences, each document gives an evenly spaced
        sample of its own. A document's weight grows with the square root of its count.
        """
        sample_counts = _limit_counts(term.counts, occurrence_limit)
        matches = term.matches.select_rows(_sample_ranges(term.starts, term.counts, sample_counts))
        max_distance = len(self._distance_weights)
        steps = np.arange(1, self._span + 1)
        positions = np.stack([matches.first[:, None] - steps, matches.last[:, None] + steps], 1)
        token_ids = self._index.stream.token_ids.take(positions, mode="clip")
        is_context = np.logical_and.accumulate(token_ids != BOUNDARY_ID, 2)
        is_context &= token_ids < self._vocabulary_size
        distances = np.cumsum(is_context, 2, np.int16)
        is_context &= distances <= max_distance
        if len(matches.first):
            own_ids = self._index.stream.token_ids[matches.first[0] : matches.last[0] + 1]
            lemma_ids = self._lemma_ids.take(token_ids, mode="clip")
            for own_id in set(own_ids[self._is_vocabulary_word(own_ids)].tolist()):
                is_context &= lemma_ids != self._lemma_ids[own_id]
        word_ids = token_ids[is_context]
        weights = self._word_weights[word_ids] * self._distance_weights[distances[is_context] - 1]
        row_offsets = compute_offsets(is_context.sum((1, 2)))[compute_offsets(sample_counts)]
        scales = np.sqrt(term.counts) / sample_counts
        return ContextWords(term.documents, self._to_csr(weights, word_ids, row_offsets), scales)

    def read_background(self, documents: Array, excluded_positions: Array) -> ContextWords:
        """Return a sample of each document's words.

        The contexts of the sorted `excluded_positions` are left out, so that a term's own contexts
        do not count as general style.
        """
        index = self._index
        starts = index.stream.document_offsets[documents].astype(np.int64)
        lengths = index.stream.document_offsets[documents + 1] - starts
        sample_counts = _limit_counts(lengths, _BACKGROUND_TOKEN_COUNT)
        positions = _sample_ranges(starts, lengths, sample_counts)
        token_ids = index.stream.token_ids[positions]
        sentences = index.get_sentences(positions)
        window_starts = np.maximum(index.stream.boundaries[sentences], positions - self._span)
        sentence_ends = index.stream.boundaries.take(sentences + 1, mode="clip")
        window_ends = np.minimum(sentence_ends, positions + self._span + 1)
        windows = np.array([window_starts, window_ends], excluded_positions.dtype)
        is_kept = np.equal(*np.searchsorted(excluded_positions, windows))
        is_kept &= self._is_vocabulary_word(token_ids)
        word_ids = token_ids[is_kept]
        row_offsets = compute_offsets(is_kept)[compute_offsets(sample_counts)]
        weights = self._to_csr(self._word_weights[word_ids], word_ids, row_offsets)
        return ContextWords(documents, weights, np.sqrt(lengths) / np.maximum(sample_counts, 1))

    def embed_contexts(self, contexts: ContextWords) -> Sample:
        """Return the observed vector of each document that has any context word."""
        totals = contexts.weights @ np.ones(self._vocabulary_size, np.float32)
        vectors = self._context_map.project_contexts(contexts.weights @ self._vectors, totals)
        weights = (totals * contexts.scales).astype(np.float32)
        return Sample(contexts.documents, vectors, weights).select_rows(totals > 0)

    def _is_vocabulary_word(self, token_ids: Array) -> Array:
        return np.asarray((token_ids >= 0) & (token_ids < self._vocabulary_size))

    def _to_csr(self, weights: Array, word_ids: Array, row_offsets: Array) -> csr_array:
        shape = (len(row_offsets) - 1, self._vocabulary_size)
        return csr_array((weights, word_ids, row_offsets.astype(np.int32)), shape=shape)


def _load_context_map(model: Model, corpus: CorpusCache, index: OccurrenceIndex) -> ContextMap:
    """Return the map that training fitted to the model's vectors, or else fit and cache one."""
    if saved_maps := corpus.open_results("context-map", ContextMap):
        return saved_maps[0]

    def fit_map() -> ContextMap:
        from synwalk.phrases.contexts import ContextEncoder, fit_context_map  # imports Numba
        from synwalk.runtime.runtime import open_runtime

        size, metadata = len(corpus.vocabulary), model.metadata
        arrays = (np.array(array[:size]) for array in (model.vectors, model.counts, model.families))
        vectors, counts, lemma_ids = arrays
        word_ids = np.minimum(index.stream.token_ids, size)
        encoder = ContextEncoder(word_ids, vectors, counts, lemma_ids, metadata.window)
        with open_runtime() as runtime:
            return fit_context_map(encoder, metadata.seed, runtime)

    return corpus.open_index("context-map", None, ContextMap, fit_map)


def _limit_counts(counts: Array, total_limit: int) -> Array:
    """Cap `counts` at the largest common value, at least 1, that keeps their sum in the limit."""
    if counts.sum() <= total_limit:
        return counts
    ascending = np.sort(counts)
    caps = (total_limit - compute_offsets(ascending)[:-1]) // np.arange(len(counts), 0, -1)
    return np.asarray(np.minimum(counts, max(caps[np.argmax(caps < ascending)], 1)))


def _sample_ranges(starts: Array, lengths: Array, sample_counts: Array) -> Array:
    """Return `sample_counts[r]` evenly spaced indices from each range r, concatenated."""
    rows = np.repeat(np.arange(len(starts)), sample_counts)
    ranks = np.arange(len(rows)) - compute_offsets(sample_counts)[rows]
    return np.asarray(starts[rows] + (2 * ranks + 1) * lengths[rows] // (2 * sample_counts[rows]))
