"""Choose a corpus's Snowball stemmer and stop words from its most frequent words."""

from collections.abc import Sequence
from dataclasses import dataclass

import Stemmer

_LANGUAGES = (
    "english",
    "danish",
    "dutch",
    "french",
    "german",
    "italian",
    "norwegian",
    "portuguese",
    "russian",
    "spanish",
    "swedish",
    "turkish",
)
_SAMPLE_WORD_COUNT = 100
_MIN_STOP_WORD_FRACTION = 0.08


@dataclass(frozen=True)
class StemmingRules:
    """How words become index terms.

    Attributes:
        language: The name of a Snowball algorithm, or None to leave words unstemmed.
        stop_words: The words that BM25 ignores.
    """

    language: str | None
    stop_words: list[str]

    def stem_words(self, words: Sequence[str]) -> list[str]:
        """Return the lower-case stem of each word."""
        lowercase_words = [word.lower() for word in words]
        if self.language is None:
            return lowercase_words
        return Stemmer.Stemmer(self.language, 0).stemWords(lowercase_words)


def detect_stemming_rules(words: Sequence[str], dropped_words: Sequence[str]) -> StemmingRules:
    """Return the rules of the language whose stop words are most common among the first `words`.

    Args:
        words: A vocabulary, by descending frequency.
        dropped_words: The stop words that were left out of it.
    """
    from bm25s import stopwords  # imports Numba

    stop_lists = {name: getattr(stopwords, f"STOPWORDS_{name.upper()}") for name in _LANGUAGES[1:]}
    stop_lists["english"] = stopwords.STOPWORDS_EN_PLUS
    frequent_words = words[:_SAMPLE_WORD_COUNT]
    sample = {word.lower() for word in (*frequent_words, *dropped_words)}
    language = max(_LANGUAGES, key=lambda name: len(sample.intersection(stop_lists[name])))
    match_count = len(sample.intersection(stop_lists[language]))
    if match_count < _MIN_STOP_WORD_FRACTION * len(frequent_words):
        return StemmingRules(None, [])
    return StemmingRules(language, sorted(stop_lists[language]))
