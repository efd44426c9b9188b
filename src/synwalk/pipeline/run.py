"""One training run: the stages in order, from a corpus to a saved model."""

import errno
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from synwalk.config import TrainingConfig
from synwalk.errors import NoticeLog, OptionError, OutputError, TrainingError
from synwalk.model.data import ModelData
from synwalk.model.directory import check_output_directory
from synwalk.model.serialization import save_model_data
from synwalk.parsing.pairs import PairExtractor
from synwalk.pipeline.cache import CachedResult, StageCache
from synwalk.pipeline.cleaning import log_work_directory
from synwalk.pipeline.context import TrainingContext
from synwalk.pipeline.corpus_records import CorpusRecord, compute_model_id, save_corpus_record
from synwalk.pipeline.stages.base_model import (
    BaseModel,
    align_word_model,
    inherit_phrases,
    make_document_prior,
    open_base_model,
)
from synwalk.pipeline.stages.documents import run_document_stage
from synwalk.pipeline.stages.pairs import create_pair_extractor, run_pair_stage
from synwalk.pipeline.stages.phrases import run_phrase_stages
from synwalk.pipeline.stages.reading import Corpus, open_corpus, read_corpus
from synwalk.pipeline.stages.subwords import run_subword_stage
from synwalk.pipeline.stages.synonyms import run_synonym_stage
from synwalk.pipeline.stages.teacher import run_teacher_word_stages
from synwalk.pipeline.stages.teacher_terms import run_teacher_term_stages
from synwalk.pipeline.stages.words import build_word_model
from synwalk.pipeline.work_directory import (
    SCRATCH,
    check_work_directory,
    resolve_work_directory,
    use_work_directory,
)
from synwalk.query.model import Model, load
from synwalk.runtime.device import open_device
from synwalk.runtime.executor import Executor, count_available_cores
from synwalk.runtime.memory import MemoryBudget
from synwalk.runtime.progress import ProgressCallback
from synwalk.runtime.runtime import Runtime
from synwalk.teacher.transformer import Teacher, open_teacher
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.array_files import compute_checksum
from synwalk.utils.download import open_local_copy
from synwalk.utils.files import compute_file_digest
from synwalk.utils.locks import lock_directory
from synwalk.words.pretrained import PretrainedVectors, read_pretrained

_DISK_FULL_ERRNOS = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_PRETRAINED_VECTOR_COPIES = 6
_SPACY_BYTES = 1_000_000_000  # with a large pipeline
_TEACHER_BYTES = 1_500_000_000  # PyTorch, a small transformer and its embeddings


def run_training(
    corpus: Corpus, output: Path, config: TrainingConfig, progress: ProgressCallback | None
) -> Model:
    """Check every input, run the stages, save the model in `output`, and open it."""
    work_directory = resolve_work_directory(output, config.work)
    with _report_file_errors(work_directory):
        _check_directories(output, work_directory)
        source = open_corpus(corpus)
        normalizer = config.create_normalizer()
        memory = MemoryBudget(work_directory / SCRATCH, config.memory)
        memory.check_capacity(0, "Any run")
        if config.parser.startswith("spacy:"):
            memory.check_capacity(_SPACY_BYTES, "A run with spaCy")
        device = open_device(config.device)
        extractor = create_pair_extractor(config.parser, device) if config.relations else None
        notices = NoticeLog()
        pretrained = _read_pretrained_vectors(config, normalizer, memory, notices)
        if base := open_base_model(config, normalizer, memory):
            config = replace(config, dim=base.data.vectors.shape[1])
        teacher = None
        if config.teacher is not None:
            memory.check_capacity(_TEACHER_BYTES, "A run with a teacher")
            teacher = open_teacher(config.teacher, device)

        with use_work_directory(work_directory), _create_executor(config, memory) as executor:
            cache = StageCache(
                work_directory, Runtime(executor, memory, device, notices=notices), progress
            )
            shards = read_corpus(source, config, cache)
            allowed_words = None
            if pretrained:
                words: Container[str] = pretrained.value.row_by_word
                allowed_words = CachedResult(pretrained.key, words)
            context = TrainingContext(config, cache, shards, normalizer, allowed_words)
            data = _run_model_stages(context, extractor, pretrained, base, teacher)
            return _save_model(context, data, output)


def _run_model_stages(
    context: TrainingContext,
    extractor: PairExtractor | None,
    pretrained: CachedResult[PretrainedVectors] | None,
    base: BaseModel | None,
    teacher: Teacher | None,
) -> ModelData:
    """Run every stage after the vocabulary."""
    word_model, randwalk_scale = build_word_model(context, pretrained, base)
    context.release_word_ids()
    prior = None
    if teacher:
        teacher_words = run_teacher_word_stages(context, teacher, word_model)
        word_model, prior = teacher_words.model, teacher_words.document_prior
        if base:
            word_model = align_word_model(base, word_model)
    data = word_model.value
    if extractor:
        pairs = run_pair_stage(context.shard_results, extractor, context.cache)
        context.result_keys["pairs"] = [result.key for result in pairs]
        data = run_phrase_stages(context, pairs, word_model, randwalk_scale)
        if teacher:
            data = run_teacher_term_stages(context, teacher, teacher_words, data)
        if base:
            data = inherit_phrases(base, data, context.runtime)
    # A run of words alone skips documents and synonyms, which can take longer than its vectors.
    is_words_only = not (extractor or teacher or (base and base.data.documents))
    has_retrieval_stages = context.config.preset is None and not is_words_only
    if has_retrieval_stages:
        if base and (base.data.documents or not teacher):
            prior = make_document_prior(base, word_model.value)
        data = replace(data, documents=run_document_stage(context, word_model, prior))
    # `joint` retrains the word vectors together with the tensors.
    final_key = compute_checksum(data.vectors) if context.config.joint else word_model.key
    data = replace(data, subwords=run_subword_stage(context, CachedResult(final_key, data)))
    if has_retrieval_stages:
        data = replace(data, synonyms=run_synonym_stage(context, data))
    default_method = "posterior" if len(data.terms) else "additive"
    if data.tensors:
        default_method = context.config.resolved_preset.default_method or default_method
    notices = tuple(context.runtime.notices.messages)
    return replace(
        data, metadata=replace(data.metadata, default_method=default_method, notices=notices)
    )


def _save_model(context: TrainingContext, data: ModelData, output: Path) -> Model:
    """Save and open the model, then link it to its corpus and delete obsolete results."""
    with lock_directory(output):
        save_model_data(data, output)
        model = load(output)
    model_id = compute_model_id(model.metadata)
    tasks = context.cache.list_used_tasks()
    record = CorpusRecord(str(output.resolve()), model_id, context.result_keys, tasks)
    save_corpus_record(context.cache.directory, record)
    log_work_directory(model_id, output, context.cache.directory)
    return model


def _check_directories(output: Path, work_directory: Path) -> None:
    check_output_directory(output)
    if work_directory.resolve().is_relative_to(output.resolve()):
        raise OptionError("`work` must be outside the model directory, which holds no corpus text.")
    check_work_directory(work_directory)


@contextmanager
def _report_file_errors(work_directory: Path) -> Iterator[None]:
    """Raise TrainingError for a failure on synwalk's own files."""
    try:
        yield
    except (OSError, OutputError) as caught:
        error = caught if isinstance(caught, OSError) else caught.__cause__
        if not isinstance(error, OSError):
            raise
        is_disk_full = error.errno in _DISK_FULL_ERRNOS
        if error.filename is None and not is_disk_full:
            raise  # from the caller's iterable
        remedy = " Free some space, and run the same command to resume." if is_disk_full else ""
        raise TrainingError(
            f"{error.filename or work_directory}: {error.strerror}.{remedy}"
        ) from error


def _create_executor(config: TrainingConfig, memory: MemoryBudget) -> Executor:
    thread_count = memory.limit_thread_count(config.threads or count_available_cores())
    if config.scheduler is None:
        return Executor(thread_count)
    from synwalk.runtime.cluster import DaskExecutor  # Dask is optional

    assert memory.scratch_directory is not None
    return DaskExecutor(thread_count, memory.scratch_directory, config.scheduler)


def _read_pretrained_vectors(
    config: TrainingConfig, normalizer: TokenNormalizer, memory: MemoryBudget, notices: NoticeLog
) -> CachedResult[PretrainedVectors] | None:
    if config.vectors is None:
        return None
    with open_local_copy(config.vectors) as path:
        if path.is_file():  # in any format, the vectors take over a third of the file's size
            min_bytes = path.stat().st_size * _PRETRAINED_VECTOR_COPIES / 3
            memory.check_capacity(min_bytes, f"Reading {path}")
        pretrained = read_pretrained(path, normalizer, notices.emit_notice)
        digest = compute_file_digest(path)
    model_bytes = pretrained.vectors.nbytes * _PRETRAINED_VECTOR_COPIES
    memory.check_capacity(model_bytes, f"A model with the vectors of {path}")
    dim = pretrained.vectors.shape[1]
    if config.dim not in (None, dim):
        raise OptionError(f"`dim` is {config.dim}, but {path} has dimension {dim}.")
    config.check_dense_dim(dim)
    return CachedResult(digest, pretrained)
