"""Ranking by document vectors, with pivoted length normalization (Singhal et al. 1996).

    score = unit query vector . document vector / (0.75 |document vector| + 0.25 mean length)

The plain cosine favours very short documents. The slope is the value that BM25 uses for `b`.
"""

from dataclasses import dataclass

import numpy as np

from synwalk.model.document_encoder import DocumentEncoder
from synwalk.retrieval.collection import Collection
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_row_dots

_PIVOT_SLOPE = 0.75


@dataclass(frozen=True)
class DocumentVectors:
    """The vector index.

    Attributes:
        vectors: (documents, width) float32, already normalized.
        is_empty: (documents,) bool: the document has no vocabulary word.
    """

    vectors: Array
    is_empty: Array


def build_document_vectors(collection: Collection, encoder: DocumentEncoder) -> DocumentVectors:
    """Embed each document from its vocabulary words."""
    word_ids = np.arange(len(collection.tokens), dtype=np.int32)
    word_ids[collection.word_count :] = -1
    vectors = np.zeros((len(collection), encoder.width), np.float32)
    for documents in collection.split_batches():
        vectors[documents] = encoder.sum_rows(*collection.map_tokens(word_ids, documents))
    norms = np.sqrt(compute_row_dots(vectors, vectors))
    if norms.any():
        vectors /= (_PIVOT_SLOPE * norms + (1 - _PIVOT_SLOPE) * norms.mean())[:, None]
    return DocumentVectors(vectors, norms == 0)
