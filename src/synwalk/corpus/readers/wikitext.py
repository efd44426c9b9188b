"""Render wiki markup to the running text that a reader sees, with its case and punctuation.

Tables, images, references, formulas, headings, lists and most templates are dropped. A full parser
would take longer than all of training. Every pattern here scans a bounded span or stops at the
next opening delimiter, so that malformed markup cannot make the time quadratic.
"""

import html
import re

from synwalk.corpus.readers.wiki_templates import expand_inline_templates
from synwalk.text.tokenizer import SENTENCE_BREAK

_HIDDEN_TAGS = (
    "ref|references|math|chem|ce|gallery|imagemap|timeline|score|source|syntaxhighlight|pre|code|"
    "table|graph|hiero|mapframe|templatedata"
)
_HIDDEN_START = re.compile(rf"<(?:!--|({_HIDDEN_TAGS})\b[^<>]*+(?<!/)>)", re.IGNORECASE | re.ASCII)
_HIDDEN_ENDS = {"": re.compile("-->")} | {
    name: re.compile(rf"</{name}\s*>", re.IGNORECASE) for name in _HIDDEN_TAGS.split("|")
}
_BRACES = re.compile(r"\{\{|\}\}|\n[:\s]{0,8}\{\||\n {0,8}\|\}(?!\})")
_INNERMOST_LINK = re.compile(r"\[\[(?!\[)((?:[^\[\]]++|\[[^\[\]]*+\])*+)\]\]")
_LINK_WITH_PREFIX = re.compile(
    r"\[\[(?P<prefix>[^\[\]:|\n]{1,40}+):(?P<title>[^\[\]|]*+)"
    r"(?:[^\[\]]++|\[\[(?:[^\[\]]++|\[\[[^\[\]]*+\]\])*+\]\]|\[[^\[\]]*+\])*+\]\]"
)
_WEB_LINK = re.compile(r"\[(?:https?:|ftp:)?//[^\s\[\]]*+ ?([^\[\]\n]*+)\]")
# Category links are written on lines of their own, and never have a sentence around them.
_PREFIXED_LINK_LINE = re.compile(r"\n(?:\[\[[^\[\]:|\n]{1,30}+:[^\[\]\n]*+\]\] *+)++(?=\n|$)")
_NON_PROSE_LINES = re.compile(r"\n(?:[=*#:;|!]|----)[^\n]*+")
_BLOCK_TAG = re.compile(r"</?(?:p|div|li|blockquote)\b[^<>]*+>", re.IGNORECASE)
_LINE_BREAK_TAG = re.compile(r"</?br\b[^<>]*+>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>\n]*+>")
_QUOTE_RUN = re.compile(r"('''*+)")
_AMBIGUOUS_QUOTES = re.compile(r"'''(?:'|(?<=\w''')[\w\[])")
_MAGIC_WORD = re.compile(r"__[^\W\da-z_](?:_?[^\W\da-z_]){1,40}+__")
_EMPTY_PARENTHESES = re.compile(r"\([ ,;]*+\)")
_BLANK_LINE = re.compile(r"\n\s*\n")
_OVERLONG_REFERENCE = re.compile(r"&#\d{10,};?")  # int() refuses very long numbers
_VARIANTS = re.compile(r"-\{([^{}]*+)\}-")
_VARIANT = re.compile(r"(?:^|;)\s*+([a-z]{2,3}(?:-[a-z]++)?)\s*+:([^;]*+)")
_PREFERRED_VARIANTS = ("zh-hans", "zh-cn")

_MEDIA_FILE = re.compile(
    r"(?i)\.(?:jpe?g|png|gif|svg|tiff?|webp|og[gva]|webm|mp3|wav|pdf|djvu)\s*$"
)
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(?:-[a-z]{1,9}){0,2}|simple")
_INTERWIKI_PREFIXES = frozenset(
    [
        "w",
        "s",
        "q",
        "b",
        "n",
        "v",
        "d",
        "c",
        "m",
        "mw",
        "wp",
        "voy",
        "doi",
        "hdl",
        "rfc",
        "wikt",
        "wiktionary",
        "wikipedia",
        "wikisource",
        "wikiquote",
        "wikibooks",
        "wikinews",
        "wikiversity",
        "wikivoyage",
        "wikidata",
        "commons",
        "species",
        "meta",
    ]
)
# Every wiki accepts the English names. The others are aliases, which dumps do not list.
_HIDDEN_NAMESPACES = frozenset(
    [
        "file",
        "image",
        "category",
        "kategorie",
        "catégorie",
        "categoría",
        "categoria",
        "категория",
        "分类",
        "分類",
        "カテゴリ",
    ]
)


class WikitextRenderer:
    """Renders the pages of one wiki."""

    def __init__(self) -> None:
        self._hidden_namespaces = set(_HIDDEN_NAMESPACES)

    def hide_namespace(self, name: str) -> None:
        """Drop links into a namespace, such as this wiki's name for files or categories."""
        self._hidden_namespaces.add(_normalize_prefix(name))

    def render_text(self, markup: str) -> str:
        """Return a page's prose, with `SENTENCE_BREAK` between paragraphs."""
        text = _remove_braces(expand_inline_templates("\n" + _remove_hidden_elements(markup)))
        text = _WEB_LINK.sub(r"\1", _VARIANTS.sub(_choose_variant, text))
        text = _LINK_WITH_PREFIX.sub(self._drop_hidden_link, _PREFIXED_LINK_LINE.sub("\n", text))
        text = _INNERMOST_LINK.sub(_render_link, _NON_PROSE_LINES.sub("\n", text))
        text = _remove_quote_markup(text)
        if "<" in text:
            text = _TAG.sub("", _LINE_BREAK_TAG.sub(" ", _BLOCK_TAG.sub("\n\n", text)))
        text = _EMPTY_PARENTHESES.sub("", _MAGIC_WORD.sub("", text))
        text = html.unescape(_OVERLONG_REFERENCE.sub(" ", text))
        return _BLANK_LINE.sub(SENTENCE_BREAK, text)

    def _drop_hidden_link(self, link: re.Match[str]) -> str:
        return "" if self._is_hidden(link["prefix"], link["title"]) else link[0]

    def _is_hidden(self, prefix: str, title: str) -> bool:
        """Return whether a link places an image, a category or another language's page."""
        name = _normalize_prefix(prefix)
        if name in _INTERWIKI_PREFIXES:
            return False
        is_language_link = _LANGUAGE_CODE.fullmatch(prefix)
        return name in self._hidden_namespaces or bool(
            is_language_link or _MEDIA_FILE.search(title)
        )


def _render_link(link: re.Match[str]) -> str:
    target, _, label = link[1].partition("|")
    if label or ":" not in target:
        return label or target
    prefix, _, title = target.lstrip(":").partition(":")
    return title if _normalize_prefix(prefix) in _INTERWIKI_PREFIXES else target.lstrip(":")


def _normalize_prefix(prefix: str) -> str:
    return prefix.replace("_", " ").strip().casefold()


def _choose_variant(match: re.Match[str]) -> str:
    """Render LanguageConverter markup, such as `-{zh-cn:软件;zh-tw:軟體}-`, as one variant."""
    flags, _, body = match[1].rpartition("|") if "[[" not in match[1] else ("", "", match[1])
    if flags.strip() in ("H", "T", "-"):  # rules that print nothing
        return ""
    variants = dict(_VARIANT.findall(body))
    preferred = (variants[code] for code in _PREFERRED_VARIANTS if code in variants)
    return next(preferred, next(iter(variants.values()), body)).strip()


def _remove_quote_markup(text: str) -> str:
    """Drop bold and italic markers, and keep the apostrophes that touch them."""
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if "''" in line:
            is_ambiguous = _AMBIGUOUS_QUOTES.search(line)
            lines[index] = _resolve_quotes(line) if is_ambiguous else _QUOTE_RUN.sub("", line)
    return "\n".join(lines)


def _resolve_quotes(line: str) -> str:
    """Tell the apostrophe plus italics of `l'''Iliade''` from the bold of `'''A'''merican`."""
    parts = _QUOTE_RUN.split(line)  # text and runs of quotes alternate
    lengths = [len(part) for part in parts] + [0]
    is_bold = is_italic = False
    for index in range(1, len(parts), 2):
        length, before, after = lengths[index], parts[index - 1], parts[index + 1]
        apostrophe_count = 1 if length == 4 else max(0, length - 5)
        if length == 3 and not is_bold and before[-1:].isalnum() and after[:1].isalnum():
            is_possessive = is_italic and after[0] == "s" and not after[1:2].isalpha()
            apostrophe_count = int(is_possessive or lengths[index + 2] != 3)
        marker_length = length - apostrophe_count
        is_italic ^= marker_length != 3
        is_bold ^= marker_length != 2
        parts[index] = "'" * apostrophe_count
    return "".join(parts)


def _remove_hidden_elements(markup: str) -> str:
    """Drop comments and elements that hold no prose. One that is never closed hides nothing."""
    kept_parts, position, unclosed = [], 0, set()
    while start := _HIDDEN_START.search(markup, position):
        end_pattern = _HIDDEN_ENDS[(start[1] or "").lower()]
        end = None if end_pattern in unclosed else end_pattern.search(markup, start.end())
        if end is None:
            unclosed.add(end_pattern)
        kept_parts.append(markup[position : start.start()])
        position = (end or start).end()
    return "".join([*kept_parts, markup[position:]])


def _remove_braces(text: str) -> str:
    """Drop templates and tables, which nest. One that is never closed hides nothing."""
    spans: list[tuple[int, int]] = []
    template_starts: list[int] = []
    table_starts: list[int] = []
    for delimiter in _BRACES.finditer(text):
        starts = table_starts if delimiter[0][0] == "\n" else template_starts
        if delimiter[0][-1] != "}":
            starts.append(delimiter.start())
        elif starts:
            start = starts.pop()
            while spans and spans[-1][1] > start:
                start = min(start, spans.pop()[0])
            spans.append((start, delimiter.end()))
    bounds = [0, *(index for span in spans for index in span), len(text)]
    return "".join([text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True)])
