import pytest

from synwalk.subwords.spelling import SpellingIndex
from synwalk.subwords.stems import StemIndex

WORDS = """
the from form receive relieve tariff government accommodation debra cat Paris b12 flag flagging
circumvented
"""
WORD_IDS = {word: word_id for word_id, word in enumerate(WORDS.split())}


@pytest.fixture(scope="module")
def index():
    return SpellingIndex(list(WORD_IDS), WORD_IDS)


def test_probable_misspellings_are_corrected(index):
    expected = {
        "teh": "the",
        "recieve": "receive",  # a transposition outranks the substitution in "relieve"
        "tarrif": "tariff",
        "goverment": "government",
        "acomodation": "accommodation",
        "paris": "Paris",
        "relieva": "relieve",
        "governmenr": "government",
        "relieke": None,
        "zebra": None,
        "cot": None,
        "b21": None,
        "governed": None,
    }
    corrections = index.correct_spellings(list(expected))
    assert corrections == [WORD_IDS.get(word) for word in expected.values()]
    assert index.correct_spellings([]) == []


def test_suggestions_include_less_probable_spellings(index):
    assert index.suggest_spellings("recieve") == ["receive", "relieve"]
    assert index.suggest_spellings("zebra") == ["debra"]
    assert index.suggest_spellings("PARIS") == ["Paris"]
    assert index.suggest_spellings("xylophone") == []


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("unflagging", {"flagging": 8 / 10, "flag": 4 / 10}),
        ("circumvents", {"circumvented": 10 / 11 * 10 / 12}),
        ("cats", {}),
    ],
)
def test_stem_overlaps(word, expected):
    overlaps = StemIndex(WORD_IDS).find_stems(word)
    assert overlaps == pytest.approx({WORD_IDS[stem]: value for stem, value in expected.items()})
