"""Detection of syntactic pairs in a query, without a parser.

A naive Bayes classifier scores each two nearby words for each pair type. Its features are the roles
that each word had in the corpus, the words between them ("the" often lies inside a verb-object
pair, "of" does not) and their distance. The pair's lift, its corpus count over the count that its
words' roles predict, is added to the log odds.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from synwalk.composition.sequences import TokenPairs, TokenSequences
from synwalk.model.data import ModelData
from synwalk.model.pair_statistics import MAX_PAIR_DISTANCE
from synwalk.model.pair_types import PAIR_TYPE_COUNT, ROOT_IS_HEAD, get_relation_ids, is_root_first
from synwalk.text.relations import RELATIONS
from synwalk.utils.arrays import Array

_MIN_LOG_ODDS = -4.0  # below it, no lift can make a pair likely
_MAX_LOG_LIFT = 3.0
_DISTANCE_SMOOTHING = 0.02  # fraction of a type's pairs added at each distance: queries are terse
_BLOCK_SIZE = 1 << 16


class _LogOdds(NamedTuple):
    """The classifier's terms. The word tables' last row is zero and serves all other tokens."""

    by_distance: Array  # (MAX_PAIR_DISTANCE, PAIR_TYPE_COUNT)
    by_first_word: Array  # (corpus words + 1, PAIR_TYPE_COUNT)
    by_second_word: Array
    by_inner_word: Array


class PairDetector:
    """Finds the pairs in sequences of tokens from a model's pair statistics."""

    def __init__(self, data: ModelData) -> None:
        self._data = data

    def detect_pairs(self, sequences: TokenSequences, relation_id: int | None) -> TokenPairs:
        """Return the pairs as indices into `sequences.token_ids`, sorted by first index.

        A word is the dependent of at most one pair, and a verb has at most one subject and one
        object. The most probable pair wins.

        Args:
            sequences: The texts.
            relation_id: The only relation to look for, or None for all.
        """
        token_count = len(sequences.token_ids)
        if token_count < 2 or not self._data.pair_statistics.distances.any():
            return TokenPairs.create_empty()
        blocks = [
            self._score_candidates(sequences, start, relation_id)
            for start in range(0, token_count, _BLOCK_SIZE)
        ]
        first, second, pair_types, scores = map(np.concatenate, zip(*blocks, strict=True))

        relation_ids = get_relation_ids(pair_types)
        is_nominal = ROOT_IS_HEAD[relation_ids]
        is_head_first = is_nominal == is_root_first(pair_types)
        heads = np.where(is_head_first, first, second)
        dependents = np.where(is_head_first, second, first)
        verb_slots = np.where(is_nominal, -1 - dependents, heads * len(RELATIONS) + relation_ids)
        winners = np.argsort(-scores, kind="stable")
        for slots in (dependents, verb_slots):
            first_claims = np.unique(slots[winners], return_index=True)[1]
            winners = winners[np.sort(first_claims)]
        winners = winners[np.lexsort((second[winners], first[winners]))]
        return TokenPairs(first, second, pair_types).select_pairs(winners)

    def _score_candidates(
        self, sequences: TokenSequences, start: int, relation_id: int | None
    ) -> tuple[Array, ...]:
        """Return the two indices, the type and the log odds of each likely pair in a block."""
        log_odds, token_ids, positions = self._log_odds, sequences.token_ids, sequences.positions
        first = np.arange(start, min(start + _BLOCK_SIZE, len(token_ids)))
        partial_scores = log_odds.by_first_word.take(token_ids[first], axis=0, mode="clip")
        if relation_id is not None:
            partial_scores[:, get_relation_ids(np.arange(PAIR_TYPE_COUNT)) != relation_id] = -np.inf
        candidates = []
        for step in range(1, MAX_PAIR_DISTANCE + 1):
            distances = positions.take(first + step, mode="clip") - positions[first]
            is_near = (first + step < len(token_ids)) & (distances <= MAX_PAIR_DISTANCE)
            first, partial_scores = first[is_near], partial_scores[is_near]
            second_ids = token_ids[first + step]
            scores = partial_scores + log_odds.by_second_word.take(second_ids, axis=0, mode="clip")
            scores += log_odds.by_distance[distances[is_near] - 1]
            pair_types = scores.argmax(axis=1)
            best_scores = scores[np.arange(len(pair_types)), pair_types]
            rows = np.flatnonzero(best_scores > _MIN_LOG_ODDS)
            candidates.append(
                (first[rows], first[rows] + step, pair_types[rows], best_scores[rows])
            )
            partial_scores += log_odds.by_inner_word.take(second_ids, axis=0, mode="clip")

        first, second, pair_types, scores = map(np.concatenate, zip(*candidates, strict=True))
        statistics = self._data.pair_statistics
        lifts = statistics.compute_lift(token_ids[first], token_ids[second], pair_types)
        scores = scores + np.minimum(np.log(lifts), _MAX_LOG_LIFT)
        return tuple(column[scores > 0] for column in (first, second, pair_types, scores))

    @cached_property
    def _log_odds(self) -> _LogOdds:
        statistics = self._data.pair_statistics
        word_counts = self._data.counts[: len(statistics.roles), None]
        distance_counts = statistics.distances + _DISTANCE_SMOOTHING * statistics.totals
        return _LogOdds(
            _compute_logits(distance_counts / word_counts.sum()).astype(np.float32),
            _compute_log_ratios(statistics.roles[:, 0], word_counts),
            _compute_log_ratios(statistics.roles[:, 1], word_counts),
            _compute_log_ratios(statistics.inside, word_counts),
        )


def _compute_logits(probabilities: Array) -> Array:
    probabilities = np.clip(probabilities, 1e-9, 0.9)
    return np.log(probabilities / (1 - probabilities))


def _compute_log_ratios(role_counts: Array, word_counts: Array) -> Array:
    """Return the log odds ratio of each word in a role, against the average word.

    Args:
        role_counts: (words, PAIR_TYPE_COUNT) occurrences in the role.
        word_counts: (words, 1) all occurrences.
    """
    base_rates = role_counts.sum(axis=0) / word_counts.sum()
    rates = (role_counts + base_rates) / (word_counts + 1)
    ratios = np.zeros((len(word_counts) + 1, PAIR_TYPE_COUNT), np.float32)
    ratios[:-1] = _compute_logits(rates) - _compute_logits(base_rates)
    return ratios
