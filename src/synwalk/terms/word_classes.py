"""Classify words by their distribution, to tell where a term can start and end in any language.

A frequent word is a function word, unless it is

- a name: usually capitalised inside a sentence;
- a noun or an adjective: often after a determiner; or
- topical: concentrated in some blocks of text, without being a unit that accompanies numbers.

A determiner is a very frequent word that is nearly always followed by a less frequent one. In
English text the stop word list is added, and so fewer words need to be judged by frequency.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synwalk.corpus.shards import Shard
from synwalk.corpus.vocabulary import Vocabulary
from synwalk.text.languages.en import ENGLISH
from synwalk.utils.arrays import Array, compute_string_offsets, select_strings

_MIN_FREQUENCY = 1.5e-4
_MIN_ENGLISH_FREQUENCY = 6e-4
_MIN_ENGLISH_FRACTION = 0.15  # of the corpus's words, that are English stop words
_MAX_VOCABULARY_FRACTION = 0.05  # in a tiny vocabulary, every word is frequent
_CORE_WORD_COUNT = 40  # the most frequent words, among which determiners are sought
_BLOCK_TOKEN_COUNT = 100
_MIN_BURSTINESS = 0.12
_MIN_CORE_BURSTINESS = 0.35  # pronouns are also bursty
_SAMPLED_SHARD_COUNT = 4
_MAX_SAMPLED_TOKEN_COUNT = 1 << 20  # in each of those shards
_ENGLISH_PARTICLES = frozenset(("up", "down", "out", "off", "over"))

# Fractions of a word's occurrences.
_MIN_NAME_CAPITALIZED = 0.6
_MAX_DETERMINER_BEFORE_CORE = 0.14
_MIN_PREPOSITION_BEFORE_DETERMINER = 0.15
_MIN_NOMINAL_AFTER_DETERMINER = 0.12
_MIN_NOUN_AFTER_MODIFIER = 0.4  # as in "the 19th century,"
_MIN_NOUN_BEFORE_PUNCTUATION = 0.12
_MIN_UNIT_BESIDE_NUMBER = 0.4
_MIN_LABEL_BEFORE_NUMBER = 0.5  # as in "no 7": a function word even if it is capitalised

# Token classes, counted from the end. The frequent words come before them, one class each.
_OTHER_WORD, _NUMBER, _PUNCTUATION = -3, -2, -1


@dataclass(frozen=True)
class WordClasses:
    """Boolean masks of shape (vocabulary size,).

    Attributes:
        is_function_word: Cannot start or end a complete term.
        is_determiner: A function word that cannot start or end a fixed expression either.
        is_preposition: A function word that often precedes a determiner.
        is_particle: A function word that can end a phrasal verb.
        is_number: Has a digit but no letter.
    """

    is_function_word: Array
    is_determiner: Array
    is_preposition: Array
    is_particle: Array
    is_number: Array

    @property
    def can_start(self) -> Array:
        """Whether each word can start a complete term."""
        return ~(self.is_function_word | self.is_number)


class _ClassCounts(NamedTuple):
    """Counts of the token classes."""

    bigrams: Array  # (classes, classes)
    skip_bigrams: Array  # (classes, classes): with one token in between
    capitalized: Array  # (classes,): not after punctuation
    blocks: Array  # (classes,): the blocks that contain the class
    expected_blocks: Array  # (classes,): the same for a Poisson process


def classify_words(shards: Sequence[Shard], vocabulary: Vocabulary) -> WordClasses:
    """Classify the vocabulary, from its counts and a sample of the shards."""
    words, counts = [word.lower() for word in vocabulary.unpack_words()], vocabulary.counts
    is_stop_word = np.array([word in ENGLISH.stop_words for word in words])
    is_english = counts[is_stop_word].sum() >= _MIN_ENGLISH_FRACTION * vocabulary.token_count
    min_frequency = _MIN_ENGLISH_FREQUENCY if is_english else _MIN_FREQUENCY
    frequent_count = min(
        int(np.count_nonzero(counts >= min_frequency * vocabulary.token_count)),
        int(_MAX_VOCABULARY_FRACTION * len(words)),
    )
    shard_counts = [
        _count_classes(shards[index], vocabulary.get_type_word_ids(index), frequent_count)
        for index in range(0, len(shards), math.ceil(len(shards) / _SAMPLED_SHARD_COUNT))
    ]
    class_counts = _ClassCounts(*(np.sum(parts, 0) for parts in zip(*shard_counts, strict=True)))
    masks = np.zeros((3, len(words)), bool)
    masks[:, :frequent_count] = _classify_frequent_words(class_counts)
    is_function_word, is_determiner, is_preposition = masks
    return WordClasses(
        is_function_word=is_function_word | (is_stop_word & is_english),
        is_determiner=is_determiner,
        is_preposition=is_preposition,
        is_particle=np.array([word in _ENGLISH_PARTICLES for word in words]) & is_english,
        is_number=np.array([word[0].isdigit() and word == word.upper() for word in words]),
    )


def _classify_frequent_words(counts: _ClassCounts) -> tuple[Array, Array, Array]:
    """Return which frequent words are function words, determiners and prepositions."""
    frequent = slice(_OTHER_WORD)
    totals = np.maximum(counts.bigrams[:, frequent].sum(0), 1)
    successors = counts.bigrams[frequent] / totals[:, None]  # (frequent words, classes)
    predecessors = counts.bigrams[:, frequent] / totals  # (classes, frequent words)
    is_core = np.arange(len(totals)) < _CORE_WORD_COUNT

    mid_sentence_totals = np.maximum(counts.bigrams[:_PUNCTUATION, frequent].sum(0), 1)
    is_name = counts.capitalized[frequent] / mid_sentence_totals >= _MIN_NAME_CAPITALIZED

    before_core = successors[:, np.flatnonzero(is_core)].sum(1) + successors[:, _PUNCTUATION]
    is_determiner = is_core & ~is_name & (before_core < _MAX_DETERMINER_BEFORE_CORE)
    determiners = np.flatnonzero(is_determiner)
    after_modifier = counts.skip_bigrams[determiners, frequent].sum(0) / totals
    is_nominal = predecessors[determiners].sum(0) >= _MIN_NOMINAL_AFTER_DETERMINER
    is_nominal |= (after_modifier >= _MIN_NOUN_AFTER_MODIFIER) & (
        successors[:, _PUNCTUATION] >= _MIN_NOUN_BEFORE_PUNCTUATION
    )

    burstiness = counts.expected_blocks[frequent] / np.maximum(counts.blocks[frequent], 1) - 1
    is_bursty = burstiness >= np.where(is_core, _MIN_CORE_BURSTINESS, _MIN_BURSTINESS)
    is_unit = predecessors[_NUMBER] + successors[:, _NUMBER] >= _MIN_UNIT_BESIDE_NUMBER

    is_label = successors[:, _NUMBER] >= _MIN_LABEL_BEFORE_NUMBER

    is_function_word = is_label | ~(is_name | is_nominal | (is_bursty & ~is_unit))
    is_preposition = successors[:, determiners].sum(1) >= _MIN_PREPOSITION_BEFORE_DETERMINER
    return is_function_word, is_function_word & is_determiner, is_function_word & is_preposition


def _count_classes(shard: Shard, type_word_ids: Array, frequent_count: int) -> _ClassCounts:
    class_count = frequent_count - _OTHER_WORD
    type_offsets = compute_string_offsets(shard.packed_types)
    first_bytes = shard.packed_types[type_offsets[:-1]]
    last_bytes = shard.packed_types[type_offsets[1:] - 2]
    is_number = np.isin(first_bytes, list(b"0123456789")) & np.isin(last_bytes, list(b"0123456789"))
    type_classes = np.minimum(type_word_ids, frequent_count)
    type_classes[is_number] = class_count + _NUMBER
    type_classes[np.isin(first_bytes, list(b".,;:!?)"))] = class_count + _PUNCTUATION
    frequent_types = np.flatnonzero(type_classes < frequent_count)
    spellings = select_strings(shard.packed_types, type_offsets, frequent_types)
    is_capitalized = np.zeros(len(type_classes), bool)
    is_capitalized[frequent_types] = [spelling.istitle() for spelling in spellings]

    tokens = shard.tokens[:_MAX_SAMPLED_TOKEN_COUNT]
    classes = type_classes[tokens]
    previous_classes = np.roll(classes, 1)
    previous_classes[shard.sentences[shard.sentences < len(tokens)]] = class_count + _PUNCTUATION

    def count_bigrams(first_classes: Array) -> Array:
        cells = np.bincount(first_classes * class_count + classes, minlength=class_count**2)
        return cells.reshape(class_count, class_count)

    is_counted = is_capitalized[tokens] & (previous_classes != class_count + _PUNCTUATION)
    block_count = len(tokens) // _BLOCK_TOKEN_COUNT + 1
    is_in_block = np.zeros((block_count, class_count), bool)
    is_in_block[np.arange(len(tokens)) // _BLOCK_TOKEN_COUNT, classes] = True
    rates = np.bincount(classes, minlength=class_count) / block_count
    return _ClassCounts(
        bigrams=count_bigrams(previous_classes),
        skip_bigrams=count_bigrams(np.roll(previous_classes, 1)),
        capitalized=np.bincount(classes[is_counted], minlength=class_count),
        blocks=is_in_block.sum(0),
        expected_blocks=block_count * -np.expm1(-rates),
    )
