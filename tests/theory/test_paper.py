"""`reproduce` on the planted corpus."""

import json

import pytest
from support import TOPIC_OF

import synwalk

pytest.importorskip("matplotlib")

RATED_PAIRS = [
    ("salty boat", "salty anchor", 7),
    ("salty boat", "legal trial", 1),
    ("legal trial", "legal jury", 6),
    ("legal jury", "salty anchor", 2),
]


@pytest.fixture
def ratings_path(tmp_path):
    lines = ["participant type group a b c d rating"] + [
        f"p{rater} adjectivenouns 0 {first} {second} {rating}"
        for first, second, rating in RATED_PAIRS
        for rater in range(3)
    ]
    (tmp_path / "ratings.txt").write_text("\n".join(lines))
    return tmp_path / "ratings.txt"


def test_command_writes_every_table(cli, treebank, ratings_path, tmp_path):
    texts_path, output = tmp_path / "topics.jsonl", tmp_path / "output"
    records = [{"text": word, "label": topic} for word, topic in TOPIC_OF.items()]
    texts_path.write_text("\n".join(map(json.dumps, records)))
    datasets = "--ratings", ratings_path, "--sentiment", texts_path
    sizes = "--min-count", 5, "--dim", 8, "--rank", 8
    assert cli("reproduce", treebank, "-o", output, *datasets, *sizes)[0] == 0
    tables = (output / "tables.md").read_text()
    for expected in [
        *(f"## Table {number}:" for number in range(1, 10)),
        "| topics.jsonl: tensor | 1.000",
        "| Isotropy | ",
    ]:
        assert expected in tables
    for word_model in ("randwalk", "glove", "cbow"):
        additive = synwalk.evaluate(output / word_model, ratings_path, method="additive")[0]
        assert f"| {word_model} | {additive.score:.3f}, " in tables
    assert (output / "figure-2.png").read_bytes().startswith(b"\x89PNG")


def test_wrong_dataset_is_refused_before_training(treebank, ratings_path, tmp_path):
    with pytest.raises(synwalk.InputError, match="is not JSON Lines of texts and labels"):
        synwalk.reproduce(
            treebank, tmp_path / "out", ratings=ratings_path, sentiment=[ratings_path]
        )
    assert not (tmp_path / "out").exists()


def test_existing_tables_file_is_kept(treebank, ratings_path, tmp_path):
    (tmp_path / "tables.md").write_text("the user's notes")
    with pytest.raises(synwalk.OutputError, match=r"tables\.md exists"):
        synwalk.reproduce(treebank, tmp_path, ratings=ratings_path)
    assert (tmp_path / "tables.md").read_text() == "the user's notes"
