"""HTML pages. Each file is one document, which has the text that a browser shows."""

import re
from collections.abc import Iterator

from synwalk.corpus.documents import DocumentChunk, split_long_document
from synwalk.corpus.plaintext import build_text_shard
from synwalk.corpus.readers.base import (
    MAX_RECORD_LENGTH,
    CorpusFile,
    DocumentReader,
    FileHead,
    FileKind,
    ReadContext,
    ReadOptions,
)
from synwalk.corpus.readers.markup import render_html_page
from synwalk.corpus.shards import Shard
from synwalk.errors import InputError
from synwalk.text.tokenizer import SENTENCE_BREAK

_PAGE_START = re.compile(r"(?i)(?:<\?xml[^<>]*>\s*|<!--[^<>]*>\s*)*<(?:!doctype\s+)?html[\s>]")


class HtmlReader(DocumentReader):
    kind = FileKind.WEB_PAGE
    suffixes = (".html", ".htm", ".xhtml")

    def matches_content(self, head: FileHead, options: ReadOptions) -> bool:
        return bool(_PAGE_START.match(head.text))

    def read_chunks(self, file: CorpusFile, context: ReadContext) -> Iterator[DocumentChunk]:
        location, markup = f"{file.path}", ""
        for block in context.read_blocks(file):
            markup += block
            if len(markup) > MAX_RECORD_LENGTH:
                raise InputError(f"{location}: the page is over {MAX_RECORD_LENGTH:,} characters.")
        text = render_html_page(markup, location)
        if text and not text.isspace():
            yield from split_long_document(text, file.name, "", location)

    def build_shard(self, chunks: list[DocumentChunk]) -> Shard:
        return build_text_shard(
            [chunk._replace(text=chunk.text.replace("\n", SENTENCE_BREAK)) for chunk in chunks]
        )


READER = HtmlReader()
