"""The stage that extracts syntactic pairs, and `synwalk.pairs`."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synwalk.config import TrainingConfig
from synwalk.corpus.casing import adapt_normalizer
from synwalk.corpus.shards import Shard, compute_first_document_ids
from synwalk.errors import OptionError, emit_warning
from synwalk.parsing.batched import BatchedCnnPairExtractor
from synwalk.parsing.builtin import CnnPairExtractor
from synwalk.parsing.pairs import PairExtractor, ShardPairs, TreePairExtractor
from synwalk.parsing.spacy_pipeline import SpacyPairExtractor
from synwalk.pipeline.cache import CachedResult, StageCache
from synwalk.pipeline.stages.reading import Corpus, CorpusSource, open_corpus, read_corpus
from synwalk.runtime.device import CPU, Device, open_device
from synwalk.runtime.progress import ProgressCallback, ProgressReporter
from synwalk.runtime.runtime import open_runtime
from synwalk.text.languages.en import ENGLISH
from synwalk.text.normalizer import TokenNormalizer
from synwalk.text.relations import NO_RELATION, RELATION_NAMES

_STAGE_TITLE = "Finding pairs"
_FOREIGN_NOTICE_FRACTION = 0.1


class Pair(NamedTuple):
    """One occurrence of a syntactic pair.

    Attributes:
        document: The index of its document, from 0.
        relation: The name of its relation.
        head: The syntactic head, as the vocabulary would spell it.
        dependent: The dependent, likewise.
    """

    document: int
    relation: str
    head: str
    dependent: str


def create_pair_extractor(parser: str, device: Device = CPU) -> PairExtractor:
    """Return the extractor that the `parser` option names. CoNLL-U always uses its own trees."""
    if parser.startswith("spacy:"):
        return SpacyPairExtractor(parser.removeprefix("spacy:"))
    skip_foreign_text = parser == "auto"
    if device.is_numpy:
        return CnnPairExtractor(ENGLISH, skip_foreign_text)
    return BatchedCnnPairExtractor(ENGLISH, skip_foreign_text, device)


def run_pair_stage(
    shard_results: Sequence[CachedResult[Shard]], extractor: PairExtractor, cache: StageCache
) -> list[CachedResult[ShardPairs]]:
    """Extract the pairs of each shard, and emit a notice about text that cannot be parsed."""
    shards = [result.value for result in shard_results]
    with cache.open_stage(_STAGE_TITLE) as runtime:
        runtime.progress.start_stage(sum(len(shard.tokens) for shard in shards))

        def extract_shard(shard: CachedResult[Shard]) -> CachedResult[ShardPairs]:
            shard_extractor = _select_extractor(shard.value, extractor)
            return cache.run_task(
                "pairs",
                [shard.key, shard_extractor.key],
                ShardPairs,
                lambda: [lambda: shard_extractor.extract_pairs(shard.value, runtime)],
            )[0]

        executor = runtime.executor
        results = list(executor.map_distributed(extract_shard, shard_results, threaded=True))
    foreign_token_count = sum(result.value.foreign_token_count for result in results)
    for message in _describe_unparsed_text(shards, extractor, foreign_token_count):
        cache.runtime.notices.emit_notice(message)
    return results


def pairs(
    corpus: Corpus,
    *,
    parser: str | None = None,
    format: str | None = None,
    text_field: str | None = None,
    encoding: str | None = None,
    documents: str | None = None,
    on_error: str | None = None,
    lowercase: bool | None = None,
    threads: int | None = None,
    device: str | None = None,
    progress: ProgressCallback | None = None,
) -> Iterator[Pair]:
    """Yield the syntactic pairs of a corpus, in order. An option that is None takes its default.

    Args:
        corpus: Files or documents, as for `train`.
        parser: "auto" (default) parses English sentences with the built-in parser, "builtin"
            parses all sentences with it, and "spacy:NAME" uses a spaCy pipeline.
        format: The files' format. Default: by suffix.
        text_field: The column of a table that holds the text. Default: "text".
        encoding: The files' encoding. Default: "utf-8".
        documents: A document in plain text: "paragraph" (default), "line" or "file".
        on_error: "error" (default) stops at invalid input; "skip" skips it and counts it.
        lowercase: Whether words are lower-cased. Default: True.
        threads: The number of threads. Default: one for each core.
        device: "cpu" (default) or "cuda".
        progress: Called with a `Progress` event as each stage advances.

    Returns:
        An iterator, which reads the corpus when it is first advanced.

    Raises:
        OptionError: An option is invalid.
        InputError: The corpus cannot be read.
    """
    options = dict(locals())
    del options["corpus"], options["progress"]
    config = TrainingConfig.from_overrides(options)
    if config.parser == "none":
        raise OptionError('`parser="none"` extracts no pairs. Use auto, builtin or spacy:NAME.')
    source = open_corpus(corpus)
    extractor = create_pair_extractor(config.parser, open_device(config.device))
    return _iter_corpus_pairs(source, extractor, config, progress)


def _iter_corpus_pairs(
    source: CorpusSource,
    extractor: PairExtractor,
    config: TrainingConfig,
    progress: ProgressCallback | None,
) -> Iterator[Pair]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work_directory:
        with open_runtime(config.threads) as runtime:
            cache = StageCache(Path(work_directory), runtime, progress)
            shards = [result.value for result in read_corpus(source, config, cache)]
        normalizer = adapt_normalizer(config.create_normalizer(), shards)
        reporter = ProgressReporter(_STAGE_TITLE, progress)
        reporter.start_stage(sum(len(shard.tokens) for shard in shards))
        foreign_token_count = 0
        for shard, first_document in zip(shards, compute_first_document_ids(shards), strict=True):
            # The runtime limits BLAS threads, so it must be closed while the caller runs.
            with open_runtime(config.threads) as runtime:
                shard_pairs = _select_extractor(shard, extractor).extract_pairs(
                    shard, replace(runtime, progress=reporter)
                )
            foreign_token_count += shard_pairs.foreign_token_count
            yield from _iter_shard_pairs(shard, shard_pairs, first_document, normalizer)
        for message in _describe_unparsed_text(shards, extractor, foreign_token_count):
            emit_warning(message)


def _iter_shard_pairs(
    shard: Shard, shard_pairs: ShardPairs, first_document: int, normalizer: TokenNormalizer
) -> Iterator[Pair]:
    """Yield the pairs whose two tokens are both words."""
    words = normalizer.normalize_tokens(shard.unpack_types())
    documents = np.searchsorted(shard.documents, shard_pairs.dependents, "right") - 1
    rows = zip(
        (first_document + documents).tolist(),
        shard_pairs.relations.tolist(),
        shard.tokens[shard_pairs.heads].tolist(),
        shard.tokens[shard_pairs.dependents].tolist(),
        strict=True,
    )
    for document, relation, head_type, dependent_type in rows:
        if (head := words[head_type]) and (dependent := words[dependent_type]):
            yield Pair(document, RELATION_NAMES[relation], head, dependent)


def _select_extractor(shard: Shard, text_extractor: PairExtractor) -> PairExtractor:
    return text_extractor if shard.relations is None else TreePairExtractor()


def _describe_unparsed_text(
    shards: Sequence[Shard], extractor: PairExtractor, foreign_token_count: int
) -> Iterator[str]:
    """Yield a notice for CoNLL-U without usable trees, and for text in another language."""
    tree_relations = [shard.relations for shard in shards if shard.relations is not None]
    if tree_relations and all(np.all(relations == NO_RELATION) for relations in tree_relations):
        yield "The CoNLL-U input has no pairs: it has no trees, or labels of another scheme."
    foreign_fraction = foreign_token_count / sum(len(shard.tokens) for shard in shards)
    if isinstance(extractor, CnnPairExtractor) and foreign_fraction >= _FOREIGN_NOTICE_FRACTION:
        finding = f"About {foreign_fraction:.0%} of the text is not {extractor.language.name}"
        if extractor.skip_foreign_text:
            yield (
                f"{finding}, so it yields no syntactic pairs. To parse it, pass "
                '`parser="spacy:NAME"` for its language, or CoNLL-U files.'
            )
        else:
            yield (
                f"{finding}, so the built-in parser's pairs in it are unreliable. Pass "
                '`parser="auto"`, `parser="spacy:NAME"` for its language, or CoNLL-U files.'
            )
