"""The stages that mine, observe and count terms, and that build the term table."""

from dataclasses import replace

from synwalk.model.data import ModelData
from synwalk.model.term_table import TermTable
from synwalk.phrases.observed import PhraseContextVectors
from synwalk.pipeline.cache import CachedResult
from synwalk.pipeline.context import TrainingContext
from synwalk.pipeline.stages.contexts import CorpusContexts
from synwalk.runtime.runtime import Runtime
from synwalk.terms.matching import TermCounts, count_terms
from synwalk.terms.mining import MinedTerms, mine_terms
from synwalk.terms.observation import observe_terms
from synwalk.terms.table import TermSources, estimate_term_table, remove_syntactic_terms
from synwalk.terms.word_classes import classify_words


def run_mining_stages(
    context: TrainingContext,
    data: ModelData,
    corpus: CorpusContexts,
    pairs: CachedResult[PhraseContextVectors],
) -> CachedResult[TermSources]:
    """Mine the contiguous terms, and observe those that are not among the syntactic `pairs`."""
    if not context.config.resolved_preset.mines_terms:
        no_terms = MinedTerms.create_empty(len(context.vocabulary))
        return CachedResult(pairs.key, TermSources(pairs.value, no_terms, None))

    def mine_corpus(runtime: Runtime) -> MinedTerms:
        classes = classify_words(context.shards, context.vocabulary)
        return mine_terms(corpus.occurrences.word_ids, context.vocabulary.counts, classes, runtime)

    mined = context.cache.run_stage("Mining terms", context.vocabulary_key, MinedTerms, mine_corpus)
    terms = remove_syntactic_terms(mined.value, pairs.value, data.pair_statistics, data.lemma_ids)
    if not len(terms):
        return CachedResult(f"{pairs.key} {mined.key}", TermSources(pairs.value, terms, None))
    observed = context.cache.run_stage(
        "Observed terms",
        [pairs.key, mined.key],
        PhraseContextVectors,
        lambda runtime: observe_terms(
            terms,
            corpus.occurrences.passages,
            corpus.encoder,
            corpus.context_map.value,
            context.config.seed,
            runtime,
        ),
    )
    return CachedResult(observed.key, TermSources(pairs.value, terms, observed.value))


def run_term_count_stage(
    context: TrainingContext, corpus: CorpusContexts, sources: CachedResult[TermSources]
) -> CachedResult[TermCounts]:
    """Count the literal, gapped and inflected occurrences of every term."""
    return context.cache.run_stage(
        "Term counts",
        sources.key,
        TermCounts,
        lambda runtime: count_terms(
            sources.value.sequences, corpus.occurrences, corpus.lemma_ids, runtime
        ),
    )


def run_term_vector_stage(
    context: TrainingContext,
    model: CachedResult[ModelData],
    sources: CachedResult[TermSources],
    counts: CachedResult[TermCounts],
) -> ModelData:
    """Return `model`, whose key identifies its tensors and self-checks, with its term table."""
    if not len(sources.value.sequences):
        return model.value
    table = context.cache.run_stage(
        "Phrase vectors",
        [model.key, counts.key],
        TermTable,
        lambda runtime: estimate_term_table(model.value, sources.value, counts.value, runtime),
    )
    return replace(model.value, terms=table.value)
