"""Parsing of the numbers in data sets."""

import math
import re
import unicodedata

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")


def parse_number(text: str) -> float | None:
    """Return the finite value of a decimal with a point or a comma; None if `text` is not one."""
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return value if math.isfinite(value) else None


def is_number(text: str) -> bool:
    """Return whether `parse_number` accepts `text`."""
    return parse_number(text) is not None
