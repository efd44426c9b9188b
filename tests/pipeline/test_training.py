"""`synwalk.train`: determinism, caching, progress, presets and failures."""

import gzip
import os

import numpy as np
import pytest
from support import (
    format_conllu,
    list_computed_stages,
    make_planted_conllu,
    make_planted_texts,
    read_directory,
)

import synwalk


def test_threads_do_not_change_a_byte(tmp_path):
    for threads in (1, 2, 5):
        model = synwalk.train(
            make_planted_texts(), tmp_path / f"{threads}", threads=threads, seed=3
        )
    synwalk.train(make_planted_texts(), tmp_path / "other", seed=4)
    assert len(model.relations) == 4
    assert (
        read_directory(tmp_path / "1")
        == read_directory(tmp_path / "2")
        == read_directory(tmp_path / "5")
    )
    assert not np.array_equal(model.vectors, synwalk.load(tmp_path / "other").vectors)


def test_a_file_and_an_iterable_give_the_same_model(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress("\r\n\r\n".join(make_planted_texts()).encode()))
    synwalk.train(tmp_path / "a.gz", tmp_path / "file")
    synwalk.train(iter(make_planted_texts()), tmp_path / "iterable")
    assert read_directory(tmp_path / "file") == read_directory(tmp_path / "iterable")


def test_a_rerun_does_only_what_changed(tmp_path):
    corpus, output = tmp_path / "a.conllu", tmp_path / "m"
    corpus.write_text(make_planted_conllu(100))
    all_stages = list_computed_stages(corpus, output)
    assert list_computed_stages(corpus, output, threads=1) == []
    tensor_stages = [stage for stage in all_stages if stage.endswith(("tensor", "self-check"))]
    tensor_stages += ["Phrase vectors", "Synonym candidates"]
    assert list_computed_stages(corpus, output, rank=3) == tensor_stages

    before = corpus.stat()
    corpus.write_text(make_planted_conllu(100).replace("boat", "ship"))
    os.utime(corpus, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert list_computed_stages(corpus, output) == all_stages
    assert "ship" in synwalk.load(output)


def test_progress_reports_every_epoch_and_the_library_is_silent(treebank, tmp_path, capfd):
    events = []
    model = synwalk.train(treebank, tmp_path / "m", epochs=3, progress=events.append)
    word_events = [event for event in events if event.stage == "Word vectors"]
    assert [event.loss for event in word_events if event.epoch] == model.info()["losses"]
    assert [event.epoch for event in word_events if event.epoch] == [1, 2, 3]
    assert [event.done for event in word_events[:-1]] == sorted(
        event.done for event in word_events[:-1]
    )
    assert word_events[-2].done == pytest.approx(word_events[-2].total)
    assert capfd.readouterr() == ("", "")


def test_paper_preset(treebank, tmp_path):
    model = synwalk.train(treebank, tmp_path / "m", preset="paper", min_count=5, tensor_epochs=1)
    info = model.info()
    assert (model.dim, info["settings"]["words"]) == (300, "randwalk")
    assert {name: relation["rank"] for name, relation in info["relations"].items()} == {
        "adjective-noun": 1000,
        "verb-object": 1000,
    }
    assert "the" not in model
    assert (info["settings"]["parser"], info["default_method"]) == ("conllu", "tensor")
    with pytest.raises(synwalk.QueryError, match="no noun-noun tensor"):
        model.embed("harbour boat", method="tensor", relation="noun-noun")


def test_words_alone(tmp_path):
    model = synwalk.train(make_planted_texts(), tmp_path / "m", parser="none", lowercase=False)
    assert (model.methods, model.relations) == (("additive", "multiplicative", "sif"), ())
    assert model.similarity("The", "the") < 1
    np.testing.assert_allclose(model.embed("salty boat"), model.embed(["salty", "boat"]).sum(0))


def test_a_relation_with_too_few_pairs_is_skipped(tmp_path):
    text = make_planted_conllu().replace("\tcompound\t", "\tdep\t")
    (tmp_path / "a.conllu").write_text(
        text + format_conllu([("boat", "NOUN", 2, "compound"), ("horse", "NOUN", 0, "root")])
    )
    with pytest.warns(synwalk.Notice) as notices:
        model = synwalk.train(tmp_path / "a.conllu", tmp_path / "m")
    assert model.relations == ("adjective-noun", "verb-object", "subject-verb")
    messages = [str(notice.message) for notice in notices]
    assert messages == model.info()["notices"]
    assert "too small to trust" in messages[0]
    assert "Skipped noun-noun: too few pairs" in messages[1]


@pytest.mark.parametrize("option", ["learning_rate", "tensor_learning_rate"])
def test_divergence_is_an_error_and_the_old_model_stays(treebank, tmp_path, option):
    synwalk.train(treebank, tmp_path / "m")
    before = read_directory(tmp_path / "m")
    with pytest.raises(synwalk.TrainingError, match=f"diverged.*`{option}`"):
        synwalk.train(treebank, tmp_path / "m", **{option: 1e6})
    assert read_directory(tmp_path / "m") == before


@pytest.mark.parametrize("corpus", [["... !"], ["one two"], ["a", "a", "b", "b"], ["a a a"]])
def test_corpora_with_nothing_to_learn(tmp_path, corpus):
    with pytest.raises(synwalk.InputError, match=r"is empty|too small"):
        synwalk.train(corpus, tmp_path / "m")
    assert not (tmp_path / "m").exists()
