"""The `weighted` method: w v_a + v_b."""

import numpy as np

from synwalk.composition.base import PairCorrectionMethod
from synwalk.composition.embedding_table import EmbeddingTable, TokenIds
from synwalk.model.data import ModelData
from synwalk.utils.arrays import Array


class WeightedMethod(PairCorrectionMethod):
    """Addition with a weight on each pair's root."""

    name = "weighted"
    default_weight = 1.0
    weight_grid = tuple(step / 4 for step in range(1, 13))

    @classmethod
    def is_available(cls, data: ModelData) -> bool:
        return bool(data.pair_statistics.totals.any() or data.tensors)

    def correct_relation(
        self,
        table: EmbeddingTable,
        sums: Array,
        root_ids: TokenIds,
        other_ids: TokenIds,
        relation: str,
        weight: float | None,
    ) -> Array:
        sums += np.float32(self.resolve_weight(relation, weight) - 1) * table.get_vectors(root_ids)
        return sums
