"""Candidates from a corpus with planted synonyms, opposites, variants and acronyms."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import synwalk
from synwalk.synonyms.definitions import match_long_form
from synwalk.synonyms.opposites import are_opposites
from synwalk.synonyms.spelling import fold_spelling
from synwalk.utils.arrays import unpack_strings


def index_rows(model):
    return {frozenset((row.term, row.synonym)): row for row in model.synonyms(None)}


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("imf", "international monetary fund", "acronym"),
        ("gatt", "general agreement on tariffs and trade", "acronym"),
        ("colour", "color", "spelling variant"),
        ("oilfield", "oil field", "spelling variant"),
        ("million", "mln", "spelling variant"),
    ],
)
def test_planted_pairs_are_confident(planted, first, second, kind):
    row = index_rows(planted)[frozenset((first, second))]
    assert (row.kind, row.confident) == (kind, True)
    usage = synwalk.Usage(planted.path)
    assert (row.term_count, row.synonym_count) == (usage.count(row.term), usage.count(row.synonym))


@pytest.mark.parametrize(
    "pair", [("summer", "winter"), ("lawful", "unlawful"), ("paris", "berlin")]
)
def test_opposites_and_siblings_rank_far_below_synonyms(planted, pair):
    assert planted.similarity(*pair) > 0.8
    best_rows = planted.synonyms(2, kind="synonym")
    assert {text for row in best_rows for text in row[:2]} == {
        "sofa",
        "couch",
        "doctor",
        "physician",
    }
    assert index_rows(planted)[frozenset(pair)].score < best_rows[1].score / 3
    assert not best_rows[0].confident  # the corpus is too small for that


def test_a_rare_spelling_is_expanded_but_not_added(planted, tmp_path):
    assert [row[:2] for row in planted.synonyms(None) if row.one_way and row.confident] == [
        ("government", "goverment")
    ]
    synwalk.export(planted, tmp_path / "rules", "synonyms")
    assert "\ngoverment => goverment, government\n" in (tmp_path / "rules").read_text()


def test_rows_are_sorted_distinct_and_free_of_numbers_fragments_and_stop_words(planted):
    rows = planted.synonyms(None)
    assert [row.score for row in rows] == sorted((row.score for row in rows), reverse=True)
    assert len(index_rows(planted)) == len(rows)
    terms = {text for row in rows for text in (row.term, row.synonym)}
    assert terms.isdisjoint({"1987", "seven", "the", "with", "monetary", "tariffs"})


def test_filters(planted):
    rows = planted.synonyms(None)
    assert planted.synonyms(3) == rows[:3]
    assert {row.term for row in planted.synonyms(2, kind="acronym")} == {"imf", "gatt"}
    expected = [row for row in rows if min(row.term_count, row.synonym_count) >= 76]
    assert planted.synonyms(None, min_count=76) == expected
    assert 0 < len(expected) < len(rows)
    with pytest.raises(synwalk.OptionError, match="`k` must be"):
        planted.synonyms(0)
    with pytest.raises(synwalk.OptionError, match="`kind` must be one of acronym"):
        planted.synonyms(kind="antonym")


def test_stored_counts_match_the_text_and_none_is_one(planted):
    evidence, usage = planted.data.synonyms, synwalk.Usage(planted.path)
    pair = sorted(map(planted.word_id, ("summer", "winter")))
    (gap_counts,) = evidence.gap_counts[(evidence.entry_ids == pair).all(1)]
    assert gap_counts.tolist() == [0, usage.count("summer and winter"), 0, 0, 0]
    acronyms = [line.split("\t")[0] for line in unpack_strings(evidence.packed_definitions)]
    assert "scd" in planted
    assert sorted(acronyms) == ["gatt", "imf"]  # "scd" is defined once
    assert 1 not in evidence.gap_counts


def test_the_command_needs_no_work_directory_or_compiler(planted, tmp_path):
    shutil.copytree(planted.path, tmp_path / "copy")
    command = [sys.executable, "-X", "importtime", "-m", "synwalk", "synonyms", tmp_path / "copy"]
    result = subprocess.run([*command, "-k", "5", "--json"], capture_output=True, check=True)
    expected = [row._asdict() for row in planted.synonyms(5)]
    assert list(map(json.loads, result.stdout.splitlines())) == expected
    assert b"numba" not in result.stderr


def test_a_vector_file_gives_variants_and_mutual_neighbours(tmp_path):
    rng = np.random.default_rng(0)
    words = ["e-mail", "email", "sofa", "couch", "new_york", "gotham", "12", "13"]
    vectors = rng.normal(size=(4, 50)).repeat(2, 0) + 0.2 * rng.normal(size=(8, 50))
    words += [first + second for first in "klmn" for second in "aeiou"]
    vectors = np.concatenate([vectors, rng.normal(size=(20, 50))])
    lines = (
        " ".join([word, *map(str, vector)]) for word, vector in zip(words, vectors, strict=True)
    )
    (tmp_path / "v.txt").write_text("\n".join(lines), encoding="utf-8")
    assert synwalk.export(tmp_path / "v.txt", tmp_path / "rules", "synonyms") == 3
    rules = (tmp_path / "rules").read_text("utf-8").splitlines()[1:]
    assert sorted(rules) == ["e-mail, email", "new york, gotham", "sofa, couch"]
    with pytest.raises(synwalk.QueryError, match="a vector file has no counts"):
        synwalk.load(tmp_path / "v.txt").synonyms(min_count=2)


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_released_model_lists_only_word_pairs(name):
    model = synwalk.load(Path(__file__).parents[1] / "fixtures" / name)
    rows = model.synonyms()
    assert rows
    assert all(row.term in model and row.synonym in model for row in rows)


@pytest.mark.parametrize(
    ("acronym", "text", "expected"),
    [
        ("IMF", "said the international monetary fund", "international monetary fund"),
        ("DOT", "the department of transportation", "department of transportation"),
        ("SEC", "securities and exchange commission", "securities and exchange commission"),
        ("DNA", "of deoxyribonucleic acid", "deoxyribonucleic acid"),
        ("SDRs", "in special drawing rights", "special drawing rights"),
        ("LDL", "low - density lipoprotein", "low - density lipoprotein"),
        ("UK", "born in london", ""),
        ("IMF", "international trade monetary fund", ""),
        ("IMF", "the imf", ""),
    ],
)
def test_long_forms(acronym, text, expected):
    words = text.split()
    length = match_long_form(acronym, words, {"the", "of", "and", "in"}, allow_inner=True)
    assert " ".join(words[len(words) - length :]) == expected


def test_spelling_keys():
    def share_key(pair):
        return len({fold_spelling(word, is_english=True) for word in pair.split("/")}) == 1

    variants = "colour/color organise/organize centre/center défense/defence e-mail/email"
    assert [pair for pair in variants.split() if not share_key(pair)] == []
    different = "four/for prise/prize filled/filed poet/pet there/theer"
    assert list(filter(share_key, different.split())) == []
    assert fold_spelling("schön", is_english=False) != fold_spelling("schon", is_english=False)
    assert fold_spelling("Straße", is_english=False) == fold_spelling("Strasse", is_english=False)


def test_opposites():
    opposites = "import/exports inflow/outflow unfavorable/favourable rose/declined buying/sold"
    assert [pair for pair in opposites.split() if not are_opposites(*pair.split("/"))] == []
    assert not are_opposites("rose", "climbed")
    assert not are_opposites("income", "revenue")
