"""The stage that turns a corpus into the token store."""

import hashlib
import os
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from synwalk.config import TrainingConfig
from synwalk.corpus.documents import DocumentChunk, batch_chunks
from synwalk.corpus.readers.base import (
    CorpusFile,
    FileKind,
    ReadContext,
    ReadOptions,
    ShardBuilder,
    SkippedInput,
)
from synwalk.corpus.readers.objects import open_objects
from synwalk.corpus.readers.registry import get_reader
from synwalk.corpus.readers.resolver import CorpusFileResolver, check_names_exist
from synwalk.corpus.shards import Shard
from synwalk.errors import InputError, OptionError
from synwalk.pipeline.cache import CachedResult, StageCache
from synwalk.pipeline.work_directory import check_disk_space
from synwalk.runtime.runtime import Runtime
from synwalk.utils.files import PathLike, compute_file_digest, get_format_suffix, probe_expansion
from synwalk.utils.frames import is_iterable_source, iterate_values

Corpus = PathLike | Iterable[Any]
_GROUP_BYTES = 2 << 20
_MAX_UNGROUPED_FILES = 32
_MAX_PATH_LENGTH = 4096


class CorpusSource(NamedTuple):
    """Names of files or, if there are none, documents."""

    names: list[str]
    items: Iterator[Any] = iter(())


@dataclass(frozen=True)
class _ReadResult:
    shards: list[CachedResult[Shard]]
    skipped: SkippedInput


def open_corpus(corpus: Corpus) -> CorpusSource:
    """Check that `corpus` names existing files or has documents, reading as little as possible.

    Raises:
        InputError: It is empty, of an unsupported type, or names a missing file.
    """
    if isinstance(corpus, str | os.PathLike):
        name = os.fspath(corpus)
        if not name or "\n" in name or len(name) > _MAX_PATH_LENGTH:
            raise InputError(
                "A single string names a file or directory. Put text in a list: [text]."
            )
        check_names_exist([name])
        return CorpusSource([name])
    if isinstance(corpus, bytes | set | frozenset | dict) or not is_iterable_source(corpus):
        raise InputError(
            "`corpus` must be a path, a table, or a sequence of paths, strings or lists of tokens; "
            f"got {type(corpus).__name__}."
        )
    items = iterate_values(corpus)
    head = list(islice(items, 1))
    if not head:
        raise InputError("The corpus is empty: it has no documents.")
    if not isinstance(head[0], os.PathLike):
        return CorpusSource([], chain(head, items))
    names = [os.fspath(path) for path in chain(head, items)]
    check_names_exist(names)
    return CorpusSource(names)


def read_corpus(
    source: CorpusSource, config: TrainingConfig, cache: StageCache
) -> list[CachedResult[Shard]]:
    """Tokenize a corpus into shards, and emit a notice for each kind of input that was skipped.

    Raises:
        InputError: The corpus is empty, malformed or ambiguous.
        OptionError: `text_field` is set but no file is a table, or the disk is too small.
    """
    options = ReadOptions(
        **{field.name: getattr(config, field.name) for field in fields(ReadOptions)}
    )
    with cache.open_stage("Reading") as runtime, cache.open_scratch_directory() as scratch:
        if source.names:
            files = CorpusFileResolver(scratch, options, runtime.notices).resolve_names(
                source.names
            )
            result = _read_files(files, options, cache, runtime)
            location = f" in {files[0].path}" + (" or the other files" if files[1:] else "")
        else:
            result, location = _read_objects(source.items, options, cache, runtime), ""
    if not any(len(shard.value.tokens) for shard in result.shards):
        raise InputError(f"The corpus is empty: there is no text{location}.")
    for notice in result.skipped.format_notices():
        cache.runtime.notices.emit_notice(notice)
    return result.shards


def _read_files(
    files: list[CorpusFile], options: ReadOptions, cache: StageCache, runtime: Runtime
) -> _ReadResult:
    formats = {file.format for file in files}
    if options.text_field and all(get_reader(name).kind != FileKind.TABLE for name in formats):
        raise OptionError(
            f"`text_field` applies to tables, and {files[0].path} is read as {files[0].format}. "
            "Set `format` to its real format."
        )
    if "text" not in formats:
        _report_unused_options(options, ["documents"], "plain-text files", runtime)
    check_disk_space(cache.directory, sum(map(_estimate_text_bytes, files)))
    runtime.progress.start_stage(sum(file.size for file in files))
    groups = _group_files(files)
    threaded = len(groups) < runtime.executor.thread_count  # one file's shards share the threads
    read = partial(_read_group, options=options, cache=cache, runtime=runtime, threaded=threaded)
    total = _ReadResult([], SkippedInput())
    for result in runtime.executor.map_distributed(read, groups, threaded):
        total.shards.extend(result.shards)
        total.skipped.merge_counts(result.skipped)
    return total


def _estimate_text_bytes(file: CorpusFile) -> float:
    """Return a low estimate of the size of a file's running text."""
    is_compressed = get_format_suffix(file.path) != file.path.suffix.lower()
    return file.size * (3 if is_compressed else 1) * (1 if file.format == "text" else 0.1)


def _group_files(files: Sequence[CorpusFile]) -> list[list[CorpusFile]]:
    """Group consecutive small files of one format, so that they share a task and a shard.

    Whether a group ends at a file depends on that file alone, so adding a file invalidates the
    cached result of only its own group.
    """
    groups: list[list[CorpusFile]] = []
    is_group_closed = True
    for file in files:
        is_alone = file.size >= _GROUP_BYTES // 2 or len(files) <= _MAX_UNGROUPED_FILES
        if is_group_closed or is_alone or groups[-1][0].format != file.format:
            groups.append([])
        groups[-1].append(file)
        is_group_closed = is_alone or zlib.crc32(os.fsencode(file.name)) % _GROUP_BYTES < file.size
    return groups


def _read_group(
    files: list[CorpusFile],
    options: ReadOptions,
    cache: StageCache,
    runtime: Runtime,
    threaded: bool,
) -> _ReadResult:
    reader = get_reader(files[0].format)
    counts: list[SkippedInput] = []  # filled when a pass over the files completes

    def plan_shards() -> Iterator[ShardBuilder]:
        for file in files:
            probe_expansion(file.path)
        context = ReadContext(options, runtime.progress.report_progress)
        yield from reader.plan_shards(files, context)
        counts.append(context.skipped)

    def count_skipped() -> SkippedInput:
        if not counts:  # the shards were cached but the counts were lost
            deque(plan_shards(), maxlen=0)
        return counts[0]

    digests = [(file.name, compute_file_digest(file.path)) for file in files]
    inputs = [digests, files[0].format, options]
    shards = cache.run_task("tokens", inputs, Shard, plan_shards, threaded)
    (skipped,) = cache.run_task("skipped-input", inputs, SkippedInput, lambda: [count_skipped])
    return _ReadResult(shards, skipped.value)


def _read_objects(
    items: Iterator[Any], options: ReadOptions, cache: StageCache, runtime: Runtime
) -> _ReadResult:
    context = ReadContext(options)
    corpus = open_objects(items, context)
    _report_unused_options(options, ["format", "encoding", "documents"], "files", runtime)
    if not corpus.has_rows:
        _report_unused_options(options, ["text_field"], "tables", runtime)
    shards = []
    for batch in batch_chunks(corpus.chunks):
        runtime.progress.report_progress(sum(len(chunk.text) for chunk in batch))
        inputs = [corpus.build_shard.__name__, _hash_chunks(batch)]
        builders = [partial(corpus.build_shard, batch)]
        shards += cache.run_task("tokens", inputs, Shard, builders.copy)
    return _ReadResult(shards, context.skipped)


def _hash_chunks(chunks: list[DocumentChunk]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(f"{chunk.starts_document:d}{chunk.metadata_json}\0{chunk.text}\0".encode())
    return digest.hexdigest()


def _report_unused_options(
    options: ReadOptions, names: list[str], scope: str, runtime: Runtime
) -> None:
    for name in names:
        if getattr(options, name) != getattr(ReadOptions(), name):
            runtime.notices.emit_notice(f"`{name}` applies only to {scope}, and had no effect.")
