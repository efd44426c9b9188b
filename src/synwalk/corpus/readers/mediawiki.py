"""MediaWiki XML dumps: the last revision of each article, other than redirects."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from xml.parsers import expat

from synwalk.corpus.documents import DocumentChunk, batch_chunks
from synwalk.corpus.plaintext import build_text_shard
from synwalk.corpus.readers.base import (
    MAX_RECORD_LENGTH,
    CorpusFile,
    CorpusReader,
    FileHead,
    FileKind,
    ReadContext,
    ReadOptions,
    ShardBuilder,
)
from synwalk.corpus.readers.wikitext import WikitextRenderer
from synwalk.corpus.shards import Shard
from synwalk.errors import InputError
from synwalk.utils.files import BLOCK_SIZE, open_bytes

MAX_XML_DEPTH = 32
_READ_AHEAD_BLOCKS = 24  # decompression takes as long as the rest, so it runs concurrently
_PAGE_FIELDS = {("page", "title"), ("page", "ns"), ("page", "id"), ("revision", "text")}
_HIDDEN_NAMESPACE_KEYS = ("6", "14")  # files and categories


class MediaWikiReader(CorpusReader):
    kind = FileKind.DUMP

    def matches_content(self, head: FileHead, options: ReadOptions) -> bool:
        return head.text.startswith("<") and "<mediawiki" in head.text

    def plan_shards(
        self, files: Sequence[CorpusFile], context: ReadContext
    ) -> Iterator[ShardBuilder]:
        renderers = {file.name: WikitextRenderer() for file in files}
        articles = (_read_articles(file, renderers[file.name], context) for file in files)
        for batch in batch_chunks(chain.from_iterable(articles)):
            yield partial(_build_shard, batch, renderers)


def _build_shard(articles: list[DocumentChunk], renderers: dict[str, WikitextRenderer]) -> Shard:
    return build_text_shard(
        [
            article._replace(text=renderers[article.source].render_text(article.text))
            for article in articles
        ]
    )


def _read_articles(
    file: CorpusFile, renderer: WikitextRenderer, context: ReadContext
) -> Iterator[DocumentChunk]:
    """Yield articles with their markup, and give `renderer` the dump's namespaces."""
    parser, position = _DumpParser(file, renderer), 0
    with open_bytes(file.path) as (stream, stored), ThreadPoolExecutor(1) as pool:
        pending = deque(pool.submit(stream.read, BLOCK_SIZE) for _ in range(_READ_AHEAD_BLOCKS))
        while block := pending.popleft().result():
            pending.append(pool.submit(stream.read, BLOCK_SIZE))
            yield from parser.parse_block(block)
            previous_position, position = position, stored.tell()
            context.report_progress(position - previous_position)
    yield from parser.parse_block(b"")
    if not parser.article_count:
        raise InputError(f"{file.path}: the dump has no articles with text, only other pages.")


class _DumpParser:
    def __init__(self, file: CorpusFile, renderer: WikitextRenderer) -> None:
        self.article_count = 0
        self._file = file
        self._renderer = renderer
        self._articles: list[DocumentChunk] = []
        self._bytes_since_start_tag = 0
        self._open_elements: list[str] = []
        self._attributes: dict[str, str] = {}
        self._page: dict[str, str] = {}
        self._text_parts: list[str] = []
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text, parser.buffer_size = True, 1 << 16
        parser.StartElementHandler = self._start_element
        parser.EndElementHandler = self._end_element
        parser.CharacterDataHandler = self._text_parts.append
        parser.StartDoctypeDeclHandler = self._reject_doctype  # so no entity is ever defined

    def parse_block(self, block: bytes) -> list[DocumentChunk]:
        """Return the articles that `block` completes. An empty block ends the file."""
        try:
            self._parser.Parse(block, not block)
        except expat.ExpatError as error:
            cause = f"it is not well-formed XML: {expat.ErrorString(error.code)}"
            raise self._make_error(cause if block else "it is truncated") from None
        except (LookupError, ValueError):
            raise self._make_error("its encoding is not UTF-8") from None
        self._bytes_since_start_tag += len(block)
        if self._bytes_since_start_tag > MAX_RECORD_LENGTH + BLOCK_SIZE:
            raise self._make_error(f"one element has over {MAX_RECORD_LENGTH:,} bytes")
        articles, self._articles = self._articles, []
        return articles

    def _make_error(self, cause: str) -> InputError:
        location = f"{self._file.path}, line {self._parser.CurrentLineNumber}"
        return InputError(f"{location}: this is not a complete MediaWiki dump: {cause}.")

    def _reject_doctype(self, *_: object) -> None:
        raise self._make_error("it has a DOCTYPE")

    def _start_element(self, name: str, attributes: dict[str, str]) -> None:
        if not self._open_elements and name != "mediawiki":
            raise self._make_error(f"it starts with <{name[:30]}>")
        self._open_elements.append(name)
        self._attributes = attributes
        self._text_parts.clear()
        self._bytes_since_start_tag = 0
        if len(self._open_elements) > MAX_XML_DEPTH:
            raise self._make_error(f"its elements nest over {MAX_XML_DEPTH} deep")

    def _end_element(self, name: str) -> None:
        if tuple(self._open_elements[-2:]) in _PAGE_FIELDS or name == "redirect":
            self._page[name] = "".join(self._text_parts)
        elif name == "page":
            self._end_page()
        elif name == "namespace" and self._is_hidden_namespace():
            self._renderer.hide_namespace("".join(self._text_parts))
        self._open_elements.pop()

    def _is_hidden_namespace(self) -> bool:
        # After the first article, other threads may be rendering with the namespaces.
        return not self.article_count and self._attributes.get("key") in _HIDDEN_NAMESPACE_KEYS

    def _end_page(self) -> None:
        page, self._page = self._page, {}
        text = page.pop("text", "").strip()
        is_redirect = "redirect" in page or text[:9].lower() == "#redirect"
        if text and page.pop("ns", "0").strip() == "0" and not is_redirect:
            self._articles.append(DocumentChunk(text, True, self._file.name, json.dumps(page)))
            self.article_count += 1


READER = MediaWikiReader()
