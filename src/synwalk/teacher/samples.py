"""Choose the words and texts that the teacher embeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Literal, NamedTuple

import numpy as np

from synwalk.corpus.shards import Shard
from synwalk.corpus.vocabulary import Vocabulary
from synwalk.documents.passages import WordSequences, read_span_texts, read_span_words, sample_spans
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.arrays import Array


@dataclass(frozen=True)
class SampleSizes:
    """The limits that bound the teacher's running time. Its cost is proportional to tokens."""

    common_word_count: int = 30_000
    bigram_count: int = 20_000
    random_triple_count: int = 25_000
    sentence_tokens: int = 100_000
    passage_tokens: int = 100_000
    term_count: int = 80_000


SAMPLE_SIZES = SampleSizes()
_MAX_SENTENCE_TOKENS = 30
_MAX_PASSAGE_TOKENS = 80
_BIGRAM_SOURCE_TOKENS = 4_000_000
_MIN_COMMON_WORD_LENGTH = 2
_MIN_LETTER_FREQUENCY = 1e-4
_ALPHABET_SAMPLE_SIZE = 5000  # words
_CONTENT_WORD_FREQUENCY = 1e-3


class TextSample(NamedTuple):
    """Texts of one kind, and their words."""

    texts: list[str]
    sequences: WordSequences


def select_common_words(
    candidates: Sequence[str], words: Sequence[str], normalizer: TokenNormalizer
) -> list[str]:
    """Return the teacher's words that are not among `words`, and are in the same alphabet."""
    letters = list("".join(words[:_ALPHABET_SAMPLE_SIZE]).lower())
    distinct_letters, letter_counts = np.unique(letters, return_counts=True)
    alphabet = set(distinct_letters[letter_counts >= _MIN_LETTER_FREQUENCY * len(letters)].tolist())
    if alphabet.intersection(ascii_lowercase):  # a small corpus may lack some letters
        alphabet.update(ascii_lowercase)
    excluded_words = {*words, *normalizer.stop_words}
    common_words = [
        word
        for word in dict.fromkeys(normalizer.normalize_tokens(candidates))
        if word and word not in excluded_words
        if len(word) >= _MIN_COMMON_WORD_LENGTH and alphabet.issuperset(word.lower())
    ]
    return common_words[: SAMPLE_SIZES.common_word_count]


def sample_running_text(
    shards: Sequence[Shard], vocabulary: Vocabulary, seed: int
) -> tuple[TextSample, TextSample]:
    """Return a sample of sentences and one of passages."""

    def sample_unit(
        unit: Literal["sentences", "documents"], max_length: int, token_budget: int
    ) -> TextSample:
        spans = list(sample_spans(shards, unit, max_length, token_budget, seed))
        sequences = read_span_words(shards, vocabulary, spans)
        return TextSample(read_span_texts(shards, spans), sequences)

    return (
        sample_unit("sentences", _MAX_SENTENCE_TOKENS, SAMPLE_SIZES.sentence_tokens),
        sample_unit("documents", _MAX_PASSAGE_TOKENS, SAMPLE_SIZES.passage_tokens),
    )


def sample_bigrams(
    shards: Sequence[Shard], vocabulary: Vocabulary, words: Sequence[str], seed: int
) -> TextSample:
    """Draw distinct bigrams by the square root of their counts, avoiding function words."""
    spans = sample_spans(shards, "sentences", _MAX_PASSAGE_TOKENS, _BIGRAM_SOURCE_TOKENS, seed)
    sentences = read_span_words(shards, vocabulary, list(spans))
    word_ids = sentences.word_ids.astype(np.int64)
    has_successor = np.ones(len(word_ids) + 1, bool)
    has_successor[sentences.offsets - 1] = False
    starts = np.flatnonzero(has_successor[:-1])
    keys = word_ids[starts] * len(vocabulary) + word_ids[starts + 1]
    keys, counts = np.unique(keys, return_counts=True)
    bigrams = np.stack(np.divmod(keys, len(vocabulary)), axis=1)
    frequencies = vocabulary.counts / vocabulary.token_count
    content_weights = 1 / (1 + (frequencies / _CONTENT_WORD_FREQUENCY) ** 2)
    weights = np.sqrt(counts) * content_weights[bigrams].prod(axis=1)
    priorities = np.random.default_rng(seed).exponential(size=len(keys)) / weights
    return _join_words(bigrams[np.argsort(priorities)[: SAMPLE_SIZES.bigram_count]], words)


def sample_random_triples(words: Sequence[str], seed: int) -> TextSample:
    """Return triples of unrelated words, which give rare and absent words some examples too."""
    rng = np.random.default_rng(seed)
    triple_count = min(SAMPLE_SIZES.random_triple_count, len(words))
    word_ids = np.concatenate([rng.permutation(len(words)) for _ in range(3)])
    return _join_words(word_ids[: 3 * triple_count].reshape(-1, 3), words)


def _join_words(word_ids: Array, words: Sequence[str]) -> TextSample:
    """Return the sample whose texts are the rows of the (texts, length) array `word_ids`."""
    texts = [" ".join(words[word_id] for word_id in row) for row in word_ids.tolist()]
    offsets = np.arange(len(word_ids) + 1) * word_ids.shape[1]
    return TextSample(texts, WordSequences(word_ids.ravel().astype(np.int32), offsets))
