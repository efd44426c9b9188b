"""Find acronym definitions, such as "International Monetary Fund (IMF)", in a corpus."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from synwalk.corpus.shards import Shard
from synwalk.synonyms.lexicon import Lexicon
from synwalk.synonyms.spelling import is_contraction
from synwalk.utils.arrays import Array, compute_string_offsets

CONNECTORS = b"-&"
"""The punctuation that may be inside a long form."""
_MIN_LENGTH, _MAX_LENGTH = 2, 8  # of an acronym, in letters
_MAX_LONG_FORM_TOKENS = 12
_MIN_UPPER_CASE_FRACTION = 0.001  # of the types of a shard that is not in lower case
_MAX_ASCII = 127


class Definition(NamedTuple):
    """An acronym's word id, and the words and connectors of its long form."""

    acronym_id: int
    long_form: tuple[str, ...]


def count_definitions(shard: Shard, type_word_ids: Array, lexicon: Lexicon) -> Counter[Definition]:
    """Count the definitions that consist of vocabulary words and stop words.

    An acronym follows its long form, in parentheses or between a comma and other punctuation.

    Args:
        shard: Part of the corpus.
        type_word_ids: The word id of each of its types, or -1.
        lexicon: The model's words.
    """
    tokens, types = shard.tokens, shard.unpack_types()
    is_word = np.append(lexicon.is_content_word, False)[type_word_ids]
    definitions: Counter[Definition] = Counter()
    for position in _locate_acronyms(shard, is_word).tolist():
        start = max(position - 1 - _MAX_LONG_FORM_TOKENS, 0)
        words = []
        for type_id in tokens[start : position - 1].tolist():
            word_id, spelling = type_word_ids[type_id], types[type_id].lower()
            if word_id >= 0:
                words.append(lexicon.words[word_id])
            elif spelling in lexicon.stop_words or spelling.encode() in CONNECTORS:
                words.append(spelling)
            else:
                words.clear()
        acronym = types[tokens[position]]
        allow_inner = types[tokens[position - 1]] == "(" and acronym[1:] != acronym[1:].lower()
        length = match_long_form(acronym, words, lexicon.stop_words, allow_inner)
        if length:
            acronym_id = int(type_word_ids[tokens[position]])
            definitions[Definition(acronym_id, tuple(words[-length:]))] += 1
    return definitions


def _locate_acronyms(shard: Shard, is_word: Array) -> Array:
    """Return the positions of the words that are set off by punctuation as acronyms are.

    They must have an upper-case letter near their end ("IMF", "CDs", "PhD"), unless the shard is
    in lower case.
    """
    tokens, packed_types = shard.tokens, shard.packed_types
    offsets = compute_string_offsets(packed_types)
    first_bytes = packed_types[offsets[:-1]]
    is_upper_case = (packed_types >= ord("A")) & (packed_types <= ord("Z"))
    is_upper_case[offsets[:-1]] = False
    has_upper_case_end = is_upper_case[offsets[1:] - 2] | is_upper_case[offsets[1:] - 3]
    is_short_word = is_word & (np.diff(offsets) <= 2 * _MAX_LENGTH + 1)
    if has_upper_case_end.mean() >= _MIN_UPPER_CASE_FRACTION:
        is_short_word &= has_upper_case_end | (first_bytes > _MAX_ASCII)
    positions = 1 + np.flatnonzero(is_short_word[tokens[1:-1]])
    opening, closing = first_bytes[tokens[positions - 1]], first_bytes[tokens[positions + 1]]
    is_parenthesized = (opening == ord("(")) & np.isin(closing, list(b"),;"))
    is_apposition = (opening == ord(",")) & np.isin(closing, list(b",."))
    return positions[is_parenthesized | (is_apposition & has_upper_case_end[tokens[positions]])]


def match_long_form(
    acronym: str, words: Sequence[str], stop_words: Container[str], allow_inner: bool
) -> int:
    """Return how many of the last `words` spell `acronym`, or 0 if none do.

    Every word but a stop word gives its initial. With `allow_inner`, and only if initials alone do
    not match, a word may give further letters in order, as in "deoxyribonucleic acid (DNA)".
    """
    letters = "".join(filter(str.isalnum, acronym)).lower()
    words = [word.lower() for word in words]
    is_optional = [word in stop_words or not word[0].isalnum() for word in words]
    if not words or is_optional[-1] or not _MIN_LENGTH <= len(letters) <= _MAX_LENGTH:
        return 0
    if acronym[-1] == words[-1][-1] == "s" and acronym[-2].isupper():  # a plural
        letters = letters[:-1]
    for uses_inner_letters in (False, True)[: 1 + allow_inner]:
        remaining_lengths = {len(letters)}  # the prefixes of `letters` that are still unmatched
        for index in reversed(range(len(words))):
            word = words[index]
            if word.replace(".", "") == letters or not remaining_lengths:
                break
            matches = {
                start
                for end in remaining_lengths
                for start in range(0 if uses_inner_letters else max(end - 1, 0), end)
                if is_contraction(letters[start:end], word)
            }
            if 0 in matches and not is_optional[index]:
                return len(words) - index
            remaining_lengths = matches | remaining_lengths if is_optional[index] else matches
    return 0
