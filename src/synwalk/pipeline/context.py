"""The state that the stages after reading share."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from synwalk.config import TrainingConfig
from synwalk.corpus.casing import adapt_normalizer
from synwalk.corpus.shards import Shard
from synwalk.corpus.stream import build_word_ids, compute_fingerprint
from synwalk.model.metadata import CorpusMetadata, ModelMetadata, TokenizerMetadata
from synwalk.pipeline.cache import CachedResult, StageCache
from synwalk.pipeline.stages.vocabulary import run_vocabulary_stage
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.arrays import Array


@dataclass(frozen=True)
class _Fingerprint:
    digest: str


class TrainingContext:
    """The tokenized corpus and its vocabulary, with the run's configuration and cache.

    Attributes:
        shard_results: The token shards with their cache keys; `shards` has them alone.
        vocabulary_key: The cache key of `vocabulary`, which also identifies the shards.
        result_keys: By stage, the keys of the results that `CorpusCache` can open later.
        metadata: What is known before any vector is trained. Stages return extended copies.
    """

    def __init__(
        self,
        config: TrainingConfig,
        cache: StageCache,
        shard_results: Sequence[CachedResult[Shard]],
        normalizer: TokenNormalizer,
        allowed_words: CachedResult[Container[str]] | None,
    ) -> None:
        """Build the vocabulary. With `allowed_words`, other words are dropped as rare ones are."""
        self.config = config
        self.cache = cache
        self.runtime = cache.runtime
        self.device = cache.runtime.device
        self.shard_results = shard_results
        self.shards = [result.value for result in shard_results]
        self.normalizer = normalizer = adapt_normalizer(normalizer, self.shards)
        vocabulary = run_vocabulary_stage(cache, shard_results, normalizer, config, allowed_words)
        self.vocabulary = vocabulary.value
        self.vocabulary_key = vocabulary.key
        self.result_keys = {
            "tokens": [result.key for result in shard_results],
            "vocabulary": [vocabulary.key],
        }
        self.metadata = self._describe_corpus()

    @cached_property
    def word_ids(self) -> Array:
        """The corpus as one int32 array of word ids, built only if a stage has to compute."""
        return build_word_ids(self.shards, self.vocabulary, self.runtime)

    def release_word_ids(self) -> None:
        """Free `word_ids`, the largest array in memory."""
        vars(self).pop("word_ids", None)

    def _describe_corpus(self) -> ModelMetadata:
        config, shards, normalizer = self.config, self.shards, self.normalizer
        (fingerprint,) = self.cache.run_task(
            "fingerprint",
            self.vocabulary_key,
            _Fingerprint,
            lambda: [lambda: _Fingerprint(compute_fingerprint(self.word_ids, self.vocabulary))],
        )
        has_only_trees = config.relations and all(shard.relations is not None for shard in shards)
        return ModelMetadata(
            tokenizer=TokenizerMetadata(
                normalizer.version, normalizer.lowercase, normalizer.stop_words, normalizer.language
            ),
            settings={
                "preset": config.preset,
                "parser": "conllu" if has_only_trees else config.parser.partition(":")[0],
                "min_count": self.vocabulary.min_count,
                "window": config.window,
                "seed": config.seed,
            },
            corpus=CorpusMetadata(
                document_count=sum(shard.new_document_count for shard in shards),
                sentence_count=sum(len(shard.sentences) - 1 for shard in shards),
                token_count=sum(len(shard.tokens) for shard in shards),
                word_count=self.vocabulary.token_count,
                fingerprint=fingerprint.value.digest,
            ),
        )
