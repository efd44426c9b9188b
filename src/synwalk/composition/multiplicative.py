"""The `multiplicative` method: v_a * v_b, element-wise."""

import numpy as np

from synwalk.composition.base import TOKEN_BATCH_SIZE, CompositionMethod
from synwalk.composition.embedding_table import EmbeddingTable
from synwalk.composition.sequences import TokenPairs, TokenSequences, add_rows
from synwalk.utils.arrays import Array, make_batch_slices


class MultiplicativeMethod(CompositionMethod):
    """The element-wise product.

    A longer text gets the signed square of the geometric mean, which equals the product for two
    words and cannot underflow.
    """

    name = "multiplicative"

    def compose_pairs(
        self, table: EmbeddingTable, pairs: TokenPairs, weight: float | None
    ) -> Array:
        return table.get_vectors(pairs.first) * table.get_vectors(pairs.second)

    def compose_text(
        self,
        table: EmbeddingTable,
        sequences: TokenSequences,
        relation_id: int | None,
        weight: float | None,
    ) -> Array:
        log_sums = np.zeros((sequences.sequence_count, table.dim), np.float32)
        negative_counts = np.zeros_like(log_sums)
        sequence_indices = sequences.get_sequence_indices()
        for tokens in make_batch_slices(len(sequence_indices), TOKEN_BATCH_SIZE):
            vectors = table.get_vectors(sequences.token_ids[tokens])
            add_rows(log_sums, sequence_indices[tokens], np.log(np.maximum(np.abs(vectors), 1e-30)))
            add_rows(negative_counts, sequence_indices[tokens], (vectors < 0).astype(np.float32))
        magnitudes = np.exp(2 * log_sums / sequences.lengths[:, None])
        return np.where(negative_counts % 2, -magnitudes, magnitudes).astype(np.float32)
