"""Read the corpus behind a saved model from its work directory."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from synwalk.corpus.shards import Shard
from synwalk.corpus.vocabulary import Vocabulary
from synwalk.errors import ModelError
from synwalk.model.metadata import ModelMetadata
from synwalk.parsing.pairs import ShardPairs
from synwalk.pipeline.corpus_records import CorpusRecord, compute_model_id, iter_corpus_records
from synwalk.pipeline.work_directory import INDEXES, resolve_work_directory
from synwalk.runtime.runtime import open_runtime
from synwalk.utils.locks import lock_directory
from synwalk.utils.records import DamagedRecordError, is_intact_record, open_record, save_record
from synwalk.utils.version import compute_code_version

if TYPE_CHECKING:
    from synwalk.cooccurrence.occurrences import PairOccurrences


class CorpusCache:
    """A model's tokens, vocabulary and pairs. Each array is verified on first access."""

    def __init__(
        self,
        model_path: Path | None,
        metadata: ModelMetadata,
        work: str | os.PathLike[str] | None = None,
    ) -> None:
        """Open the work directory `work` or, by default, the one beside `model_path`.

        Raises:
            ModelError: The directory does not hold this model's corpus.
        """
        if metadata.corpus is None:
            raise ModelError("A vector file has no corpus. Train a model for this operation.")
        if model_path is None and work is None:
            raise ModelError("This model has no directory. Name its work directory with `work`.")
        self._directory = resolve_work_directory(model_path or "", work)
        self._record = self._find_record(model_path, compute_model_id(metadata))
        self.shards = self.open_results("tokens", Shard)
        self.vocabulary = self.open_results("vocabulary", Vocabulary)[0]
        self.pairs = self.open_results("pairs", ShardPairs)

    @cached_property
    def pair_occurrences(self) -> "PairOccurrences":
        from synwalk.cooccurrence.occurrences import locate_pairs  # imports Numba

        pairs = self.pairs or [ShardPairs.create_empty()] * len(self.shards)
        with open_runtime() as runtime:
            return locate_pairs(self.shards, pairs, self.vocabulary, runtime)

    def open_results[T](self, stage: str, record_type: type[T]) -> list[T]:
        """Return the results of a stage of training; none if the run did not record that stage."""
        keys = self._record.result_keys.get(stage, [])
        directories = [self._directory / stage / key for key in keys]
        try:
            return [open_record(record_type, path, _make_damage_error) for path in directories]
        except DamagedRecordError as error:
            raise _make_damage_error(error) from None

    def open_index[T](
        self, name: str, inputs: object, record_type: type[T], build: Callable[[], T]
    ) -> T:
        """Return an index of this corpus, which is built once and kept in the work directory.

        A damaged index is an error once, and is then rebuilt. If the directory is read-only, the
        index is built in memory.

        Args:
            name: The index's name.
            inputs: JSON values on which it depends, besides the model and its corpus.
            record_type: A dataclass whose fields are arrays or JSON values.
            build: Computes the index.
        """
        key = hashlib.sha256(json.dumps([compute_code_version(), inputs]).encode()).hexdigest()
        path = self._directory / INDEXES / self._record.index_id / f"{name}-{key[:16]}"

        def discard_index(error: DamagedRecordError) -> ModelError:
            shutil.rmtree(path, ignore_errors=True)
            return ModelError(f"{error}. Repeat the query, which rebuilds this index.")

        try:
            return open_record(record_type, path, discard_index)
        except DamagedRecordError:
            pass
        with lock_directory(path, quiet=True):
            if not is_intact_record(path):
                index = build()
                try:
                    _save_index(index, path)
                except OSError:
                    return index
        return open_record(record_type, path, discard_index)

    def _find_record(self, model_path: Path | None, model_id: str) -> CorpusRecord:
        records = [
            record for record in iter_corpus_records(self._directory) if record.model_id == model_id
        ]
        if not records:
            exists = self._directory.is_dir()
            cause = "does not hold this model's corpus" if exists else "does not exist"
            raise ModelError(
                "This operation needs the corpus's text, which a model never holds, and the work "
                f"directory {self._directory} {cause}. Name the right one with `work`, or train "
                "again."
            )
        resolved_path = model_path and str(model_path.resolve())
        records = [record for record in records if record.model_path == resolved_path] or records
        if len({record.index_id for record in records}) > 1:
            paths = ", ".join(record.model_path for record in records)
            raise ModelError(
                f"{self._directory} holds several corpora that give this same model, saved as "
                f"{paths}. Open the model at its original path, or train again."
            )
        return records[0]


def _make_damage_error(error: DamagedRecordError) -> ModelError:
    return ModelError(f"{error}. Train again, which recomputes only the damaged results.")


def _save_index(index: object, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as staging:
        save_record(index, Path(staging, "index"))
        shutil.rmtree(path, ignore_errors=True)
        Path(staging, "index").rename(path)
