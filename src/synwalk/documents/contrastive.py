"""The inverse cloze task: a span must pick out the rest of its passage among a batch.

loss = cross-entropy of softmax(8 cos(span, rest)), over the rests and over the spans
"""

import numpy as np

from synwalk.documents.optimizer import BagBatch
from synwalk.documents.passages import WordSequences, expand_ranges
from synwalk.model.document_encoder import build_bags
from synwalk.utils.arrays import Array, compute_offsets

MIN_PASSAGE_WORDS = 8
BATCH_SIZE = 256
COSINE_SCALE = 8.0
_MIN_SPAN_WORDS, _MAX_SPAN_WORDS = 4, 20
_MAX_REST_WORDS = 64  # on average; the words of a longer rest are dropped at random


def sample_cloze_batch(
    passages: WordSequences, candidate_ids: Array, row_count: int, rng: np.random.Generator
) -> BagBatch:
    """Draw a batch whose bags are n spans, followed by their n rests.

    Args:
        passages: Sequences of row ids.
        candidate_ids: The passages to draw from, each of at least `MIN_PASSAGE_WORDS` words.
        row_count: The number of rows of the table.
        rng: The source of the draws.
    """
    passage_ids = rng.choice(candidate_ids, min(BATCH_SIZE, len(candidate_ids)), replace=False)
    starts = passages.offsets[passage_ids]
    lengths = passages.offsets[passage_ids + 1] - starts
    span_lengths = rng.integers(_MIN_SPAN_WORDS, _MAX_SPAN_WORDS + 1, len(lengths))
    span_lengths = np.minimum(span_lengths, lengths // 2)
    span_starts = rng.integers(lengths - span_lengths + 1)

    row_ids = passages.word_ids[expand_ranges(starts, lengths)]
    offsets = compute_offsets(lengths)
    span_indices = expand_ranges(offsets[:-1] + span_starts, span_lengths)
    is_rest = rng.random(len(row_ids)) < np.repeat(_MAX_REST_WORDS / lengths, lengths)
    is_rest[span_indices] = False
    rest_lengths = np.add.reduceat(is_rest, offsets[:-1], dtype=np.int64)
    bags = build_bags(
        np.concatenate([row_ids[span_indices], row_ids[is_rest]]),
        compute_offsets(np.concatenate([span_lengths, rest_lengths])),
        row_count,
    )
    return BagBatch(bags, compute_cloze_gradient)


def compute_cloze_gradient(embeddings: Array) -> Array:
    """Return the gradient of the summed loss, over `COSINE_SCALE`, at (2 n, width) unit rows."""
    spans, rests = np.split(embeddings, 2)
    odds = np.exp(COSINE_SCALE * (spans @ rests.T - 1))
    errors = odds / odds.sum(axis=1, keepdims=True) + odds / odds.sum(axis=0)
    errors[np.diag_indices(len(errors))] -= 2
    return np.concatenate([errors @ rests, errors.T @ spans])
