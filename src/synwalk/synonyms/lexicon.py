"""A model's words and contiguous terms under one id space, and which of them can be in a rule."""

from functools import cached_property

import numpy as np
import regex

from synwalk.model.data import ModelData
from synwalk.text.languages.en import ENGLISH
from synwalk.utils.arrays import Array, unpack_strings

_CORE_WORD_COUNT = 100
_MIN_ENGLISH_CORE_FRACTION = 0.15
_MAX_FUNCTION_WORD_FRACTION = 0.02  # of a vocabulary without a stop word list
_WORD_PATTERN = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:[-.'&_][\p{L}\p{M}]+)*\.?")


class Lexicon:
    """An entry id is a word id or, for a multi-word term, `word_count` plus its term id.

    Attributes:
        data: The model.
        words: Its vocabulary.
        word_count: The size of the vocabulary.
    """

    def __init__(self, data: ModelData) -> None:
        self.data = data
        self.words = unpack_strings(data.packed_words)
        self.word_count = len(self.words)

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.words)}

    @cached_property
    def counts(self) -> Array:
        """The corpus count of each entry. All are 0 in a vector file."""
        return np.concatenate([self.data.counts, self.data.terms.frequencies])

    @cached_property
    def is_english(self) -> bool:
        """Whether English stop words are common among the most frequent words, or were dropped."""
        core_words = [word.lower() for word in self.words[:_CORE_WORD_COUNT]]
        sample = [*core_words, *self.data.metadata.tokenizer.stop_words]
        english_count = len(ENGLISH.stop_words.intersection(sample))
        return english_count >= _MIN_ENGLISH_CORE_FRACTION * len(core_words)

    @cached_property
    def stop_words(self) -> frozenset[str]:
        """The English list or, in another language, the most frequent words. In lower case."""
        dropped_words = self.data.metadata.tokenizer.stop_words
        if self.is_english:
            return ENGLISH.stop_words.union(dropped_words)
        frequent_count = min(_CORE_WORD_COUNT, int(_MAX_FUNCTION_WORD_FRACTION * self.word_count))
        return frozenset(dropped_words or map(str.lower, self.words[:frequent_count]))

    @cached_property
    def is_content_word(self) -> Array:
        """(word_count,): whether each word is made of letters, and is no stop word or initial.

        A word that only a teacher supplied has a count of 0, and is excluded.
        """
        is_attested = (self.data.counts > 0) | (not self.data.counts.any())
        return is_attested & np.array([self._is_content_word(word) for word in self.words], bool)

    @cached_property
    def is_complete_term(self) -> Array:
        """(term count,): whether each term is listed, contiguous and has content words as edges."""
        terms = self.data.terms
        is_contiguous = (
            terms.is_main & terms.is_listed & (terms.counts > terms.gapped_counts.clip(1))
        )
        first_ids = terms.word_ids[terms.offsets[:-1]]
        last_ids = terms.word_ids[terms.offsets[1:] - 1]
        is_complete: Array = self.is_content_word[first_ids] & self.is_content_word[last_ids]
        return is_complete & is_contiguous

    def get_word_ids(self, entry_id: int) -> tuple[int, ...]:
        if entry_id < self.word_count:
            return (entry_id,)
        return self.data.terms.get_word_ids(entry_id - self.word_count)

    def get_words(self, entry_id: int) -> list[str]:
        return [self.words[word_id] for word_id in self.get_word_ids(entry_id)]

    def get_text(self, entry_id: int) -> str:
        """Return an entry's words, delimited by spaces. So is a vector file's "new_york"."""
        text = " ".join(self.get_words(entry_id))
        return text if self.data.metadata.corpus else text.replace("_", " ")

    def get_vectors(self, entry_ids: Array) -> Array:
        """Return the float32 vectors (n, dim) of `entry_ids` (n,)."""
        data, is_term = self.data, entry_ids >= self.word_count
        vectors: Array = data.vectors[np.where(is_term, 0, entry_ids)]
        if is_term.any():
            term_ids = entry_ids[is_term] - self.word_count
            vectors[is_term] = data.terms.get_vectors(term_ids, data.vectors)
        return vectors

    def _is_content_word(self, word: str) -> bool:
        if word.lower() in self.stop_words or (len(word) == 1 and word.lower() != word.upper()):
            return False
        return word.isalpha() or _WORD_PATTERN.fullmatch(word) is not None
