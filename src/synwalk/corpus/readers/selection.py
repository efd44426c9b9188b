"""Choose which files of a directory, glob or archive are the corpus."""

import re
from collections.abc import Sequence
from dataclasses import replace

from synwalk.corpus.readers.base import CorpusFile, FileKind, ReadContext, ReadOptions
from synwalk.corpus.readers.detection import ARCHIVE, BINARY, UNSUPPORTED, get_suffix_format
from synwalk.corpus.readers.registry import get_reader
from synwalk.corpus.readers.tables import TableReader
from synwalk.errors import InputError
from synwalk.utils.files import get_format_suffix

_DOCUMENTATION = re.compile(
    r"(?i)(?:^|/)(?:read_?me|licen[cs]e|copying|changelog|citation|contributing)(?:\.\w{1,8})?$"
)
_MAX_PROBED_TABLES = 10


def select_files(
    candidates: Sequence[CorpusFile], options: ReadOptions, location: str
) -> list[CorpusFile]:
    """Return the files of one `FileKind`, in order.

    Raises:
        InputError: No file can be read, or files of two kinds could each be the corpus.
    """
    files = [file for file in candidates if not _DOCUMENTATION.search(file.name)]
    documentation = [file for file in candidates if _DOCUMENTATION.search(file.name)]
    if len(documentation) > max(3, len(files)) or not files:  # a corpus of READMEs or licences
        files, documentation = list(candidates), []
    groups: dict[FileKind | None, list[CorpusFile]] = {}
    for file in files:
        groups.setdefault(_classify_file(file), []).append(file)

    if options.format:
        is_documentation_chosen = options.format == "text" and FileKind.TEXT not in groups
        files += documentation if is_documentation_chosen else []
        return _select_format(files, options.format, location)
    if options.text_field:
        if selected := groups.get(FileKind.TABLE) or groups.get(FileKind.ARCHIVE):
            return selected
        raise InputError(f"{location} has no tables for `text_field`.")
    kinds = [kind for kind in FileKind if kind in groups]
    if not kinds:
        detail = f", only files such as {files[0].name}" if files else ""
        raise InputError(f"{location} has no files that synwalk can read{detail}.")
    selected = groups[kinds[0]]
    if kinds[0] == FileKind.TABLE and documentation:
        raise _make_ambiguity_error(location, documentation[0], selected[0])
    if kinds[0] != FileKind.DUMP:
        for kind in kinds[1:]:
            is_larger = _sum_sizes(groups[kind]) > _sum_sizes(selected)
            if is_larger or any(
                _has_text(file, options) for file in groups[kind][:_MAX_PROBED_TABLES]
            ):
                raise _make_ambiguity_error(location, selected[0], groups[kind][0])
    return selected


def _select_format(files: list[CorpusFile], format_name: str, location: str) -> list[CorpusFile]:
    """Return the files that are in a format or, if none is known to be, any that could be."""
    readable = [file for file in files if file.format != BINARY]
    selected = [
        file
        for file in readable
        if file.format == format_name
        or (format_name == "text" and get_format_suffix(file.path) == ".txt")
    ]
    if not selected:
        if archives := [file for file in readable if file.format == ARCHIVE]:
            return archives
        unlabelled = [file for file in readable if get_suffix_format(file.path) == "text"]
        selected = unlabelled or readable
    if not selected:
        raise InputError(f"{location} has no files that synwalk can read.")
    return [replace(file, format=format_name) for file in selected]


def _classify_file(file: CorpusFile) -> FileKind | None:
    if file.format in (BINARY, UNSUPPORTED):
        return None
    if file.format == ARCHIVE:
        return FileKind.ARCHIVE
    kind = get_reader(file.format).kind
    is_text_file = kind == FileKind.WEB_PAGE and get_format_suffix(file.path) == ".txt"
    return FileKind.TEXT if is_text_file else kind


def _sum_sizes(files: list[CorpusFile]) -> int:
    return sum(file.size for file in files)


def _has_text(file: CorpusFile, options: ReadOptions) -> bool:
    """Return whether a file is a table with a text column, and so not an index of other files."""
    reader = None if file.format == ARCHIVE else get_reader(file.format)
    if not isinstance(reader, TableReader):
        return False
    try:
        return any(reader.read_chunks(file, ReadContext(replace(options, on_error="skip"))))
    except InputError:
        return False


def _make_ambiguity_error(location: str, *files: CorpusFile) -> InputError:
    descriptions, remedies = [], []
    for file in files:
        kind = _classify_file(file) or FileKind.TEXT
        descriptions.append(f"{kind.value} ({file.name})")
        if kind == FileKind.TABLE:
            remedies.append(f'`text_field` or `format="{file.format}"` for the {kind.value}')
        elif kind != FileKind.ARCHIVE:
            remedies.append(f'`format="{file.format}"` for the {kind.value}')
    return InputError(
        f"{location} has both {' and '.join(descriptions)}. Name the files to read, or pass "
        f"{', or '.join(remedies)}."
    )
