"""Expand the common wiki templates that print their arguments inside a sentence.

A dump has a template's name but not its output, so every other template is dropped.
"""

import re
from collections.abc import Callable

type _Expander = Callable[[list[str]], str]

_MAX_NESTING = 3
_RANGE_WORDS = frozenset({"to", "and", "or", "by", "x", "-", "–"})
_ARGUMENT = re.compile(r"\|((?:[^|\[]++|\[\[[^\[\]]*+\]\]|\[)*+)")
_ARGUMENT_NAME = re.compile(r"\s*+([\w -]++)=")


def _select_first(arguments: list[str]) -> str:
    return "".join(arguments[:1])


def _select_last(arguments: list[str]) -> str:
    return "".join(arguments[-1:])


def _format_quantity(arguments: list[str]) -> str:
    """Return the value or range and its unit, without the conversion."""
    is_range = len(arguments) > 3 and arguments[1] in _RANGE_WORDS
    return " ".join(arguments[: 4 if is_range else 2])


def _make_constant(text: str) -> _Expander:
    return lambda arguments: text


_NAMES_BY_EXPANDER: dict[_Expander, str] = {
    _select_first: (
        "nowrap|nobr|nobreak|small|smaller|big|larger|em|strong|var|sc|smallcaps|abbr|tooltip|"
        "ill|interlanguage link|nihongo|japonais|formatnum|val|sic|keypress|"
        "abréviation|fmt|num|nts"
    ),
    _select_last: "lang|langx|langue|transl|transliteration|script|color|fontcolor",
    _format_quantity: "convert|cvt|converter|unité|nombre|nb|число",
    " ".join: "date|date de naissance|date de décès|fecha",
    lambda arguments: "As of " + _select_first(arguments): "as of",
    lambda arguments: " ".join(["HMS", *arguments[:1]]): "hms",
    lambda arguments: " ".join(["USS", *arguments[:1]]): "uss",
    lambda arguments: "/".join(arguments[-2:]): "frac|sfrac",
    _make_constant(" "): "nbsp|spaces|thinsp",
    _make_constant(" – "): "ndash|snd|spaced ndash",
    _make_constant("—"): "mdash",
    _make_constant("&#39;"): "'",
    _make_constant("&#39;s"): "'s",
}
_EXPANDERS = {
    name: expander for expander, names in _NAMES_BY_EXPANDER.items() for name in names.split("|")
}
_INNERMOST_TEMPLATE = re.compile(
    r"\{\{ *+(?:(?P<name>" + "|".join(_EXPANDERS) + r")|lang-[a-z-]++)"
    r" *+(?:[|:](?P<arguments>[^{}]*+))?\}\}",
    re.IGNORECASE,
)


def expand_inline_templates(markup: str) -> str:
    """Replace each known template by its text, from the inside out."""
    for _ in range(_MAX_NESTING):
        markup, count = _INNERMOST_TEMPLATE.subn(_expand_template, markup)
        if not count:
            break
    return markup


def _expand_template(template: re.Match[str]) -> str:
    arguments = []
    for argument in _ARGUMENT.findall("|" + (template["arguments"] or "")):
        name = _ARGUMENT_NAME.match(argument)
        if name is None:
            arguments.append(argument.strip())
        elif name[1].strip().isdecimal() or name[1] == "text":  # positional, but with an "="
            arguments.append(argument[name.end() :].strip())
    return _EXPANDERS.get((template["name"] or "").lower(), _select_first)(arguments)
