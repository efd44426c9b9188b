"""A plain verdict on a model: its self-check against a random ranking."""

import math
from typing import Literal, NamedTuple

import numpy as np

from synwalk.model.data import ModelData

SELF_CHECK_WORD_COUNT = 100_000
"""The self-check ranks a phrase among at most this many of the most frequent words."""

MIN_RELIABLE_WORD_COUNT = 500_000
"""Below this corpus size, word vectors mostly memorize the contexts that they are tested on."""

_MIN_HELD_OUT_COUNT = 30
# Bounds on (score - chance) / (1 - chance). See docs/training.md for their basis.
_POOR_BELOW = 0.15
_FAIR_BELOW = 0.3


class Verdict(NamedTuple):
    grade: Literal["good", "fair", "poor", "unknown"]
    reason: str


def assess_model(data: ModelData) -> Verdict:
    """Grade the mean reciprocal rank of all held-out phrases against its value by chance."""
    relations = data.metadata.relations.values()
    validations = [relation.validation for relation in relations if relation.validation]
    counts = [validation.held_out_count for validation in validations]
    if not relations:
        return Verdict("unknown", "The self-check needs phrases, and this model has only words.")
    if sum(counts) < _MIN_HELD_OUT_COUNT:
        return Verdict(
            "poor",
            "Too few phrases recur in the corpus to test the model against chance. Add text, and "
            "check that it is running text in its original word order.",
        )
    word_count = min(len(data.counts), SELF_CHECK_WORD_COUNT)
    scores = [validation.scores["posterior"]["mrr"] for validation in validations]
    score = float(np.average(scores, weights=counts))
    baselines = [_compute_random_mrr(word_count + count) for count in counts]
    baseline = float(np.average(baselines, weights=counts))
    reason = (
        f"It predicts the contexts of {sum(counts):,} held-out phrases with a mean reciprocal rank "
        f"of {score:.3f}, where chance gives {baseline:.3f} and the best possible is 1."
    )
    gain = (score - baseline) / (1 - baseline)
    if gain < _POOR_BELOW:
        return Verdict("poor", f"{reason} Do not rely on its answers.")
    if data.metadata.corpus and data.metadata.corpus.word_count < MIN_RELIABLE_WORD_COUNT:
        return Verdict("fair", f"{reason} A corpus this small inflates that score.")
    return Verdict("fair" if gain < _FAIR_BELOW else "good", reason)


def _compute_random_mrr(candidate_count: int) -> float:
    """Return the mean reciprocal rank of a random ranking: H(n) / n."""
    return (math.log(candidate_count) + np.euler_gamma) / candidate_count
