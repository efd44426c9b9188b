"""The stage that builds the vocabulary."""

from collections.abc import Container, Sequence

from synwalk.config import TrainingConfig
from synwalk.corpus.shards import Shard
from synwalk.corpus.vocabulary import Vocabulary
from synwalk.corpus.vocabulary_builder import build_vocabulary
from synwalk.pipeline.cache import CachedResult, StageCache
from synwalk.text.normalizer import TokenNormalizer
from synwalk.text.privacy import MIN_IDENTIFIER_COUNT

_IDENTIFIER_NOTICE_FRACTION = 0.02  # ordinary prose has far fewer


def run_vocabulary_stage(
    cache: StageCache,
    shard_results: Sequence[CachedResult[Shard]],
    normalizer: TokenNormalizer,
    config: TrainingConfig,
    allowed_words: CachedResult[Container[str]] | None,
) -> CachedResult[Vocabulary]:
    """Build the vocabulary. With `allowed_words`, all other words are treated as rare words."""
    shard_keys = [result.key for result in shard_results]
    allowed_key = allowed_words and allowed_words.key
    result = cache.run_stage(
        "Vocabulary",
        [shard_keys, normalizer, config.min_count, config.keep_identifiers, allowed_key],
        Vocabulary,
        lambda runtime: build_vocabulary(
            [result.value for result in shard_results],
            normalizer,
            config.resolve_min_count,
            runtime,
            allowed_words.value if allowed_words else None,
            config.keep_identifiers,
        ),
    )
    identifier_fraction = result.value.identifier_count / result.value.token_count
    if identifier_fraction >= _IDENTIFIER_NOTICE_FRACTION:
        cache.runtime.notices.emit_notice(
            f"{identifier_fraction:.0%} of the corpus's words are e-mail addresses, URLs or long "
            f"numbers that occur fewer than {MIN_IDENTIFIER_COUNT} times. They were dropped so "
            "that the model does not reveal them. Pass `keep_identifiers=True` to keep them."
        )
    return result
