"""Line breaks as sentence boundaries, and hyphenation at line ends."""

import textwrap

import pytest
from corpus.readers.writers import format_csv, make_rows, write_file
from hypothesis import given
from hypothesis import strategies as st
from support import list_sentences, read_shards

from synwalk.corpus.readers.line_breaks import resolve_line_breaks
from synwalk.text.tokenizer import SENTENCE_BREAK

PROSE = (
    "The committee met on Monday to discuss the budget for the coming year, and Mr. Jones of the "
    "Treasury spoke first. He said that the income tax would have to rise unless Congress agreed "
    "to close several naval bases. Nobody answered him. After lunch the members voted to postpone "
    "the whole question until the autumn session."
)


def split_segments(text):
    (resolved,) = resolve_line_breaks([text])
    return [" ".join(segment.split()) for segment in resolved.split(SENTENCE_BREAK)]


@pytest.mark.parametrize(
    "posts",
    [
        [
            "we love this new bike",
            "traffic noise is awful today",
            "they sold some bread",
            "rain again",
        ],
        ["red cats sleep", "big dogs bark", "old cows graze"] * 20,
        ["Great phone!", "battery life is awful", "Would buy again.", "so slow", "Not worth it"],
        ["I love my phone", "battery life is awful", "we ordered pizza"],
        [
            "Senate passes farm bill after a long night of debate",
            "Storm closes schools across the northern coast",
            "Central bank holds rates steady as inflation cools again",
            "Local team wins the cup",
            "New bridge opens to traffic two years behind schedule",
        ],
        [PROSE, "Early life", PROSE],
        [f"RT {PROSE[:110]}", f"Yes {PROSE[:106]}", f"@ann {PROSE[:108]}"] * 5,
    ],
)
def test_each_post_is_a_segment(posts):
    assert split_segments("\n".join(posts)) == posts


@given(
    st.integers(20, 130),
    st.sampled_from([str, str.lower, str.upper]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_wrapped_prose_is_joined(width, change_case, newline):
    text = change_case(PROSE)
    assert split_segments(newline.join(textwrap.wrap(text, width))) == [text]


def test_wrapped_text_without_punctuation_is_joined():
    text = PROSE.lower().replace(".", "").replace(",", "")
    assert split_segments(textwrap.fill(text, 70)) == [text]


def test_headings_and_blank_lines_are_boundaries():
    text = f"Chapter One\n{textwrap.fill(PROSE, 60)}\n\nThe end\n\nIndex"
    assert split_segments(text) == ["Chapter One", PROSE, "The end", "Index"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The parlia-\nment sat on the ques-\ntion.", "The parliament sat on the question."),
        ("The parlia- \n\x0cment sat.", "The parliament sat."),
        ("The parlia\u00ad\nment sat.", "The parliament sat."),
        ("Die Regie-\nrung tagt.", "Die Regierung tagt."),
        ("A well-\nknown fact.", "A well-known fact."),
        ("The cost-\ncutting and more cost-cutting.", "The cost-cutting and more cost-cutting."),
        ("With or with-\nout it, out or without.", "With or without it, out or without."),
        ("A state-of-\nthe-art lab.", "A state-of-the-art lab."),
        ("The pre-\nand post-war years.", "The pre- and post-war years."),
        ("A 5-\nyear plan.", "A 5-year plan."),
    ],
)
def test_hyphenated_line_ends(text, expected):
    assert split_segments(text) == [expected]


def test_other_documents_are_evidence_for_a_spelling():
    assert (
        resolve_line_breaks(["The sea-\nlevel rise.", "At sea-level."])[0] == "The sea-level rise."
    )


def test_all_text_sources_resolve_line_breaks(tmp_path):
    text = "the parlia-\nment is slow\nbattery life is really awful\nso it goes"
    text_file = write_file(tmp_path, "a.txt", text)
    table = write_file(tmp_path, "a.csv", format_csv(make_rows([text])))
    expected = ["the parliament is slow", "battery life is really awful", "so it goes"]
    for corpus in ([text], text_file, table):
        assert list_sentences(read_shards(corpus)) == expected
