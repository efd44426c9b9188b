"""Nearest-neighbour search by cosine."""

import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from synwalk.query.quantized_scan import QuantizedScan, is_scan_supported
from synwalk.utils.arrays import Array, make_batch_slices
from synwalk.utils.linalg import compute_inverse_norms, normalize_rows

ANALOGY_METHODS = ("3cosadd", "3cosmul")

_MAX_BUFFERED_SCORES = 1 << 25
_MAX_QUERIES_PER_BATCH = 256
_TILE_ROWS = 1024  # quantized at a time
_GROUP_SIZE = 16
_COSMUL_EPSILON = 0.001

_MIN_ROWS_TO_QUANTIZE = 20_000
_SINGLE_QUERIES_BEFORE_QUANTIZING = 8  # a process that asks fewer never pays for the codes
_SHORTLIST_SIZES = (768, 8192)

type RowIds = Sequence[int] | Array
type ScoredRows = list[tuple[int, float]]


class Neighbour(NamedTuple):
    """One answer of a search.

    Attributes:
        text: The word or term.
        score: Its cosine with the query, or its 3CosMul score.
        occurrences: Its literal count in the corpus, or None if the model does not record it.
    """

    text: str
    score: float
    occurrences: int | None


class SearchRows(Protocol):
    """The rows that an index searches."""

    def __len__(self) -> int: ...

    def get_vectors(self, sorted_rows: Array) -> Array:
        """Return the vectors of some rows, (rows, dim) float32, at any scale."""

    def compute_cosines(self, unit_queries: Array, out: Array) -> None:
        """Write the cosines of (queries, dim) unit vectors with all rows to (queries, rows)."""


class MatrixRows:
    """The rows of a float32 matrix."""

    def __init__(self, vectors: Array) -> None:
        self._vectors = vectors

    def __len__(self) -> int:
        return len(self._vectors)

    def get_vectors(self, sorted_rows: Array) -> Array:
        return self._vectors.take(sorted_rows, axis=0)

    def compute_cosines(self, unit_queries: Array, out: Array) -> None:
        np.matmul(unit_queries, self._vectors.T, out=out)
        out *= self.inverse_norms

    @cached_property
    def inverse_norms(self) -> Array:
        return compute_inverse_norms(self._vectors)


class VectorIndex:
    """Top-k search over `SearchRows`, or over the rows of a float32 matrix.

    A batch of queries is one matrix product. Repeated single queries are bound by memory bandwidth
    instead, so they scan quantized codes and score only a shortlist.
    """

    def __init__(self, rows: SearchRows | Array) -> None:
        self._rows = MatrixRows(rows) if isinstance(rows, np.ndarray) else rows
        self._row_count = len(rows)
        self._single_query_count = 0
        self._quantized_scan: QuantizedScan | None = None
        self._lock = threading.Lock()

    def search(
        self,
        operands: Sequence[Array],
        method: str,
        excluded: Iterable[RowIds],
        k: int,
        is_hidden: Array | None = None,
    ) -> Iterator[ScoredRows]:
        """Yield the `k` best (row, score) pairs of each query, best first.

            3cosadd   cos(w, b - a + c)
            3cosmul   s(w, b) s(w, c) / (s(w, a) + 0.001),  where s = (1 + cos) / 2

        Args:
            operands: One array of unit vectors, (queries, dim) float32, to find their neighbours;
                or the three arrays a, b and c of analogies.
            method: One of `ANALOGY_METHODS`. It matters only with three operands.
            excluded: For each query, the rows that it must not return.
            k: The maximum number of rows per query.
            is_hidden: (rows,) bool: the rows that no query may return.
        """
        if len(operands) == 3 and method == "3cosadd":
            a, b, c = operands
            operands = [normalize_rows(b - a + c)]
        if len(operands) == len(operands[0]) == 1:
            excluded = list(excluded)
            result = self._search_shortlist(operands[0][0], excluded[0], k, is_hidden)
            if result is not None:
                return iter([result])
        return self._search_all_rows(operands, iter(excluded), k, is_hidden)

    def _search_all_rows(
        self, operands: Sequence[Array], excluded: Iterator[RowIds], k: int, is_hidden: Array | None
    ) -> Iterator[ScoredRows]:
        query_count = len(operands[0])
        padded_row_count = (self._row_count // _GROUP_SIZE + 1) * _GROUP_SIZE
        max_batch_size = _MAX_BUFFERED_SCORES // (padded_row_count * len(operands))
        batch_size = max(1, min(max_batch_size, _MAX_QUERIES_PER_BATCH, query_count))
        buffers = np.full((len(operands), batch_size, padded_row_count), -np.inf, np.float32)
        for batch in make_batch_slices(query_count, batch_size):
            padded_scores = buffers[:, : batch.stop - batch.start]
            cosines = padded_scores[:, :, : self._row_count]
            for operand, operand_cosines in zip(operands, cosines, strict=True):
                self._rows.compute_cosines(operand[batch], operand_cosines)
            if len(operands) == 3:
                cosines += 1
                a, b, c = cosines
                np.divide(b * c, 2 * a + np.float32(4 * _COSMUL_EPSILON), out=a)
            if is_hidden is not None:
                np.copyto(cosines[0], -np.inf, where=is_hidden)
            for scores in cosines[0]:
                scores[np.asarray(next(excluded), np.intp)] = -np.inf
            yield from _select_top_rows(padded_scores[0], k)

    def _search_shortlist(
        self, query: Array, excluded: RowIds, k: int, is_hidden: Array | None
    ) -> ScoredRows | None:
        """Score only the rows whose estimated cosine could place them among the best `k`.

        Returns:
            The best rows, or None if there is no quantized scan or the shortlist is too short.
        """
        scan = self._get_quantized_scan(len(query))
        if scan is None:
            return None
        is_excluded = np.zeros(self._row_count, bool) if is_hidden is None else is_hidden.copy()
        is_excluded[np.asarray(excluded, np.intp)] = True
        for shortlist_size in _SHORTLIST_SIZES:
            if 8 * k > shortlist_size:
                continue
            rows, estimates = scan.find_candidates(query, shortlist_size)
            is_allowed = ~is_excluded[rows]
            leading_rows = np.sort(rows[is_allowed][: 2 * k])
            if len(leading_rows) < k:
                continue
            min_estimate = np.sort(self._score_rows(leading_rows, query))[-k] - scan.error_bound
            if estimates[-1] < min_estimate:
                rows = np.sort(rows[is_allowed & (estimates >= min_estimate)])
                scores = self._score_rows(rows, query)
                best = (-scores).argsort(kind="stable")[:k]
                return list(zip(rows[best].tolist(), scores[best].tolist(), strict=True))
        return None

    def _score_rows(self, sorted_rows: Array, query: Array) -> Array:
        vectors = self._rows.get_vectors(sorted_rows)
        return np.vecdot(vectors, query) * compute_inverse_norms(vectors)

    def _get_quantized_scan(self, dim: int) -> QuantizedScan | None:
        """Count a single query, and build the scan once there have been enough of them."""
        is_worthwhile = self._row_count >= _MIN_ROWS_TO_QUANTIZE and is_scan_supported(dim)
        if is_worthwhile and self._quantized_scan is None:
            with self._lock:
                self._single_query_count += 1
                is_due = self._single_query_count > _SINGLE_QUERIES_BEFORE_QUANTIZING
                if is_due and self._quantized_scan is None:
                    tiles = (
                        self._rows.get_vectors(np.arange(rows.start, rows.stop))
                        for rows in make_batch_slices(self._row_count, _TILE_ROWS)
                    )
                    self._quantized_scan = QuantizedScan(tiles, dim)
        return self._quantized_scan


def _select_top_rows(scores: Array, k: int) -> Iterator[ScoredRows]:
    """Yield the `k` highest finite scores of each query, with their columns.

    The columns form groups of `_GROUP_SIZE`. The `k` highest scores lie in the `k` groups with the
    highest maxima, so only those groups are sorted.

    Args:
        scores: (queries, columns) float32, where columns is a multiple of `_GROUP_SIZE`.
        k: The maximum number of columns per query.
    """
    query_count, group_count = len(scores), scores.shape[1] // _GROUP_SIZE
    group_maxima = scores.reshape(query_count, _GROUP_SIZE, group_count).max(axis=1)
    top_groups = group_maxima.argpartition(-min(k, group_count), axis=1)[:, -k:]
    member_offsets = group_count * np.arange(_GROUP_SIZE)[:, None]
    for query_scores, groups in zip(scores, top_groups, strict=True):
        columns = (np.sort(groups) + member_offsets).ravel()
        columns = columns[(-query_scores[columns]).argsort(kind="stable")[:k]]
        pairs = zip(columns.tolist(), query_scores[columns].tolist(), strict=True)
        yield [(column, score) for column, score in pairs if score > -math.inf]
