"""A model's rules for converting text to vocabulary words."""

import hashlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import regex
from numpy.typing import NDArray

from synwalk.errors import ModelError
from synwalk.text.languages import LANGUAGES
from synwalk.text.tokenizer import (
    TOKENIZER_VERSION,
    UNICODE_RULES_VERSION,
    normalize_text,
    tokenize_text,
)

MAX_WORD_LENGTH = 100

_WORD_PATTERN = regex.compile(r"[\p{L}\p{N}\p{Emoji_Presentation}❤]|\p{Emoji}\ufe0f")
_ASCII_PUNCTUATION = str.maketrans("’‐‑", "'--")
_CASED_LANGUAGES = [language for language in LANGUAGES.values() if language.case_mapping]


class SavedTokenizer(Protocol):
    """The tokenizer settings in a model's metadata."""

    @property
    def version(self) -> int: ...
    @property
    def lowercase(self) -> bool: ...
    @property
    def stop_words(self) -> tuple[str, ...]: ...
    @property
    def language(self) -> str | None: ...


@dataclass(frozen=True)
class TokenNormalizer:
    """Tokenizes text and normalizes its tokens, for a corpus and for the queries of its model.

    Attributes:
        lowercase: Whether words are lower-cased.
        stop_words: The sorted words that the vocabulary excludes.
        version: The version of the tokenizer's rules.
        language: The code of the language whose casing applies to every word, or None.
    """

    lowercase: bool = True
    stop_words: tuple[str, ...] = ()
    version: int = TOKENIZER_VERSION
    language: str | None = None

    @classmethod
    def from_metadata(cls, saved: SavedTokenizer) -> Self:
        """Return the normalizer that a model was trained with.

        Raises:
            ModelError: The model needs a tokenizer version or a language that is unknown here.
        """
        if saved.version not in range(1, TOKENIZER_VERSION + 1):
            raise ModelError(
                f"The model needs tokenizer version {saved.version!r}, and this release has "
                f"versions 1 to {TOKENIZER_VERSION}. Upgrade synwalk."
            )
        if saved.language is not None and saved.language not in LANGUAGES:
            raise ModelError(
                f"The model needs the rules of the language {saved.language!r}, which this "
                "release does not have. Upgrade synwalk."
            )
        return cls(saved.lowercase, tuple(saved.stop_words), saved.version, saved.language)

    def normalize_text(self, text: str) -> str:
        """Apply Unicode normalization. The case is unchanged."""
        return normalize_text(text, self.version)

    def tokenize_text(self, text: str) -> list[str]:
        """Return the tokens of any text, including punctuation, in their original case."""
        return tokenize_text(text, self.version)

    def normalize_token(self, token: str) -> str | None:
        """Return the vocabulary's form of a token, or None for punctuation and overlong tokens."""
        if len(token) > MAX_WORD_LENGTH:
            return None
        if not token.isalnum():
            if not _WORD_PATTERN.search(token):
                return None
            token = token.translate(_ASCII_PUNCTUATION)
            if token.find(".") == len(token) - 1:  # "Mr." becomes "Mr", but "U.S." is unchanged
                token = token[:-1]
        return self._lowercase_token(token) if self.lowercase else token

    def normalize_tokens(self, tokens: Iterable[str]) -> list[str | None]:
        """Apply `normalize_token` to each token."""
        return list(map(self.normalize_token, tokens))

    def extract_words(self, text: str) -> list[str]:
        """Return the normalized words of any text, including its stop words."""
        return [word for word in self.normalize_tokens(self.tokenize_text(text)) if word]

    def is_stop_word(self, word: str) -> bool:
        """Return whether a normalized word is a stop word, in any case since version 3."""
        if not self.lowercase and self.version >= UNICODE_RULES_VERSION:
            word = self._lowercase_token(word)
        return word in self._stop_word_set

    @cached_property
    def _stop_word_set(self) -> frozenset[str]:
        return frozenset(self.stop_words)

    def _lowercase_token(self, token: str) -> str:
        if self.language is None and token.isascii():
            return token.lower()
        if self.version >= UNICODE_RULES_VERSION:
            for language in _CASED_LANGUAGES:
                if language.code == self.language or not language.marker_letters.isdisjoint(token):
                    for upper_case, lower_case in language.case_mapping.items():
                        token = token.replace(upper_case, lower_case)
        return unicodedata.normalize("NFC", token.lower())


def hash_words(words: Iterable[str]) -> NDArray[np.uint64]:
    """Return the 64-bit BLAKE2s hashes by which a model identifies its rare words."""
    digests = [
        hashlib.blake2s(word.encode(errors="replace"), digest_size=8).digest() for word in words
    ]
    return np.frombuffer(b"".join(digests), "<u8")
