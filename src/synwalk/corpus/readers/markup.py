"""Render HTML, whole pages or fragments inside other text, to the text that a browser shows."""

import html
import re
from collections import Counter

from synwalk.errors import InputError

MAX_HTML_DEPTH = 2000
"""Limit on nested elements. An HTML parser's time per tag grows with the depth."""
MAX_HTML_TAGS = 2_000_000

_BLOCK_TAGS = (
    "p|br|div|li|ul|ol|dl|dt|dd|h[1-6]|hr|table|caption|tr|td|th|blockquote|pre|center|section|"
    "article|aside|header|footer|nav|main|figure|figcaption|address|details|summary|form|fieldset"
)
_FORMATTING_TAGS = "a|b|big|code|em|font|i|nobr|small|strike|strong|tt|u"
_OTHER_TAGS = (
    "span|img|sub|sup|abbr|cite|q|del|ins|mark|kbd|var|time|wbr|label|input|button|html|head|"
    "body|meta|link|thead|tbody|tfoot|col|colgroup|o:p"
)
_HIDDEN_SELECTOR = "script, style, noscript, template, iframe, svg, select, title, [hidden]"
_ATTRIBUTES = (
    r"""(?:\s*+[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++)"""
    r"|\s++(?:hidden|nowrap|noshade|controls|disabled|checked)\b)*+\s*+/?>"
)
# In running text, only a well-formed tag of a known element is markup, unlike "a < b" or "<unk>".
_KNOWN_TAG = rf"/?(?:{_BLOCK_TAGS}|{_FORMATTING_TAGS}|{_OTHER_TAGS})(?=[\s/>]){_ATTRIBUTES}"
_MARKUP_START = re.compile(rf"<(?:{_KNOWN_TAG}|!--|/script>|/style>)", re.IGNORECASE)
_HIDDEN_ELEMENT = re.compile(
    r"<(?:!--(?:(?!<!--).)*?-->|!doctype[^<>]*+>"
    r"|(script|style|title|iframe)\b(?:(?!<\1\b).)*?</\1\s*+>)",
    re.IGNORECASE | re.DOTALL,
)
_LITERAL_BRACKET = re.compile(rf"<(?!{_KNOWN_TAG})", re.IGNORECASE)
_LINE_BREAK_TAG = re.compile(r"<br ?/?>")
_BLOCK_TAG_START = re.compile(rf"<(?=/?(?:{_BLOCK_TAGS})[\s/>])", re.IGNORECASE)
_FORMATTING_TAG = re.compile(
    rf"""</?(?:{_FORMATTING_TAGS}|s)(?=[\s/>])(?:[^<>"']++|"[^"<]*+"|'[^'<]*+'|["'])*+>""",
    re.IGNORECASE,
)
# Void elements, elements that close themselves, and SVG shapes do not nest.
_NESTING_TAG = re.compile(
    r"<(/?)(?!(?:p|br|hr|li|dt|dd|tr|td|th|img|wbr|col|meta|link|input|option|area|source)\b)"
    r"(?!(?:path|use|circle|rect|line|polygon|stop)\b[^<>]*/>)([a-z][\w:-]*+)"
)
_REFERENCE_BODY = r"(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,31});"
_CHARACTER_REFERENCE = re.compile(f"&{_REFERENCE_BODY}")
_LITERAL_AMPERSAND = re.compile(f"&(?!{_REFERENCE_BODY})")
_TERMINAL_SEQUENCE = re.compile(r"\x1b\[[\d;]{0,30}[mK]")
_BLOCK_MARKER = "\x1e"  # survives parsing, and is not HTML white space


def render_html_fragment(text: str) -> str:
    """Render the HTML tags and character references in running text, and keep all else.

    Block elements and `<br>` become blank lines. Terminal colour codes are dropped too.

    Raises:
        InputError: The markup exceeds `MAX_HTML_DEPTH` or `MAX_HTML_TAGS`.
    """
    if "\x1b" in text:
        text = _TERMINAL_SEQUENCE.sub("", text)
    if "<" in text:
        text = _LINE_BREAK_TAG.sub("\n\n", text)  # often the only tag, which needs no parser
        if _MARKUP_START.search(text):
            markup = _LITERAL_AMPERSAND.sub("&amp;", _HIDDEN_ELEMENT.sub("", text))
            markup = _LITERAL_BRACKET.sub("&lt;", markup)
            location = f"The text that starts {text[:30]!r}"
            return _extract_text("<body>" + markup, location).replace(_BLOCK_MARKER, "\n\n")
    return decode_character_references(text)


def render_html_page(markup: str, location: str) -> str:
    """Return the visible text of an HTML document, with one line for each block element.

    Raises:
        InputError: The markup exceeds `MAX_HTML_DEPTH` or `MAX_HTML_TAGS`.
    """
    return _extract_text(markup, location).replace("\n", " ").replace(_BLOCK_MARKER, "\n")


def decode_character_references(text: str) -> str:
    """Decode complete references such as `&amp;`, but not the "&copy" of a URL's query."""
    if "&" not in text:
        return text
    return _CHARACTER_REFERENCE.sub(lambda reference: html.unescape(reference[0]), text)


def _extract_text(markup: str, location: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    tag_count = markup.count("<")
    if tag_count > MAX_HTML_TAGS:
        raise InputError(f"{location}: the HTML has over {MAX_HTML_TAGS:,} tags.")
    # Formatting elements do not affect the text, and a parser reopens each unclosed one in every
    # later block, which takes quadratic memory.
    markup = _FORMATTING_TAG.sub("", markup)
    if tag_count > MAX_HTML_DEPTH:
        _check_depth(markup, location)
    body = LexborHTMLParser(_BLOCK_TAG_START.sub(_BLOCK_MARKER + "<", markup)).body
    if body is None:
        return ""
    for node in reversed(body.css(_HIDDEN_SELECTOR)):  # descendants before their ancestors
        if node.tag != "body":
            node.decompose()
    return body.text()


def _check_depth(markup: str, location: str) -> None:
    open_counts: Counter[str] = Counter()
    depth = 0
    for slash, name in _NESTING_TAG.findall(markup.lower()):
        # An end tag with no open element of its name closes nothing.
        change = -min(1, open_counts[name]) if slash else 1
        open_counts[name] += change
        depth += change
        if depth > MAX_HTML_DEPTH:
            raise InputError(f"{location}: HTML elements nest over {MAX_HTML_DEPTH:,} deep.")
