"""Training options: their checks, their defaults, and their one declaration."""

import inspect
from dataclasses import fields

import pytest

import synwalk
from synwalk.config import TrainingConfig


def test_train_has_a_documented_keyword_for_each_option():
    keywords = set(inspect.signature(synwalk.train).parameters) - {"corpus", "output", "progress"}
    assert keywords == {field.name for field in fields(TrainingConfig)}
    assert [name for name in keywords if f"\n    {name}: " not in synwalk.train.__doc__] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": 0}, "`dim` must be an integer from 1 to 4,096; got 0"),
        ({"dim": 2.5}, "`dim` must be an integer"),
        ({"seed": -1}, "`seed` must be"),
        ({"window": True}, "`window` must be"),
        ({"learning_rate": float("nan")}, "`learning_rate` must be a number"),
        ({"parser": "spacy"}, "`parser` must be one of"),
        ({"preset": "fast"}, "`preset` must be one of paper"),
        ({"encoding": "rot13"}, "must name a text encoding"),
        ({"lowercase": "no"}, "`lowercase` must be True or False"),
        ({"memory": "4"}, "`memory` must be a size"),
        ({"work": ""}, "`work` must be a path"),
        ({"parser": "none", "rank": 8}, '`rank` does not apply with `parser="none"`'),
        ({"parser": "none", "tensor_epochs": 1}, "`tensor_epochs` does not apply"),
        ({"parser": "none", "rescale": True}, "does not apply"),
        ({"dim": 4096, "rank": 16384}, "4,194,304"),
        ({"core": "dense", "rank": 8}, "`rank` does not apply"),
        ({"words": "glove", "negatives": 3}, "`negatives` does not apply"),
        ({"words": "pmi-svd", "l2": 0}, "`l2` does not apply"),
        ({"objective": "hierarchical-softmax", "smoothing": 1}, "`smoothing` does not apply"),
        ({"vectors": "v.txt", "epochs": 3}, "`epochs` does not apply with `vectors`"),
        ({"tensor_objective": "observed", "rescale": True}, "`rescale` does not apply"),
        ({"joint": True, "words": "glove"}, "`joint` trains RAND-WALK"),
        ({"scheduler": "tcp://127.0.0.1:1", "device": "cuda"}, "either `scheduler`"),
    ],
)
def test_an_invalid_option_is_refused_before_any_work(treebank, tmp_path, options, message):
    with pytest.raises(synwalk.OptionError, match=message):
        synwalk.train(treebank, tmp_path / "m", **options)
    assert not list(tmp_path.iterdir())


def test_explicit_options_override_the_preset():
    config = TrainingConfig.from_overrides({"preset": "paper", "dim": 50, "rank": None})
    assert (config.dim, config.rank, config.words) == (50, 1000, "randwalk")


@pytest.mark.parametrize(
    ("word_count", "dim", "min_count"),
    [(10_000, 20, 2), (2_000_000, 100, 5), (90_000_000, 300, 32)],
)
def test_default_sizes_are_those_of_the_manual(word_count, dim, min_count):
    config = TrainingConfig()
    assert (config.resolve_dim(word_count), config.resolve_min_count(word_count)) == (
        dim,
        min_count,
    )
