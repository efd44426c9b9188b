from itertools import pairwise

import numpy as np
import pytest
from support import make_vocabulary, read_shards

from synwalk.documents.passages import read_span_texts, read_span_words, sample_spans
from synwalk.documents.stemming import detect_stemming_rules

TEXTS = ["One two, three four five six seven.", "Two three. Rare four!", "seven six five one"]


def test_a_small_corpus_is_split_into_equal_spans_that_cover_it():
    shards = read_shards(TEXTS)
    spans = list(sample_spans(shards, "documents", 5, 1000, seed=0))
    expected = ["One two, three", "four five six seven.", "Two three.", "Rare four!", TEXTS[2]]
    assert read_span_texts(shards, spans) == expected


def test_span_words_leave_out_punctuation_and_rare_words():
    shards = read_shards(TEXTS)
    vocabulary = make_vocabulary(shards, min_count=2)
    spans = list(sample_spans(shards, "sentences", 50, 1000, seed=0))
    sequences = read_span_words(shards, vocabulary, spans)
    words = np.array(vocabulary.unpack_words())[sequences.word_ids]
    texts = [" ".join(words[start:end]) for start, end in pairwise(sequences.offsets)]
    assert texts == ["one two three four five six seven", "two three", "four", TEXTS[2]]


def test_the_sample_keeps_to_its_token_budget():
    shards = read_shards(["a b c d e f g h i j"] * 2000)
    (spans,) = sample_spans(shards, "documents", 10, 5000, seed=0)
    assert len(spans.positions) == pytest.approx(5000, rel=0.2)


@pytest.mark.parametrize(
    ("text", "language", "stem"),
    [
        ("flows the of and in to is", "english", "flow"),
        ("Häusern der die und das nicht ist", "german", "haus"),
        ("meninas de que não uma com os", "portuguese", "menin"),
        ("Talossa ja on ei että hän oli", None, "talossa"),
    ],
)
def test_the_stemmer_follows_the_most_frequent_words(text, language, stem):
    words = text.split() + [f"filler{index}" for index in range(20)]
    rules = detect_stemming_rules(words, ())
    assert (rules.language, rules.stem_words(words[:1])) == (language, [stem])


def test_dropped_stop_words_still_identify_the_language():
    assert detect_stemming_rules(["flows", "wings"], ("the", "of")).language == "english"
