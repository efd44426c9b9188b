"""WikiExtractor's output: articles as `<doc id="" url="" title="">` elements that are not XML."""

import html
import json
import re
from collections.abc import Iterator

from synwalk.corpus.documents import DocumentChunk, split_long_document
from synwalk.corpus.readers.base import (
    MAX_RECORD_LENGTH,
    CorpusFile,
    DocumentReader,
    FileHead,
    FileKind,
    ReadContext,
    ReadOptions,
)
from synwalk.errors import InputError

_START_TAG = re.compile(r'<doc id="[^"\n]*".*>')
_ATTRIBUTE = re.compile(r' (\w+)="([^"]*)"')


class WikiExtractorReader(DocumentReader):
    kind = FileKind.DUMP

    def matches_content(self, head: FileHead, options: ReadOptions) -> bool:
        return bool(_START_TAG.match(head.text))

    def read_chunks(self, file: CorpusFile, context: ReadContext) -> Iterator[DocumentChunk]:
        metadata: dict[str, str] | None = None  # of the open element
        lines: list[str] = []
        location, character_count = "", 0
        for line_number, line in context.read_lines(file):
            if metadata is not None and line.startswith("</doc>"):
                if lines and html.unescape(lines[0].strip()) == metadata.get("title"):
                    del lines[0]  # a heading, as in a dump
                if lines:
                    text = "\n\n".join(lines)
                    yield from split_long_document(text, file.name, json.dumps(metadata), location)
                metadata = None
            elif not line or line.isspace():
                continue
            elif metadata is not None:
                lines.append(line)
                character_count += len(line)
                if character_count > MAX_RECORD_LENGTH:
                    raise InputError(f"{location}: <doc> is over {MAX_RECORD_LENGTH:,} characters.")
            else:
                location = f"{file.path}, line {line_number}"
                if not _START_TAG.match(line):
                    raise InputError(f'{location}: expected <doc id="...">; found {line[:30]!r}.')
                metadata = {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(line)}
                lines, character_count = [], 0
        if metadata is not None:
            raise InputError(f"{location}: <doc> is not closed. The file may be truncated.")


READER = WikiExtractorReader()
