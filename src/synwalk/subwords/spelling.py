"""Find vocabulary words whose spelling is close to an unknown word's."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA
from rapidfuzz.process import Matcher

MAX_EDIT_DISTANCE = 2

_MAX_INDEXED_WORDS = 200_000  # the most frequent; it bounds the time for each query
_REPEATED_LETTER_PATTERN = re.compile(r"(.)(?=\1)")
_VOWELS = frozenset("aeiouyàáâãäåèéêëìíîïòóôõöùúûüı")
_DIGIT_PATTERN = re.compile(r"\d")
# A candidate's score is a log-probability in a noisy channel model.
_EDIT_PENALTY = 6.0
_LOG_RANK_PENALTY = 0.6
_TYPICAL_ERROR_BONUS = 3.0  # a doubled or undoubled letter, or swapped letters
_SAME_INITIAL_BONUS = 2.0
_OMISSION_BONUS = 1.0


class _Candidate(NamedTuple):
    score: float
    word_id: int
    edit_distance: int
    is_typical_error: bool


class SpellingIndex:
    """Searches by optimal string alignment distance, in which a transposition is one edit."""

    def __init__(self, words: Sequence[str], word_ids: Mapping[str, int]) -> None:
        """Index `words`, which are ordered by descending frequency and mapped by `word_ids`."""
        self._words = words
        self._word_ids = word_ids
        self._matcher = Matcher(words[:_MAX_INDEXED_WORDS], OSA.distance)

    def suggest_spellings(self, word: str, limit: int = 3) -> list[str]:
        """Return `word`'s case variants, then at most `limit` other close words, best first."""
        max_distance = 1 if len(word) <= 3 else MAX_EDIT_DISTANCE
        (candidates,) = self._search_candidates([word], max_distance)
        ranked = sorted(candidates, key=lambda candidate: -candidate.score)
        close_ids = [candidate.word_id for candidate in ranked[:limit]]
        word_ids = dict.fromkeys(self._find_case_variants(word) + close_ids)
        return [self._words[word_id] for word_id in word_ids]

    def correct_spellings(self, words: Sequence[str]) -> list[int | None]:
        """Return the id of the word that each of `words` probably misspells, or None."""
        corrections = {word: next(iter(self._find_case_variants(word)), None) for word in words}
        queries = [
            word
            for word, word_id in corrections.items()
            if word_id is None and len(word) >= 3 and not _DIGIT_PATTERN.search(word)
        ]
        short_queries = [word for word in queries if len(word) < 6]
        long_queries = [word for word in queries if len(word) >= 6]
        for group, max_distance in (short_queries, 1), (long_queries, MAX_EDIT_DISTANCE):
            candidate_lists = self._search_candidates(group, max_distance)
            for word, candidates in zip(group, candidate_lists, strict=True):
                best = max(candidates, key=lambda candidate: candidate.score, default=None)
                if best and _is_probable_misspelling(word, self._words[best.word_id], best):
                    corrections[word] = best.word_id
        return [corrections[word] for word in words]

    def _find_case_variants(self, word: str) -> list[int]:
        variants = (word.lower(), word.title(), word.upper())
        return [self._word_ids[variant] for variant in variants if variant in self._word_ids]

    def _search_candidates(
        self, words: Sequence[str], max_distance: int
    ) -> Iterator[list[_Candidate]]:
        """Yield, for each word, the indexed words within `max_distance` edits."""
        matches = self._matcher.within(words, score_cutoff=max_distance)
        offsets, word_ids, distances = (array.tolist() for array in matches)
        for word, start, end in zip(words, offsets, offsets[1:], strict=False):
            yield [
                _score_candidate(word, self._words[word_ids[index]], word_ids[index], distance)
                for index, distance in enumerate(distances[start:end], start)
            ]


def _score_candidate(word: str, candidate: str, word_id: int, edit_distance: int) -> _Candidate:
    is_anagram = len(word) == len(candidate) and sorted(word) == sorted(candidate)
    is_typical_error = is_anagram or _collapse_repeats(word) == _collapse_repeats(candidate)
    score = (
        -_EDIT_PENALTY * edit_distance
        - _LOG_RANK_PENALTY * math.log(word_id + 10)
        + _TYPICAL_ERROR_BONUS * is_typical_error
        + _SAME_INITIAL_BONUS * (word[:1] == candidate[:1])
        + _OMISSION_BONUS * (len(word) < len(candidate))
    )
    return _Candidate(score, word_id, edit_distance, is_typical_error)


def _is_probable_misspelling(word: str, correction: str, candidate: _Candidate) -> bool:
    """Reject the edits that usually give another real word: "remitting", "slurred"."""
    if candidate.is_typical_error:
        return True
    if word[0] != correction[0]:
        return False
    if candidate.edit_distance > 1:
        collapsed_distance = OSA.distance(_collapse_repeats(word), _collapse_repeats(correction))
        return len(word) >= 7 and collapsed_distance == 1
    is_consonant_substitution = len(word) == len(correction) and any(
        letter != other and not {letter, other} <= _VOWELS
        for letter, other in zip(word, correction, strict=True)
    )
    return len(word) >= (10 if is_consonant_substitution else 5)


def _collapse_repeats(word: str) -> str:
    return _REPEATED_LETTER_PATTERN.sub("", word)
