"""Identify the sentences that are in the built-in parser's language.

Each word gives evidence from its frequency rank in the parser's word list, so the test needs no
punctuation, no function words and no data about other languages. A sentence's score is

    the sum of its evidence + 4 * the mean evidence of its document's words + 1.5 * log(odds)

where the odds are those of a positive score in its shard without the last term. The context
decides for a short sentence, and its own words decide for a long one.
"""

from collections.abc import Sequence

import numpy as np

from synwalk.corpus.shards import Shard
from synwalk.parsing.features import SHAPE_FEATURE, UNKNOWN_VALUE, WORD_FEATURE, FeatureEncoder
from synwalk.text.language import Language
from synwalk.utils.arrays import Array

_RANK_LIMITS = (1_000, 4_000, 12_000, 30_000)
_MAX_LENGTH_CLASS = 5
# A row for each length from 1, and a column for each rank band, then one for unknown words. A
# short word of low frequency is usually another language's function word: "und", "les", "que".
_EVIDENCE = np.array(
    [
        [0.0, -0.5, -1.0, -1.0, -1.0, -1.5],
        [0.0, -0.5, -1.0, -1.5, -1.5, -1.5],
        [0.5, 0.5, -0.5, -1.0, -1.5, -1.5],
        [1.0, 1.0, 0.5, 0.0, -0.5, -1.5],
        [1.0, 1.0, 1.0, 0.5, 0.0, -1.5],
    ],
    np.float32,
)
_MARKER_EVIDENCE = 3.0
# By word shape. Capitalized words are often names, which say little about the language.
_SHAPE_WEIGHTS = {"x": 1.0, "XX": 0.5, "Xx": 0.25}
_DOCUMENT_WEIGHT = 4.0
_PRIOR_WEIGHT = 1.5


def compute_type_evidence(
    types: Sequence[str], feature_rows: Array, encoder: FeatureEncoder, language: Language
) -> Array:
    """Return each type's float32 evidence: positive for `language`, 0 for non-words.

    Args:
        types: A shard's types.
        feature_rows: `encoder.encode_types(types)`.
        encoder: The parser's feature tables.
        language: The parser's language.
    """
    ranks = feature_rows[:, WORD_FEATURE]
    rank_bands = np.where(ranks == UNKNOWN_VALUE, -1, np.searchsorted(_RANK_LIMITS, ranks))
    lengths = np.minimum(np.fromiter(map(len, types), np.int64, len(types)), _MAX_LENGTH_CLASS)
    row_weights = np.zeros(encoder.row_count, np.float32)
    for shape, weight in _SHAPE_WEIGHTS.items():
        row_weights[encoder.get_row(SHAPE_FEATURE, shape)] = weight
    evidence = _EVIDENCE[lengths - 1, rank_bands] * row_weights[feature_rows[:, SHAPE_FEATURE]]
    marker_ranks = [encoder.get_row(WORD_FEATURE, word) for word in language.marker_words]
    evidence[np.isin(ranks, marker_ranks)] = _MARKER_EVIDENCE
    return evidence


def match_sentences(shard: Shard, type_evidence: Array) -> Array:
    """Return, for each sentence of `shard`, whether it is in the parser's language."""
    if not len(shard.tokens):
        return np.zeros(0, bool)
    token_evidence, starts = type_evidence[shard.tokens], shard.sentences[:-1]
    sentence_sums = np.add.reduceat(token_evidence, starts).astype(np.float64)
    word_counts = np.add.reduceat(token_evidence != 0, starts, dtype=np.int32)
    documents = np.searchsorted(shard.documents, starts, "right") - 1
    document_word_counts = np.maximum(np.bincount(documents, word_counts), 1)
    document_means = np.bincount(documents, sentence_sums) / document_word_counts
    scores = sentence_sums + _DOCUMENT_WEIGHT * document_means[documents]
    odds = (np.count_nonzero(scores > 0) + 1) / (np.count_nonzero(scores < 0) + 1)
    return scores + _PRIOR_WEIGHT * np.log(odds) >= 0
