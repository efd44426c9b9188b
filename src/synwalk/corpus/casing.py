"""Detect a corpus whose language has its own rules for lower-casing."""

from collections.abc import Sequence
from dataclasses import replace

from synwalk.corpus.shards import Shard
from synwalk.text.languages import LANGUAGES
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.arrays import compute_string_offsets, select_strings

_SAMPLED_SHARD_COUNT = 32
_SAMPLED_TOKEN_COUNT = 20_000
_MIN_MARKED_FRACTION = 0.15  # about a third of the words of Turkish text have a marker letter


def adapt_normalizer(normalizer: TokenNormalizer, shards: Sequence[Shard]) -> TokenNormalizer:
    """Return `normalizer` with the casing of the corpus's main language, if that is special."""
    sampled_shards = shards[:: len(shards) // _SAMPLED_SHARD_COUNT + 1]
    stride = sum(len(shard.tokens) for shard in sampled_shards) // _SAMPLED_TOKEN_COUNT + 1
    words: list[str] = []
    for shard in sampled_shards:
        type_offsets = compute_string_offsets(shard.packed_types)
        tokens = select_strings(shard.packed_types, type_offsets, shard.tokens[::stride])
        words += filter(str.isalpha, tokens)
    for language in LANGUAGES.values():
        if language.case_mapping:
            marked_count = sum(not language.marker_letters.isdisjoint(word) for word in words)
            if marked_count > _MIN_MARKED_FRACTION * len(words):
                return replace(normalizer, language=language.code)
    return normalizer
