"""`probes` against a plain count of context windows."""

import csv
import shutil
from collections import Counter

import pytest
from support import TOPIC_OF, generate_planted_sentences

import synwalk


def count_contexts(centre):
    counts = Counter()
    for document in generate_planted_sentences():
        tokens = [token for sentence in document for token in sentence]
        words = [word for word, tag, *_ in tokens if tag not in ("DET", "PUNCT")]
        for index, word in enumerate(words):
            if word == centre:
                counts.update(words[max(index - 5, 0) : index] + words[index + 1 : index + 6])
    return counts


def test_probes_match_plain_counts(model, model_path):
    near_boat, near_cow = count_contexts("boat"), count_contexts("cow")
    rows = synwalk.probes(model, "boat", "cow", 5)
    assert rows == synwalk.probes(model_path, "boat", "cow", 5)
    assert [row.favours for row in rows] == ["boat"] * 5 + ["cow"] * 5
    for row in rows:
        assert TOPIC_OF[row.text] == TOPIC_OF[row.favours]
        assert (row.near_first, row.near_second) == (near_boat[row.text], near_cow[row.text])
        boat_probability = (row.near_first + 0.5) / near_boat.total()
        cow_probability = (row.near_second + 0.5) / near_cow.total()
        assert row.ratio == pytest.approx(boat_probability / cow_probability, rel=0.01)


def test_command_writes_csv(cli, model):
    _, output, _ = cli("probes", model.path, "boat", "cow", "-k", 1, "--csv")
    expected = [synwalk.Probe._fields, *synwalk.probes(model, "boat", "cow", 1)]
    assert list(csv.reader(output.splitlines())) == [list(map(str, row)) for row in expected]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("boat", "Boat"), "two different words"), (("boat", "cow", 0), "`k` must be a positive")],
)
def test_invalid_query_is_refused(model, arguments, message):
    with pytest.raises(synwalk.QueryError, match=message):
        synwalk.probes(model, *arguments)


def test_missing_work_directory_is_reported(model_path, tmp_path):
    copy = shutil.copytree(model_path, tmp_path / "model")
    with pytest.raises(synwalk.ModelError, match=r"model\.work does not exist"):
        synwalk.probes(copy, "boat", "cow")
