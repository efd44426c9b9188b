"""MediaWiki dumps, wiki markup and WikiExtractor's output."""

import bz2

import pytest
from corpus.readers.writers import (
    EXPECTED,
    TEXTS,
    format_dump,
    format_page,
    format_wikiextractor,
    name_case,
    write_file,
)
from support import list_documents, list_sentences, read_shards

import synwalk
from synwalk.corpus.readers import mediawiki
from synwalk.corpus.readers.wikitext import WikitextRenderer

DUMP = format_dump(
    format_page("talk", namespace=1),
    format_page(TEXTS[0]),
    format_page("x", extra_elements="<redirect title='y'/>"),
    format_page(TEXTS[1]),
)


def render_words(markup):
    return " ".join(WikitextRenderer().render_text(markup).split())


@pytest.mark.parametrize("name", ["enwiki-multistream1.xml-p1p41.bz2", "dump.bz2"])
def test_only_articles_are_read(tmp_path, name):
    path = write_file(tmp_path, name, bz2.compress(DUMP[:99]) + bz2.compress(DUMP[99:]))
    for corpus in (tmp_path, path, str(tmp_path / "**/*.*")):
        assert list_documents(read_shards(corpus)) == EXPECTED


def test_the_dump_names_its_namespaces(tmp_path):
    markup = "Joki [[ tiedosto : Joki|pienoiskuva|[[Ranta]]]] virtaa [[Luokka:Joet]] nyt."
    dump = format_dump(format_page(markup), namespaces={6: "Tiedosto", 14: "Luokka"})
    assert list_sentences(read_shards(write_file(tmp_path, "a.xml", dump))) == ["Joki virtaa nyt ."]


def test_paragraphs_end_sentences_and_single_line_breaks_do_not(tmp_path):
    dump = format_dump(format_page("One\nline\n\nTwo\n== Heading ==\nThree"))
    shards = read_shards(write_file(tmp_path, "a.xml", dump))
    assert list_sentences(shards) == ["One line", "Two", "Three"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "{{Infobox|a={{b|c}}\n|}}'''Paris''' ({{IPA|x}}) is [[France|French]].",
            "Paris is French.",
        ),
        ("A.<ref\nname=a>{{cite}} x</ref><ref name=b /><!-- [[no --> B", "A. B"),
        ("A\n{| class=x\n| {{a}} cell\n|}\n* item\nB<br>C <math>x}}</math>1 < 2", "A B C 1 < 2"),
        (
            "[[File:a.jpg|thumb|A [[b|c]] [1].\nD]]See [[Alien: Earth]]&nbsp;now",
            "See Alien: Earth now",
        ),
        ("See [https://example.org the site].[[de:Paris]]", "See the site."),
        ("A [[ملف:نهر.jpg|تصغير|نهر]] B\n[[تصنيف:أنهار]] [[Luokka: Joet]]", "A B"),
        (
            "[[s:Speech|the speech]] [[wikt:ran]] [[:fr:Nil|Nile]] [[Talk:A|talk]]",
            "the speech ran Nile talk",
        ),
        (
            "[[Star Trek:Voyager]] aired, as did [[UTC+05:30|IST]].",
            "Star Trek:Voyager aired, as did IST.",
        ),
        (
            "L''''Italie''' lit l'''Odyssée''. The ''Bounty'''s crew",
            "L'Italie lit l'Odyssée. The Bounty's crew",
        ),
        ("d'''[[Ulysse]]'' et '''N'''ational ''x'' '''''y'''''", "d'Ulysse et National x y"),
        (
            "{{convert|3|to|5|km|mi|abbr=on}}, {{formatnum:7000}}, {{unité|8|m}}",
            "3 to 5 km, 7000, 8 m",
        ),
        ("{{nowrap|1=a = {{Lang|fr|[[b|c]]|italic=no}}}} {{lang-de|Haus}}{{cn}}", "a = c Haus"),
        ("-{zh-tw:電腦; zh-cn:电脑}- -{A|zh-hk:巴士}- -{H|zh-cn:甲}--{原样}-", "电脑 巴士 原样"),
        ("__NOTOC__ __БЕЗ_ОГЛАВЛЕНИЯ__a __init__", "a __init__"),
        (f"&#233; &#{'9' * 5000};a", "é a"),
    ],
    ids=name_case,
)
def test_markup_renders_as_a_reader_sees_it(markup, expected):
    assert render_words(markup) == expected


@pytest.mark.parametrize(
    "piece",
    [
        "{{",
        "[[",
        "<ref>",
        "<!--",
        "<ref ",
        "[//a ",
        "( ",
        "\n ",
        "<a",
        "[[a]]",
        "[[a:b|",
        "[[a:b|[[c]]",
        "a'''",
        "-{",
        "{{lang|",
        "__A",
        "\n[[a:b]] x",
    ],
)
def test_malformed_markup_takes_linear_time(piece):
    """With a quadratic pattern, this would not finish."""
    assert render_words(piece * 100_000 + "\nThe end.").endswith("The end.")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml.bz2", bz2.compress(DUMP)[:-9], r"archive is damaged"),
        ("a.xml.bz2", "<html>404</html>", r"a\.xml\.bz2 is an HTML page"),
        ("a.xml", "<!doctype html><html>Not found", r"an HTML page"),
        ("a.xml", "<rss><item>a</item></rss>", r"does not read this type"),
        ("a.xml.bz2", bz2.compress(DUMP[:-30]), r"it is truncated"),
        ("a.xml", b'<!DOCTYPE mediawiki [<!ENTITY a "b">]>' + DUMP, r"DOCTYPE"),
        ("a.xml", b'<?xml version="1.0" encoding="utf-6"?>' + DUMP, r"line 1: .*not UTF-8"),
        ("a.xml", b'<?xml version="1.0" encoding="utf-7"?>' + DUMP, r"line 1: .*not UTF-8"),
        ("a.xml", format_dump(format_page("talk", namespace=1)), r"no articles"),
        ("a.xml", "<mediawiki>" + "<a>" * 100_000, r"nest over 32"),
        ("wiki_00", format_wikiextractor(TEXTS)[:-8], r"line 7: <doc> is not closed"),
    ],
    ids=name_case,
)
def test_invalid_dumps(tmp_path, name, content, message):
    with pytest.raises(synwalk.InputError, match=message):
        read_shards(write_file(tmp_path, name, content))


def test_a_page_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(mediawiki, "MAX_RECORD_LENGTH", 1000)
    path = write_file(tmp_path, "a.xml", format_dump(format_page("a " * 2_000_000)))
    with pytest.raises(synwalk.InputError, match="over 1,000 bytes"):
        read_shards(path)


def test_wikiextractor_attributes_are_metadata(tmp_path):
    write_file(tmp_path, "AA/wiki_00", format_wikiextractor(TEXTS))
    (shard,) = read_shards(tmp_path)
    assert list_documents([shard]) == EXPECTED
    assert shard.parse_metadata()[1] == {"id": "1", "url": "u", "title": "Title"}
