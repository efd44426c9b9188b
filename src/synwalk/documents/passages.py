"""Bounded random samples of a corpus's sentences and passages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from synwalk.corpus.shards import Shard
from synwalk.corpus.vocabulary import Vocabulary
from synwalk.utils.arrays import Array, compute_offsets, compute_string_offsets, select_strings


@dataclass(frozen=True)
class WordSequences:
    """Sequence i is `word_ids[offsets[i] : offsets[i + 1]]`."""

    word_ids: Array
    offsets: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1


class ShardSpans(NamedTuple):
    """Spans of the tokens of one shard."""

    shard_index: int
    positions: Array  # of the tokens of all spans, in the shard
    offsets: Array  # (spans + 1,) into `positions`


def expand_ranges(starts: Array, lengths: Array) -> Array:
    """Return the concatenation of `arange(start, start + length)` for each range."""
    offsets = compute_offsets(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def sample_spans(
    shards: Sequence[Shard],
    unit: Literal["sentences", "documents"],
    max_length: int,
    token_budget: int,
    seed: int,
) -> Iterator[ShardSpans]:
    """Split each sentence or document into equal spans, and yield a uniform sample of them.

    Args:
        shards: The corpus.
        unit: What no span crosses.
        max_length: The maximum number of tokens of a span.
        token_budget: The expected number of tokens in the sample. A smaller corpus is taken whole.
        seed: Selects the sample.
    """
    probability = token_budget / sum(len(shard.tokens) for shard in shards)
    rng = np.random.default_rng([seed, max_length])
    for shard_index, shard in enumerate(shards):
        unit_offsets = getattr(shard, unit)
        unit_lengths = np.diff(unit_offsets)
        span_counts = -(-unit_lengths // max_length)
        units = np.repeat(np.arange(len(span_counts)), span_counts)
        ranks = expand_ranges(np.zeros_like(span_counts), span_counts)
        starts = unit_offsets[units] + ranks * unit_lengths[units] // span_counts[units]
        lengths = np.diff(starts, append=unit_offsets[-1])
        is_sampled = rng.random(len(starts)) < probability
        starts, lengths = starts[is_sampled], lengths[is_sampled]
        yield ShardSpans(shard_index, expand_ranges(starts, lengths), compute_offsets(lengths))


def read_span_words(
    shards: Sequence[Shard], vocabulary: Vocabulary, samples: Sequence[ShardSpans]
) -> WordSequences:
    """Return the vocabulary words of each span. A sequence may be empty."""
    word_ids, lengths = [], []
    for spans in samples:
        tokens = shards[spans.shard_index].tokens[spans.positions]
        token_word_ids = vocabulary.get_type_word_ids(spans.shard_index)[tokens]
        is_word = token_word_ids < len(vocabulary)
        word_ids.append(token_word_ids[is_word])
        lengths.append(np.diff(compute_offsets(is_word)[spans.offsets]))
    return WordSequences(np.concatenate(word_ids), compute_offsets(np.concatenate(lengths)))


def read_span_texts(shards: Sequence[Shard], samples: Sequence[ShardSpans]) -> list[str]:
    """Return the text of each span, with its case and punctuation."""
    texts = []
    for spans in samples:
        shard = shards[spans.shard_index]
        type_offsets = compute_string_offsets(shard.packed_types)
        tokens = select_strings(shard.packed_types, type_offsets, shard.tokens[spans.positions])
        spaces = shard.unpack_spaces()[spans.positions].tolist()
        pieces = [token + " " * space for token, space in zip(tokens, spaces, strict=True)]
        bounds = spans.offsets.tolist()
        texts += ["".join(pieces[start:end]).strip() for start, end in pairwise(bounds)]
    return texts
