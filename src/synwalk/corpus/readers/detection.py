"""Detect a file's format from its suffix or, where that says nothing, from its first bytes."""

import re
from functools import cache
from pathlib import Path

from synwalk.corpus.readers.archives import ARCHIVE_SUFFIXES, has_archive_signature
from synwalk.corpus.readers.base import FileHead, ReadOptions
from synwalk.corpus.readers.registry import FORMAT_NAMES, get_reader
from synwalk.errors import InputError
from synwalk.utils.files import get_format_suffix, open_bytes
from synwalk.utils.output import COMPRESSION_OPENERS

ARCHIVE, BINARY, UNSUPPORTED = "archive", "binary", "unsupported"
"""Results of `detect_format` that have no reader."""

_HEAD_BYTES = 8192
_UNSUPPORTED_SUFFIXES = frozenset(
    [
        ".rtf",
        ".pdf",
        ".doc",
        ".docx",
        ".odt",
        ".epub",
        ".pptx",
        ".7z",
        ".rar",
        ".npy",
        ".npz",
        ".pkl",
        ".bin",
        ".db",
        ".png",
        ".jpg",
        ".jpeg",
        ".gif",
        ".css",
        ".js",
        ".svg",
    ]
)
_UNSUPPORTED_START = re.compile(r"%PDF-|\{\\rtf|<\?xml")
_OFFICE_DOCUMENT = re.compile(rb"PK\x03\x04.{26}(?:\[Content_Types\]\.xml|mimetype)", re.DOTALL)
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def get_suffix_format(path: Path) -> str:
    """Return the format that the file name implies, which is "text" for an unknown suffix."""
    return _map_suffixes().get(get_format_suffix(path), "text")


def detect_format(path: Path, options: ReadOptions) -> str:
    """Return one of `FORMAT_NAMES`, or `ARCHIVE`, `BINARY` or `UNSUPPORTED`.

    Raises:
        InputError: The file is unreadable, or is a web page saved under a download's name.
    """
    suffix_format, suffix = get_suffix_format(path), get_format_suffix(path)
    if suffix_format not in ("text", ARCHIVE):
        return suffix_format
    head = _read_head(path, options.encoding)
    matches = (name for name in FORMAT_NAMES if get_reader(name).matches_content(head, options))
    content_format = next(matches, None)
    is_download = suffix_format == ARCHIVE or path.suffix.lower() in (".xml", *COMPRESSION_OPENERS)
    if content_format == "html" and is_download and options.format != "html":
        raise InputError(f"{path} is an HTML page. The download may have failed.")
    if suffix_format == ARCHIVE:
        return ARCHIVE
    if has_archive_signature(head.data) and content_format != "spreadsheet":
        return UNSUPPORTED if _OFFICE_DOCUMENT.match(head.data) else ARCHIVE
    if content_format:
        return content_format
    if suffix == ".xml" or _UNSUPPORTED_START.match(head.text):
        return UNSUPPORTED
    # A damaged .txt or a UTF-16 file is not skipped: reading it reports the cause.
    is_binary = "\0" in head.text and suffix != ".txt" and not head.data.startswith(_UTF16_MARKS)
    return BINARY if is_binary else "text"


@cache
def _map_suffixes() -> dict[str, str]:
    return {
        **dict.fromkeys(_UNSUPPORTED_SUFFIXES, UNSUPPORTED),
        **dict.fromkeys(ARCHIVE_SUFFIXES, ARCHIVE),
        **{suffix: name for name in FORMAT_NAMES for suffix in get_reader(name).suffixes},
    }


def _read_head(path: Path, encoding: str) -> FileHead:
    with open_bytes(path) as (stream, _):
        data = stream.read(_HEAD_BYTES)
    text = data.decode(encoding, errors="replace").removeprefix("\ufeff").lstrip("\r\n ")
    return FileHead(data, text.replace("\r\n", "\n").replace("\r", "\n"), len(data) < _HEAD_BYTES)
