"""Expand the names that a user gives into an ordered list of corpus files."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from synwalk.corpus.readers.archives import extract_archive
from synwalk.corpus.readers.base import CorpusFile, ReadOptions
from synwalk.corpus.readers.detection import ARCHIVE, BINARY, UNSUPPORTED, detect_format
from synwalk.corpus.readers.selection import select_files
from synwalk.errors import InputError, NoticeLog
from synwalk.utils.download import copy_stream, is_stream
from synwalk.utils.output import MODEL_MANIFEST, WORK_MARKER, is_system_file
from synwalk.utils.provenance import OUTPUT_LOG, is_generated_file

_WILDCARD = re.compile(r"[*?[]")
_MAX_LISTED_FILES = 10


def check_names_exist(names: Iterable[str]) -> None:
    """Raise InputError for a name that matches no file, before any work is done."""
    for name in names:
        if not (is_stream(name) or Path(name).exists() or any(_match_glob(name))):
            raise InputError(f"{name}: no such file or directory.")


@dataclass(frozen=True)
class CorpusFileResolver:
    """Lists files, directories, globs, archives, URLs and pipes as local files with formats."""

    scratch_directory: Path
    options: ReadOptions
    notices: NoticeLog

    def resolve_names(self, names: Sequence[str]) -> list[CorpusFile]:
        """Return each file once, in an order that does not depend on the file system."""
        files: dict[Path, CorpusFile] = {}
        resolve_directory = cache(Path.resolve)
        # A shell expands `corpus/*` to everything in the directory, including synwalk's outputs.
        corpus_names = [name for name in dict.fromkeys(names) if not _is_excluded(Path(name))]
        if not corpus_names:
            raise InputError(f"{names[0]} is a system file or an output of synwalk, not a corpus.")
        for name in corpus_names:
            for file in self._resolve_name(name):
                path = file.path
                if path.is_symlink():
                    files.setdefault(path.resolve(), file)
                else:
                    files.setdefault(resolve_directory(path.parent) / path.name, file)
        return list(files.values())

    def _resolve_name(self, name: str) -> list[CorpusFile]:
        path = Path(name)
        if is_stream(name):
            path = copy_stream(name, self.scratch_directory)
        elif path.is_dir():
            return self._resolve_collection(name, _name_paths(_walk_directory(path), path))
        elif not path.exists():
            base = Path(_WILDCARD.split(name)[0] + "x").parent
            return self._resolve_collection(name, _name_paths(_walk_glob(name, base), base))
        file = self._describe_file(path.name, path)
        if file.format == ARCHIVE and self.options.format != "spreadsheet":
            return self._resolve_archive(path)
        if file.format == UNSUPPORTED and not self.options.format:
            raise InputError(
                f"{path}: synwalk does not read this type of file. Save its text as .txt or .csv, "
                "or set `format` if its name is misleading."
            )
        format_name = "text" if file.format == BINARY else file.format  # to report the bad bytes
        return [replace(file, format=self.options.format or format_name)]

    def _resolve_archive(self, path: Path) -> list[CorpusFile]:
        members = extract_archive(path, self.scratch_directory)
        return self._resolve_collection(f"{path}", members, is_archive=True)

    def _resolve_collection(
        self, location: str, named_paths: Iterable[tuple[str, Path]], is_archive: bool = False
    ) -> list[CorpusFile]:
        """Select the corpus among the files of a directory, glob or archive."""
        candidates = [
            self._describe_file(name, path)
            for name, path in named_paths
            if not _is_system_name(name.rpartition("/")[2])
        ]
        selected = select_files(candidates, self.options, location)
        selected_paths = {file.path for file in selected}
        if skipped := [file.name for file in candidates if file.path not in selected_paths]:
            listed = ", ".join(skipped[:_MAX_LISTED_FILES])
            ellipsis = ", ..." if len(skipped) > _MAX_LISTED_FILES else "."
            self.notices.emit_notice(
                f"Skipped {len(skipped):,} file(s) of other kinds: {listed}{ellipsis}"
            )
        if selected[0].format != ARCHIVE:
            return selected
        if is_archive:
            raise InputError(f"{selected[0].path} is a nested archive. Extract the outer one.")
        return [member for file in selected for member in self._resolve_archive(file.path)]

    def _describe_file(self, name: str, path: Path) -> CorpusFile:
        if not path.is_file():  # a pipe or a broken link inside a directory
            return CorpusFile(path, name, 0, BINARY)
        return CorpusFile(path, name, path.stat().st_size, detect_format(path, self.options))


def _name_paths(paths: Iterable[Path], base: Path) -> Iterator[tuple[str, Path]]:
    prefix_length = len(base.parts)
    return (("/".join(path.parts[prefix_length:]), path) for path in paths)


def _match_glob(pattern: str) -> Iterator[str]:
    return glob.iglob(pattern, recursive=True)  # noqa: PTH207  # pathlib takes no absolute pattern


def _walk_glob(pattern: str, base: Path) -> Iterator[Path]:
    is_own_directory = cache(_is_own_directory)
    for path in map(Path, sorted(_match_glob(pattern))):
        parents = path.parents[: len(path.parts) - len(base.parts)]
        if not (any(map(is_own_directory, parents)) or _is_excluded(path)):
            yield from _walk_directory(path) if path.is_dir() else [path]


def _walk_directory(root: Path) -> Iterator[Path]:
    """Yield files before subdirectories, each sorted, without hidden ones and synwalk's own."""

    def raise_input_error(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}.")

    visited = set()
    for name, subdirectories, file_names in os.walk(
        root, onerror=raise_input_error, followlinks=True
    ):
        directory = Path(name)
        if directory.resolve() in visited or _is_own_directory(directory):
            subdirectories.clear()
            continue
        visited.add(directory.resolve())
        subdirectories[:] = sorted(child for child in subdirectories if not _is_system_name(child))
        has_outputs = OUTPUT_LOG in file_names
        for file_name in sorted(file_names):
            path = directory / file_name
            if not (has_outputs and path.is_file() and is_generated_file(path)):
                yield path


def _is_system_name(name: str) -> bool:
    """Return whether a name is hidden, or belongs to a file manager or an office suite's lock."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Icon\r") or is_system_file(name)


def _is_own_directory(directory: Path) -> bool:
    """Return whether `directory` is a model or a work directory."""
    return (directory / MODEL_MANIFEST).exists() or (directory / WORK_MARKER).exists()


def _is_excluded(path: Path) -> bool:
    if path.is_file():
        return is_system_file(path.name) or is_generated_file(path)
    return path.is_dir() and _is_own_directory(path)
