"""Which tokens a model may reveal. A model can be shared; its corpus may be confidential."""

import re

MIN_REVEALED_COUNT = 2
"""By default, a model records nothing about a token that occurs fewer times."""
MIN_IDENTIFIER_COUNT = 20
"""The same threshold for identifiers."""

_IDENTIFIER_PATTERN = re.compile(
    r"""
      \S@\w                                       # e-mail address
    | ://\w | ^www\. | \w\.[a-z]{2,}/             # URL
    | \w\.(?:com|org|net|edu|gov)\b               # host name
    | ^(?:\D*+\d){5}                              # five or more digits
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_identifier(word: str) -> bool:
    """Return whether `word` is an e-mail address or a URL, or has five or more digits."""
    return not word.isalpha() and _IDENTIFIER_PATTERN.search(word) is not None
