"""N-gram counting, sequence matching and the term index, each against a plain scan."""

from collections import Counter

import numpy as np
import pytest

from synwalk.cooccurrence.occurrences import PairOccurrences
from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.model.term_index import NO_TERM, TermIndex, TermSequences
from synwalk.terms import matching, ngrams
from synwalk.utils.arrays import compute_offsets

VOCABULARY_SIZE = 6
LEMMA_IDS = np.array([0, 0, 2, 3, 3, 5], np.int32)
SEEDS = range(3)


def generate_word_ids(seed, token_count=3000):
    """Return a random corpus with boundaries and dropped tokens."""
    probabilities = [0.04, 0.4, 0.25, 0.12, 0.08, 0.05, 0.02, 0.04]
    tokens = np.random.default_rng(seed).choice(np.arange(-1, 7), token_count, p=probabilities)
    return np.r_[BOUNDARY_ID, tokens, BOUNDARY_ID].astype(np.int32)


def generate_sequences(seed):
    """Return random word id tuples, some of them equal, and the same as `TermSequences`."""
    rng = np.random.default_rng(seed)
    lengths = rng.choice([2, 2, 3, 4, 6], 80)
    tuples = [tuple(rng.integers(VOCABULARY_SIZE, size=length).tolist()) for length in lengths]
    return tuples, TermSequences(np.concatenate(tuples, dtype=np.int32), compute_offsets(lengths))


def list_ngrams(word_ids, length):
    """Return each n-gram of vocabulary words with its position."""
    windows = np.lib.stride_tricks.sliding_window_view(word_ids, length).tolist()
    return [
        (position, tuple(window))
        for position, window in enumerate(windows)
        if all(0 <= word_id < VOCABULARY_SIZE for word_id in window)
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_frequent_ngrams_match_a_plain_scan(seed, runtime, monkeypatch):
    monkeypatch.setattr(ngrams, "_PARTITION_POSITION_COUNT", 500)
    word_ids, is_content = generate_word_ids(seed), np.arange(VOCABULARY_SIZE) >= 2
    levels = ngrams.count_frequent_ngrams(word_ids, is_content, 4, 5, runtime)

    shorter = [(word_id,) for word_id in range(VOCABULARY_SIZE)]
    for length, level in enumerate(levels, 2):
        occurrences = list_ngrams(word_ids, length)
        counts = Counter(ngram for _, ngram in occurrences)
        expected = sorted(ngram for ngram, count in counts.items() if count >= 4)
        rows = zip(level.prefixes, level.last_word_ids, strict=True)
        assert [(*shorter[prefix], word_id) for prefix, word_id in rows] == expected
        assert level.counts.tolist() == [counts[ngram] for ngram in expected]
        assert [shorter[row] for row in level.suffixes] == [ngram[1:] for ngram in expected]
        for free_fractions, offset in ((level.left_free, -1), (level.right_free, length)):
            bound_counts = Counter(
                ngram
                for position, ngram in occurrences
                if 2 <= word_ids[position + offset] < VOCABULARY_SIZE
            )
            fractions = np.array([1 - bound_counts[ngram] / counts[ngram] for ngram in expected])
            is_exact = level.counts <= 128  # more occurrences are sampled
            np.testing.assert_allclose(free_fractions[is_exact], fractions[is_exact], atol=1e-6)
        shorter = expected


@pytest.mark.parametrize("seed", SEEDS)
def test_term_counts_match_a_plain_scan(seed, runtime, monkeypatch):
    monkeypatch.setattr(matching, "CHUNK_TOKEN_COUNT", 100)
    word_ids, (tuples, sequences) = generate_word_ids(seed), generate_sequences(seed)
    rng = np.random.default_rng(seed)
    word_positions = np.flatnonzero((word_ids >= 0) & (word_ids < VOCABULARY_SIZE))
    indices = rng.choice(len(word_positions) - 6, 500) + 3
    heads = word_positions[indices]
    dependents = word_positions[indices + rng.choice([-3, -1, 1, 2], 500)]
    relations = rng.integers(4, size=500)
    occurrences = PairOccurrences(word_ids, relations, heads, dependents, [0], VOCABULARY_SIZE)

    result = matching.count_terms(sequences, occurrences, LEMMA_IDS, runtime)

    literal = Counter(
        ngram for length in (2, 3, 4, 6) for _, ngram in list_ngrams(word_ids, length)
    )
    gapped = Counter(
        tuple(word_ids[sorted(positions)].tolist())
        for positions in zip(heads, dependents, strict=True)
        if abs(positions[0] - positions[1]) > 1
    )
    lemma_counts = Counter()
    for form, count in (literal + gapped).items():
        lemma_counts[tuple(LEMMA_IDS[list(form)])] += count
    assert result.counts.tolist() == [literal[term] for term in tuples]
    assert result.gapped_counts.tolist() == [gapped[term] for term in tuples]
    assert result.inflected_counts.tolist() == [
        lemma_counts[tuple(LEMMA_IDS[list(term)])] - literal[term] - gapped[term] for term in tuples
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_index_finds_exact_sequences(seed):
    tuples, sequences = generate_sequences(seed)
    query_tuples, queries = generate_sequences(seed + 10)
    index = TermIndex.from_sequences(sequences)
    expected = [tuples.index(query) if query in tuples else NO_TERM for query in query_tuples]
    assert index.find_terms(queries.word_ids, queries.offsets).tolist() == expected
    assert [index.find_term(query) for query in query_tuples] == expected
    assert [index.find_term(term) for term in tuples] == [tuples.index(term) for term in tuples]


@pytest.mark.parametrize("term_limit", [0, 30, 80])
def test_index_matches_the_longest_term_below_the_limit(term_limit):
    tuples, sequences = generate_sequences(0)
    word_ids = generate_word_ids(0, 500)[:-1]
    expected = [(NO_TERM, 0)] * len(word_ids)
    for length in range(2, 7):
        for position, ngram in list_ngrams(word_ids, length):
            if ngram in tuples[:term_limit]:
                expected[position] = (tuples.index(ngram), length)
    term_ids, lengths = TermIndex.from_sequences(sequences).match_terms(word_ids, term_limit)
    assert list(zip(term_ids.tolist(), lengths.tolist(), strict=True)) == expected
