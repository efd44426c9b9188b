"""The corpus as the stages that read contexts see it, and the stage that fits the context map."""

from collections.abc import Sequence
from functools import cached_property

from synwalk.cooccurrence.occurrences import PairOccurrences, build_sentence_word_ids, locate_pairs
from synwalk.model.data import ModelData
from synwalk.parsing.pairs import ShardPairs
from synwalk.phrases.context_map import ContextMap
from synwalk.phrases.contexts import ContextEncoder, fit_context_map
from synwalk.pipeline.cache import CachedResult
from synwalk.pipeline.context import TrainingContext
from synwalk.utils.arrays import Array


class CorpusContexts:
    """Builds the large inputs on first use, so that cached stages do not pay for them.

    Attributes:
        words: The model whose word vectors the contexts sum. Replace it only before the first use
            of `encoder` or `context_map`.
        occurrences_key: Identifies `occurrences` in the keys of stages.
    """

    def __init__(
        self,
        context: TrainingContext,
        words: CachedResult[ModelData],
        pairs: Sequence[CachedResult[ShardPairs]] = (),
    ) -> None:
        """Without `pairs`, every member except `occurrences` is available."""
        self.words = words
        self.occurrences_key = repr([context.vocabulary_key, [result.key for result in pairs]])
        self._context = context
        self._pairs = [result.value for result in pairs]

    @cached_property
    def occurrences(self) -> PairOccurrences:
        """The syntactic pairs, and the corpus's word ids."""
        context = self._context
        return locate_pairs(context.shards, self._pairs, context.vocabulary, context.runtime)

    @property
    def lemma_ids(self) -> Array:
        """The lemma of each word of the corpus's vocabulary."""
        return self.words.value.lemma_ids[: len(self._context.vocabulary)]

    @cached_property
    def encoder(self) -> ContextEncoder:
        """Sums contexts over the corpus's vocabulary, without any words that `words` adds."""
        context, data = self._context, self.words.value
        if self._pairs:
            word_ids = self.occurrences.word_ids
        else:
            word_ids, _ = build_sentence_word_ids(
                context.shards, context.vocabulary, context.runtime
            )
        corpus_slice = slice(len(context.vocabulary))
        vectors, counts = data.vectors[corpus_slice], data.counts[corpus_slice]
        return ContextEncoder(word_ids, vectors, counts, self.lemma_ids, context.config.window)

    @cached_property
    def context_map(self) -> CachedResult[ContextMap]:
        """The result of the context map's stage, whose key does not depend on the pairs."""
        context, config = self._context, self._context.config
        result = context.cache.run_stage(
            "Context map",
            [context.vocabulary_key, self.words.key, config.window, config.seed],
            ContextMap,
            lambda runtime: fit_context_map(self.encoder, config.seed, runtime),
        )
        context.result_keys["context-map"] = [result.key]
        return result

    def release_arrays(self) -> None:
        """Free `encoder` and `occurrences`, the largest objects in memory, until their next use."""
        vars(self).pop("encoder", None)
        vars(self).pop("occurrences", None)
