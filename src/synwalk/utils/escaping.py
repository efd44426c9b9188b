"""Keep users' text inert in terminals and spreadsheets."""

import re

# C0 and C1 controls, line and paragraph separators, bidirectional overrides and surrogates.
_CONTROL_CHARACTER = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_FORMULA_PREFIX = re.compile(r"'*\s*[=+\-@]")


def escape_controls(text: str) -> str:
    r"""Return `text` with each control character as a visible escape, such as \x1b."""
    if text.isprintable():
        return text
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_json_controls(encoded: str) -> str:
    """Escape the control characters that JSON leaves raw in one line. The value is unchanged."""
    if encoded.isprintable():
        return encoded
    return _CONTROL_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded)


def escape_spreadsheet_cell(text: str) -> str:
    """Return `text` with controls escaped, and an apostrophe before anything formula-like.

    The caller still quotes the cell, with the `csv` module.
    """
    text = escape_controls(text)
    return f"'{text}" if _FORMULA_PREFIX.match(text) else text


def unescape_spreadsheet_cell(text: str) -> str:
    """Remove the apostrophe that `escape_spreadsheet_cell` adds."""
    return text.removeprefix("'") if _FORMULA_PREFIX.match(text) else text
