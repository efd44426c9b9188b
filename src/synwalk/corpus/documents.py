"""Split streams of text into documents, and group documents into batches of bounded size."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from synwalk.errors import InputError
from synwalk.utils.files import BLOCK_SIZE

BATCH_CHARACTERS = 16 << 20
MAX_UNSPACED_LENGTH = 1 << 20
"""Limit on consecutive characters without white space or an ideographic full stop."""
DOCUMENT_SEPARATORS = {"paragraph": re.compile(r"\n\s*\n"), "line": re.compile(r"\n"), "file": None}

_MAX_BATCH_CHUNKS = 500_000  # bounds the memory of very short documents
_WHITE_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"[^\s。]*")
_CUT_MARKERS = ("\n\n", ".\n", "\n", "。")  # in order of preference


class DocumentChunk(NamedTuple):
    """A document, or one part of a document that is longer than a block."""

    text: str
    starts_document: bool
    source: str
    metadata_json: str = ""


def split_documents(
    blocks: Iterable[str], separator: re.Pattern[str] | None, source: str, location: str
) -> Iterator[DocumentChunk]:
    """Yield the non-blank documents of a stream of text.

    Args:
        blocks: The text, cut anywhere.
        separator: Matches between documents. With None, the stream is one document.
        source: The file name to store with each document.
        location: Names the stream in errors.
    """
    starts_document = True
    for block in _realign_blocks(blocks, location):
        for index, text in enumerate(separator.split(block) if separator else [block]):
            starts_document = starts_document or index > 0
            if text and not text.isspace():
                yield DocumentChunk(text, starts_document, source)
                starts_document = False


def split_long_document(
    text: str, source: str, metadata_json: str, location: str
) -> list[DocumentChunk]:
    """Return one document, even a blank one, as chunks of about a block."""
    if len(text) <= BLOCK_SIZE or text.isspace():
        return [DocumentChunk(text, True, source, metadata_json)]
    blocks = (text[start : start + BLOCK_SIZE] for start in range(0, len(text), BLOCK_SIZE))
    chunks = split_documents(blocks, None, source, location)
    return [chunk._replace(metadata_json=metadata_json) for chunk in chunks]


def batch_chunks(chunks: Iterable[DocumentChunk]) -> Iterator[list[DocumentChunk]]:
    """Group chunks by `BATCH_CHARACTERS`. Only a longer document can span two batches."""
    batch: list[DocumentChunk] = []
    character_count = 0
    for chunk in chunks:
        max_characters = BATCH_CHARACTERS * (1 if chunk.starts_document else 2)
        if character_count >= max_characters or len(batch) == _MAX_BATCH_CHUNKS:
            yield batch
            batch, character_count = [], 0
        batch.append(chunk)
        character_count += len(chunk.text) + 1
    if batch:
        yield batch


def _realign_blocks(blocks: Iterable[str], location: str) -> Iterator[str]:
    """Yield the same text, cut so that no word or run of white space is split."""
    remainder = ""
    for block in blocks:
        unfinished_length = _measure_last_word(remainder) if remainder[-1:].strip() else 0
        if unfinished_length + _find_match_end(_WORD, block, 0) > MAX_UNSPACED_LENGTH:
            raise InputError(
                f"{location}: over {MAX_UNSPACED_LENGTH:,} consecutive characters have no white "
                "space."
            )
        remainder += block
        if len(remainder) >= BLOCK_SIZE:
            content = remainder.rstrip()
            cut = _find_cut(content)
            yield content[:cut]
            # Two line feeds stand for any number, so that endless white space takes no memory.
            trailing_space = "\n" * min(2, remainder.count("\n", len(content)))
            if not trailing_space and len(content) < len(remainder):
                trailing_space = " "
            remainder = content[cut:] + trailing_space
    yield remainder


def _find_cut(text: str) -> int:
    """Return the start of the last paragraph, line, unspaced sentence or word of `text`."""
    for marker in _CUT_MARKERS:
        index = text.rfind(marker, max(0, len(text) - BLOCK_SIZE // 4), len(text) - 1)
        if index >= 0:
            return _find_match_end(_WHITE_SPACE, text, index + len(marker))
    return len(text) - _measure_last_word(text) if text else 0


def _measure_last_word(text: str) -> int:
    return len(text.rsplit(None, 1)[-1].rpartition("。")[2])


def _find_match_end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
