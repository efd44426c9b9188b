"""The data set readers, on files as people save them and on malformed files."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import synwalk
from synwalk.evaluation.datasets import read_dataset

TERM_PAIRS = [("man", "king", 7.5), ("man", "woman", 3), ("old man", "queen", -1), ("a", "b", 4)]
SENTENCE_PAIRS = [
    ('"We left early, and the rain began.', 'He said "no" to the old king twice.', 0.5),
    ("A man, a woman, and a king.", '"Yes," said the queen, "we did."', 4.25),
    ("Dogs bark.", "Cats sleep; dogs bark; birds sing.", 3),
]
MITCHELL_LAPATA = "participant type group a b c d rating\np1 verbobjects 1 boat row cow milk 4\n"


def format_table(row_format, header=None, line_end="\n", pairs=TERM_PAIRS):
    """`row_format` gets the two texts, the rating and the row index."""
    lines = [row_format.format(*pair, index) for index, pair in enumerate(pairs)]
    return line_end.join([header, *lines] if header else lines)


@pytest.mark.parametrize(
    "text",
    [
        format_table("{}\t{}\t{}"),
        format_table('"{}"\t"{}"\t"{}"'),
        format_table("{}\t{}\t{}", "# A comment\n# Word 1\tWord 2\tHuman (mean)"),
        format_table("{}\t{}\tN\t{}\t{}", "word1\tword2\tPOS\tSimLex999\tconc(w1)"),
        format_table("{0}\t{1}\t{2}\t{3}\t{3}", "Word 1\tWord 2\tHuman (mean)\t1\t2"),
        format_table('"{}","{}",{}', "\ufeffleft,right,closeness", "\r\n"),
        format_table("{};{};{};", "My ratings;;;\n;;;\na;b;c;").replace(".", ","),
        format_table("{3},{0},{1},{2}", ",first,second,value"),
        format_table("{}\t\t{}\t{}"),
        format_table("{},{},{}", "left,right,closeness (0-10)").replace("7.5", "７．５"),
        format_table("{2}, {0}, {1}") + "\n\n",
        format_table("{},{},{}", line_end="\n\u00a0\f\n"),
        format_table("{},{},{}").replace("-", "\N{MINUS SIGN}"),
    ],
)
def test_rating_table_variants_give_same_rows(write_dataset, text):
    (ratings,) = read_dataset(write_dataset(text), "utf-8")
    assert (ratings.rows, ratings.has_sentences) == (TERM_PAIRS, False)


@pytest.mark.parametrize(
    "text",
    [
        format_table("main-news\tMSRpar\t2012test\t000{3}\t{2}\t{0}\t{1}", pairs=SENTENCE_PAIRS),
        format_table("main-news\tx\t2015\t{3}\t{2}\t{0}\t{1}\turl\turl", pairs=SENTENCE_PAIRS),
        format_table("{2}\t{0}\t{1}", pairs=SENTENCE_PAIRS),
        format_table(
            "{3}\tnews\t{0}\t{1}\t{2}",
            "index\tgenre\tsentence1\tsentence2\tscore",
            pairs=SENTENCE_PAIRS,
        ),
        format_table(
            "{3}\t{0}\t{1}\t{2}\t{3}",
            "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tfold",
            pairs=SENTENCE_PAIRS,
        ),
        "\n".join(
            json.dumps({"sentence1": first, "sentence2": second, "score": rating})
            for first, second, rating in SENTENCE_PAIRS
        ),
    ],
)
def test_sts_layouts_give_same_rows(write_dataset, text):
    (ratings,) = read_dataset(write_dataset(text), "utf-8")
    assert ratings.rows == SENTENCE_PAIRS
    assert (ratings.has_sentences, ratings.measures) == (True, ("spearman", "pearson"))


@pytest.mark.parametrize(
    "text", [MITCHELL_LAPATA, "\ufeff" + MITCHELL_LAPATA.replace(" ", ",").replace("\n", "\r\n")]
)
def test_mitchell_lapata_verb_object_rows_are_reversed(write_dataset, text):
    (ratings,) = read_dataset(write_dataset(text), "utf-8")
    assert ratings.rows == [("row boat", "milk cow", 4)]
    assert (ratings.relation, ratings.raters) == ("verb-object", [("1", "p1")])


def test_landmark_replaces_verb(write_dataset):
    text = "participant verb subject object landmark input hilo\np steers sailor boat rows 6 HIGH"
    (ratings,) = read_dataset(write_dataset(text), "utf-8")
    assert ratings.rows == [("sailor steers boat", "sailor rows boat", 6)]


@pytest.mark.parametrize("rating", ["", "N/A", "inf", "#DIV/0!", "about 5.88", "5%", "<1"])
def test_first_row_with_bad_rating_is_not_a_header(write_dataset, rating):
    with pytest.raises(synwalk.InputError, match="line 1: expected two terms and a score"):
        read_dataset(write_dataset(f"a,b,{rating}\nc,d,1\ne,f,2\n"), "utf-8")


def test_json_array_is_refused_as_json(write_dataset):
    with pytest.raises(synwalk.InputError, match="line 1: expected one complete JSON object"):
        read_dataset(write_dataset('[\n{"text": "cow", "label": 0}\n]', "set.json"), "utf-8")


LABELLED_TEXT = '{"text": "cow", "label": 0}\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the data set is empty"),
        ("a,b,1\nc,d,high\ne,f,2\n", "line 2: expected two terms and a score"),
        ("x,y,z\na,b,#DIV/0!\nc,d,1\ne,f,2\n", "line 2: expected two terms and a score"),
        ("a,b,1\nc,d,2,5\ne,f,2\n", "line 2: expected two terms and a score"),
        ("a,b,1,2\nc,d,3,4\n", "cannot tell which of 4 columns"),
        ("a b c d\na b c d\na b c\n", "line 3: an analogy has 4 terms; found 3"),
        ("a,b,c,d\na,b,c,d\na,,c,d\n", "line 3: an analogy has 4 terms; found 3"),
        ("just two\nwords\n", "line 1: expected two terms"),
        (MITCHELL_LAPATA + "p verbobjects 1 a b c 4", "line 3: expected 8 fields"),
        (MITCHELL_LAPATA + "p verbobjects 1 a b c d nan", "line 3: field 8 must be a numeric"),
        (MITCHELL_LAPATA + "p adverbs 1 a b c d 4", "line 3: the type must be"),
        (LABELLED_TEXT + '{"text": "boat", ', "line 2: expected one complete JSON object"),
        (LABELLED_TEXT + '{"text": null, "label": 1}', 'line 2: expected a "text"'),
        (LABELLED_TEXT + '{"text": "boat", "label": 1, "split": "test"}', 'line 2: "split"'),
        ('{"sentence1": "a", "sentence2": "b", "score": null}', 'line 1: .* numeric "score"'),
    ],
)
def test_malformed_file_names_line_and_cause(write_dataset, text, message):
    with pytest.raises(synwalk.InputError, match=message):
        read_dataset(write_dataset(text), "utf-8")


FRAGMENTS = ["a", "1", "2.5", ",", ";", "\t", " ", "\n", "\n", '"', ":", "#", "|", "term1", "term2"]
FRAGMENTS += ["score", "na", "cpd_mean", "participant type", "{", "}"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], derandomize=True)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_any_text_is_parsed_or_refused_with_its_path(write_dataset, text):
    path = write_dataset(text)
    try:
        read_dataset(path, "utf-8")
    except synwalk.InputError as error:
        assert str(error).startswith(str(path))
