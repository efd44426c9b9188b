"""The one definition of a token and of the end of a sentence.

No rule looks past white space, so corpus readers and queries tokenize each distinct
whitespace-delimited chunk once. The rules follow Universal Dependencies where possible, so that
queries agree with models trained on CoNLL-U.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import chain

import regex

from synwalk.text.languages import LANGUAGES
from synwalk.text.segmentation import insert_word_breaks

TOKENIZER_VERSION = 3
"""Saved with each model. Increment it when a change tokenizes any text differently."""
UNICODE_RULES_VERSION = 3
"""The first version that expands ligatures, follows UAX 29 inside words, segments scripts that
have no spaces, and applies a language's casing. Versions 1 and 2 produce the same words."""

SENTENCE_TERMINATORS = ".!?…।॥؟۔։።"
"""A token of these characters ends a sentence if white space follows it or its closing marks."""
UNSPACED_TERMINATORS = "。！？"
"""A token of these characters ends a sentence whatever follows it."""
CLOSING_MARKS = "\"')]’”»"
SENTENCE_BREAK = "\u2029"
"""The paragraph separator: white space that also ends a sentence."""

_INVISIBLE_CHARACTERS = "\u00ad\u200e\u200f\u2060\ufeff"  # soft hyphen, direction marks, BOM
_BLANK_CHARACTERS = "\x00-\x08\x0e-\x1f\x7f\u200b"  # controls, zero-width space
# The Dutch ij, the Catalan l with a middle dot, and Latin, Hebrew and Arabic presentation forms.
_LIGATURES = "\u0132\u0133\u013f\u0140\ufb00-\ufdff\ufe70-\ufefc"
_INVISIBLE_PATTERN = re.compile(f"[{_INVISIBLE_CHARACTERS}]")
_BLANK_PATTERN = re.compile(f"[{_BLANK_CHARACTERS}]")
_LIGATURE_PATTERN = re.compile(f"[{_LIGATURES}]")
_TOKENS_PER_SCAN = 1 << 15  # the regular expression engine needs memory for each
_WORD_CHARACTER = r"[\p{L}\p{M}\p{N}\u200c\u200d]"


def normalize_text(text: str, version: int = TOKENIZER_VERSION) -> str:
    """Return `text` in NFC, without invisible characters or ligatures. Controls become spaces."""
    if text.isascii() and text.isprintable():
        return text
    text = _BLANK_PATTERN.sub(" ", _INVISIBLE_PATTERN.sub("", text))
    if version >= UNICODE_RULES_VERSION:
        text = _LIGATURE_PATTERN.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return unicodedata.normalize("NFC", text)


def tokenize_text(text: str, version: int = TOKENIZER_VERSION) -> list[str]:
    """Return the tokens of any text, including punctuation, in their original case."""
    if text.isascii() and text.isalpha():
        return [text]
    normalized_text = normalize_text(text, version)
    if version >= UNICODE_RULES_VERSION:
        normalized_text = insert_word_breaks(normalized_text)
    # Releasing the interpreter lock for each token costs more than matching it.
    return _compile_token_pattern(version).findall(normalized_text, concurrent=False)


def find_token_ends(normalized_text: str) -> list[int]:
    """Return the index after each token, scanning long text without the interpreter lock."""
    matches = _compile_scan_pattern().finditer(normalized_text, concurrent=True)
    return list(chain.from_iterable(match.ends(1) for match in matches))


@cache
def _compile_token_pattern(version: int) -> regex.Pattern[str]:
    return regex.compile(rf"({build_token_pattern(version)})\s*+", regex.VERBOSE)


@cache
def _compile_scan_pattern() -> regex.Pattern[str]:
    """Match many consecutive tokens at once, and capture each in group 1."""
    spaced_token = rf"(?>({build_token_pattern()})\s*+)"
    return regex.compile(f"{spaced_token}{{1,{_TOKENS_PER_SCAN}}}+", regex.VERBOSE)


def build_token_pattern(version: int = TOKENIZER_VERSION) -> str:
    """Return the verbose regular expression for one token, with every language's rules."""
    languages = LANGUAGES.values()
    abbreviations = _join_alternatives(language.abbreviations for language in languages)
    prefixes = _join_alternatives(language.bound_prefixes for language in languages)
    elisions = _join_alternatives(language.elisions for language in languages)
    suffixes = _join_alternatives(language.clitics for language in languages)
    max_abbreviation_length = max(
        len(word) for language in languages for word in language.abbreviations
    )
    max_prefix_length = max(len(word) for language in languages for word in language.bound_prefixes)
    char = _WORD_CHARACTER
    clitic = rf"(?i:n['’]t|['’](?:{suffixes}))(?!{char})"
    unicode_joiners = rf"""
      | (?<=\p{{L}})[·‧\u05f4](?=\p{{L}}){char}++           # middle dot, gershayim
      | (?<=\p{{Hebrew}})"(?=\p{{Hebrew}}){char}++          # gershayim typed as a quotation mark
      | (?<=\p{{Hebrew}})['\u05f3]{char}*+                  # geresh
    """
    return rf"""
        \p{{L}}++(?=[\s,);]|[:"]\s) | [,("]          # the common cases first, for speed
      | \d++(?=\s) | -++ | [.!?]++ | [;:)\[\]/$%](?=[\x00-\x7f])
      | \p{{L}}{{{max_abbreviation_length}}}\p{{L}}++(?=\.\s)
      | \p{{L}}{{{max_prefix_length}}}\p{{L}}++(?=-\p{{L}}++[\s,])
      | (?i:https?://|www\.)[^\s<>"]*[\w/]                  # URL
      | \w[\w.+-]{{0,63}}+@\w[\w.-]{{0,253}}\w              # e-mail address
      | \p{{L}}(?:\.\p{{L}}){{1,9}}+(?!{char})\.?           # U.S., e.g.
      | (?=[^\s.]++\.)(?i:{abbreviations})\.(?![\w.])       # Mr., J.
      | {clitic}                                            # n't, 's
      | \p{{L}}{{1,9}}(?=[nN]['’][tT](?!{char}))            # the "do" of "don't"
      | (?i:(?:{elisions})['’](?=[aeiouyhàâéèêîôœ]))        # l', qu'
      | \d++(?:[.,:]\d++)++                                 # 3.14, 1,000, 12:30
      | (?i:(?:{prefixes})[-‐‑](?={char}))?+ {char}++       # a word with its prefix, followed by:
        (?: (?!{clitic})['’]\p{{L}}{char}*+                 #   O'Brien
          | (?<=\p{{L}})[-‐‑]\d{char}*+                     #   covid-19
          | (?:_++|&){char}++                               #   new_york, AT&T
          | \.(?:com|org|net|edu|gov)(?!{char})             #   example.org
          {unicode_joiners if version >= UNICODE_RULES_VERSION else ""}
        )*+
      | \p{{GCB=Prepend}}++(?=\s)                           # would otherwise absorb the space
      | (?=\S)\X                                            # other punctuation, symbols, emoji
    """


def _join_alternatives(word_lists: Iterable[tuple[str, ...]]) -> str:
    """Return a pattern for any of the words. Single letters share one character class."""
    words = dict.fromkeys(word for word_list in word_lists for word in word_list)
    letters = "".join(word for word in words if len(word) == 1)
    alternatives = [re.escape(word) for word in words if len(word) > 1]
    return "|".join([*alternatives, f"[{letters}]"] if letters else alternatives)
