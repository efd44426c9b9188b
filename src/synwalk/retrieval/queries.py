"""Search queries as words and as a vector."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from synwalk.model.data import ModelData
from synwalk.model.document_encoder import DocumentEncoder
from synwalk.model.document_table import NO_ROW, DocumentTable
from synwalk.model.term_table import quantize_rows
from synwalk.query.model import Model
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import normalize_rows

_MAX_UNTRAINED_ROWS = 100_000


class EncodedQuery(NamedTuple):
    """A query.

    Attributes:
        words: Its normalized words.
        vector: (width,) float32, of unit length; zero if no word has a vector.
        skipped_words: The words that have no vector.
    """

    words: list[str]
    vector: Array
    skipped_words: list[str]


class QueryEncoder:
    """Encodes queries with the model's document table."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @cached_property
    def document_encoder(self) -> DocumentEncoder:
        data = self._model.data
        return DocumentEncoder(data.documents or _create_untrained_table(data), data.vectors)

    def encode_query(self, text: str) -> EncodedQuery:
        """Rare and misspelt words count. A guess from character n-grams alone does not."""
        words, vocabulary = self._model.split(text), self._model.encoder.vocabulary
        word_ids = vocabulary.word_ids
        unknown_words = [
            word
            for word in dict.fromkeys(words)
            if word not in word_ids and word not in vocabulary.normalizer.stop_words
        ]
        inferred_ids, extra_vectors = dict[str, int](), None
        if unknown_words:
            inferred = vocabulary.inferrer.infer_vectors(unknown_words)
            extra_vectors = inferred.vectors
            for row, word in enumerate(unknown_words):
                if inferred.spellings[row] in word_ids:
                    inferred_ids[word] = word_ids[inferred.spellings[row] or word]
                elif inferred.sources[row] == "rare word":
                    inferred_ids[word] = len(word_ids) + row
        token_ids = np.array(
            [word_ids.get(word, inferred_ids.get(word, -1)) for word in words], int
        )
        token_ids = token_ids[token_ids >= 0]
        offsets = np.array([0, len(token_ids)])
        vectors = self.document_encoder.sum_rows(token_ids, offsets, extra_vectors)
        skipped_words = [word for word in unknown_words if word not in inferred_ids]
        return EncodedQuery(words, normalize_rows(vectors)[0], skipped_words)


def _create_untrained_table(data: ModelData) -> DocumentTable:
    """For a model without a table: centred unit word vectors, weighted by their log rank.

    By Zipf's law, the log rank approximates the inverse document frequency.
    """
    unit_vectors = normalize_rows(data.vectors[:_MAX_UNTRAINED_ROWS])
    mean_vector = unit_vectors.mean(axis=0)
    weights = np.log(np.arange(2, len(unit_vectors) + 2, dtype=np.float32))
    codes, steps = quantize_rows(normalize_rows(unit_vectors - mean_vector) * weights[:, None])
    row_ids = np.arange(len(data.vectors), dtype=np.int32)
    row_ids[len(steps) :] = NO_ROW
    fallback_map = np.vstack([np.eye(len(mean_vector), dtype=np.float32), -mean_vector])
    return DocumentTable(row_ids, codes, steps, fallback_map, weights[-1:])
