"""The stage that learns vectors for rare words and character n-grams."""

from synwalk.model.data import ModelData
from synwalk.model.subword_table import SubwordTable
from synwalk.pipeline.cache import CachedResult
from synwalk.pipeline.context import TrainingContext
from synwalk.pipeline.stages.contexts import CorpusContexts
from synwalk.runtime.runtime import Runtime
from synwalk.subwords.training import build_subword_table
from synwalk.utils.arrays import unpack_strings


def run_subword_stage(context: TrainingContext, words: CachedResult[ModelData]) -> SubwordTable:
    """Return the subword table for the final word vectors."""
    corpus = CorpusContexts(context, words)
    context_map = corpus.context_map

    def compute_table(runtime: Runtime) -> SubwordTable:
        return build_subword_table(
            context.shards,
            context.vocabulary,
            unpack_strings(words.value.packed_words),
            words.value.vectors,
            corpus.encoder,
            context_map.value,
            runtime,
        )

    return context.cache.run_stage("Subwords", context_map.key, SubwordTable, compute_table).value
