"""The contract that every registered word trainer must meet.

Without a GPU, the trainers for "cuda" run on PyTorch's CPU device.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch
from support import TOPIC_OF, TOPICS, make_planted_texts, make_triangular_counts, read_directory

import synwalk
from synwalk.corpus.stream import BOUNDARY_ID
from synwalk.runtime.device import Device, open_device
from synwalk.utils.linalg import compute_row_dots, normalize_rows
from synwalk.words.registry import WORD_TRAINERS, get_word_trainer
from synwalk.words.settings import HIERARCHICAL_SOFTMAX, NCE, WORD_OPTION_NAMES
from synwalk.words.trainer import TokenStream

NOUNS = [word for _, nouns, _ in TOPICS.values() for word in nouns.split()]
TRAINER_OPTIONS = [{"words": name, "device": device} for name, device in WORD_TRAINERS]
TRAINER_OPTIONS += [
    {**options, "objective": objective}
    for options in TRAINER_OPTIONS
    if "objective" in get_word_trainer(options["words"]).defaults
    for objective in (NCE, HIERARCHICAL_SOFTMAX)
    if get_word_trainer(options["words"], options["device"]).supports_objective(objective)
]


@pytest.fixture(params=TRAINER_OPTIONS, ids=lambda options: " ".join(options.values()))
def options(request, monkeypatch):
    if not torch.cuda.is_available():
        monkeypatch.setattr(
            "synwalk.runtime.device._open_cuda_device", lambda: Device(torch, "cpu")
        )
    return {"dim": 12, "threads": 1, "parser": "none", **request.param}


@pytest.fixture
def trainer(options):
    return get_word_trainer(options["words"], options["device"])


def measure_topic_purity(model, words):
    """Return the fraction of each word's three nearest neighbours that share its topic."""
    results = zip(words, model.similar(words, 3, among=words), strict=True)
    return np.mean(
        [TOPIC_OF[word] == TOPIC_OF[neighbour.text] for word, row in results for neighbour in row]
    )


def test_planted_topics_are_recovered_and_tensors_fitted(options, trainer, treebank, tmp_path):
    model = synwalk.train(treebank, tmp_path / "m", **options | {"parser": "builtin"})
    assert (model.vectors.shape, model.vectors.dtype) == ((len(TOPIC_OF) + 1, 12), np.float32)
    assert measure_topic_purity(model, list(TOPIC_OF)) > 0.95
    assert {"adjective-noun", "verb-object", "noun-noun", "subject-verb"} <= set(model.relations)
    assert model.info()["default_method"] == "posterior"
    neighbours = model.similar("salty boat", 3, among=NOUNS)
    assert {TOPIC_OF[neighbour.text] for neighbour in neighbours} == {"sea"}
    losses = model.info()["losses"]
    assert len(losses) == model.info()["settings"].get("epochs", 0)
    assert "epochs" not in trainer.defaults or losses[-1] < losses[0]


def test_the_seed_alone_determines_the_bytes(options, trainer, tmp_path):
    """The corpus is large enough for several partitions, tiles and tasks."""
    word_ids = np.random.default_rng(0).zipf(1.1, (100, 1000)) % 3000
    corpus = [" ".join(f"w{word_id}" for word_id in row) for row in word_ids]
    if options["device"] == "cuda" and torch.cuda.is_available():
        pytest.skip("a GPU sums gradients in no fixed order")
    if "epochs" in trainer.defaults:
        options["epochs"] = 2
    thread_count = 1 if options["words"] == "cbow" else 3
    for name, overrides in {"a": {}, "b": {"threads": thread_count}, "c": {"seed": 1}}.items():
        synwalk.train(corpus, tmp_path / name, **options | overrides)
    assert read_directory(tmp_path / "a") == read_directory(tmp_path / "b")
    assert not np.array_equal(*(synwalk.load(tmp_path / name).vectors for name in "ac"))


def test_the_end_of_a_long_document_is_trained_on(options, tmp_path):
    filler = [f"f{word_id}" for word_id in np.random.default_rng(0).integers(20, size=30_000)]
    model = synwalk.train([" ".join([*filler, *make_planted_texts()])], tmp_path / "m", **options)
    assert measure_topic_purity(model, list(TOPIC_OF)) > 0.9


def test_applicable_options_have_an_effect_and_others_are_refused(
    options, trainer, treebank, tmp_path
):
    changes = {
        "window": 2,
        "weighting": "flat" if trainer.defaults["weighting"] == "harmonic" else "harmonic",
        "subsample": 0.02,
        "epochs": 2,
        "learning_rate": 0.02,
        "l2": 0.05,
        "negatives": 9,
        "smoothing": 0.3,
        "shift": 1.3,
    }
    applicable_names = {"window", *trainer.get_applicable_options(options.get("objective"))}
    if "epochs" in applicable_names:
        options["epochs"] = 4

    def train_vectors(**overrides):
        return synwalk.train(treebank, tmp_path / "m", **options | overrides).vectors.copy()

    default_vectors = train_vectors()
    for name, value in changes.items():
        if name in applicable_names:
            assert not np.allclose(train_vectors(**{name: value}), default_vectors), name
        else:
            with pytest.raises(synwalk.OptionError, match="does not apply"):
                train_vectors(**{name: value})
    if "l2" in applicable_names:
        assert np.linalg.norm(train_vectors(l2=0.05)) < np.linalg.norm(default_vectors)


def test_exactly_the_applicable_settings_are_saved_even_if_zero(options, trainer, tmp_path):
    applicable_names = trainer.get_applicable_options(options.get("objective"))
    zeros = dict.fromkeys(applicable_names & {"subsample", "l2", "smoothing", "share_forms"}, 0)
    model = synwalk.train(make_planted_texts(10), tmp_path / "m", **options | zeros)
    settings = model.info()["settings"]
    assert settings.keys() & set(WORD_OPTION_NAMES) == applicable_names
    assert {name: settings[name] for name in zeros} == zeros
    assert (settings["words"], settings["dim"], settings["seed"]) == (options["words"], 12, 0)


def test_an_update_stays_in_the_space_of_its_base_model(options, tmp_path):
    texts = make_planted_texts(220)
    base = synwalk.train(texts[:200], tmp_path / "base", **options)
    updated = synwalk.train(texts, tmp_path / "m", base_model=base.path, seed=1, **options)
    old_vectors, new_vectors = (normalize_rows(model.embed(NOUNS)) for model in (base, updated))
    assert compute_row_dots(old_vectors, new_vectors).mean() > 0.9


def test_initial_vectors_are_the_starting_point(options, trainer, runtime):
    if "learning_rate" not in trainer.defaults:
        pytest.skip("closed-form solution")
    rng = np.random.default_rng(0)
    initial_vectors = normalize_rows(rng.normal(size=(200, 50)).astype(np.float32))
    data = make_triangular_counts(np.ones((200, 200)))
    if trainer.data_type is TokenStream:
        word_ids = np.int32([BOUNDARY_ID, *range(200), BOUNDARY_ID])
        data = TokenStream(word_ids, np.ones(200, np.int64))
    objective = {name: options[name] for name in options.keys() & {"objective"}}
    settings = trainer.make_settings(50, epochs=1, learning_rate=1e-6, subsample=0, **objective)
    runtime = replace(runtime, device=open_device(options["device"]))
    vectors = trainer.fit(data, settings, runtime, initial_vectors).vectors
    assert compute_row_dots(normalize_rows(vectors), initial_vectors).mean() > 0.95


def test_a_tiny_corpus_gives_finite_vectors(options, tmp_path):
    model = synwalk.train(["a b a b", "a c b c", "d", "d"], tmp_path / "m", **options)
    assert np.isfinite(model.vectors).all()
    assert len(model.similar("a", among=["b", "c"])) == 2


def test_divergence_is_an_error_or_impossible(options, trainer, treebank, tmp_path):
    if "learning_rate" not in trainer.defaults:
        pytest.skip("closed-form solution")
    options |= {"learning_rate": 1e6, "epochs": 10}
    if options["words"] == "glove" or options["device"] == "cuda":  # their steps are bounded
        assert np.isfinite(synwalk.train(treebank, tmp_path / "m", **options).vectors).all()
    else:
        with pytest.raises(synwalk.TrainingError, match=r"diverged.*`learning_rate`"):
            synwalk.train(treebank, tmp_path / "m", **options)


@pytest.mark.parametrize("vocabulary_size", [3, 200, 2000])
def test_the_defaults_are_stable_on_boilerplate(options, vocabulary_size, tmp_path):
    word_ids = np.random.default_rng(0).integers(vocabulary_size, size=(200, 100))
    boilerplate = " click here" * 50 + " no" * 50
    corpus = [" ".join(f"w{word_id}" for word_id in row) + boilerplate for row in word_ids]
    model = synwalk.train(corpus, tmp_path / "m", **options)
    assert np.abs(model.vectors).max() < 20


def test_cbow_learns_with_lock_free_threads(treebank, tmp_path):
    model = synwalk.train(treebank, tmp_path / "m", words="cbow", parser="none", dim=12, threads=3)
    assert measure_topic_purity(model, NOUNS) > 0.8  # chance is 0.3
