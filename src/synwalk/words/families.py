"""Group the forms of a word ("tax", "taxes", "taxed") without a grammar of any language.

Two words are forms of one lemma if they differ only in their suffixes, their vectors are similar,
and many other such pairs differ by the same two suffixes. Irregular forms ("took") stay separate.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synwalk.utils.arrays import Array, make_batch_slices
from synwalk.utils.linalg import compute_inverse_norms, compute_row_dots, normalize_rows

MAX_FAMILY_SIZE = 64
_MIN_STEM_LENGTH = 3
_MAX_SUFFIX_LENGTH = 4
_MAX_CANDIDATES_PER_STEM = 200
_THRESHOLD_QUANTILE = 0.995  # of the cosines of random word pairs
_MAX_THRESHOLD = 0.5  # in a vocabulary of few topics, that quantile is far higher
_LEMMA_THRESHOLD_FACTOR = 0.75
_MIN_RULE_FRACTION = 0.01  # of the pair count of the most frequent rule
_MIN_RULE_PAIRS = 5


@dataclass(frozen=True)
class WordFamilies:
    """`lemma_ids` is (vocabulary_size,) int32: the most frequent word of each word's family."""

    lemma_ids: Array


class _CandidatePairs(NamedTuple):
    """Word pairs that differ only in their suffixes. A rule is an unordered pair of suffixes."""

    frequent_ids: Array
    rare_ids: Array
    rule_ids: Array

    def select_pairs(self, selection: Array) -> "_CandidatePairs":
        return _CandidatePairs(*(column[selection] for column in self))


def find_word_families(words: Sequence[str], vectors: Array) -> WordFamilies:
    """Group `words`, which are in descending order of count, by their spellings and `vectors`."""
    unit_vectors = normalize_rows(vectors)
    random_pairs = np.random.default_rng(0).integers(len(words), size=(2, 20_000))
    random_cosines = _compute_cosines(unit_vectors, *random_pairs)
    threshold = min(np.quantile(random_cosines, _THRESHOLD_QUANTILE), _MAX_THRESHOLD)
    pairs = _select_regular_pairs(_find_candidate_pairs(words), unit_vectors, threshold)

    # A word joins the family of its most similar more frequent form, if it resembles the lemma too.
    lemma_ids, family_sizes = np.arange(len(words), dtype=np.int32), np.ones(len(words), np.int32)
    for word, form in zip(pairs.rare_ids.tolist(), pairs.frequent_ids.tolist(), strict=True):
        lemma = lemma_ids[form]
        if (
            lemma_ids[word] == word
            and family_sizes[lemma] < MAX_FAMILY_SIZE
            and unit_vectors[word] @ unit_vectors[lemma] > _LEMMA_THRESHOLD_FACTOR * threshold
        ):
            lemma_ids[word] = lemma
            family_sizes[lemma] += 1
    return WordFamilies(lemma_ids)


def blend_word_families(
    vectors: Array, lemma_ids: Array, word_counts: Array, weight: float
) -> Array:
    """Add `weight` times its family's mean direction to each word's direction, keeping its norm.

    Args:
        vectors: (vocabulary_size, dim) float32.
        lemma_ids: (vocabulary_size,) from `find_word_families`.
        word_counts: (vocabulary_size,). Their square roots weight the family's mean.
        weight: The `share_forms` option.
    """
    blended = normalize_rows(vectors)
    family_sums = np.zeros_like(blended)
    np.add.at(family_sums, lemma_ids, blended * np.sqrt(word_counts, dtype=np.float32)[:, None])
    blended += np.float32(weight) * normalize_rows(family_sums)[lemma_ids]
    blended *= (compute_inverse_norms(blended) / compute_inverse_norms(vectors))[:, None]
    return blended


def _compute_cosines(unit_vectors: Array, first_ids: Array, second_ids: Array) -> Array:
    batches = (
        compute_row_dots(unit_vectors[first_ids[batch]], unit_vectors[second_ids[batch]])
        for batch in make_batch_slices(len(first_ids), 4096)
    )
    return np.concatenate([np.zeros(0), *batches])


def _select_regular_pairs(
    pairs: _CandidatePairs, unit_vectors: Array, threshold: float
) -> _CandidatePairs:
    """Keep the similar pairs of frequent rules, sorted by rare word, then by descending cosine."""
    cosines = _compute_cosines(unit_vectors, pairs.frequent_ids, pairs.rare_ids)
    is_similar = cosines > threshold
    pairs, cosines = pairs.select_pairs(is_similar), cosines[is_similar]
    _, rule_indices, rule_counts = np.unique(
        pairs.rule_ids, return_inverse=True, return_counts=True
    )
    min_rule_count = max(_MIN_RULE_FRACTION * rule_counts.max(initial=0), _MIN_RULE_PAIRS)
    is_regular = rule_counts[rule_indices] >= min_rule_count
    order = np.lexsort((-cosines, pairs.rare_ids))
    return pairs.select_pairs(order[is_regular[order]])


def _find_candidate_pairs(words: Sequence[str]) -> _CandidatePairs:
    """Return the pairs with a common stem whose suffixes begin with different characters."""
    string_ids: dict[str, int] = defaultdict(itertools.count().__next__)
    splits = [
        (string_ids[word[:cut]], word_id, string_ids[word[cut:]], string_ids[word[cut : cut + 1]])
        for word_id, word in enumerate(words)
        if not any(map(str.isdigit, word))
        for cut in range(max(_MIN_STEM_LENGTH, len(word) - _MAX_SUFFIX_LENGTH), len(word) + 1)
    ]
    table = np.array(splits, np.int64).reshape(-1, 4)
    stems, word_ids, suffixes, suffix_initials = table[np.argsort(table[:, 0], kind="stable")].T
    rows, batches = np.arange(len(stems)), []
    for distance in range(1, _MAX_CANDIDATES_PER_STEM + 1):
        rows = rows[rows + distance < len(stems)]
        rows = rows[stems[rows] == stems[rows + distance]]
        first = rows[suffix_initials[rows] != suffix_initials[rows + distance]]
        second = first + distance
        low_suffixes, high_suffixes = np.sort([suffixes[first], suffixes[second]], 0)
        rule_ids = low_suffixes * len(string_ids) + high_suffixes
        batches.append((word_ids[first], word_ids[second], rule_ids))
    return _CandidatePairs(*map(np.concatenate, zip(*batches, strict=True)))
