"""Feature tables, and batches of sentences for the parser's trainer."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from examples import Examples

from synwalk.parsing.features import (
    FEATURE_NAMES,
    UNKNOWN_VALUE,
    WORD_FEATURE,
    FeatureEncoder,
    extract_features,
)
from synwalk.utils.arrays import Array, compute_offsets

TABLE_SIZES = dict(zip(FEATURE_NAMES, (85_000, 200, 3000, 700, 3500, 6000), strict=True))
LOWER_CASE_PROBABILITY = 0.1
FREQUENT_WORD_COUNT = 2000  # less frequent words are masked three times as often


class Batch(NamedTuple):
    """Concatenated sentences, as arrays or tensors with one row for each token."""

    feature_rows: Any  # (tokens, features)
    left_counts: Any  # the tokens before this one in its sentence
    right_counts: Any  # and after it, within the batch
    relations: Any
    head_offsets: Any
    tag_ids: Any
    label_ids: Any


def build_feature_tables(datasets: list[Examples], common_words: list[str]) -> list[list[str]]:
    """Return each feature's most frequent values.

    Args:
        datasets: The training data.
        common_words: Words by descending frequency in other text. They get pseudo-counts.
    """
    counters = [Counter[str]() for _ in FEATURE_NAMES]
    for examples in datasets:
        type_counts = np.bincount(examples.tokens).tolist()
        for counter, values in zip(counters, extract_features(examples.types), strict=True):
            for value, count in zip(values, type_counts, strict=True):
                counter[value] += count
    for rank, word in enumerate(common_words):
        counters[WORD_FEATURE][word] += 500_000 // (rank + 1000)
    return [
        [value for value, _ in counter.most_common(TABLE_SIZES[name])]
        for name, counter in zip(FEATURE_NAMES, counters, strict=True)
    ]


def assemble_batch(
    examples: Examples, sentence_ids: Array, casings: Array, rows_by_casing: Array, size: int
) -> Batch:
    """Concatenate sentences, and truncate them to `size` tokens.

    Args:
        examples: The data set.
        sentence_ids: The sentences to concatenate.
        casings: For each of those, an index into `rows_by_casing`.
        rows_by_casing: The feature rows of each type: (casings, types, features).
        size: The number of tokens.
    """
    starts = examples.sentence_offsets[sentence_ids]
    lengths = examples.sentence_offsets[sentence_ids + 1] - starts
    sentence_indices = np.repeat(np.arange(len(sentence_ids)), lengths)[:size]
    batch_positions = np.arange(len(sentence_indices))
    left_counts = batch_positions - compute_offsets(lengths)[sentence_indices]
    positions = starts[sentence_indices] + left_counts
    return Batch(
        feature_rows=rows_by_casing[casings[sentence_indices], examples.tokens[positions]],
        left_counts=left_counts,
        right_counts=np.minimum(lengths[sentence_indices] - 1 - left_counts, batch_positions[::-1]),
        relations=examples.relations[positions],
        head_offsets=examples.head_offsets[positions],
        tag_ids=examples.tag_ids[positions],
        label_ids=examples.label_ids[positions],
    )


def sample_batches(
    examples: Examples,
    encoder: FeatureEncoder,
    size: int,
    word_dropout: float,
    rng: np.random.Generator,
) -> Iterator[Batch]:
    """Yield batches of random sentences, some lower-cased, with some words masked as unknown."""
    lower_case_types = [token.lower() for token in examples.types]
    rows_by_casing = np.stack(list(map(encoder.encode_types, (examples.types, lower_case_types))))
    while True:
        sentence_ids = rng.integers(len(examples.sentence_offsets) - 1, size=size // 4)
        casings = (rng.random(len(sentence_ids)) < LOWER_CASE_PROBABILITY).astype(int)
        batch = assemble_batch(examples, sentence_ids, casings, rows_by_casing, size)
        word_rows = batch.feature_rows[:, WORD_FEATURE]
        probabilities = np.where(word_rows > FREQUENT_WORD_COUNT, 3 * word_dropout, word_dropout)
        word_rows[rng.random(size) < probabilities] = UNKNOWN_VALUE
        yield batch
