"""HTML in pages and in running text."""

import pytest
from corpus.readers.writers import format_jsonl, make_rows, write_file
from support import list_sentences, read_shards

import synwalk
from synwalk.corpus.readers.markup import render_html_fragment


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("Fine<br /><br />plot &amp; &quot;cast&quot; &#39;x&#x27;", "Fine plot & \"cast\" 'x'"),
        ("<P class=x>un<b>believ</b>able<BR>film</P>", "unbelievable film"),
        ('See <a href="a?b=1&amp;c>2">this</a><img src=x alt="y"/>.', "See this."),
        ("a<script>if (x<y) z()</script> b<!-- c --><style>p {}</style>", "a b"),
        ("<i>a</i> < b <unk> &copy=1 &lt;br&gt;", "a < b <unk> &copy=1 <br>"),
        ("<p>The <script> tag is <em>risky</em></p>", "The <script> tag is risky"),
        ("\x1b[1;32mgreen\x1b[0m text", "green text"),
        ("<table><tr><td>a<td>b</table>", "a b"),
    ],
)
def test_fragments_are_rendered(markup, expected):
    assert " ".join(render_html_fragment(markup).split()) == expected


@pytest.mark.parametrize(
    "text", ["a < b > c", "<unk> <s> x </s>", "if a<b and c>d", "AT&T &foo; ?a=1&para=2", "I <3 it"]
)
def test_text_that_is_not_html_is_unchanged(text):
    assert render_html_fragment(text) == text


def test_all_text_sources_render_html(tmp_path):
    text = "Good film<br /><br />bad ending"
    table = write_file(tmp_path, "a.jsonl", format_jsonl(make_rows([text])))
    for corpus in ([text], write_file(tmp_path, "a.txt", text), table):
        assert list_sentences(read_shards(corpus)) == ["Good film", "bad ending"]


def test_a_page_has_its_visible_text(tmp_path):
    page = (
        "<html><head><title>Site</title></head><body><h1>Big news</h1><p>Prices\n<my-tag>rose"
        "</my-tag> &lt;b&gt;<p hidden>secret</p><script>x()</script><ul><li>one<li>two</ul>"
    )
    shards = read_shards(write_file(tmp_path, "a.html", page))
    assert list_sentences(shards) == ["Big news", "Prices rose < b >", "one", "two"]


@pytest.mark.parametrize("markup", ["<div>" * 3000, "<span></x>" * 3000])
def test_deep_nesting_is_refused(tmp_path, markup):
    with pytest.raises(synwalk.InputError, match=r"a\.html: HTML elements nest over 2,000 deep"):
        read_shards(write_file(tmp_path, "a.html", markup))


def test_too_many_tags_are_refused(tmp_path):
    with pytest.raises(synwalk.InputError, match=r"a\.html: the HTML has over 2,000,000 tags"):
        read_shards(write_file(tmp_path, "a.html", "<p>a" * 2_000_001))


@pytest.mark.parametrize("piece", ["<!--", "<script>", "<a b='", "<a b=c ", "<p><b id=1>", "&a"])
def test_malformed_markup_takes_linear_time(piece):
    """With a quadratic pattern, this would not finish."""
    assert render_html_fragment("<i>" + piece * 50_000 + " The end.").endswith("The end.")
