"""Find the vocabulary words from which an unknown word may be derived."""

from bisect import bisect_left
from collections.abc import Mapping

from rapidfuzz.distance import Prefix

_MIN_STEM_LENGTH = 4
_MAX_ENDING_LENGTH = 3  # the letters that a vocabulary word may have beyond the shared stem
_NEIGHBOUR_COUNT = 3  # on each side, in sorted order
_MAX_STEM_START = 12


class StemIndex:
    """Finds "flagging" in "unflagging", and "circumvented" for "circumvents"."""

    def __init__(self, word_ids: Mapping[str, int]) -> None:
        self._word_ids = word_ids
        self._sorted_words = sorted(word_ids)

    def find_stems(self, word: str) -> dict[int, float]:
        """Return the overlap, in (0, 1], of each vocabulary word that shares a stem with `word`.

        A shared stem is a prefix of the vocabulary word that occurs anywhere in `word`. The
        overlap is the product of the fractions of the two words that it covers.
        """
        overlaps: dict[int, float] = {}
        for start in range(min(len(word) - _MIN_STEM_LENGTH, _MAX_STEM_START) + 1):
            suffix = word[start:]
            index = bisect_left(self._sorted_words, suffix)
            first_index = max(index - _NEIGHBOUR_COUNT, 0)
            max_stem_length = 0
            for candidate in self._sorted_words[first_index : index + _NEIGHBOUR_COUNT]:
                stem_length = Prefix.similarity(suffix, candidate)
                max_stem_length = max(max_stem_length, stem_length)
                if stem_length >= max(_MIN_STEM_LENGTH, len(candidate) - _MAX_ENDING_LENGTH):
                    overlap = stem_length**2 / (len(word) * len(candidate))
                    overlaps.setdefault(self._word_ids[candidate], overlap)
            # A word that is a prefix of `suffix` may be far from it in sorted order.
            for stem_length in range(max_stem_length, _MIN_STEM_LENGTH - 1, -1):
                if (word_id := self._word_ids.get(suffix[:stem_length])) is not None:
                    overlaps[word_id] = stem_length / len(word)
                    break
        return overlaps
