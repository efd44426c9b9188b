"""Neighbour and analogy search: query vectors, candidates, filters and exclusions."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, TypedDict

import numpy as np

from synwalk.composition.sequences import TokenSequences
from synwalk.errors import OptionError, QueryError, check_choice, emit_warning
from synwalk.query.batch import EncodedBatch
from synwalk.query.candidates import (
    Candidates,
    ListedCandidates,
    ModelCandidates,
    QueryText,
    WordAndTermRows,
)
from synwalk.query.encoder import CompositionOptions, ResolvedCompositionOptions, TextEncoder
from synwalk.query.inputs import check_text, convert_vectors, format_indices, list_texts
from synwalk.query.term_rankings import count_answer_terms
from synwalk.query.vector_index import MatrixRows, Neighbour, SearchRows
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import normalize_rows
from synwalk.utils.table import Table

ANSWER_TYPES = ("words", "phrases", "both")
MAX_RESULT_COUNT = 10_000_000
"""The most answers that one call returns, over all its queries. They take about 1.5 GB."""

_MAX_CACHED_CANDIDATE_SETS = 3
_MAX_EXAMPLES = 5


class SearchFilters(TypedDict, total=False):
    """The keyword arguments of `Model.similar` that select answers, for code that forwards them."""

    answers: str | None
    hide_shared: bool
    min_count: int | None
    max_count: int | None
    among: Iterable[str] | None


class SearchOptions(CompositionOptions, SearchFilters, total=False):
    """The keyword arguments that `Model.similar` and `Model.analogy` share."""


class SearchRequest(NamedTuple):
    """The arguments of one search other than its queries; see `Model.similar`."""

    k: int
    options: ResolvedCompositionOptions
    answers: str | None = None
    hide_shared: bool = False
    min_count: int | None = None
    max_count: int | None = None
    among: Iterable[str] | None = None

    def validate_filters(self, has_counts: bool) -> None:
        if not isinstance(self.k, Integral) or self.k < 1:
            raise QueryError(f"`k` must be a positive integer; got {self.k!r}.")
        if self.answers is not None:
            check_choice("answers", self.answers, ANSWER_TYPES)
        for name, count in (("min_count", self.min_count), ("max_count", self.max_count)):
            if count is not None and not isinstance(count, Integral):
                raise QueryError(f"`{name}` must be an integer; got {count!r}.")
            if count and not has_counts:
                raise QueryError(f"`{name}` needs corpus counts, which a vector file lacks.")
        if isinstance(self.among, str):
            raise QueryError("`among` must be a list of texts; got one string.")
        if self.options.unknown == "zero":
            raise OptionError('`unknown="zero"` is for embed: a zero vector has no neighbours.')


class Queries(NamedTuple):
    """Embedded queries.

    Attributes:
        operands: One (queries, dim) array of unit vectors, or three for analogies. A query with a
            zero vector gets no answers.
        texts: For each query, the texts that it was built from.
    """

    operands: Sequence[Array]
    texts: Sequence[Sequence[QueryText]]


class Searcher:
    """Answers searches on one model, and caches the candidate sets that they used."""

    def __init__(self, encoder: TextEncoder) -> None:
        self._encoder, self._data = encoder, encoder.data
        self._term_candidates: dict[tuple[Any, ...], ModelCandidates] = {}

    def embed_texts(
        self, operands: Sequence[str | Iterable[str | None]], options: ResolvedCompositionOptions
    ) -> Queries:
        """Embed one text or list of texts, or the three of an analogy."""
        encoder, first = self._encoder, operands[0]
        is_single = isinstance(first, str)
        if isinstance(first, str) and len(operands) == 1:
            word_ids = encoder.vocabulary.find_plain_word_ids(first)
            if word_ids and (vector := encoder.embed_plain_text(first, options)) is not None:
                text = " ".join([encoder.vocabulary.words[word_id] for word_id in word_ids])
                query = QueryText(text, list(word_ids), has_inferred_word=False)
                return Queries([normalize_rows(vector[None])], [[query]])

        allow_empty = not is_single and options.unknown == "skip"
        batches = [
            encoder.tokenizer.encode_texts(list_texts(operand), options.unknown, allow_empty)
            for operand in operands
        ]
        if len({batch.text_count for batch in batches}) > 1:
            raise QueryError("An analogy takes three texts, or three lists of the same length.")
        encoder.warn_unused_options(batches, options)
        vectors = [encoder.embed_batch(batch, options, allow_empty) for batch in batches]
        texts = list(zip(*map(self._list_query_texts, batches), strict=True))
        return Queries([normalize_rows(matrix) for matrix in vectors], texts)

    def embed_signed_sum(
        self, positive: list[Any], negative: list[Any], options: ResolvedCompositionOptions
    ) -> Queries:
        """Return one query: the unit vectors of `positive` minus those of `negative`.

        Each item is a text or a vector.
        """
        encoder, dim = self._encoder, self._encoder.composer.table.dim
        total, batches = np.zeros((1, dim), np.float32), []
        for sign, items in ((1, positive), (-1, negative)):
            for item in items:
                vectors = convert_vectors(item, dim)
                if vectors is None:
                    check_text(item)
                    batch = encoder.tokenizer.encode_texts(list_texts(item), options.unknown)
                    vectors = encoder.embed_batch(batch, options)
                    batches.append(batch)
                total += sign * normalize_rows(np.atleast_2d(vectors)).sum(axis=0)
        if np.linalg.norm(total) < 1e-5:
            raise QueryError("`positive` and `negative` sum to zero, which has no neighbours.")
        encoder.warn_unused_options(batches, options)
        texts = [text for batch in batches for text in self._list_query_texts(batch)]
        return Queries([normalize_rows(total)], [texts])

    def search_queries(
        self, queries: Queries, request: SearchRequest, analogy_method: str = "3cosadd"
    ) -> list[Table[Neighbour]]:
        """Return the answers of each query. `request` has been validated."""
        candidates = self._select_candidates(request)
        query_count, k = len(queries.texts), min(int(request.k), max(len(candidates.counts), 1))
        if query_count * k > MAX_RESULT_COUNT:
            raise QueryError(
                f"{query_count:,} queries with `k` = {request.k:,} would return "
                f"{query_count * k:,} answers, and the limit is {MAX_RESULT_COUNT:,}. "
                "Pass fewer queries at a time."
            )
        excluded = self._iter_exclusions(queries, candidates, request)
        is_hidden = _find_hidden_rows(candidates, request)
        results = candidates.index.search(queries.operands, analogy_method, excluded, k, is_hidden)
        tables = [candidates.make_neighbours(scored_rows) for scored_rows in results]

        is_answerable = np.all([operand.any(axis=1) for operand in queries.operands], axis=0)
        if len(empty_rows := np.flatnonzero(~is_answerable)):
            emit_warning(
                f"{len(empty_rows):,} of {query_count:,} queries are missing or have no known "
                f"word, and get no answers (index {format_indices(empty_rows)})."
            )
            for row in empty_rows.tolist():
                tables[row].clear()
        return tables

    def _list_query_texts(self, batch: EncodedBatch) -> list[QueryText]:
        words, texts = self._encoder.vocabulary.words, []
        for token_ids in batch.sequences.list_token_ids():
            word_ids = [token_id for token_id in token_ids if token_id < len(words)]
            text = batch.format_tokens(token_ids, words)
            texts.append(QueryText(text, word_ids, len(word_ids) < len(token_ids)))
        return texts

    def _iter_exclusions(
        self, queries: Queries, candidates: Candidates, request: SearchRequest
    ) -> Iterator[Array | list[int]]:
        """Yield the rows that each query must not return."""
        words, is_analogy = self._encoder.vocabulary.words, len(queries.operands) == 3
        hides_repeats = request.answers is None and request.among is None
        for texts in queries.texts:
            rows = [row for text in texts for row in candidates.find_rows(text)]
            row_arrays: list[Array] = []
            for text in texts:
                for word_id in text.word_ids if is_analogy else ():
                    rows += candidates.find_rows(QueryText(words[word_id], [word_id], False))
                if request.hide_shared:
                    row_arrays += candidates.find_sharing_rows(text)
                elif hides_repeats:
                    row_arrays += candidates.find_repeating_rows(text)
            yield np.concatenate([np.array(rows, np.intp), *row_arrays]) if row_arrays else rows

    def _select_candidates(self, request: SearchRequest) -> Candidates:
        if request.among is not None:
            return self._embed_entries(list_texts(request.among), request)
        if request.answers == "words" or (request.answers is None and not self._data.terms):
            return self._word_candidates
        term_count = count_answer_terms(self._data, request.min_count)
        # Composing every term takes seconds, so it is done only if `answers` asks for phrases.
        options = self._encoder.default_options if request.answers is None else request.options
        key = (term_count, options.method.name, options.weight)
        cache = self._term_candidates
        candidates = cache.get(key) or self._build_term_candidates(term_count, options)
        others = [item for item in cache.items() if item[0] != key]
        self._term_candidates = dict([*others, (key, candidates)][-_MAX_CACHED_CANDIDATE_SETS:])
        return candidates

    @cached_property
    def _word_rows(self) -> MatrixRows:
        return MatrixRows(self._data.vectors)

    @cached_property
    def _word_candidates(self) -> ModelCandidates:
        return ModelCandidates(self._encoder, self._word_rows, 0)

    def _build_term_candidates(
        self, term_count: int, options: ResolvedCompositionOptions
    ) -> ModelCandidates:
        data, composer = self._data, self._encoder.composer
        rows: SearchRows
        if options.method.uses_stored_terms and options.weight is None:
            rows = WordAndTermRows(data, self._word_rows, term_count)
        else:
            terms = TokenSequences.from_phrases(*data.terms.select_sequences(slice(term_count)))
            vectors = composer.compose_texts(
                composer.table, terms, options.method, None, options.weight
            )
            rows = MatrixRows(np.concatenate([data.vectors, vectors]))
        return ModelCandidates(self._encoder, rows, term_count)

    def _embed_entries(self, entries: list[str], request: SearchRequest) -> ListedCandidates:
        """Embed the entries of `among`. Those without a vector are left out, with a notice."""
        encoder, options = self._encoder, request.options._replace(relation_id=None)
        entries = [entry for entry in entries if entry.strip()]
        batch = encoder.tokenizer.encode_texts(entries, options.unknown, allow_empty=True)
        vectors = encoder.embed_batch(batch, options, allow_empty=True)
        texts = [query.text for query in self._list_query_texts(batch)]
        is_usable = vectors.any(axis=1)
        for row in np.flatnonzero(~batch.sequences.is_phrase).tolist():
            texts[row] = " ".join(entries[row].split())
            word_count = len(encoder.vocabulary.split_text(entries[row]))
            is_usable[row] &= (
                word_count == batch.sequences.lengths[row] or options.unknown == "skip"
            )
        _warn_omitted_entries(entries, ~is_usable, "have a word without a vector")

        counts = encoder.count_occurrences(batch)
        if request.min_count or request.max_count is not None:
            _warn_omitted_entries(entries, is_usable & (counts <= 0), "have no recorded count")
            is_usable &= counts > 0
        first_rows = {texts[row]: row for row in np.flatnonzero(is_usable).tolist()[::-1]}
        is_kept = np.isin(np.arange(len(texts)), list(first_rows.values()))
        kept_texts = [texts[row] for row in np.flatnonzero(is_kept).tolist()]
        sequences = batch.sequences.select_sequences(is_kept)
        return ListedCandidates(encoder, kept_texts, sequences, vectors[is_kept], counts[is_kept])


def _warn_omitted_entries(entries: list[str], is_omitted: Array, reason: str) -> None:
    if len(rows := np.flatnonzero(is_omitted)):
        examples = ", ".join(repr(entries[row][:50]) for row in rows[:_MAX_EXAMPLES].tolist())
        emit_warning(
            f"{len(rows):,} of {len(entries):,} entries of `among` {reason}, "
            f"and cannot be answers ({examples})."
        )


def _find_hidden_rows(candidates: Candidates, request: SearchRequest) -> Array | None:
    """Return which candidates the filters hide from every query, or None if there is no filter."""
    masks = []
    if request.answers == "phrases":
        masks.append(candidates.is_word)
    elif request.answers == "words" and request.among is not None:
        masks.append(~candidates.is_word)
    if request.min_count is not None:
        masks.append(np.maximum(candidates.counts, 0) < request.min_count)
    if request.max_count is not None:
        masks.append(candidates.counts > request.max_count)
    return np.logical_or.reduce(masks) if masks else None
