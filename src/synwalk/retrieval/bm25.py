"""BM25 over stems. bm25s builds the index; scoring a query needs only its arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from synwalk.documents.stemming import StemmingRules
from synwalk.retrieval.collection import Collection
from synwalk.text.normalizer import hash_words
from synwalk.utils.arrays import Array, find_sorted

_IGNORED = -1


@dataclass(frozen=True)
class Bm25Index:
    """The postings of each stem, with their precomputed scores.

    Attributes:
        language: That of the `StemmingRules`.
        stop_words: Those of the `StemmingRules`.
        document_count: The size of the collection.
        stem_hashes: (stems,) sorted uint64. A stem's id is its index here.
        token_stem_ids: (tokens,) the stem of each token id of the collection, or -1.
        posting_offsets: (stems + 1,) into the next two arrays.
        posting_documents: int32.
        posting_scores: float32.
    """

    language: str | None
    stop_words: list[str]
    document_count: int
    stem_hashes: Array
    token_stem_ids: Array
    posting_offsets: Array
    posting_documents: Array
    posting_scores: Array

    def find_stems(self, words: Sequence[str]) -> Array:
        """Return the stem ids of those `words` that occur in the collection."""
        rules = StemmingRules(self.language, self.stop_words)
        stem_ids = find_sorted(self.stem_hashes, _hash_indexed_words(words, rules)[1])
        stem_ids = stem_ids[stem_ids >= 0]
        return stem_ids[self.posting_offsets[stem_ids + 1] > self.posting_offsets[stem_ids]]

    def compute_idf(self, stem_ids: Array) -> Array:
        """Return the inverse document frequency of each stem."""
        frequencies = self.posting_offsets[stem_ids + 1] - self.posting_offsets[stem_ids]
        return np.log((self.document_count + 1) / (frequencies + 0.5))

    def score_documents(self, stem_ids: Array) -> Array:
        """Return each document's BM25 score: (documents,) float32."""
        scores = np.zeros(self.document_count, np.float32)
        for stem_id in stem_ids.tolist():
            postings = slice(*self.posting_offsets[stem_id : stem_id + 2])
            scores[self.posting_documents[postings]] += self.posting_scores[postings]
        return scores


def build_bm25_index(collection: Collection, rules: StemmingRules) -> Bm25Index:
    """Index `collection` with Lucene's formula and bm25s's defaults, k1 = 1.5 and b = 0.75."""
    import bm25s  # imports Numba

    token_ids, hashes = _hash_indexed_words(collection.tokens, rules)
    stem_hashes, stem_ids = np.unique(hashes, return_inverse=True)
    token_stem_ids = np.full(len(collection.tokens), _IGNORED, np.int32)
    token_stem_ids[token_ids] = stem_ids
    documents = _StemLists(collection, token_stem_ids)
    postings: dict[str, Array] = {
        "indptr": np.zeros(len(stem_hashes) + 1, np.int64),
        "indices": np.zeros(0, np.int32),
        "data": np.zeros(0, np.float32),
    }
    if any(documents):
        indexer = bm25s.BM25(csc_backend="scipy")
        all_stem_ids = list(range(len(stem_hashes)))
        postings = indexer.build_index_from_ids(all_stem_ids, documents, show_progress=False)
    return Bm25Index(
        rules.language,
        rules.stop_words,
        len(collection),
        stem_hashes,
        token_stem_ids,
        postings["indptr"],
        postings["indices"],
        postings["data"],
    )


def _hash_indexed_words(tokens: Sequence[str], rules: StemmingRules) -> tuple[list[int], Array]:
    """Return the indices of the tokens that are not punctuation or stop words, and stem hashes."""
    stop_words = set(rules.stop_words)
    indices = [
        index
        for index, token in enumerate(tokens)
        if token.lower() not in stop_words and any(map(str.isalnum, token))
    ]
    return indices, hash_words(rules.stem_words([tokens[index] for index in indices]))


class _StemLists:
    """Yields each document's stem ids as a list, so that bm25s never holds all of them."""

    def __init__(self, collection: Collection, token_stem_ids: Array) -> None:
        self._collection, self._token_stem_ids = collection, token_stem_ids

    def __len__(self) -> int:
        return len(self._collection)

    def __iter__(self) -> Iterator[list[int]]:
        for documents in self._collection.split_batches():
            stem_ids, offsets = self._collection.map_tokens(self._token_stem_ids, documents)
            stem_id_list = stem_ids.tolist()
            yield from (stem_id_list[start:end] for start, end in pairwise(offsets.tolist()))
