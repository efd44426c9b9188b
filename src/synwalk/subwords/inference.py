"""Infer a vector for a word outside the vocabulary.

    composed = the direction of (the n-grams' unit vector + overlap * the stems' unit vector)
    vector = the posterior of `composed` and the word's observed vector, if it has one

A word with no observed vector that probably misspells a vocabulary word takes that word's vector.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from synwalk.model.data import ModelData
from synwalk.model.subword_table import SubwordTable, unpack_rows
from synwalk.phrases.posterior import compute_posterior
from synwalk.subwords.ngrams import hash_ngrams
from synwalk.text.normalizer import MAX_WORD_LENGTH, hash_words
from synwalk.utils.arrays import Array, find_sorted, make_batch_slices
from synwalk.utils.linalg import normalize_rows

if TYPE_CHECKING:
    from synwalk.subwords.spelling import SpellingIndex
    from synwalk.subwords.stems import StemIndex

type VectorSource = Literal["rare word", "spelling", "subwords"]

PRIOR_WEIGHT = 40.0
"""The posterior's k: the context weight, about ten occurrences, that equals `composed`."""

_MAX_MISSPELLING_COUNT = 2  # a word that the corpus has more often is never corrected
_STEM_WEIGHT_EXPONENT = 4  # the stem with the largest overlap dominates
_BATCH_SIZE = 128


class InferredVectors(NamedTuple):
    """The estimates for n words.

    Attributes:
        vectors: (n, dim) float32, on the scale of the word vectors; zero if there is no source.
        sources: The source of each vector, or None.
        spellings: The vocabulary word that was used, where the source is "spelling".
        counts: Each word's corpus count, or None if the model does not record it.
    """

    vectors: Array
    sources: list[VectorSource | None]
    spellings: list[str | None]
    counts: list[int | None]


class VectorInferrer:
    """Serves one model. Its indexes are built on first use.

    A model without a `SubwordTable`, such as a vector file, only has close spellings.
    """

    def __init__(self, data: ModelData, words: Sequence[str]) -> None:
        self._data = data
        self._words = words

    def get_rare_count(self, word: str) -> int | None:
        """Return the corpus count of a word outside the vocabulary, if the model records it."""
        rare_hashes, (word_hash,) = self._data.rare_hashes, hash_words([word])
        index = rare_hashes.searchsorted(word_hash)
        is_recorded = index < len(rare_hashes) and rare_hashes[index] == word_hash
        return int(self._data.rare_counts[index]) if is_recorded else None

    def suggest_spellings(self, word: str) -> list[str]:
        """Return a few vocabulary words whose spelling is close to `word`, best first."""
        return self._spelling_index.suggest_spellings(word)

    def infer_vectors(self, words: Sequence[str]) -> InferredVectors:
        """Return estimates for normalized `words` that are outside the vocabulary."""
        data, table = self._data, self._data.subwords
        rare_ids = find_sorted(data.rare_hashes, hash_words(words))
        counts = [None if index < 0 else int(data.rare_counts[index]) for index in rare_ids]
        vectors = np.zeros((len(words), data.vectors.shape[1]), np.float32)
        result = InferredVectors(vectors, [None] * len(words), [None] * len(words), counts)
        table_rows = np.full(len(words), -1)
        if table is not None:
            table_rows = find_sorted(table.rare_ids, rare_ids.astype(table.rare_ids.dtype))
        self._apply_corrections(words, table_rows, result)
        if table is None:
            return result

        indices = [
            index
            for index, word in enumerate(words)
            if result.sources[index] is None and (table_rows[index] >= 0 or self._is_readable(word))
        ]
        for batch in make_batch_slices(len(indices), _BATCH_SIZE):
            batch_indices = indices[batch]
            batch_words = [words[index] for index in batch_indices]
            batch_rows = table_rows[batch_indices]
            vectors[batch_indices] = self._estimate_vectors(table, batch_words, batch_rows)
        for index in indices:
            result.sources[index] = "rare word" if table_rows[index] >= 0 else "subwords"
        return result

    def _apply_corrections(
        self, words: Sequence[str], table_rows: Array, result: InferredVectors
    ) -> None:
        """Fill in `result` for the probable misspellings that have no observed vector."""
        indices = [
            index
            for index, count in enumerate(result.counts)
            if table_rows[index] < 0 and (count or 0) <= _MAX_MISSPELLING_COUNT
        ]
        if not indices:
            return
        word_ids = self._spelling_index.correct_spellings([words[index] for index in indices])
        for index, word_id in zip(indices, word_ids, strict=True):
            if word_id is not None:
                result.vectors[index] = self._data.vectors[word_id]
                result.sources[index] = "spelling"
                result.spellings[index] = self._words[word_id]

    def _estimate_vectors(self, table: SubwordTable, words: list[str], table_rows: Array) -> Array:
        """Return the posterior vectors (n, dim). `table_rows` is -1 for no observed vector."""
        ngram_vectors = normalize_rows(sum_ngram_vectors(table, words))
        directions = normalize_rows(ngram_vectors + self._average_stems(table, words))
        is_observed = table_rows >= 0
        rows = table_rows[is_observed]
        observed = normalize_rows(unpack_rows(table.rare_codes[rows], directions.shape[1]))
        directions[is_observed] = compute_posterior(
            observed, directions[is_observed], table.context_weights[rows], PRIOR_WEIGHT
        ).vectors
        mean = table.mean_direction
        residual_norm = np.sqrt(max(1 - mean @ mean, 0))  # that of a typical centred unit vector
        return table.word_norm * normalize_rows(mean + residual_norm * normalize_rows(directions))

    def _average_stems(self, table: SubwordTable, words: list[str]) -> Array:
        """Return each word's mean stem direction (n, dim), scaled by its largest overlap."""
        overlaps_by_word = [self._stem_index.find_stems(word) for word in words]
        rows = [row for row, overlaps in enumerate(overlaps_by_word) for _ in overlaps]
        stem_ids = [word_id for overlaps in overlaps_by_word for word_id in overlaps]
        values = [value for overlaps in overlaps_by_word for value in overlaps.values()]
        overlap_matrix = np.zeros((len(words), len(stem_ids)), np.float32)
        overlap_matrix[rows, range(len(stem_ids))] = values
        stem_vectors = normalize_rows(self._data.vectors[stem_ids]) - table.mean_direction
        directions = normalize_rows(overlap_matrix**_STEM_WEIGHT_EXPONENT @ stem_vectors)
        return overlap_matrix.max(1, initial=0, keepdims=True) * directions

    def _is_readable(self, word: str) -> bool:
        """The n-grams of a script that the vocabulary lacks would only hit unrelated buckets."""
        return len(word) <= MAX_WORD_LENGTH and not self._alphabet.isdisjoint(word)

    @cached_property
    def _alphabet(self) -> frozenset[str]:
        return frozenset("".join(self._words))

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return dict(zip(self._words, range(len(self._words)), strict=True))

    @cached_property
    def _spelling_index(self) -> "SpellingIndex":
        from synwalk.subwords.spelling import SpellingIndex  # most queries never need RapidFuzz

        return SpellingIndex(self._words, self._word_ids)

    @cached_property
    def _stem_index(self) -> "StemIndex":
        from synwalk.subwords.stems import StemIndex

        return StemIndex(self._word_ids)


def sum_ngram_vectors(table: SubwordTable, words: Sequence[str]) -> Array:
    """Return the sum of the n-gram vectors of each non-empty word: (n, dim) float32."""
    buckets, offsets = hash_ngrams(words, len(table.ngram_steps))
    rows = unpack_rows(table.ngram_codes[buckets], len(table.mean_direction))
    steps = table.ngram_steps[buckets]
    spans = map(slice, offsets[:-1].tolist(), offsets[1:].tolist())
    return np.stack([steps[span] @ rows[span] for span in spans])
