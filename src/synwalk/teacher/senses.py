"""Keep the meaning of words that the corpus uses in its own way.

A word's corpus sense is the mean student vector of its nearest neighbours in the corpus. If the
word's own student vector agrees with it far less than is usual at that frequency, and the corpus
has enough occurrences to be believed, the vector turns towards the corpus sense:

    share = count / (count + 20) * clip(1.5 - 2.5 agreement / usual agreement, 0, 1)
"""

import numpy as np

from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, make_batch_slices
from synwalk.utils.linalg import compute_inverse_norms, compute_row_dots, normalize_rows

_HALF_SHARE_COUNT = 20
_MIN_COUNT = 10
_NEIGHBOUR_COUNT = 10
_MAX_CANDIDATE_COUNT = 20_000
_FULL_SHARE_RATIO, _ZERO_SHARE_RATIO = 0.2, 0.6
_FREQUENCY_BAND_SIZE = 500  # words
_MIN_USUAL_AGREEMENT = 0.1  # below it, the corpus's neighbours are mostly chance
_BATCH_SIZE = 256


def adapt_word_senses(
    student_rows: Array, corpus_vectors: Array, counts: Array, lemma_ids: Array, runtime: Runtime
) -> Array:
    """Return `student_rows` with the corpus's own senses. Norms are unchanged.

    Args:
        student_rows: (words, teacher dim) float32.
        corpus_vectors: (corpus words, dim) centred unit vectors, by descending count.
        counts: (corpus words,) their frequencies.
        lemma_ids: (corpus words,). Forms of one lemma are not neighbours.
        runtime: Searches for neighbours on its threads.
    """
    word_count = int(np.count_nonzero(counts >= _MIN_COUNT))
    if word_count <= 2 * _NEIGHBOUR_COUNT:
        return student_rows
    directions = normalize_rows(student_rows[:word_count])
    candidates = slice(min(word_count, _MAX_CANDIDATE_COUNT))

    def compute_senses(batch: slice) -> Array:
        cosines = corpus_vectors[batch] @ corpus_vectors[candidates].T
        cosines[lemma_ids[batch, None] == lemma_ids[candidates]] = -1
        neighbour_ids = np.argpartition(cosines, -_NEIGHBOUR_COUNT)[:, -_NEIGHBOUR_COUNT:]
        return normalize_rows(directions[np.sort(neighbour_ids)].sum(axis=1))

    batches = make_batch_slices(word_count, _BATCH_SIZE)
    senses = np.concatenate(runtime.executor.map_items(compute_senses, batches))
    shares = _compute_sense_shares(compute_row_dots(directions, senses), counts[:word_count])
    directions += shares[:, None] * (senses - directions)
    adapted_rows = student_rows.copy()
    scales = compute_inverse_norms(directions) / compute_inverse_norms(student_rows[:word_count])
    adapted_rows[:word_count] = directions * scales[:, None]
    return adapted_rows


def _compute_sense_shares(agreements: Array, counts: Array) -> Array:
    bands = np.array_split(agreements, max(len(agreements) // _FREQUENCY_BAND_SIZE, 1))
    usual = np.concatenate([np.full(len(band), np.median(band)) for band in bands])
    ratios = agreements / np.maximum(usual, _MIN_USUAL_AGREEMENT)
    surprises = np.interp(ratios, [_FULL_SHARE_RATIO, _ZERO_SHARE_RATIO], [1, 0])
    surprises[usual < _MIN_USUAL_AGREEMENT] = 0
    return (surprises * counts / (counts + _HALF_SHARE_COUNT)).astype(np.float32)
