"""The `sif+tensor` method: the `sif` vector plus w s_a s_b D."""

from synwalk.composition.embedding_table import EmbeddingTable, TokenIds
from synwalk.composition.sequences import TokenPairs, TokenSequences
from synwalk.composition.sif import compose_sif_pairs, compose_sif_text
from synwalk.composition.tensor import TensorMethod
from synwalk.utils.arrays import Array


class SifTensorMethod(TensorMethod):
    """SIF plus the tensor's correction, scaled by both words' SIF weights."""

    name = "sif+tensor"
    default_weight = 0.15  # Frandsen and Ge (2019), section 5.3
    weight_grid = tuple(step / 10 for step in range(11))

    def compose_pairs(
        self, table: EmbeddingTable, pairs: TokenPairs, weight: float | None
    ) -> Array:
        return self.correct_pairs(table, compose_sif_pairs(table, pairs), pairs, weight)

    def sum_text(self, table: EmbeddingTable, sequences: TokenSequences) -> Array:
        return compose_sif_text(table, sequences)

    def add_corrections(
        self,
        table: EmbeddingTable,
        sums: Array,
        corrections: Array,
        root_ids: TokenIds,
        other_ids: TokenIds,
    ) -> Array:
        corrections *= (table.get_sif_weights(root_ids) * table.get_sif_weights(other_ids))[:, None]
        sums += corrections
        return sums
