import pytest

import synwalk
from synwalk.model.metadata import TokenizerMetadata
from synwalk.text.normalizer import TokenNormalizer
from synwalk.text.privacy import is_identifier
from synwalk.text.stopwords import load_stop_words


def test_words_are_lower_cased_and_punctuation_is_dropped():
    words = TokenNormalizer().extract_words("Mr. Ödön can’t — U.S. $5 👍!")
    assert words == ["mr", "ödön", "ca", "n't", "u.s.", "5", "👍"]
    assert TokenNormalizer(lowercase=False).extract_words("US us") == ["US", "us"]
    assert TokenNormalizer().extract_words("a " + "x" * 101) == ["a"]


@pytest.mark.parametrize(
    ("normalizer", "expected"),
    [
        (TokenNormalizer(), ["insan", "ışık", "irmak"]),
        (TokenNormalizer(language="tr"), ["insan", "ışık", "ırmak"]),
        (TokenNormalizer(version=2), ["i\u0307nsan", "işık", "irmak"]),
    ],
)
def test_turkish_casing(normalizer, expected):
    assert normalizer.extract_words("İnsan Işık IRMAK") == expected


def test_stop_words_match_in_any_case_since_version_3():
    words = ["the", "The", "THE", "then"]
    current = TokenNormalizer(lowercase=False, stop_words=("the",))
    released = TokenNormalizer(lowercase=False, stop_words=("the",), version=2)
    assert list(map(current.is_stop_word, words)) == [True, True, True, False]
    assert list(map(released.is_stop_word, words)) == [True, False, False, False]


def test_stop_word_file(tmp_path):
    (tmp_path / "stop.txt").write_text("The, don't # not these\nNew_York\n", encoding="utf-8")
    stop_words = load_stop_words(tmp_path / "stop.txt", True, "utf-8")
    assert stop_words == ("do", "don't", "n't", "new_york", "the")
    assert load_stop_words(None, False, "utf-8") == ()
    assert "the" in load_stop_words(None, True, "utf-8")


@pytest.mark.parametrize(("version", "expected"), [(1, "ﬁne"), (2, "ﬁne"), (3, "fine")])
def test_saved_version_selects_the_rules(version, expected):
    normalizer = TokenNormalizer.from_metadata(TokenizerMetadata(version, True))
    assert normalizer.extract_words("ﬁne") == [expected]


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        (TokenizerMetadata(4, True), "needs tokenizer version 4.*Upgrade"),
        (TokenizerMetadata(3, True, language="xx"), "language 'xx'.*Upgrade"),
    ],
)
def test_unknown_saved_rules_are_an_error(metadata, message):
    with pytest.raises(synwalk.ModelError, match=message):
        TokenNormalizer.from_metadata(metadata)


@pytest.mark.parametrize(
    "word",
    [
        "a@b.de",
        "https://a.de",
        "www.a.de",
        "a.de/b",
        "a.org",
        "73920",
        "10,000",
        "a1b2c345",
        "١٢٣٤٥",
    ],
)
def test_identifiers(word):
    assert is_identifier(word)


@pytest.mark.parametrize("word", ["word", "2024", "3.14", "1,000", "covid-19", "u.s.", "@user"])
def test_other_words_are_not_identifiers(word):
    assert not is_identifier(word)
