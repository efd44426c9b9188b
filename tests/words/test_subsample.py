import numpy as np
import pytest

from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.corpus.subsample import compute_keep_probabilities, subsample_words


def test_subsampling_keeps_the_word2vec_fraction_and_every_boundary(runtime):
    word_ids = np.repeat(np.int32([0, 1, BOUNDARY_ID]), [99_000, 1000, 7])
    probabilities = compute_keep_probabilities(np.array([99_000, 1000]), 0.01)
    kept_ids = subsample_words(word_ids, probabilities, np.random.default_rng(0), runtime)
    boundary_count, frequent_count, rare_count = np.bincount(kept_ids + 1)
    assert (boundary_count, rare_count) == (7, 1000)
    assert frequent_count == pytest.approx(99_000 * (99**-0.5 + 1 / 99), rel=0.03)
