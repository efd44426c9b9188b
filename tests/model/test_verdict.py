"""The verdict on real text, and on the same words shuffled."""

import random

import pytest

import synwalk
from synwalk.cli.training import _read_demo_corpus
from synwalk.model.verdict import assess_model


@pytest.mark.parametrize(("is_shuffled", "grade"), [(False, "fair"), (True, "poor")])
def test_shuffled_words_give_a_poor_model(cli, tmp_path, is_shuffled, grade):
    words = " ".join(row["text"] for row in _read_demo_corpus()[-30:]).split()
    if is_shuffled:
        random.Random(0).shuffle(words)
    documents = (" ".join(words[start : start + 5000]) for start in range(0, len(words), 5000))
    (tmp_path / "a.txt").write_text("\n\n".join(documents), "utf-8")
    err = cli("train", tmp_path / "a.txt", "-o", tmp_path / "m")[2]
    verdict = assess_model(synwalk.load(tmp_path / "m").data)
    assert verdict.grade == grade
    assert f"Verdict: {verdict.grade}." in err


def test_a_vector_file_gets_no_grade(tmp_path):
    (tmp_path / "v").write_text("a 1 0\nb 0 1\n")
    assert assess_model(synwalk.load(tmp_path / "v").data).grade == "unknown"
