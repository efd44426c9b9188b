"""Counts of the corpus's syntactic pairs. They give a query's relation without a parser."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from synwalk.model.pair_types import (
    GROUP_OF_PAIR_TYPE,
    NO_PAIR,
    PAIR_TYPE_COUNT,
    get_pair_groups,
    get_relation_ids,
    get_relation_slice,
)
from synwalk.utils.arrays import Array, find_sorted, make_batch_slices

MAX_PAIR_DISTANCE = 4
"""The maximum distance in tokens between the words of a pair that is detected in a query."""
_KEY_BATCH_SIZE = 1 << 20


@dataclass(frozen=True)
class PairStatistics:
    """Pair counts by syntactic pair type. With V words and P = `PAIR_TYPE_COUNT`:

    Attributes:
        keys: Sorted int64: (first word id * V + second word id) * P + pair type.
        counts: uint32: the occurrences of each key.
        roles: (V, 2, P) uint32: how often each word is the first, and the second, of a pair.
        inside: (V, P) uint32: how often each word lies between the words of a pair.
        distances: (`MAX_PAIR_DISTANCE`, P) uint32: the pairs at distance 1, 2, and so on.
    """

    keys: Array
    counts: Array
    roles: Array
    inside: Array
    distances: Array

    @classmethod
    def from_word_ids(
        cls,
        word_ids: Array,
        first_positions: Array,
        second_positions: Array,
        pair_types: Array,
        vocabulary_size: int,
    ) -> Self:
        """Count pairs, given their positions (n,) in `word_ids` and their types (n,).

        In `word_ids`, the id `vocabulary_size` is a dropped token.
        """
        first, second = word_ids[first_positions], word_ids[second_positions]
        distances = second_positions - first_positions
        occurrence_keys = _compute_base_keys(first, second, vocabulary_size) + pair_types
        keys, counts = np.unique(occurrence_keys, return_counts=True)
        inside = np.zeros((vocabulary_size, PAIR_TYPE_COUNT), np.uint32)
        for offset in range(1, MAX_PAIR_DISTANCE):
            has_inner_word = (distances > offset) & (distances <= MAX_PAIR_DISTANCE)
            inner_word_ids = word_ids[first_positions[has_inner_word] + offset]
            inside += _count_by_type(inner_word_ids, pair_types[has_inner_word], vocabulary_size)
        role_counts = [_count_by_type(ids, pair_types, vocabulary_size) for ids in (first, second)]
        return cls(
            keys=keys,
            counts=counts.astype(np.uint32),
            roles=np.stack(role_counts, axis=1),
            inside=inside,
            distances=_count_by_type(distances - 1, pair_types, MAX_PAIR_DISTANCE),
        )

    @classmethod
    def create_empty(cls) -> Self:
        """Return the statistics of a model without pairs."""
        no_positions = np.zeros(0, np.int64)
        return cls.from_word_ids(no_positions, no_positions, no_positions, no_positions, 1)

    @cached_property
    def totals(self) -> Array:
        """The occurrences of each pair type: (P,) int64."""
        return self.roles[:, 0].sum(0, dtype=np.int64)

    def count_distinct_pairs(self, relation_id: int) -> int:
        """Return the number of keys in one relation."""
        pair_count = 0
        for batch in make_batch_slices(len(self.keys), _KEY_BATCH_SIZE):
            relation_ids = get_relation_ids(self.keys[batch] % PAIR_TYPE_COUNT)
            pair_count += int(np.count_nonzero(relation_ids == relation_id))
        return pair_count

    def list_pairs(self, relation_id: int) -> tuple[Array, Array, Array]:
        """Return the first word ids, second word ids and pair types of one relation's keys."""
        keys = self.keys[get_relation_ids(self.keys % PAIR_TYPE_COUNT) == relation_id]
        first, second = np.divmod(keys // PAIR_TYPE_COUNT, len(self.roles))
        return first, second, keys % PAIR_TYPE_COUNT

    def get_pair_counts(self, first: Array, second: Array) -> Array:
        """Return the occurrences of the word pairs (n,), (n,) in each type: (n, P) uint32."""
        base_keys = _compute_base_keys(first, second, len(self.roles))
        counts = np.zeros((len(base_keys), PAIR_TYPE_COUNT), np.uint32)
        rows = np.flatnonzero(np.maximum(first, second) < len(self.roles))
        rows = rows[np.argsort(base_keys[rows])]  # sorted lookups stay in the processor's cache
        key_indices = np.searchsorted(self.keys, base_keys[rows])
        while len(rows := rows[key_indices < len(self.keys)]):  # a pair's keys are consecutive
            key_indices = key_indices[key_indices < len(self.keys)]
            pair_types = self.keys[key_indices] - base_keys[rows]
            is_same_pair = pair_types < PAIR_TYPE_COUNT
            rows, key_indices = rows[is_same_pair], key_indices[is_same_pair]
            counts[rows, pair_types[is_same_pair]] = self.counts[key_indices]
            key_indices += 1
        return counts

    def compute_expected_counts(self, first: Array, second: Array) -> Array:
        """Return the counts (n, P) expected if words filled their roles independently."""
        is_known = np.maximum(first, second) < len(self.roles)  # a vector file adds other words
        return self._multiply_roles(first * is_known, second * is_known) * is_known[:, None]

    def _multiply_roles(self, first: Array | int, second: Array | int) -> Array:
        expected_counts: Array = self.roles[first, 0] * (self.roles[second, 1] / (self.totals + 1))
        return expected_counts

    def compute_lift(self, first: Array, second: Array, pair_types: Array) -> Array:
        """Return (count + 1) / (expected count + 1) of each pair in its type: (n,)."""
        rows = np.arange(len(pair_types))
        expected_counts = self.compute_expected_counts(first, second)[rows, pair_types]
        query_keys = _compute_base_keys(first, second, len(self.roles)) + pair_types
        key_indices = find_sorted(self.keys, query_keys)
        counts = np.where((key_indices >= 0) & (expected_counts > 0), self.counts[key_indices], 0)
        return (counts + 1) / (expected_counts + 1)

    def count_group_pairs(self, first: Array, second: Array, pair_types: Array) -> Array:
        """Return each pair's occurrences in the relation group of its type: (n,) int64."""
        group_counts = self.get_pair_counts(first, second) * mask_group_types(pair_types)
        return group_counts.sum(1, dtype=np.int64)

    def compute_association(self, first: Array, second: Array, pair_types: Array) -> Array:
        """Return each pair's signed G^2 among the pairs of its relation group: (n,)."""
        pair_counts = self.count_group_pairs(first, second, pair_types)
        is_known = np.maximum(first, second) < len(self.roles)
        group_mask = mask_group_types(pair_types) & is_known[:, None]
        first_counts = (self.roles[first * is_known, 0] * group_mask).sum(1, dtype=np.float64)
        second_counts = (self.roles[second * is_known, 1] * group_mask).sum(1, dtype=np.float64)
        totals = np.maximum(group_mask @ self.totals, 1)
        return compute_log_likelihood_ratio(pair_counts, first_counts, second_counts, totals)

    def infer_pair_types(
        self, first: Array, second: Array, relation: int | None = None, fallback_type: int = NO_PAIR
    ) -> Array:
        """Return the most frequent type of each word pair: (n,).

        The expected count decides ties and unseen pairs.

        Args:
            first: The first word ids, shape (n,).
            second: The second word ids, shape (n,).
            relation: A relation id, which leaves only the root's position to infer.
            fallback_type: The type of a pair whose words fit no syntactic relation.
        """
        if relation is not None and relation >= PAIR_TYPE_COUNT // 2:
            return np.full(len(first), get_relation_slice(relation).start)
        expected_counts = self.compute_expected_counts(first, second)
        scores = _score_pair_types(self.get_pair_counts(first, second), expected_counts)
        if relation is None:
            return np.where(scores.max(1) > 0, scores.argmax(1), fallback_type)
        relation_types = get_relation_slice(relation)
        tie_breakers = 1e-15 * self.totals[relation_types] / (self.totals[relation_types].sum() + 1)
        return relation_types.start + (scores[:, relation_types] + tie_breakers).argmax(1)

    def infer_pair_type(self, first: int, second: int, fallback_type: int = NO_PAIR) -> int:
        """Return `infer_pair_types` of one word pair, by direct row look-ups."""
        if max(first, second) >= len(self.roles):
            return fallback_type
        base_key = (first * len(self.roles) + second) * PAIR_TYPE_COUNT
        start, counts = int(self.keys.searchsorted(base_key)), np.zeros(PAIR_TYPE_COUNT)
        for index, key in enumerate(self.keys[start : start + PAIR_TYPE_COUNT].tolist(), start):
            if key < base_key + PAIR_TYPE_COUNT:
                counts[key - base_key] = self.counts.item(index)
        scores = _score_pair_types(counts, self._multiply_roles(first, second))
        pair_type = int(scores.argmax())
        return pair_type if scores.item(pair_type) > 0 else fallback_type

    def resolve_group_types(
        self, first: Array, second: Array, pair_groups: Array
    ) -> tuple[Array, Array]:
        """Find the most frequent type of each word pair within a given relation group.

        Returns:
            The pair types (n,) int8, and whether each is also the type that `infer_pair_types`
            gives the pair (n,) bool.
        """
        group_mask = pair_groups[:, None] == GROUP_OF_PAIR_TYPE
        group_types = (self.get_pair_counts(first, second) * group_mask).argmax(1)
        inferred_types = self.infer_pair_types(first, second)
        is_inferred = get_pair_groups(inferred_types) == pair_groups
        return np.where(is_inferred, inferred_types, group_types).astype(np.int8), is_inferred


def mask_group_types(pair_types: Array) -> Array:
    """Return which syntactic types are in the group of each of `pair_types`: (n, P) bool."""
    group_mask: Array = get_pair_groups(pair_types)[:, None] == GROUP_OF_PAIR_TYPE
    return group_mask


def compute_log_likelihood_ratio(
    joint_counts: Array, first_counts: Array, second_counts: Array, totals: Array | float
) -> Array:
    """Return G^2 = 2 sum O log(O / E) over each 2 x 2 contingency table (Dunning 1993).

    The result is negative where the joint count is below its expectation. All shapes are (n,).
    """
    observed = np.array(
        [
            joint_counts,
            first_counts - joint_counts,
            second_counts - joint_counts,
            totals - first_counts - second_counts + joint_counts,
        ]
    )
    first_margins = np.array([first_counts, totals - first_counts], np.float64)
    second_margins = np.array([second_counts, totals - second_counts], np.float64)
    expected = (first_margins[:, None] * second_margins).reshape(observed.shape) / totals
    terms = observed * np.log(np.maximum(observed, 1e-9) / np.maximum(expected, 1e-9))
    return 2 * terms.sum(0) * np.sign(observed[0] - expected[0])


def _score_pair_types(counts: Array, expected_counts: Array) -> Array:
    """Return scores that order pair types by count, and then by expected count."""
    return counts + expected_counts / (1 + expected_counts)


def _compute_base_keys(first: Array, second: Array, vocabulary_size: int) -> Array:
    """Return the keys of the word pairs with pair type 0."""
    return (first.astype(np.int64) * vocabulary_size + second) * PAIR_TYPE_COUNT


def _count_by_type(rows: Array, pair_types: Array, row_count: int) -> Array:
    """Return the (row_count, P) uint32 histogram. Rows from `row_count` upward are ignored."""
    cell_count = row_count * PAIR_TYPE_COUNT
    cells = np.bincount(rows.astype(np.int64) * PAIR_TYPE_COUNT + pair_types, minlength=cell_count)
    return cells[:cell_count].reshape(row_count, PAIR_TYPE_COUNT).astype(np.uint32)
