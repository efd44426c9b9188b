"""The `document` method: the bag-of-words encoder that training tuned on the corpus's documents."""

import numpy as np

from synwalk.composition.base import CompositionMethod
from synwalk.composition.embedding_table import EmbeddingTable
from synwalk.composition.sequences import TokenPairs, TokenSequences
from synwalk.model.data import ModelData
from synwalk.model.document_encoder import DocumentEncoder
from synwalk.utils.arrays import Array


class DocumentMethod(CompositionMethod):
    """Unit vectors from the model's `DocumentTable`, for texts of any length."""

    name = "document"
    encodes_any_length = True

    @classmethod
    def is_available(cls, data: ModelData) -> bool:
        return data.documents is not None

    def compose_pairs(
        self, table: EmbeddingTable, pairs: TokenPairs, weight: float | None
    ) -> Array:
        token_ids = np.stack([pairs.first, pairs.second], axis=1).ravel()
        sequences = TokenSequences.from_phrases(token_ids, np.arange(0, len(token_ids) + 1, 2))
        return self.compose_text(table, sequences, None, weight)

    def compose_text(
        self,
        table: EmbeddingTable,
        sequences: TokenSequences,
        relation_id: int | None,
        weight: float | None,
    ) -> Array:
        assert self._data.documents is not None
        encoder = DocumentEncoder(self._data.documents, self._data.vectors)
        return encoder.embed_sequences(sequences.token_ids, sequences.offsets, table.extra_vectors)
