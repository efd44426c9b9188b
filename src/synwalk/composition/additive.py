"""The `additive` method: v_a + v_b."""

from synwalk.composition.base import CompositionMethod, sum_pairs, sum_tokens
from synwalk.composition.embedding_table import EmbeddingTable
from synwalk.composition.sequences import TokenPairs, TokenSequences
from synwalk.utils.arrays import Array


class AdditiveMethod(CompositionMethod):
    """The sum of the word vectors."""

    name = "additive"

    def compose_pairs(
        self, table: EmbeddingTable, pairs: TokenPairs, weight: float | None
    ) -> Array:
        return sum_pairs(table, pairs)

    def compose_text(
        self,
        table: EmbeddingTable,
        sequences: TokenSequences,
        relation_id: int | None,
        weight: float | None,
    ) -> Array:
        return sum_tokens(table, sequences)
