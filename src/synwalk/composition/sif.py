"""The `sif` method: s_a v_a + s_b v_b, minus its projection on the corpus's common direction."""

import numpy as np

from synwalk.composition.base import CompositionMethod, sum_tokens
from synwalk.composition.embedding_table import EmbeddingTable
from synwalk.composition.sequences import TokenPairs, TokenSequences
from synwalk.model.data import ModelData
from synwalk.utils.arrays import Array


class SifMethod(CompositionMethod):
    """The smooth-inverse-frequency average of Arora, Liang and Ma (2017)."""

    name = "sif"

    @classmethod
    def is_available(cls, data: ModelData) -> bool:
        return bool(data.counts.any())

    def compose_pairs(
        self, table: EmbeddingTable, pairs: TokenPairs, weight: float | None
    ) -> Array:
        return compose_sif_pairs(table, pairs)

    def compose_text(
        self,
        table: EmbeddingTable,
        sequences: TokenSequences,
        relation_id: int | None,
        weight: float | None,
    ) -> Array:
        return compose_sif_text(table, sequences)


def compose_sif_pairs(table: EmbeddingTable, pairs: TokenPairs) -> Array:
    sums = table.get_vectors(pairs.first) * table.get_sif_weights(pairs.first)[:, None]
    sums += table.get_vectors(pairs.second) * table.get_sif_weights(pairs.second)[:, None]
    return _remove_common_direction(table, sums)


def compose_sif_text(table: EmbeddingTable, sequences: TokenSequences) -> Array:
    sums = sum_tokens(table, sequences, table.get_sif_weights(sequences.token_ids))
    return _remove_common_direction(table, sums)


def _remove_common_direction(table: EmbeddingTable, vectors: Array) -> Array:
    direction = table.statistics.common_direction
    return vectors - np.outer(vectors @ direction, direction)
