import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synwalk.text.tokenizer import tokenize_text


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't, she can’t.", "Do n't , she ca n’t ."),
        ("John's dogs' O'Brien", "John 's dogs ' O'Brien"),
        ("l'homme qu'il dell'arte", "l' homme qu' il dell' arte"),
        ("covid-19 well-known e-mail 5-year", "covid-19 well - known e-mail 5 - year"),
        ("3.14, 1,000 and 12:30.", "3.14 , 1,000 and 12:30 ."),
        ("Mr. J. Doe of the U.S. (e.g. here)", "Mr. J. Doe of the U.S. ( e.g. here )"),
        ('"so did I." Ph.D.', '" so did I . " Ph.D.'),
        (
            "see https://example.org/a?b=1. a@example.org",
            "see https://example.org/a?b=1 . a@example.org",
        ),
        ("new_york _so_ AT&T", "new_york _ so _ AT&T"),
        ("हिन्दी भाषा।", "हिन्दी भाषा ।"),
        ("مُحَمَّد می\u200cخواهم", unicodedata.normalize("NFC", "مُحَمَّد می\u200cخواهم")),
        ("cafe\u0301 hy\u00adphen a\u00a0b", "café hyphen a b"),
        ("\u06dd \u0301a \u0600\u200a\u0301", "\u06dd \u0301a \u0600 \u0301"),
        ("wow👍🏽👩\u200d🔬", "wow 👍🏽 👩\u200d🔬"),
    ],
)
def test_rules_shared_by_all_versions(text, expected, version):
    assert tokenize_text(text, version) == expected.split(" ")


@pytest.mark.parametrize(
    ("text", "expected_version_2", "expected_version_3"),
    [
        ("ﬁnancial oﬃce ĳs", "ﬁnancial oﬃce ĳs", "financial office ijs"),
        ("\ufefb", "\ufefb", "\u0644\u0627"),
        ("col·lecció coŀlegi a · b", "col · lecció coŀlegi a · b", "col·lecció col·legi a · b"),
        ("צה״ל", "צה ״ ל", "צה״ל"),
        ("ג׳ירפה", "ג ׳ ירפה", "ג׳ירפה"),
        ('צה"ל "שלום"', 'צה " ל " שלום "', 'צה"ל " שלום "'),
        ("经济发展，iPhone手机", "经济发展 ， iPhone手机", "经济 发展 ， iPhone 手机"),
        ("ภาษาไทยเป็นภาษา", "ภาษาไทยเป็นภาษา", "ภาษา ไทย เป็น ภาษา"),
        ("约翰·史密斯", "约翰 · 史密斯", "约翰 · 史密斯"),
    ],
)
def test_rules_of_version_3(text, expected_version_2, expected_version_3):
    assert tokenize_text(text, 2) == expected_version_2.split(" ")
    assert tokenize_text(text, 3) == expected_version_3.split(" ")


@given(
    st.text(st.sampled_from("anIé\u0301 .'’-ﬁ·好𠀀ก") | st.characters(codec="utf-8"), max_size=40)
)
def test_decomposed_text_gives_the_same_tokens(text):
    assert tokenize_text(unicodedata.normalize("NFD", text)) == tokenize_text(text)


def test_segmentation_keeps_characters_outside_the_basic_plane():
    assert "".join(tokenize_text("𠀀𠀁经济𠀂发展")) == "𠀀𠀁经济𠀂发展"
    assert tokenize_text("𠀀，经济发展")[-2:] == ["经济", "发展"]
