"""`synwalk.clean`, and the per-user log through which it finds a model's work directories.

A model holds no local paths, so the log is in the user's state directory: one small file for each
model, with the paths at which it was trained.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from synwalk.errors import Error, OptionError, OutputError
from synwalk.model.serialization import load_metadata
from synwalk.pipeline.corpus_records import compute_model_id, iter_corpus_records
from synwalk.pipeline.work_directory import (
    check_work_directory,
    delete_work_directory,
    is_work_directory,
    resolve_work_directory,
)
from synwalk.utils.locks import lock_directory
from synwalk.utils.output import write_atomically

type Locations = dict[str, list[str]]
"""From a model's path to its work directories. The list is empty once they have been cleaned."""


def clean(model: str | os.PathLike[str], *, work: str | os.PathLike[str] | None = None) -> int:
    """Delete a model's work directory, which holds the text of its corpus.

    The model stays, as does every file in the work directory that synwalk did not write.

    Args:
        model: The model directory, or the work directory itself. A model that was moved, or was
            trained with `work`, is traced to its work directory.
        work: The work directory, if it was moved or another user trained the model.

    Returns:
        The number of bytes freed.

    Raises:
        OptionError: No work directory was found, so the corpus's text may remain somewhere.
        OutputError: A file could not be deleted.
    """
    model_path = Path(model).resolve()
    cleaned_paths: list[str]
    if work is None and is_work_directory(model_path):
        directories, cleaned_paths = [model_path], []
    elif work is None:
        directories, cleaned_paths = _find_work_directories(model_path)
    elif Path(work).exists():
        check_work_directory(Path(work))
        directories, cleaned_paths = [Path(work)], []
    else:
        raise OptionError(f"{work}: no such directory.")
    if not directories and not cleaned_paths:
        raise OptionError(
            f"Nothing was deleted: no work directory of {model} was found. If it was moved, or "
            "another user trained the model, name it with `work`."
        )
    try:
        return sum(map(_clean_directory, filter(is_work_directory, directories)))
    except OSError as error:
        raise OutputError(f"{error.filename}: {error.strerror}.") from error


def log_work_directory(model_id: str, model_path: Path, work_directory: Path) -> None:
    """Record where a model was trained. Without a writable state directory, `clean` must ask."""
    with suppress(OSError, OutputError), lock_directory(_locate_log(model_id), quiet=True):
        locations = _read_log(model_id)
        known = locations.get(str(model_path.resolve()), [])
        locations[str(model_path.resolve())] = sorted({*known, str(work_directory.resolve())})
        _write_log(model_id, locations)


def _find_work_directories(model_path: Path) -> tuple[list[Path], list[str]]:
    """Return the model's existing work directories, and its logged paths that are already clean."""
    default_directory = resolve_work_directory(model_path, None)
    directories = [default_directory] if is_work_directory(default_directory) else []
    if not model_path.exists() and not directories:
        raise OptionError(f"{model_path}: no such directory.")
    model_id = _read_model_id(model_path)
    locations = _read_log(model_id) if model_id else {}
    if str(model_path) in locations:
        origins = [str(model_path)]
    elif directories:
        origins = []
    else:  # the model was moved here from a path that no longer has it
        origins = [path for path in locations if _read_model_id(Path(path)) != model_id]
    for directory in (Path(name) for origin in origins for name in locations[origin]):
        if any(record.model_id == model_id for record in iter_corpus_records(directory)):
            directories.append(directory)
    return directories, [origin for origin in origins if not locations[origin]]


def _clean_directory(directory: Path) -> int:
    """Delete one work directory, and remove it from the logs of its models."""
    records = list(iter_corpus_records(directory))
    name = str(directory.resolve())
    freed_bytes = delete_work_directory(directory)
    for record in records:
        with (
            suppress(OSError, OutputError),
            lock_directory(_locate_log(record.model_id), quiet=True),
        ):
            locations = _read_log(record.model_id)
            known = locations.get(record.model_path, [])
            locations[record.model_path] = [
                other for other in known if other != name and Path(other).exists()
            ]
            _write_log(record.model_id, locations)
    return freed_bytes


def _read_model_id(model_path: Path) -> str | None:
    try:
        return compute_model_id(load_metadata(model_path))
    except Error:
        return None


def _locate_log(model_id: str) -> Path:
    return platformdirs.user_state_path("synwalk") / f"{model_id}.json"


def _read_log(model_id: str) -> Locations:
    try:
        return dict(json.loads(_locate_log(model_id).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _write_log(model_id: str, locations: Locations) -> None:
    with write_atomically(_locate_log(model_id)) as file:
        file.write(json.dumps(locations).encode())
