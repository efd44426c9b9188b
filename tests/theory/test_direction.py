"""`direction` on vectors with a planted offset."""

import csv

import numpy as np
import pytest

import synwalk


@pytest.fixture
def vector_path(tmp_path):
    """Each word bN is aN plus one constant offset."""
    base_vectors = np.random.default_rng(0).standard_normal((8, 50))
    lines = [
        f"{prefix}{index} {' '.join(map(str, vector + offset))}\n"
        for prefix, offset in [("a", -0.3), ("b", 0.3)]
        for index, vector in enumerate(base_vectors)
    ]
    (tmp_path / "words.vec").write_text("".join(lines))
    return tmp_path / "words.vec"


def test_planted_direction_is_detected(vector_path):
    planted = synwalk.direction(vector_path, [(f"a{n}", f"b{n}") for n in range(8)])
    unrelated = synwalk.direction(vector_path, [(f"a{n}", f"a{n + 1}") for n in range(0, 8, 2)])
    assert min(planted.mean, planted.share) > 0.95
    assert 1 / 8 < planted.chance < 0.3
    assert abs(unrelated.mean) < 0.3


def test_command_prints_table_and_csv(cli, vector_path):
    expected = synwalk.direction(vector_path, [("a0", "b0"), ("a1", "b1")])
    _, output, _ = cli("direction", vector_path, "a0:b0", "a1:b1")
    assert output.split()[:2] == ["a0:b0", f"{expected.cosines[0]:.3f}"]
    _, output, _ = cli("direction", vector_path, "a0:b0", "a1:b1", "--csv")
    rows = list(csv.DictReader(output.splitlines()))
    assert [(row["second"], float(row["cosine"]), float(row["share"])) for row in rows] == [
        ("b0", expected.cosines[0], expected.share),
        ("b1", expected.cosines[1], expected.share),
    ]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (["a0:b0"], "two or more pairs"),
        (["a0:b0", "a1"], "two terms and a colon"),
        (["a0:b0", "a1:a1"], "have the same vector"),
    ],
)
def test_invalid_pairs_are_refused(cli, vector_path, pairs, message):
    status, _, errors = cli("direction", vector_path, *pairs)
    assert status == 2
    assert message in errors
