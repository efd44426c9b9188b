"""Stopped runs, shared directories and added files."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import make_planted_conllu, make_planted_texts, read_directory

import synwalk
from synwalk.corpus import documents
from synwalk.corpus.readers import base
from synwalk.optim import checkpoints

KILLED_TRAINING = """
import os, sys, synwalk
from synwalk.optim import checkpoints
checkpoints.CHECKPOINT_INTERVAL_SECONDS, calls = 0, iter(range(10**9))
def kill_at_rename(event, _):
    if event == "os.rename" and next(calls) == int(sys.argv[3]):
        os.kill(os.getpid(), 9)
sys.addaudithook(kill_at_rename)
synwalk.train(sys.argv[1], sys.argv[2], dim=8, epochs=3)
"""


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "a.conllu").write_text(make_planted_conllu(80))
    return tmp_path / "a.conllu"


@pytest.mark.parametrize(
    "options",
    [{}, {"words": "cbow", "threads": 1}, {"words": "glove"}, {"joint": True, "tensor_epochs": 2}],
)
def test_an_interruption_after_every_epoch_changes_no_byte(corpus, tmp_path, monkeypatch, options):
    monkeypatch.setattr(checkpoints, "CHECKPOINT_INTERVAL_SECONDS", 0)
    options, reference_events, epochs = {"dim": 8, "epochs": 3, **options}, [], []
    synwalk.train(corpus, tmp_path / "whole", progress=reference_events.append, **options)

    def interrupt_epoch(event):
        if event.epoch:
            epochs.append(event)
            raise KeyboardInterrupt

    expected = [(event.stage, event.epoch, event.loss) for event in reference_events if event.epoch]
    for _ in expected:
        with pytest.raises(KeyboardInterrupt):
            synwalk.train(corpus, tmp_path / "m", progress=interrupt_epoch, **options)
    synwalk.train(corpus, tmp_path / "m", progress=interrupt_epoch, **options)
    assert [(event.stage, event.epoch, event.loss) for event in epochs] == expected
    assert read_directory(tmp_path / "m") == read_directory(tmp_path / "whole")
    assert not list((tmp_path / "m.work").rglob("*.npz"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_kills_change_no_byte(corpus, tmp_path):
    synwalk.train(corpus, tmp_path / "whole", dim=8, epochs=3)
    (tmp_path / "out").mkdir()
    command, statuses = (
        [sys.executable, "-W", "ignore", "-c", KILLED_TRAINING, corpus, tmp_path / "out/m"],
        [],
    )
    while 0 not in statuses:
        statuses.append(subprocess.run([*command, str(4 + 3 * len(statuses))]).returncode)
        assert statuses[-1] in (0, -9)
    assert len(statuses) > 3
    assert read_directory(tmp_path / "out/m") == read_directory(tmp_path / "whole")
    assert sorted(os.listdir(tmp_path / "out")) == ["m", "m.work"]  # noqa: PTH208


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
@pytest.mark.parametrize("max_file_size", [500, 5000, 20_000])
def test_a_full_disk_is_an_error_and_the_run_resumes_later(
    corpus, tmp_path, monkeypatch, max_file_size
):
    import resource

    monkeypatch.setattr(checkpoints, "CHECKPOINT_INTERVAL_SECONDS", 0)
    synwalk.train(corpus, tmp_path / "whole")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, limits[1]))
    try:
        with pytest.raises(synwalk.TrainingError, match=r"too large.*same command"):
            synwalk.train(corpus, tmp_path / "m")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    synwalk.train(corpus, tmp_path / "m")
    assert read_directory(tmp_path / "m") == read_directory(tmp_path / "whole")


@pytest.fixture
def tokenised(monkeypatch):
    batches, build, lock = [], base.build_text_shard, threading.Lock()

    def record_batch(batch):
        with lock:
            if len(batches) == 3 and batches[-1] != "stopped":
                batches.append("stopped")
                raise KeyboardInterrupt
            batches.append(batch)
        return build(batch)

    monkeypatch.setattr(base, "build_text_shard", record_batch)
    return batches


def test_a_long_file_resumes_from_its_last_shard(tmp_path, monkeypatch, tokenised):
    monkeypatch.setattr(documents, "BATCH_CHARACTERS", 2000)
    (tmp_path / "a.txt").write_text("\n\n".join(texts := make_planted_texts(40)))
    with pytest.raises(KeyboardInterrupt):
        synwalk.train(tmp_path / "a.txt", tmp_path / "m", parser="none")
    synwalk.train(tmp_path / "a.txt", tmp_path / "m", parser="none")
    tokenised.remove("stopped")
    once = [word for batch in tokenised for piece in batch for word in piece.text.split()]
    assert sorted(once) == sorted(" ".join(texts).split())


def test_an_added_file_is_tokenised_and_parsed_alone(tmp_path, tokenised):
    (tmp_path / "c").mkdir()
    for name, text in zip("acb", make_planted_texts(3), strict=True):
        (tmp_path / "c" / name).write_text(text)
        synwalk.train(tmp_path / "c", tmp_path / "m")
    assert [{piece.source for piece in batch} for batch in tokenised] == [{"a"}, {"c"}, {"b"}]
    assert len(list((tmp_path / "m.work/pairs").iterdir())) == 3


@pytest.mark.filterwarnings("ignore:Waiting for another run")
def test_two_runs_on_one_directory(corpus, tmp_path):
    def train_vectors(seed, output):
        return synwalk.train(corpus, tmp_path / output, seed=seed).vectors.tolist()

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(train_vectors, (1, 2), "mm"))
    assert together == [train_vectors(1, "one"), train_vectors(2, "two")]
    assert read_directory(tmp_path / "m") in (
        read_directory(tmp_path / "one"),
        read_directory(tmp_path / "two"),
    )
