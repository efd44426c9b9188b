"""The interface of a composition method.

In all formulas, a is a pair's root (the noun, object or subject), b its other word, and w the
method's weight.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np

from synwalk.composition.embedding_table import EmbeddingTable, TokenIds
from synwalk.composition.pair_detector import PairDetector
from synwalk.composition.segmentation import TermMatches, TextStructure
from synwalk.composition.sequences import TokenPairs, TokenSequences, add_rows
from synwalk.model.data import ModelData
from synwalk.model.pair_types import NO_PAIR, TENSOR_RELATIONS, get_relation_ids, order_by_role
from synwalk.runtime.device import Device
from synwalk.utils.arrays import Array, make_batch_slices

TOKEN_BATCH_SIZE = 2048
PAIR_BATCH_SIZE = 1 << 14


class CompositionMethod(ABC):
    """Turns two or more tokens into one vector.

    Attributes:
        name: The value of the `method` parameter that selects it.
        default_weight: Its weight where training tuned none; None if it takes no weight.
        weight_grid: The weights that validation tries.
        uses_relation: Whether its result depends on the relation between two words.
        requires_tensor: Whether it is meaningless for a relation without a tensor.
        uses_stored_terms: Whether a term that the model stores gets its stored vector.
        encodes_any_length: Whether `compose_text` also takes the texts of fewer than three words.
    """

    name: ClassVar[str]
    default_weight: ClassVar[float | None] = None
    weight_grid: ClassVar[tuple[float, ...]] = ()
    uses_relation: ClassVar[bool] = False
    requires_tensor: ClassVar[bool] = False
    uses_stored_terms: ClassVar[bool] = False
    encodes_any_length: ClassVar[bool] = False

    def __init__(self, data: ModelData, device: Device, detector: PairDetector) -> None:
        self._data, self._device, self._detector = data, device, detector

    @classmethod
    def is_available(cls, data: ModelData) -> bool:
        """Return whether `data` has the arrays that the method needs."""
        return True

    @abstractmethod
    def compose_pairs(
        self, table: EmbeddingTable, pairs: TokenPairs, weight: float | None
    ) -> Array:
        """Return a (pairs, dim) float32 array. `weight` None selects the tuned weight."""

    def compose_pair(self, table: EmbeddingTable, first: int, second: int, pair_type: int) -> Array:
        """Return `compose_pairs` of two vocabulary words that are no stored term, as (dim,)."""
        pairs = TokenPairs(*np.array([[first], [second], [pair_type]]))
        return self.compose_pairs(table, pairs, None)[0]

    @abstractmethod
    def compose_text(
        self,
        table: EmbeddingTable,
        sequences: TokenSequences,
        relation_id: int | None,
        weight: float | None,
    ) -> Array:
        """Return a (sequences, dim) float32 array for texts that are more than one pair.

        Args:
            table: The vectors of the tokens.
            sequences: Texts of at least two tokens.
            relation_id: The only relation whose pairs to compose, or None for all.
            weight: The method's weight, or None for the tuned one.
        """

    def analyze_text(self, sequences: TokenSequences, relation_id: int | None) -> TextStructure:
        """Return the terms and pairs in the texts that `compose_text` receives."""
        pairs = self._detector.detect_pairs(sequences, relation_id)
        token_indices = np.arange(len(sequences.token_ids))
        return TextStructure(TermMatches.create_empty(), token_indices, pairs)

    def name_pair_source(self, relation: str | None) -> str:
        """Return what `Model.explain` calls the source of a pair that is not a stored term."""
        return self.name


class PairCorrectionMethod(CompositionMethod):
    """A method that adds a relation-specific correction to a sum of word vectors.

    A longer text is the sum of its words plus the correction of each pair in it. Each correction is
    divided by the number of pairs that the pair's more connected word is in.
    """

    uses_relation = True

    @abstractmethod
    def correct_relation(
        self,
        table: EmbeddingTable,
        sums: Array,
        root_ids: TokenIds,
        other_ids: TokenIds,
        relation: str,
        weight: float | None,
    ) -> Array:
        """Return `sums` corrected for `relation`. It may be modified in place.

        The ids are (pairs,) and `sums` is (pairs, dim); for one pair, they are ints and (dim,).
        """

    def compose_pairs(
        self, table: EmbeddingTable, pairs: TokenPairs, weight: float | None
    ) -> Array:
        return self.correct_pairs(table, sum_pairs(table, pairs), pairs, weight)

    def compose_text(
        self,
        table: EmbeddingTable,
        sequences: TokenSequences,
        relation_id: int | None,
        weight: float | None,
    ) -> Array:
        sums = self.sum_text(table, sequences)
        pairs = self._detector.detect_pairs(sequences, relation_id)
        self.add_pair_corrections(table, sums, sequences, pairs, weight)
        return sums

    def sum_text(self, table: EmbeddingTable, sequences: TokenSequences) -> Array:
        """Return the texts' vectors before correction."""
        return sum_tokens(table, sequences)

    def correct_pairs(
        self, table: EmbeddingTable, sums: Array, pairs: TokenPairs, weight: float | None
    ) -> Array:
        """Correct `sums`, (pairs, dim), in place and return it."""
        for relation_id, rows in _group_by_relation(pairs.pair_types):
            root_ids, other_ids = order_by_role(*pairs.select_pairs(rows))
            sums[rows] = self.correct_relation(
                table, sums[rows], root_ids, other_ids, TENSOR_RELATIONS[relation_id], weight
            )
        return sums

    def add_pair_corrections(
        self,
        table: EmbeddingTable,
        sums: Array,
        sequences: TokenSequences,
        pairs: TokenPairs,
        weight: float | None,
    ) -> None:
        """Add to `sums` the corrections of `pairs`, which index `sequences.token_ids`."""
        degrees = pairs.count_degrees(len(sequences.token_ids))
        sequence_indices = sequences.get_sequence_indices()
        for rows in make_batch_slices(len(pairs.first), PAIR_BATCH_SIZE):
            index_pairs = pairs.select_pairs(rows)
            token_pairs = index_pairs.map_indices(sequences.token_ids)
            pair_sums = sum_pairs(table, token_pairs)
            corrections = self.correct_pairs(table, pair_sums.copy(), token_pairs, weight)
            corrections -= pair_sums
            divisors = np.maximum(degrees[index_pairs.first], degrees[index_pairs.second])
            corrections /= divisors.astype(np.float32)[:, None]
            add_rows(sums, sequence_indices[index_pairs.first], corrections)

    def resolve_weight(self, relation: str, weight: float | None) -> float:
        """Return `weight`, or else the weight that training tuned for `relation`."""
        return self._tuned_weights[relation] if weight is None else float(weight)

    @cached_property
    def _tuned_weights(self) -> dict[str, float]:
        tuned = self._data.metadata.method_weights
        return {
            relation: tuned.get(relation, {}).get(self.name, self.default_weight or 0.0)
            for relation in TENSOR_RELATIONS
        }


def sum_pairs(table: EmbeddingTable, pairs: TokenPairs) -> Array:
    """Return v_a + v_b for each pair."""
    sums = table.get_vectors(pairs.first)
    sums += table.get_vectors(pairs.second)
    return sums


def sum_tokens(
    table: EmbeddingTable, sequences: TokenSequences, token_weights: Array | None = None
) -> Array:
    """Return the sum of each sequence's vectors, optionally with (tokens,) float32 weights."""
    sums = np.zeros((sequences.sequence_count, table.dim), np.float32)
    sequence_indices = sequences.get_sequence_indices()
    for tokens in make_batch_slices(len(sequence_indices), TOKEN_BATCH_SIZE):
        vectors = table.get_vectors(sequences.token_ids[tokens])
        if token_weights is not None:
            vectors *= token_weights[tokens, None]
        add_rows(sums, sequence_indices[tokens], vectors)
    return sums


def _group_by_relation(pair_types: Array) -> Iterator[tuple[int, Array | slice]]:
    """Yield the id of each relation in `pair_types`, with the rows that have it."""
    relation_ids = get_relation_ids(pair_types)
    distinct_ids = set(relation_ids.tolist())
    for relation_id in distinct_ids - {NO_PAIR}:
        is_only_relation = len(distinct_ids) == 1
        rows = slice(None) if is_only_relation else np.flatnonzero(relation_ids == relation_id)
        yield relation_id, rows
