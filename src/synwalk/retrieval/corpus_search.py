"""Search over a model's own corpus, with indexes that are kept in its work directory."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np

from synwalk.errors import QueryError, check_choice, check_number, emit_warning
from synwalk.pipeline.corpus_cache import CorpusCache
from synwalk.query.model import Model
from synwalk.retrieval.collection import Collection
from synwalk.retrieval.queries import EncodedQuery
from synwalk.retrieval.ranking import RANKER_NAMES, DocumentRanker
from synwalk.retrieval.snippets import WINDOW_LENGTH, select_window
from synwalk.utils.arrays import Array, unpack_strings
from synwalk.utils.table import Table

_MAX_RESULT_COUNT = 10**9
_MAX_QUOTED_CHARACTERS = 50


class SearchResult(NamedTuple):
    """A document that matches a query.

    Attributes:
        document: The document's index, from 0 in corpus order.
        score: The ranker's score. Only scores for one query and one ranker are comparable.
        snippet: The part of the document that best matches the query.
        fields: The document's fields.
    """

    document: int
    score: float
    snippet: str
    fields: dict[str, Any]


class TokenSource(Protocol):
    """The corpus as token ids, with a negative id between sentences."""

    @property
    def token_ids(self) -> Array: ...
    @property
    def document_offsets(self) -> Array: ...
    @property
    def packed_extra_tokens(self) -> Array: ...


class TextSource(Protocol):
    """The original text at positions of a `TokenSource`, and the documents' fields."""

    def detokenize_span(self, start: int, end: int) -> str: ...
    def get_fields(self, document: int) -> dict[str, Any]: ...


class CorpusSearcher(DocumentRanker):
    """Implements `Usage.search`."""

    def __init__(
        self, model: Model, corpus: CorpusCache, tokens: TokenSource, texts: TextSource
    ) -> None:
        super().__init__(model, self._read_collection)
        self._corpus, self._tokens, self._texts = corpus, tokens, texts

    def open_index[T](self, name: str, record_type: type[T], build: Callable[[], T]) -> T:
        return self._corpus.open_index(name, None, record_type, build)

    def search_documents(self, text: str, k: int, ranker: str) -> Table[SearchResult]:
        """Return the best documents for one query, with a notice if any of its words is unused."""
        check_choice("ranker", ranker, RANKER_NAMES)
        k = check_number("k", k, 1, _MAX_RESULT_COUNT)
        query = self.query_encoder.encode_query(text)
        quoted_text = repr(text[:_MAX_QUOTED_CHARACTERS])
        if not query.words:
            raise QueryError(f"The query {quoted_text} has no words.")
        ranking = self.rank_documents(query, k, ranker)
        if not len(ranking.document_ids):
            emit_warning(f"No document matches {quoted_text}.")
        elif unused_words := self._list_unused_words(query, ranker):
            emit_warning(f"Searched for {quoted_text} without: {', '.join(unused_words)}.")
        stem_ids = (
            np.zeros(0, int) if ranker == "vector" else self.bm25_index.find_stems(query.words)
        )
        return Table(
            SearchResult(
                document,
                score,
                self._make_snippet(document, query, np.unique(stem_ids)),
                self._texts.get_fields(document),
            )
            for document, score in zip(*(array.tolist() for array in ranking), strict=True)
        )

    def _read_collection(self) -> Collection:
        words = self._corpus.vocabulary.unpack_words()
        tokens = words + unpack_strings(self._tokens.packed_extra_tokens)
        return Collection(tokens, len(words), self._tokens.token_ids, self._tokens.document_offsets)

    def _list_unused_words(self, query: EncodedQuery, ranker: str) -> list[str]:
        """Return the words that the ranker cannot match, other than BM25's stop words."""
        words = dict.fromkeys(query.words) if ranker == "bm25" else query.skipped_words
        if ranker == "vector":
            return list(words)
        index = self.bm25_index
        return [
            word
            for word in words
            if word.lower() not in index.stop_words and not len(index.find_stems([word]))
        ]

    def _make_snippet(self, document: int, query: EncodedQuery, stem_ids: Array) -> str:
        document_start, document_end = self._tokens.document_offsets[document : document + 2]
        token_ids = self._tokens.token_ids[document_start:document_end]
        positions = np.flatnonzero(token_ids >= 0)
        start = int(positions[0])
        if len(positions) > WINDOW_LENGTH:
            start = select_window(token_ids, self._score_tokens(token_ids, query, stem_ids))
        window = positions[positions.searchsorted(start) :][:WINDOW_LENGTH]
        span = int(document_start + start), int(document_start + window[-1] + 1)
        text = " ".join(self._texts.detokenize_span(*span).split())
        prefix = "… " if start > positions[0] else ""
        return prefix + text + (" …" if window[-1] < positions[-1] else "")

    def _score_tokens(
        self, token_ids: Array, query: EncodedQuery, stem_ids: Array
    ) -> Iterable[Array]:
        """Score the query's stems by IDF or, if the document has none, all words by vector."""
        if len(stem_ids):
            index = self.bm25_index
            token_stem_ids = np.where(token_ids >= 0, index.token_stem_ids[token_ids], -1)
            is_present = np.isin(stem_ids, token_stem_ids)
            if is_present.any():
                weighted_stems = zip(stem_ids, index.compute_idf(stem_ids), strict=True)
                return ((token_stem_ids == stem_id) * idf for stem_id, idf in weighted_stems)
        is_word = (token_ids >= 0) & (token_ids < len(self._corpus.vocabulary))
        word_ids, word_indices = np.unique(token_ids[is_word], return_inverse=True)
        dots = self.query_encoder.document_encoder.get_rows(word_ids) @ query.vector
        scores = np.zeros(len(token_ids))
        scores[is_word] = np.maximum(dots, 0)[word_indices]
        return [scores]
