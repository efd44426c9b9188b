"""The rankers: BM25, document vectors, and the sum of their z-scores."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from synwalk.documents.stemming import detect_stemming_rules
from synwalk.errors import check_choice
from synwalk.query.model import Model
from synwalk.retrieval.bm25 import Bm25Index, build_bm25_index
from synwalk.retrieval.collection import Collection
from synwalk.retrieval.queries import EncodedQuery, QueryEncoder
from synwalk.retrieval.vectors import DocumentVectors, build_document_vectors
from synwalk.utils.arrays import Array

RANKER_NAMES = ("hybrid", "vector", "bm25")


class Ranking(NamedTuple):
    """The best documents for a query, in descending order of score."""

    document_ids: Array
    scores: Array


class DocumentRanker:
    """Ranks one collection. Each index is built or opened when a ranker first needs it."""

    def __init__(self, model: Model, load_collection: Callable[[], Collection]) -> None:
        self._model, self._load_collection = model, load_collection
        self.query_encoder = QueryEncoder(model)

    @cached_property
    def bm25_index(self) -> Bm25Index:
        def build_index() -> Bm25Index:
            stop_words = self._model.metadata.tokenizer.stop_words
            rules = detect_stemming_rules(self._model.words, stop_words)
            return build_bm25_index(self._load_collection(), rules)

        return self.open_index("bm25", Bm25Index, build_index)

    @cached_property
    def vector_index(self) -> DocumentVectors:
        def build_index() -> DocumentVectors:
            encoder = self.query_encoder.document_encoder
            return build_document_vectors(self._load_collection(), encoder)

        return self.open_index("document-vectors", DocumentVectors, build_index)

    def open_index[T](self, name: str, record_type: type[T], build: Callable[[], T]) -> T:
        """Build an index in memory. A subclass may keep it on disk."""
        return build()

    def rank_documents(self, query: EncodedQuery, k: int, ranker: str) -> Ranking:
        """Return at most `k` documents. Ties go to the earlier one.

        BM25 matches the documents that have a stem of the query. Vectors match every document that
        has a vocabulary word, if the query has a vector.
        """
        scored_parts = []
        if ranker != "vector":
            scores = self.bm25_index.score_documents(self.bm25_index.find_stems(query.words))
            scored_parts.append((scores, scores > 0))
        if ranker != "bm25" and query.vector.any():
            index = self.vector_index
            scored_parts.append((index.vectors @ query.vector, ~index.is_empty))
        if not scored_parts:
            return Ranking(np.zeros(0, np.int64), np.zeros(0, np.float32))
        part_scores, part_matches = zip(*scored_parts, strict=True)
        if ranker == "hybrid":
            scores = np.sum([_standardize_scores(part) for part in part_scores], axis=0)
        else:
            (scores,) = part_scores
        return _select_best(scores, np.flatnonzero(np.any(part_matches, axis=0)), k)


def rank_texts(
    model: Model,
    documents: Sequence[str],
    queries: Sequence[str],
    *,
    k: int,
    rankers: Sequence[str] = RANKER_NAMES,
) -> dict[str, list[Array]]:
    """Rank texts in memory, which need not be the model's corpus.

    Returns:
        For each ranker and query, the indices of at most `k` documents, best first. A query that
        matches nothing gets an empty array.

    Raises:
        OptionError: A ranker is not one of `RANKER_NAMES`.
    """
    for name in rankers:
        check_choice("ranker", name, RANKER_NAMES)
    collection = Collection.from_texts(documents, model.words, model.split)
    ranker = DocumentRanker(model, lambda: collection)
    encoded_queries = [ranker.query_encoder.encode_query(query) for query in queries]
    return {
        name: [ranker.rank_documents(query, k, name).document_ids for query in encoded_queries]
        for name in rankers
    }


def _standardize_scores(scores: Array) -> Array:
    return (scores - scores.mean()) / (scores.std() or 1)


def _select_best(scores: Array, candidate_ids: Array, k: int) -> Ranking:
    if len(candidate_ids) > k:
        candidate_scores = scores[candidate_ids]
        candidate_ids = candidate_ids[candidate_scores >= np.partition(candidate_scores, -k)[-k]]
    document_ids = candidate_ids[np.argsort(-scores[candidate_ids], kind="stable")[:k]]
    return Ranking(document_ids, scores[document_ids])
