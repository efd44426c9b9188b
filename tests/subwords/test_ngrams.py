import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synwalk.model.subword_table import pack_rows, unpack_rows
from synwalk.runtime.runtime import Runtime
from synwalk.subwords.ngrams import hash_ngrams
from synwalk.subwords.regression import RIDGE_PENALTY, fit_ngram_vectors
from synwalk.utils.linalg import compute_row_dots, normalize_rows


def hash_word_naively(word, bucket_count):
    marked = f"\x02{word}\x03"
    for start, character in enumerate(marked):
        lengths = [1] * (ord(character) >= 0x2E80) + [3, 4, 5, 6]
        for length in (length for length in lengths if start + length <= len(marked)):
            value = 0
            for letter in marked[start : start + length]:
                value = (value + ord(letter)) * 0x9E3779B97F4A7C15 % 2**64
            yield (value >> 32) % bucket_count


@given(st.lists(st.text("abé经𠀀", min_size=1, max_size=9), max_size=5))
def test_hashes_match_the_documented_formula(words):
    buckets, offsets = hash_ngrams(words, 1000)
    expected = [list(hash_word_naively(word, 1000)) for word in words]
    assert buckets.tolist() == [bucket for row in expected for bucket in row]
    assert np.diff(offsets).tolist() == list(map(len, expected))


def test_regression_converges_to_the_ridge_solution():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdef"), rng.integers(1, 9))) for _ in range(200)]
    weights = rng.uniform(0.1, 1, len(words)).astype(np.float32)
    targets = rng.normal(size=(len(words), 35)).astype(np.float32)
    features = np.zeros((len(words), 64))
    for row, word in enumerate(words):
        buckets = list(hash_word_naively(word, 64))
        np.add.at(features[row], buckets, len(buckets) ** -0.5)
    gram = features.T @ (weights[:, None] * features) + RIDGE_PENALTY * np.eye(64)
    expected = np.linalg.solve(gram, features.T @ (weights[:, None] * targets))
    solution = fit_ngram_vectors(
        words, weights, lambda columns: targets[:, columns], (64, 35), Runtime(), step_count=30
    )
    np.testing.assert_allclose(solution, expected, atol=1e-3)


@pytest.mark.parametrize("dim", [101, 300])
def test_packed_rows_keep_their_direction_and_length(dim):
    vectors = np.random.default_rng(0).normal(size=(50, dim)) * np.arange(50)[:, None]
    codes, steps = pack_rows(vectors)
    restored = steps[:, None] * unpack_rows(codes, dim)
    assert codes.shape == (50, (dim + 1) // 2)
    assert not restored[0].any()
    assert compute_row_dots(normalize_rows(vectors), normalize_rows(restored))[1:].min() > 0.98
    norms = np.linalg.norm(vectors, axis=1)
    np.testing.assert_allclose(np.linalg.norm(restored, axis=1), norms, rtol=0.06)
