"""Context sums and the context map, against a naive loop and planted structure."""

import numpy as np
import pytest

from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.phrases.contexts import ContextEncoder, Spans, fit_context_map
from synwalk.utils.linalg import normalize_rows

VOCABULARY_SIZE = 9
LEMMA_IDS = np.array([0, 1, 1, 3, 4, 5, 5, 7, 8], np.int32)
COUNTS = 10 ** np.arange(VOCABULARY_SIZE)[::-1]


def sum_contexts_naively(word_ids, first, last, vectors, is_contiguous):
    """Return the sum of g * [v_w, 1] over one span's context, with a window of 2."""
    sides = [list(word_ids[first - 1 :: -1]), list(word_ids[last + 1 :])]
    own_word_ids = word_ids[first : last + 1]
    if not is_contiguous:
        sides.append([*word_ids[first + 1 : last], BOUNDARY_ID])
        own_word_ids = word_ids[[first, last]]
    own_lemmas = LEMMA_IDS[own_word_ids[own_word_ids < VOCABULARY_SIZE]]
    total = np.zeros(vectors.shape[1] + 1)
    for side in sides:
        context = [word for word in side[: side.index(BOUNDARY_ID)] if word < VOCABULARY_SIZE]
        for distance, word in enumerate(context[:4], 1):
            if LEMMA_IDS[word] not in own_lemmas:
                inverse_frequency = min(1, 1e-4 * COUNTS.sum() / COUNTS[word])
                total += (inverse_frequency / distance) ** 0.5 * np.r_[vectors[word], 1]
    return total


@pytest.mark.parametrize("is_contiguous", [False, True])
def test_context_sums_match_a_naive_loop(is_contiguous):
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((VOCABULARY_SIZE, 19), np.float32)
    tokens = rng.choice(np.arange(-1, VOCABULARY_SIZE + 1), 400)  # includes dropped tokens
    word_ids = np.r_[BOUNDARY_ID, tokens, BOUNDARY_ID].astype(np.int32)
    spans = [
        (first, last)
        for first in range(len(word_ids))
        for last in range(first, min(first + 5, len(word_ids)))
        if BOUNDARY_ID not in word_ids[first : last + 1]
    ]
    weights = rng.random(len(spans), np.float32)
    expected = [
        weight * sum_contexts_naively(word_ids, first, last, vectors, is_contiguous)
        for (first, last), weight in zip(spans, weights, strict=True)
    ]
    starts = np.arange(0, len(spans), 7)
    encoder = ContextEncoder(word_ids, vectors, COUNTS, LEMMA_IDS, window=2)

    sums, context_weights = encoder.sum_contexts(
        Spans(*np.array(spans, np.uint32).T.copy(), weights),
        starts,
        np.r_[starts[1:], len(spans)],
        is_contiguous,
    )

    actual = np.column_stack([sums, context_weights])
    np.testing.assert_allclose(actual, np.add.reduceat(expected, starts), atol=1e-4)


def test_context_map_recovers_a_word_from_its_contexts(runtime):
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((300, 6), np.float32)
    topics = normalize_rows(rng.standard_normal((5000, 6)))
    odds = np.exp(2 * topics @ normalize_rows(vectors).T)
    sentences = [[*rng.choice(300, 12, p=row / row.sum()), BOUNDARY_ID] for row in odds]
    word_ids = np.r_[BOUNDARY_ID, np.ravel(sentences)].astype(np.int32)
    counts = np.bincount(word_ids[word_ids >= 0])
    encoder = ContextEncoder(word_ids, vectors, counts, np.arange(300, dtype=np.int32), window=5)
    positions = np.flatnonzero(word_ids == 7).astype(np.uint32)
    spans = Spans(positions, positions, np.ones(len(positions), np.float32))

    sums, context_weights = encoder.sum_contexts(spans, np.array([0]), np.array([len(positions)]))
    observed = fit_context_map(encoder, 0, runtime).project_contexts(sums, context_weights)

    assert normalize_rows(observed)[0] @ normalize_rows(vectors)[7] > 0.95
