"""Which of a work directory's tasks each model was trained from."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from synwalk.errors import emit_warning
from synwalk.model.metadata import ModelMetadata
from synwalk.model.schema import encode_metadata
from synwalk.pipeline.work_directory import CORPORA, INDEXES, delete_tasks
from synwalk.utils.output import write_atomically

_LAYOUT_VERSION = 2  # raise it when shards, the vocabulary or pairs are stored differently


@dataclass(frozen=True)
class CorpusRecord:
    """The link from one model directory to its cached corpus.

    Attributes:
        model_path: The absolute path at which the model was saved.
        model_id: From `compute_model_id`. Corpora that differ only in their documents' fields or
            file names give the same model, so the id alone does not identify a corpus.
        result_keys: For the "tokens", "vocabulary" and "pairs" stages, the keys of the results.
        tasks: "stage/hash" for every task of the run.
    """

    model_path: str
    model_id: str
    result_keys: dict[str, list[str]]
    tasks: list[str]

    @property
    def index_id(self) -> str:
        """Identifies the model together with its corpus."""
        return _hash_text(json.dumps([self.model_id, self.result_keys]))


def compute_model_id(metadata: ModelMetadata) -> str:
    """Return a hash of the model's settings, corpus fingerprint and losses."""
    return _hash_text(json.dumps(encode_metadata(metadata) | {"version": None}, sort_keys=True))


def iter_corpus_records(work_directory: Path) -> Iterator[CorpusRecord]:
    """Yield the records of the current layout, skipping any that are damaged."""
    for path in sorted((work_directory / CORPORA).glob(f"{_LAYOUT_VERSION}-*.json")):
        try:
            record = CorpusRecord(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            continue
        yield record


def save_corpus_record(work_directory: Path, record: CorpusRecord) -> None:
    """Replace the record of the model's path, and delete the results that no model uses now.

    This removes the text of documents that have left the corpus. The caller holds the lock.
    """
    name = f"{_LAYOUT_VERSION}-{_hash_text(record.model_path)}.json"
    with write_atomically(work_directory / CORPORA / name) as file:
        file.write(json.dumps(asdict(record)).encode())
    records = list(iter_corpus_records(work_directory))
    index_ids = {record.index_id for record in records}
    try:
        delete_tasks(work_directory, keep={task for record in records for task in record.tasks})
        with suppress(FileNotFoundError):
            for index_directory in (work_directory / INDEXES).iterdir():
                if index_directory.is_dir() and index_directory.name not in index_ids:
                    shutil.rmtree(index_directory)
    except OSError as error:  # Windows refuses while another object maps a file
        emit_warning(
            f"Results of an earlier corpus remain in {work_directory}: {error.strerror}. "
            "The next training run, or `synwalk clean`, deletes them."
        )


def _hash_text(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]
