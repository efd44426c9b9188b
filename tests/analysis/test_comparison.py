"""`Usage.compare`, `differences` and `confidence` on corpora with planted structure."""

import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from support import MARKUP, TOPIC_OF, make_party_records, make_planted_texts

import synwalk
from synwalk.analysis.contexts import ContextReader
from synwalk.analysis.covariates import encode_control
from synwalk.analysis.documents import FieldColumn
from synwalk.analysis.sampling import SampleLimits
from synwalk.phrases.contexts import ContextEncoder, Spans


@pytest.fixture(scope="module")
def usage(parties):
    return synwalk.Usage(parties)


def train_usage(records, path):
    return synwalk.Usage(synwalk.train(records, path, dim=20, parser="none"))


def test_context_sums_equal_those_of_training(usage):
    model, matcher = usage.model, usage.matcher
    term = matcher.group_by_document(matcher.find_matches(matcher.encode_query("salty boat")))
    contexts = ContextReader(model, usage.corpus, usage.index).read_term_contexts(term, 10**6)
    arrays = map(np.array, (model.vectors, model.counts, model.families))
    word_ids = np.minimum(usage.index.stream.token_ids, len(model))
    encoder = ContextEncoder(word_ids, *arrays, model.metadata.window)
    spans = Spans(*term.matches, np.ones(term.counts.sum(), "f4"))
    expected, _ = encoder.sum_contexts(spans, term.starts, term.starts + term.counts)
    assert contexts.weights @ model.vectors == pytest.approx(expected, abs=1e-5)


def test_a_planted_change_is_significant_and_described(usage):
    blue, red = comparison = usage.compare("bank", "party", 4, anchor=["judge", "salty boat"])
    assert (blue.group, blue.p, blue.percentile) == ("blue", 0.001, 100)
    assert 0 < blue.low < blue.effect < blue.high
    assert blue.occurrences + red.occurrences == usage.count("bank")
    assert [[TOPIC_OF[word] for word in row.distinctive] for row in comparison] == [
        ["court"] * 4,
        ["sea"] * 4,
    ]
    assert comparison.effects == [("party", "red", "blue", blue.effect, blue.low, blue.high, 0.001)]
    distance = np.square(comparison.vectors["red"] - comparison.vectors["blue"]).sum()
    assert blue.effect < distance < blue.high
    rows = {(row.anchor, row.group): row for row in comparison.anchors}
    assert rows["judge", "blue"].low > rows["judge", "red"].high
    assert rows["salty boat", "red"].low > rows["salty boat", "blue"].high


def test_a_planted_change_ranks_first(usage):
    first, *_ = rows = usage.differences("party", 5)
    assert rows == usage.differences("party", 10**6)[:5]
    assert (first.text, first.p, first.occurrences) == ("bank", 0.005, usage.count("bank"))


def test_a_sample_of_documents_estimates_the_same_effect(usage, monkeypatch):
    full = usage.compare("bank", "party")[0]
    monkeypatch.setattr("synwalk.analysis.comparison.TERM_LIMITS", SampleLimits(40, 60))
    sampled = usage.compare("bank", "party")[0]
    assert sampled[:3] == full[:3]
    assert sampled.effect != full.effect == pytest.approx(sampled.effect, 0.2)


def test_threads_do_not_change_the_result(usage, monkeypatch):
    serial = usage.compare("bank", "year")
    monkeypatch.setattr("synwalk.analysis.usage._MIN_PARALLEL_DIM", 1)
    parallel = usage.compare("bank", "year")
    assert (parallel, parallel.references) == (serial, serial.references)


def test_any_word_sequence_is_compared(usage):
    text = "steers the boat"
    assert sum(row.occurrences for row in usage.compare(text, "party")) == usage.count(text) > 10


def test_anchor_intervals_cover_the_pooled_similarity(usage):
    rows = [
        usage.compare(word, f"coin{index}", anchor="wave", keep_style=True).anchors
        for index, word in enumerate(list(TOPIC_OF)[:20])
    ]
    # Two independent estimates of one value differ by less than their combined margin.
    agreements = [
        abs(heads.similarity - tails.similarity)
        < np.hypot(heads.high - heads.low, tails.high - tails.low) / 2
        for heads, tails in rows
    ]
    assert sum(agreements) >= 17


def test_each_control_gets_an_effect(usage):
    effects = usage.compare("bank", "coin0", control=["party", "year"]).effects
    assert [row[:3] for row in effects] == [
        ("coin0", "t", "h"),
        ("party", "red", "blue"),
        ("year", None, None),
    ]
    assert [row.p <= 0.01 for row in effects] == [False, True, False]
    assert effects[1].effect == pytest.approx(usage.compare("bank", "party")[0].effect, 0.05)


def test_numeric_control_ignores_missing_value_markers():
    column = FieldColumn([*map(str, range(20)), "NA"], np.arange(-1, 21))
    covariate = encode_control("age", column)
    assert covariate.levels == []
    assert covariate.find_present().tolist() == [False, *[True] * 20, False]


def test_duplicates_count_once_and_missing_fields_are_reported(tmp_path):
    records = make_party_records()[:100]
    unlabelled = {"text": "The bank steers the boat."}
    usage = train_usage([*records * 3, unlabelled], tmp_path / "model")
    expected = sum(record["text"].split().count("bank") for record in records)
    comparison = usage.compare("bank", "party")
    assert sum(row.occurrences for row in comparison) == expected
    assert (comparison.duplicate_occurrences, comparison.incomplete_occurrences) == (
        2 * expected,
        1,
    )


def test_numbers_are_binned(usage):
    names = ["1800 to under 1900", "1900 to under 2000", "2000 to under 2100"]
    assert usage.count_groups("year", width=100) == dict.fromkeys(names, 100)
    comparison = usage.compare("the", "year", width=100)
    assert [row.group for row in comparison] == names
    assert [row.group for row in comparison.effects] == [None, *names[1:]]
    assert [row.documents for row in usage.compare("the", "year")] == [50] * 6
    assert [
        row.group for row in usage.compare("the", "year", width=100, only=names[:0:-1])
    ] == names[:0:-1]


def test_results_are_tables_that_survive_pickling(usage):
    comparison = usage.compare("the", "note")
    assert comparison.to_pandas().group.tolist() == [MARKUP, "plain"]
    assert "<script>" not in comparison._repr_html_()
    restored = pickle.loads(pickle.dumps(comparison))
    assert (restored, restored.effects) == (comparison, comparison.effects)


def test_the_figure_is_reproducible_and_keeps_labels_as_text(usage, tmp_path):
    comparison = usage.compare("the", "note", anchor=["boat"], control=["year"])
    svg = comparison.render_svg()
    assert not [node for node in ElementTree.fromstring(svg).iter() if node.tag.endswith("script")]
    comparison.draw(tmp_path / "figure.svg")
    assert (tmp_path / "figure.svg").read_text("utf-8") == svg
    (tmp_path / "figure.pdf").write_text("mine")
    with pytest.raises(synwalk.OutputError, match="was not replaced"):
        comparison.draw(tmp_path / "figure.pdf")
    comparison.draw(tmp_path / "figure.pdf", force=True)
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_neighbour_intervals_narrow_as_documents_are_added(tmp_path):
    widths = []
    for document_count in (100, 1600):
        usage = train_usage(make_planted_texts(document_count), tmp_path / f"{document_count}")
        rows = usage.confidence("boat", 30)
        assert [row[:2] for row in rows] == [row[:2] for row in usage.model.similar("boat", 30)]
        assert all(row.low < row.score < row.high for row in rows)
        assert rows[0].share == 1 > rows[-1].share
        widths.append(rows[-1].high - rows[-1].low)
    assert widths[0] > 3 * widths[1] > 0


def test_neighbour_intervals_of_an_unmined_sequence(usage):
    rows = usage.confidence("boat. The salty", 3, answers="words")
    assert [TOPIC_OF[row.text] for row in rows] == ["sea"] * 3
    assert rows[0].query_occurrences == usage.count("boat. The salty")
