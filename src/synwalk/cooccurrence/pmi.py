"""Pointwise mutual information of two words, and of three (Frandsen and Ge 2019, equation 7).

    PMI(w, a)     = log p(w | a) / p(w)
    PMI3(a, b, w) = log p(w | [a, b]) p(w) / (p(w | a) p(w | b))

Each is estimated as log (X + 1/2) / E, where E is the count at which it would be zero. Cells are
selected and weighted by E, because selecting by the observed count X would bias it upwards.
"""

from dataclasses import dataclass

import numpy as np

from synwalk.cooccurrence.occurrences import PairOccurrences
from synwalk.cooccurrence.pairs import PairContextCounts
from synwalk.cooccurrence.sparse import CsrCounts
from synwalk.cooccurrence.words import count_word_cooccurrences
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, compute_offsets, find_sorted, make_batch_slices

MIN_EXPECTED_COUNT = 3.0
"""Cells with a lower E are too noisy to use."""
_CHUNK_SIZE = 1 << 22


@dataclass(frozen=True)
class Pmi3Counts(PairContextCounts):
    """Triples whose `values` are the expected counts E, and whose `targets` are their PMI3."""

    targets: Array


def count_sentence_cooccurrences(
    occurrences: PairOccurrences, window: int, runtime: Runtime
) -> CsrCounts:
    """Count word-word co-occurrences in windows that end at sentence boundaries, as pairs' do."""
    word_ids, dropped_id = occurrences.word_ids, occurrences.vocabulary_size
    chunks = (word_ids[chunk] for chunk in make_batch_slices(len(word_ids), _CHUNK_SIZE))
    (known_ids,) = runtime.memory.concatenate_chunks(
        [chunk[chunk != dropped_id]] for chunk in chunks
    )
    return count_word_cooccurrences(known_ids, occurrences.vocabulary_size, window, "flat", runtime)


class CooccurrenceMatrix:
    """Random access to the symmetric word-word matrix X. Word ids are passed as (n,) arrays."""

    BYTES_PER_CELL = 32

    def __init__(self, counts: CsrCounts) -> None:
        """Index `counts`, the lower triangle of X."""
        from scipy.sparse import csr_array

        word_count = len(counts.offsets) - 1
        arrays = counts.values, counts.columns, counts.offsets
        triangle = csr_array(arrays, shape=(word_count, word_count), copy=True)
        triangle.sort_indices()
        row_keys = np.repeat(np.arange(word_count) * word_count, np.diff(triangle.indptr))
        self._keys = row_keys + triangle.indices
        self._values = np.append(triangle.data, np.float32(0))  # index -1 is an absent cell
        ones = np.ones(word_count)
        row_sums = triangle @ ones + ones @ triangle - triangle.diagonal()
        self._row_sums: Array = np.maximum(row_sums, 1e-9)

    def get_counts(self, a: Array, b: Array) -> Array:
        """Return X[a, b] as float64."""
        keys = np.maximum(a, b).astype(np.int64) * len(self._row_sums) + np.minimum(a, b)
        return self._values[find_sorted(self._keys, keys)].astype(np.float64)

    def compute_expected_counts(self, a: Array, b: Array) -> Array:
        """Return the counts that independent words would have."""
        return self._row_sums[a] * self._row_sums[b] / self._row_sums.sum()

    def compute_pmi(self, a: Array, b: Array) -> Array:
        """Return the smoothed PMI(a, b)."""
        return np.log((self.get_counts(a, b) + 0.5) / self.compute_expected_counts(a, b))

    def compute_pmi3(self, triples: PairContextCounts) -> Pmi3Counts:
        """Return the PMI3 of the `triples` whose expected count is `MIN_EXPECTED_COUNT` or more."""
        row_sums, pair_count = self._row_sums, len(triples.roots)
        triple_rows = np.repeat(np.arange(pair_count), np.diff(triples.offsets))
        pair_totals = np.bincount(triple_rows, triples.values, pair_count)
        cells = np.flatnonzero((pair_totals >= MIN_EXPECTED_COUNT**2)[triple_rows])
        expected_counts = np.empty(len(cells), np.float32)
        for chunk in make_batch_slices(len(cells), _CHUNK_SIZE):
            rows, w = triple_rows[cells[chunk]], triples.columns[cells[chunk]]
            a, b = triples.roots[rows], triples.others[rows]
            # p(w | a) p(w | b)
            conditionals = self.get_counts(a, w) / row_sums[a] * self.get_counts(b, w) / row_sums[b]
            expected_counts[chunk] = pair_totals[rows] * conditionals * row_sums.sum() / row_sums[w]
        is_kept = expected_counts >= MIN_EXPECTED_COUNT
        cells, expected_counts = cells[is_kept], expected_counts[is_kept]
        kept_rows, row_lengths = np.unique(triple_rows[cells], return_counts=True)
        return Pmi3Counts(
            offsets=compute_offsets(row_lengths),
            columns=triples.columns[cells],
            values=expected_counts,
            roots=triples.roots[kept_rows],
            others=triples.others[kept_rows],
            targets=np.log((triples.values[cells] + 0.5) / expected_counts),
        )
