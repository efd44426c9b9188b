"""Relations between the spellings of two words."""

import re
import unicodedata

_ALTERNATIONS = (  # a pattern, and its canonical spelling
    (r"(?<=\w{3})our|(?<=\bod)our", "or"),  # colour
    (r"(?<=\w{3}[iy])s(?=e|ing|ation|abl)", "z"),  # organise, analyse
    (r"(?<=\w[a-z][tb])re(?=s?$)", "er"),  # centre
    (r"(?<=\w{3}en)ce(?=s?$)", "se"),  # defence
    (r"(?<=\w)[ao]e(?=\w{3})", "e"),  # paediatric, foetus
    (r"(?<=\w{2}[aeiou])ll(?=ed|ing|er|or|ment|ful)", "l"),  # travelled
    (r"(?<=\w{3}[^aeiou])e(?=abl|ment)", ""),  # sizeable, judgement
    (r"(?<=\w{3}og)ue(?=s?$)", ""),  # catalogue
    (r"(?<=gram)me(?=s?$)", ""),  # programme
    (r"(?<=sul)ph", "f"),  # sulphur
)
_ALTERNATION_PATTERN = re.compile("|".join(f"({pattern})" for pattern, _ in _ALTERNATIONS))
_TRIGGER_PATTERN = re.compile("our|[iy]s[eia]|[tb]re|ence|[ao]e|ll|eabl|ement|ogue|mme|ulph")
_PUNCTUATION = str.maketrans("", "", "-.'")


def fold_spelling(word: str, is_english: bool) -> str:
    """Return a key that conventional variants of `word` share.

    It has no case or punctuation. In English, it also has American spelling and no diacritics,
    which in other languages distinguish words ("schon", "schön").
    """
    key = word.casefold()
    if not key.isalpha():
        key = key.translate(_PUNCTUATION)
    if is_english and not key.isascii():
        decomposed = unicodedata.normalize("NFD", key)
        key = "".join(char for char in decomposed if not "\u0300" <= char <= "\u036f")
    if is_english and _TRIGGER_PATTERN.search(key):
        return _ALTERNATION_PATTERN.sub(_get_canonical_spelling, key)
    return key


def is_contraction(short_form: str, word: str) -> bool:
    """Return whether `short_form` is the initial of `word` and some later letters, in order."""
    remaining_letters = iter(word[1:])
    return short_form[0] == word[0] and all(char in remaining_letters for char in short_form[1:])


def _get_canonical_spelling(match: re.Match[str]) -> str:
    assert match.lastindex is not None
    return _ALTERNATIONS[match.lastindex - 1][1]
