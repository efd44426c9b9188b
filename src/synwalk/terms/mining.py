"""Select terms among a corpus's frequent n-grams.

An n-gram is a candidate unless it is

- part of a repeated passage: its occurrences have almost the same surroundings; or
- a fragment: it nearly always occurs inside one longer term ("rock and roll hall"), or nearly
  always continues with a content word, a number or one preposition ("war ii", "wide range").

A candidate has complete edges if it starts and ends with content words ("balance of payments"), or
is a phrasal verb ("give up"). It is listed if it is also strongly cohesive. Less cohesive ones, and
frequent expressions with a function word at an edge ("at least", "as well as"), get a vector but
are not listed. Cohesion is normalised pointwise mutual information at the weakest split:

    NPMI = log(p(term) / (p(left part) p(right part))) / -log p(term)
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from synwalk.model.pair_statistics import compute_log_likelihood_ratio
from synwalk.model.term_index import (
    MAX_TERM_LENGTH,
    NODE_STRIDE,
    TermSequences,
    concatenate_sequences,
)
from synwalk.runtime.runtime import Runtime
from synwalk.terms.ngrams import NgramLevel, count_frequent_ngrams
from synwalk.terms.word_classes import WordClasses
from synwalk.utils.arrays import Array

MAX_TERM_COUNT = 400_000
"""The most strongly associated terms are kept. Most two-word ones are also syntactic pairs."""
_MIN_TERM_COUNT = 3
_EXPRESSION_COUNT_FACTOR = 3  # times the minimum count, for a term with a function word at an edge

# Minimum NPMI.
_LISTED_NPMI = 0.3
_LISTED_PHRASAL_VERB_NPMI = 0.2
_BIGRAM_NPMI = 0.2
_LONGER_TERM_NPMI = 0.15
_PREPOSITIONAL_NPMI = 0.1  # "give up", "stand for", "in the end"
_EXPRESSION_NPMI = 0.25
_NUMERIC_NPMI = 0.4

_MIN_ADVERBIAL_FREE_FRACTION = 0.7  # of its occurrences, not followed by a content word
_MIN_CONTAINED_FRACTION = 0.8  # of a fragment's occurrences, inside one longer term
_MIN_GOVERNED_FRACTION = 0.9  # of a fragment's occurrences, beside one preposition
_MAX_FREE_FRACTION = 0.15  # of a fragment's occurrences, not continued by a content word
_MIN_EXTENSION_FRACTION = 0.4  # of a fragment's occurrences, continued by one content word


@dataclass(frozen=True)
class MinedTerms(TermSequences):
    """The mined terms, by descending count.

    Attributes:
        counts: The literal occurrences of each term.
        association: Its G^2 at its weakest split.
        is_listed: Whether it has complete edges and is strongly cohesive.
        fragment_keys: The keys of the frequent bigrams that are fragments.
        can_start: (vocabulary size,): whether each word can start a complete term.
        can_end: (vocabulary size,): whether each word can end one.
    """

    counts: Array
    association: Array
    is_listed: Array
    fragment_keys: Array
    can_start: Array
    can_end: Array

    @classmethod
    def create_empty(cls, vocabulary_size: int) -> Self:
        """Return the result of not mining, under which every pair is complete."""
        no_rows, all_words = np.zeros(0, np.int32), np.ones(vocabulary_size, bool)
        return cls(
            word_ids=no_rows,
            offsets=np.zeros(1, np.int32),
            counts=no_rows,
            association=np.zeros(0),
            is_listed=np.zeros(0, bool),
            fragment_keys=no_rows,
            can_start=all_words,
            can_end=all_words,
        )

    def select_terms(self, rows: Array) -> Self:
        """Return a copy with only the terms `rows`."""
        word_ids, offsets = self.select_sequences(rows)
        return replace(
            self,
            word_ids=word_ids,
            offsets=offsets,
            counts=self.counts[rows],
            association=self.association[rows],
            is_listed=self.is_listed[rows],
        )

    def mask_complete_pairs(self, first: Array, second: Array) -> Array:
        """Return which word pairs (n,), (n,) have complete edges and are not fragments."""
        is_fragment = np.isin(_pack_bigrams(first, second), self.fragment_keys)
        is_complete: Array = self.can_start[first] & self.can_end[second] & ~is_fragment
        return is_complete


class _Cohesion(NamedTuple):
    """Each n-gram's minimum over its splits into two parts."""

    npmi: Array
    association: Array


def resolve_min_term_count(word_count: int) -> int:
    """Return the minimum count of a term: 3 up to 12M words, 10 at 100M and 100 at 1,000M."""
    return max(_MIN_TERM_COUNT, round(word_count**0.5 / 1000), word_count // 10_000_000)


def mine_terms(
    word_ids: Array, word_counts: Array, classes: WordClasses, runtime: Runtime
) -> MinedTerms:
    """Find the corpus's terms of 2 to `MAX_TERM_LENGTH` words.

    Args:
        word_ids: The corpus, as `build_sentence_word_ids` returns it.
        word_counts: The count of each word of the vocabulary.
        classes: The classes of those words.
        runtime: Distributes the counting.
    """
    min_count = resolve_min_term_count(int(word_counts.sum()))
    levels = count_frequent_ngrams(
        word_ids, ~classes.is_function_word, min_count, MAX_TERM_LENGTH + 1, runtime
    )
    level_word_ids = _expand_word_ids(levels)
    complete_masks = [_has_complete_edges(ids, classes) for ids in level_word_ids]
    fragment_masks = _find_fragments(levels, level_word_ids, complete_masks, classes, min_count)

    sequences, counts, associations, is_listed = [], [], [], []
    for depth in range(MAX_TERM_LENGTH - 1):
        level, ngrams = levels[depth], level_word_ids[depth]
        thresholds = _get_npmi_thresholds(level, ngrams, complete_masks[depth], classes, min_count)
        is_candidate = level.has_varied_contexts & ~fragment_masks[depth] & (thresholds < 1)
        rows = np.flatnonzero(is_candidate)
        cohesion = _measure_cohesion(levels[: depth + 1], rows, word_counts)
        is_cohesive = cohesion.npmi >= thresholds[rows]
        rows = rows[is_cohesive]
        offsets = np.arange(len(rows) + 1) * ngrams.shape[1]
        sequences.append(TermSequences(ngrams[rows].ravel(), offsets))
        counts.append(level.counts[rows])
        associations.append(cohesion.association[is_cohesive])
        is_phrasal_verb = classes.is_particle[level.last_word_ids[rows]]
        listed_npmi = np.where(is_phrasal_verb, _LISTED_PHRASAL_VERB_NPMI, _LISTED_NPMI)
        is_listed.append(complete_masks[depth][rows] & (cohesion.npmi[is_cohesive] >= listed_npmi))

    all_counts, association = np.concatenate(counts), np.concatenate(associations)
    strongest = np.argsort(-association, kind="stable")[:MAX_TERM_COUNT]
    order = strongest[np.argsort(-all_counts[strongest], kind="stable")]
    return MinedTerms(
        *concatenate_sequences(sequences).select_sequences(order),
        counts=all_counts[order],
        association=association[order],
        is_listed=np.concatenate(is_listed)[order],
        fragment_keys=_pack_bigrams(*level_word_ids[0][fragment_masks[0] & complete_masks[0]].T),
        can_start=classes.can_start,
        can_end=~classes.is_function_word,
    )


def _pack_bigrams(first: Array, second: Array) -> Array:
    return first.astype(np.int64) * NODE_STRIDE + second


def _expand_word_ids(levels: Sequence[NgramLevel]) -> list[Array]:
    """Return each level's n-grams as an int32 array of shape (rows, n)."""
    level_word_ids: list[Array] = []
    for level in levels:
        prefixes = level_word_ids[-1][level.prefixes] if level_word_ids else level.prefixes
        level_word_ids.append(np.column_stack([prefixes, level.last_word_ids]))
    return level_word_ids


def _has_complete_edges(ngrams: Array, classes: WordClasses) -> Array:
    """Return whether each of `ngrams` (rows, n) starts and ends as a complete term can."""
    first, last = ngrams[:, 0], ngrams[:, -1]
    can_end = ~classes.is_function_word[last]
    if ngrams.shape[1] == 2:
        can_end |= classes.is_particle[last]
    has_complete_edges: Array = can_end & classes.can_start[first]
    return has_complete_edges


def _get_npmi_thresholds(
    level: NgramLevel,
    ngrams: Array,
    has_complete_edges: Array,
    classes: WordClasses,
    min_count: int,
) -> Array:
    """Return the NPMI that each of `ngrams` (rows, n) needs; infinity if it cannot be a term."""
    first, last, is_bigram = ngrams[:, 0], ngrams[:, -1], ngrams.shape[1] == 2
    ends_with_function_word = classes.is_function_word[last]
    is_verb_with_preposition = is_bigram & classes.can_start[first] & ends_with_function_word
    is_adverbial = classes.is_preposition[first] & ~ends_with_function_word
    is_adverbial &= level.right_free >= _MIN_ADVERBIAL_FREE_FRACTION
    is_rare_expression = ~has_complete_edges & (level.counts < _EXPRESSION_COUNT_FACTOR * min_count)
    has_dangling_edge = classes.is_determiner[first] | classes.is_determiner[last]
    rules = [  # the first that applies
        (is_rare_expression | has_dangling_edge | classes.is_number[first], np.inf),
        (classes.is_number[ngrams].any(1), _NUMERIC_NPMI),
        (is_verb_with_preposition | is_adverbial, _PREPOSITIONAL_NPMI),
        (has_complete_edges, _BIGRAM_NPMI if is_bigram else _LONGER_TERM_NPMI),
    ]
    conditions, thresholds = zip(*rules, strict=True)
    return np.select(conditions, thresholds, _EXPRESSION_NPMI)


def _find_fragments(
    levels: Sequence[NgramLevel],
    level_word_ids: Sequence[Array],
    complete_masks: Sequence[Array],
    classes: WordClasses,
    min_count: int,
) -> list[Array]:
    """Return a mask of the fragments in each level but the last."""
    fragment_masks = []
    container_counts = np.zeros(len(levels[-1].counts), np.int64)  # of the top complete container
    for depth in reversed(range(len(levels) - 1)):
        level, longer = levels[depth], levels[depth + 1]
        longer_counts = np.maximum(container_counts, longer.counts * complete_masks[depth + 1])
        container_counts = np.zeros(len(level.counts), np.int64)
        is_fragment = np.zeros(len(level.counts), bool)
        for rows, added_word_ids, free_fractions in (
            (longer.prefixes, longer.last_word_ids, level.right_free),
            (longer.suffixes, level_word_ids[depth + 1][:, 0], level.left_free),
        ):
            np.maximum.at(container_counts, rows, longer_counts)
            extension_counts = np.full(len(level.counts), min_count - 1)  # rarer ones are unknown
            is_content = ~classes.is_function_word[added_word_ids]
            np.maximum.at(extension_counts, rows[is_content], longer.counts[is_content])
            has_usual_extension = extension_counts >= _MIN_EXTENSION_FRACTION * level.counts
            is_fragment |= has_usual_extension & (free_fractions < _MAX_FREE_FRACTION)
            is_governed = classes.is_preposition[added_word_ids] & (
                longer.counts >= _MIN_GOVERNED_FRACTION * level.counts[rows]
            )
            is_fragment[rows[is_governed & complete_masks[depth][rows]]] = True
        is_before_number = classes.is_number[longer.last_word_ids]
        number_counts = np.bincount(
            longer.prefixes, longer.counts * is_before_number, len(level.counts)
        )
        is_fragment |= number_counts >= _MIN_EXTENSION_FRACTION * level.counts
        is_fragment |= container_counts >= _MIN_CONTAINED_FRACTION * level.counts
        fragment_masks.append(is_fragment)
    return fragment_masks[::-1]


def _measure_cohesion(levels: Sequence[NgramLevel], rows: Array, word_counts: Array) -> _Cohesion:
    """Score the n-grams `rows` of the last of `levels` at their weakest split."""
    counts_by_length = [word_counts, *(level.counts for level in levels)]
    prefix_rows = suffix_rows = rows
    prefix_counts, suffix_counts = [], []  # by descending length
    for depth in reversed(range(len(levels))):
        prefix_rows = levels[depth].prefixes[prefix_rows]
        suffix_rows = levels[depth].suffixes[suffix_rows]
        prefix_counts.append(counts_by_length[depth][prefix_rows])
        suffix_counts.append(counts_by_length[depth][suffix_rows])

    total, counts = float(word_counts.sum()), levels[-1].counts[rows]
    npmi, association = np.full((2, len(rows)), np.inf)
    for left_counts, right_counts in zip(prefix_counts, reversed(suffix_counts), strict=True):
        pmi = np.log(counts * total / left_counts / right_counts)
        npmi = np.minimum(npmi, pmi / np.log(total / counts))
        log_likelihood = compute_log_likelihood_ratio(counts, left_counts, right_counts, total)
        association = np.minimum(association, log_likelihood)
    return _Cohesion(npmi, association)
