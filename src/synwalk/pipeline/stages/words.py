"""The stages that give each word a vector."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from synwalk.cooccurrence.sparse import CsrCounts
from synwalk.cooccurrence.words import count_word_cooccurrences
from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.corpus.subsample import NO_PAIRS_MESSAGE, compute_keep_probabilities, subsample_words
from synwalk.errors import InputError
from synwalk.model.data import ModelData
from synwalk.model.metadata import ModelMetadata
from synwalk.model.verdict import MIN_RELIABLE_WORD_COUNT
from synwalk.pipeline.cache import CachedResult
from synwalk.pipeline.context import TrainingContext
from synwalk.pipeline.stages.base_model import BaseModel, align_word_model, check_corpus_tokenizer
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_inverse_norms
from synwalk.words.alignment import make_initial_vectors
from synwalk.words.families import WordFamilies, blend_word_families, find_word_families
from synwalk.words.pretrained import PretrainedVectors
from synwalk.words.registry import get_word_trainer
from synwalk.words.scale import compute_randwalk_scale, has_randwalk_scale
from synwalk.words.settings import WORD_OPTION_NAMES, WordSettings
from synwalk.words.trainer import TokenStream, WordTrainer, WordVectors

_MIN_PRETRAINED_COVERAGE = 0.5
_SCAN_BLOCK_TOKENS = 1 << 16
_ZERO_VECTOR_INVERSE_NORM = 1e20


@dataclass(frozen=True)
class _WordTable:
    """The words of the model being built: the corpus's vocabulary, then any others.

    Attributes:
        key: The cache key of `vectors`.
        words: The normalized words.
        vectors: (len(words), dim) float32.
        metadata: The context's, with the settings and losses of `vectors`.
    """

    key: str
    words: list[str]
    vectors: Array
    metadata: ModelMetadata


def build_word_model(
    context: TrainingContext,
    pretrained: CachedResult[PretrainedVectors] | None,
    base: BaseModel | None = None,
) -> tuple[CachedResult[ModelData], float]:
    """Return a model of words alone, and the factor that converts it to RAND-WALK's scale."""
    vocabulary, config = context.vocabulary, context.config
    if base:
        check_corpus_tokenizer(base, context)
    table = (
        _select_pretrained(context, pretrained) if pretrained else _train_word_table(context, base)
    )
    arrays = {
        "counts": vocabulary.counts,
        "rare_hashes": vocabulary.rare_hashes,
        "rare_counts": vocabulary.rare_counts,
    }
    family_weight = float(table.metadata.settings.get("share_forms") or 0)
    if family_weight or config.relations:
        arrays["lemma_ids"] = _run_family_stage(context, table)
    if family_weight:
        vectors = blend_word_families(
            table.vectors, arrays["lemma_ids"], vocabulary.counts, family_weight
        )
        table = replace(table, key=f"{table.key} {family_weight}", vectors=vectors)

    data = ModelData.from_words(table.metadata, table.words, table.vectors, **arrays)
    model = CachedResult(table.key, data)
    if base:
        model = align_word_model(base, model)

    # Aligned vectors have the scale of the base model's trainer.
    scale_model = (base.data if base else data).metadata.word_model
    corpus_vectors = model.value.vectors[: len(vocabulary)]
    if config.relations and config.rescale and not has_randwalk_scale(scale_model):
        return _add_randwalk_scales(context, model)
    return model, compute_randwalk_scale(scale_model, corpus_vectors)


def resolve_word_settings(context: TrainingContext) -> WordSettings:
    """Return the word trainer's defaults for this corpus, overridden by the user's options."""
    config, vocabulary = context.config, context.vocabulary
    trainer = _select_trainer(context)
    dim = config.resolve_dim(vocabulary.token_count)
    defaults = trainer.make_settings(dim, config.seed, config.window)
    defaults = trainer.adapt_settings(defaults, vocabulary.token_count, len(vocabulary))
    overrides = {
        name: value for name in WORD_OPTION_NAMES if (value := getattr(config, name)) is not None
    }
    return replace(defaults, **overrides)


def run_word_count_stage(
    context: TrainingContext, settings: WordSettings
) -> CachedResult[CsrCounts]:
    """Count word co-occurrences with the `window`, `weighting` and `subsample` of `settings`."""
    word_counts = context.vocabulary.counts

    def count_cooccurrences(runtime: Runtime) -> CsrCounts:
        probabilities = compute_keep_probabilities(word_counts, settings.subsample)
        rng = np.random.default_rng(settings.seed)
        word_ids = subsample_words(_load_word_ids(context), probabilities, rng, runtime)
        counts = count_word_cooccurrences(
            word_ids, len(word_counts), settings.window, settings.weighting, runtime
        )
        if not len(counts.values):
            raise InputError(NO_PAIRS_MESSAGE)
        return counts

    subsampling = [settings.subsample, settings.seed] if settings.subsample else None
    inputs = [context.vocabulary_key, settings.window, settings.weighting, subsampling]
    return context.cache.run_stage("Word counts", inputs, CsrCounts, count_cooccurrences)


def _select_trainer(context: TrainingContext) -> WordTrainer[Any]:
    config = context.config
    return get_word_trainer(config.words, config.device, config.objective)


def _select_pretrained(
    context: TrainingContext, pretrained: CachedResult[PretrainedVectors]
) -> _WordTable:
    """Without a `min_count`, the file's other words follow those of the corpus."""
    vocabulary = context.vocabulary
    words = vocabulary.unpack_words()
    if not vocabulary.min_count:
        words = list(dict.fromkeys([*words, *pretrained.value.row_by_word]))
    vectors = pretrained.value.select_vectors(words)
    coverage = vocabulary.counts.sum() / vocabulary.token_count
    if coverage < _MIN_PRETRAINED_COVERAGE and not context.config.preset:
        context.runtime.notices.emit_notice(
            f"Only {coverage:.0%} of the corpus's running words have a vector."
        )
    metadata = context.metadata.add_settings(words="pretrained", dim=vectors.shape[1])
    return _WordTable(pretrained.key + context.vocabulary_key, words, vectors, metadata)


def _train_word_table(context: TrainingContext, base: BaseModel | None) -> _WordTable:
    vocabulary, runtime = context.vocabulary, context.runtime
    if vocabulary.token_count < MIN_RELIABLE_WORD_COUNT and not (base or context.config.teacher):
        runtime.notices.emit_notice(
            f"The corpus has only {vocabulary.token_count:,} words: too small to trust. Under "
            f"about {MIN_RELIABLE_WORD_COUNT:,}, neighbours are largely chance. A `teacher`, such "
            "as sentence-transformers/all-MiniLM-L6-v2, adds knowledge of the general language."
        )
    trainer, settings = _select_trainer(context), resolve_word_settings(context)
    runtime.memory.check_capacity(
        trainer.estimate_memory(len(vocabulary), settings),
        f"A model of {len(vocabulary):,} words of dimension {settings.dim}",
    )
    result = _run_trainer_stage(context, "Word vectors", trainer, settings, base)
    applicable_names = trainer.get_applicable_options(settings.objective)
    metadata = context.metadata.add_settings(
        words=context.config.words,
        dim=settings.dim,
        **{name: getattr(settings, name) for name in WORD_OPTION_NAMES if name in applicable_names},
    )
    metadata = replace(metadata, losses=tuple(result.value.losses))
    return _WordTable(result.key, vocabulary.unpack_words(), result.value.vectors, metadata)


def _run_trainer_stage(
    context: TrainingContext,
    title: str,
    trainer: WordTrainer[Any],
    settings: WordSettings,
    base: BaseModel | None = None,
) -> CachedResult[WordVectors]:
    settings = replace(settings, share_forms=0)  # applied later, so not part of the cache key
    word_counts = context.vocabulary.counts
    base_vectors = base.select_vectors(context.vocabulary.unpack_words()) if base else None
    counts = run_word_count_stage(context, settings) if trainer.data_type is CsrCounts else None

    def fit_vectors(runtime: Runtime) -> WordVectors:
        data = counts.value if counts else TokenStream(_load_word_ids(context), word_counts)
        initial = make_initial_vectors(base_vectors, len(word_counts)) if base_vectors else None
        return trainer.fit(data, settings, runtime, initial)

    cache_tag = trainer.get_cache_tag(context.runtime)
    inputs = [
        context.vocabulary_key,
        type(trainer).__name__,
        cache_tag,
        settings,
        base and base.key,
    ]
    return context.cache.run_stage(title, inputs, WordVectors, fit_vectors)


def _run_family_stage(context: TrainingContext, table: _WordTable) -> Array:
    """Return the lemma id of each word of the corpus's vocabulary."""
    size = len(context.vocabulary)
    families = context.cache.run_stage(
        "Word families",
        table.key,
        WordFamilies,
        lambda _: find_word_families(table.words[:size], table.vectors[:size]),
    )
    return families.value.lemma_ids


def _add_randwalk_scales(
    context: TrainingContext, model: CachedResult[ModelData]
) -> tuple[CachedResult[ModelData], float]:
    """Give each word its RAND-WALK norm inside the tensors (Frandsen and Ge, section 5.3).

    Returns:
        The model with its `scales`, and the median ratio of the norms, which those leave out.
    """
    data, config = model.value, context.config
    trainer = get_word_trainer("randwalk")
    settings = trainer.make_settings(data.vectors.shape[1], config.seed, config.window)
    randwalk = _run_trainer_stage(context, "RAND-WALK norms", trainer, settings)
    inverse_norms = compute_inverse_norms(data.vectors[: len(context.vocabulary)])
    inverse_norms = np.where(inverse_norms < _ZERO_VECTOR_INVERSE_NORM, inverse_norms, 0)
    ratios = inverse_norms / compute_inverse_norms(randwalk.value.vectors)
    median_ratio = float(np.median(ratios))
    scales = np.ones_like(data.scales)
    scales[: len(ratios)] = ratios / median_ratio
    data = replace(data, metadata=data.metadata.add_settings(rescale=True), scales=scales)
    return CachedResult(model.key + randwalk.key, data), median_ratio


def _load_word_ids(context: TrainingContext) -> Array:
    """Return `context.word_ids`; raise InputError unless two different words are adjacent."""
    word_ids = context.word_ids
    for start in range(0, len(word_ids), _SCAN_BLOCK_TOKENS):
        block = word_ids[start : start + _SCAN_BLOCK_TOKENS + 1]
        left, right = block[:-1], block[1:]
        if np.any((left != right) & (left != BOUNDARY_ID) & (right != BOUNDARY_ID)):
            return word_ids
    raise InputError(
        "The corpus is too small: no two different vocabulary words share a document. Add text or "
        "lower `min_count`. (From Python, name several files as Paths, not strings.)"
    )
