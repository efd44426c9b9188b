"""Hashed character n-grams. The hash function is part of the saved format."""

from collections.abc import Sequence

import numpy as np

from synwalk.utils.arrays import Array, compute_offsets

MIN_NGRAM_LENGTH, MAX_NGRAM_LENGTH = 3, 6

_WORD_START, _WORD_END = "\x02", "\x03"
_FIRST_CJK_CODE_POINT = 0x2E80  # from here on, a single character can be a morpheme
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def hash_ngrams(words: Sequence[str], bucket_count: int) -> tuple[Array, Array]:
    """Return the hash bucket of each word's n-grams.

    The n-grams are those of length 3 to 6 in the word with a start and an end marker, and its
    single CJK characters. With c the code points and M the multiplier, all modulo 2^64:

        bucket = ((c[0] M^n + c[1] M^(n-1) + ... + c[n-1] M) >> 32) mod bucket_count

    Returns:
        The int32 buckets of all words in turn, and the offset of each word: (len(words) + 1,).
    """
    text = "".join([f"{_WORD_START}{word}{_WORD_END}" for word in words])
    text += _WORD_END * MAX_NGRAM_LENGTH
    code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    lengths = np.fromiter(map(len, words), np.int64, len(words)) + 2
    word_offsets = compute_offsets(lengths)
    position_count = word_offsets[-1]
    remaining_lengths = np.repeat(word_offsets[1:], lengths) - np.arange(position_count)

    hashes = np.zeros(position_count, np.uint64)
    buckets = np.empty((position_count, MAX_NGRAM_LENGTH), np.uint32)
    for index in range(MAX_NGRAM_LENGTH):
        hashes += code_points[index : index + position_count]
        hashes *= _HASH_MULTIPLIER
        buckets[:, index] = hashes >> np.uint64(32)
    is_ngram = np.arange(1, MAX_NGRAM_LENGTH + 1) <= remaining_lengths[:, None]
    is_ngram[:, : MIN_NGRAM_LENGTH - 1] = False
    is_ngram[:, 0] = code_points[:position_count] >= _FIRST_CJK_CODE_POINT
    ngram_offsets = compute_offsets(is_ngram.sum(1))[word_offsets]
    return (buckets[is_ngram] % bucket_count).astype(np.int32), ngram_offsets
