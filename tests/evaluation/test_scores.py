"""`evaluate` against SciPy and hand-computed scores."""

import csv
import json
import random

import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr
from support import TOPICS

import synwalk

RATINGS = "man,king,7.5\nman,woman,3\nman,apple,0.5\nold man,queen,1\nman,zebra,4\n"
FIRST_SECTION = "Man King Woman Queen\nman king zebra queen\n"
SECOND_SECTION = "man king woman apple\n"


def test_ratings_are_scored_on_covered_pairs(royal_model, write_dataset):
    (score,) = synwalk.evaluate(royal_model, write_dataset(RATINGS))
    # The cosines rank the covered rows 4, 2, 1, 3, and the ratings rank them 4, 3, 1, 2.
    assert score[:5] == ("set.txt", "spearman", pytest.approx(0.8), 4, 5)


def test_unknown_policy_scores_all_pairs(royal_model, write_dataset):
    (score,) = synwalk.evaluate(royal_model, write_dataset(RATINGS), unknown="zero")
    expected = spearmanr([0.71, 0, -0.7, 0.07, 0], [7.5, 3, 0.5, 1, 4]).statistic
    assert (score.score, score.covered, score.total) == (pytest.approx(expected), 5, 5)


def test_inferred_words_are_scored(model, write_dataset):
    rows = [("anchhor", "boat", 9), ("anchhor", "cow", 2), ("jury", "wheat", 1), ("qqq", "cow", 3)]
    path = write_dataset(
        "".join(f"{first}\t{second}\t{rating}\n" for first, second, rating in rows)
    )
    (score,) = synwalk.evaluate(model, path, unknown="infer")
    first, second = (
        model.embed([row[column] for row in rows], unknown="infer", allow_empty=True)
        for column in (0, 1)
    )
    norms = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    cosines = (first * second).sum(1) / np.maximum(norms, 1e-9)
    assert cosines[0] > 0.5
    assert (score.score, score.covered) == (pytest.approx(spearmanr(cosines, [9, 2, 1, 3])[0]), 4)


def test_sentence_pairs_are_all_scored(royal_model, write_dataset):
    rows = [("man", "The king", 4), ("woman", "the apple", 0), ("man", "the zebra", 1)]
    lines = [f"{first}\t{second}\t{rating}" for first, second, rating in rows]
    path = write_dataset("\n".join(["sentence1\tsentence2\tscore", *lines]))
    spearman, pearson = synwalk.evaluate(royal_model, path, method="additive")
    expected = pearsonr([0.5**0.5, -(2.04**-0.5), 0], [4, 0, 1]).statistic
    assert (spearman.score, spearman.coverage) == (pytest.approx(1), 1)
    assert (pearson.measure, pearson.score) == ("pearson", pytest.approx(expected, abs=1e-5))


def test_no_coverage_gives_no_score(cli, royal_model, write_dataset):
    path = write_dataset("cat dog 3\ncat cow 2\n")
    status, output, _ = cli("evaluate", royal_model.path, path, "--json")
    assert (status, json.loads(output)["score"], json.loads(output)["coverage"]) == (0, None, 0)
    assert "coverage 0% (0 of 2)" in cli("evaluate", royal_model.path, path)[1]


@pytest.mark.parametrize("name", ["analogies.txt", "analogies"])
def test_analogy_parts_get_a_total(royal_model, write_dataset, tmp_path, name):
    write_dataset(f": one\n{FIRST_SECTION}: two\n{SECOND_SECTION}", "analogies.txt")
    write_dataset(FIRST_SECTION, "analogies/one")
    write_dataset(SECOND_SECTION, "analogies/two")
    write_dataset("\0", "analogies/Thumbs.db")
    scores = synwalk.evaluate(royal_model, tmp_path / name)
    assert [score[2:5] for score in scores] == [(1, 1, 2), (0, 1, 1), (0.5, 2, 3)]
    assert scores[-1].dataset == name


def test_unanswerable_analogy_counts_as_wrong_with_unknown_policy(royal_model, write_dataset):
    (score,) = synwalk.evaluate(royal_model, write_dataset(FIRST_SECTION), unknown="zero")
    assert score[2:5] == (0.5, 2, 2)


def test_csv_and_table_escape_section_names(cli, royal_model, write_dataset):
    path = write_dataset(f": \x1b[31m\n{FIRST_SECTION}: two\n{SECOND_SECTION}", "=set.txt")
    assert "\x1b" not in cli("evaluate", royal_model.path, path)[1]
    *_, total = csv.DictReader(cli("evaluate", royal_model.path, path, "--csv")[1].splitlines())
    assert (total["dataset"], total["score"], total["total"]) == ("'=set.txt", "0.5", "3")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "sum"}, "`method` must be one of"),
        ({"unknown": "guess"}, "`unknown` must be one of"),
        ({"protocol": "paper", "method": "sif"}, "Omit `method` and `unknown`"),
        ({"protocol": "paper"}, "`protocol` applies only to"),
        ({"rule": "3cosmul"}, "`rule` applies only to analogies"),
        ({"ranker": "bm25"}, "`ranker` applies only to BEIR directories"),
    ],
)
def test_invalid_or_inapplicable_option_is_refused(royal_model, write_dataset, options, message):
    with pytest.raises(synwalk.OptionError, match=message):
        synwalk.evaluate(royal_model, write_dataset(RATINGS), **options)


def write_weighted_ratings(model, write_dataset):
    """Write six raters who follow 0.5 v_noun + v_adjective; return the path and the rows."""
    rng, rows = random.Random(0), []
    adjectives = [word for lists in TOPICS.values() for word in lists[0].split()]
    nouns = [word for lists in TOPICS.values() for word in lists[1].split()]
    for _ in range(30):
        first, second = (f"{rng.choice(adjectives)} {rng.choice(nouns)}" for _ in range(2))
        options = {"method": "weighted", "weight": 0.5, "relation": "adjective-noun"}
        rows.append((first, second, model.similarity(first, second, **options)))
    lines = [
        f"p{rater} adjectivenouns 0 {first} {second} {rating}"
        for first, second, rating in rows
        for rater in range(6)
    ]
    return write_dataset("\n".join(["participant type group a b c d rating", *lines])), rows


@pytest.mark.parametrize("method", [None, "additive"])
def test_phrase_ratings_use_relation_of_data_set(model, write_dataset, method):
    path, rows = write_weighted_ratings(model, write_dataset)
    (score,) = synwalk.evaluate(model, path, method=method)
    options = {"method": method} if method else {"relation": "adjective-noun"}
    cosines = [model.similarity(first, second, **options) for first, second, _ in rows]
    expected = spearmanr(cosines, [rating for *_, rating in rows]).statistic
    assert score.dataset == "set.txt: adjective-noun"
    assert score.score == pytest.approx(expected, abs=2e-3)
    assert score.low <= score.score <= score.high


def test_paper_protocol_recovers_raters_weight(model, write_dataset):
    path, rows = write_weighted_ratings(model, write_dataset)
    scores = {
        (score.dataset.split(": ")[-1], score.measure): score.score
        for score in synwalk.evaluate(model, path, protocol="paper")
    }
    cosines = [model.similarity(first, second, method="additive") for first, second, _ in rows]
    expected = spearmanr(cosines, [rating for *_, rating in rows]).statistic
    assert scores["weighted1", "pearson"] == scores["weighted2", "pearson"] == pytest.approx(1)
    assert scores["additive", "spearman"] == pytest.approx(expected, abs=2e-3)
    assert scores["tensor", "pearson"] >= scores["additive", "pearson"] < 0.9999
    assert scores["sif+tensor", "pearson"] >= scores["sif", "pearson"]


def test_bird_also_gets_pearson(model, write_dataset):
    rows = [("salty boat", "anchor", 0.7), ("legal jury", "cow", 0.1), ("wheat", "cow", 0.5)]
    lines = ["pair\tterm1\tterm2\tterm2: unigram or bigram\trelatedness score\tpos"]
    lines += [f"({a}, {b})\t{a}\t{b}\tunigram\t{rating}\tn-n" for a, b, rating in rows]
    _, score = synwalk.evaluate(model, write_dataset("\n".join(lines)))
    expected = pearsonr([model.similarity(a, b) for a, b, _ in rows], [0.7, 0.1, 0.5]).statistic
    assert (score.measure, score.score) == ("pearson", pytest.approx(expected, abs=1e-5))


def test_reddy_compounds_are_scored_by_literalness(model, write_dataset):
    least_literal = model.phrases(5, by="idiom", relation="noun-noun", min_count=3)
    compounds = [phrase.text.split() for phrase in least_literal]
    compounds += [["xyzzy", "boat"], ["the", "hears"]]
    lines = ["#word\tWord1_mean Word1_std Word2_mean Word2_std Cpd_mean Cpd_std mean1*mean2"]
    lines += [f"{a}-n {b}-n\t1 1 1 1 {rank} 1 1" for rank, (a, b) in enumerate(compounds)]
    (score,) = synwalk.evaluate(model, write_dataset("\n".join(lines)))
    assert (score.score, score.covered, score.total) == (pytest.approx(1), 5, 7)


@pytest.mark.parametrize(("has_split", "test_count"), [(False, 60), (True, 15)])
def test_topics_are_classified(model, write_dataset, has_split, test_count):
    rng, records = random.Random(0), []
    for index in range(60):
        topic = list(TOPICS)[index // 20]
        words = rng.choices(" ".join(TOPICS[topic]).split(), k=8)
        split = {"split": "test" if index % 4 == 0 else "train"} if has_split else {}
        records.append({"text": " ".join(words), "label": topic, **split})
    records.append(records[0] | {"text": "xyzzy"})
    (score,) = synwalk.evaluate(model, write_dataset("\n".join(map(json.dumps, records))))
    assert score[1:5] == ("accuracy", 1, 60, 61)
    assert score.low == pytest.approx(0.025 ** (1 / test_count))


def test_too_few_labelled_texts_are_refused(model, write_dataset):
    path = write_dataset('{"text": "cow", "label": 0}\n{"text": "boat", "label": 1}')
    with pytest.raises(synwalk.InputError, match="two or more labels, each with 5 training texts"):
        synwalk.evaluate(model, path)
