"""The GPU's code against NumPy's: on PyTorch's CPU build, and on a GPU where there is one."""

import numpy as np
import pytest
import torch
from support import make_idiom_conllu, make_planted_texts

import synwalk
from synwalk.optim import checkpoints
from synwalk.runtime import device


@pytest.fixture(params=["cpu", "cuda"])
def gpu(request, monkeypatch):
    if request.param == "cpu":
        monkeypatch.setattr(device, "_open_cuda_device", lambda: device.Device(torch, "cpu"))
    elif not torch.cuda.is_available():
        pytest.skip("no GPU")


def test_the_extractor_gives_the_same_pairs(gpu):
    texts = [
        *make_planted_texts(30),
        "Yes.",
        "She bought a very old red car, and his sons sold the farm house.",
    ]
    for corpus in (texts, texts[-1:], ["Red cars"]):
        assert list(synwalk.pairs(corpus, device="cuda")) == list(synwalk.pairs(corpus)) != []


@pytest.mark.parametrize("objective", ["observed", "counts"])
def test_the_tensors_and_their_embeddings_agree(gpu, tmp_path, monkeypatch, objective):
    (tmp_path / "a.conllu").write_text(make_idiom_conllu())
    # GloVe stays on the CPU, so both runs fit their tensors to the same word vectors.
    options = {"words": "glove", "dim": 12, "tensor_objective": objective, "work": tmp_path / "w"}
    cpu_model = synwalk.train(tmp_path / "a.conllu", tmp_path / "a", **options)

    def interrupt_epoch(event):
        if event.epoch == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "CHECKPOINT_INTERVAL_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        synwalk.train(
            tmp_path / "a.conllu",
            tmp_path / "b",
            device="cuda",
            progress=interrupt_epoch,
            **options,
        )
    synwalk.train(tmp_path / "a.conllu", tmp_path / "b", device="cuda", **options)
    gpu_model = synwalk.load(tmp_path / "b", device="cuda")
    for name, relation in cpu_model.info()["relations"].items():
        assert gpu_model.info()["relations"][name]["losses"] == pytest.approx(
            relation["losses"], 1e-3
        )
    texts = ["salty boat", "steers boat", "the judge hears the trial"]
    query_options = {"method": "tensor", "weight": 1}
    assert not np.allclose(
        cpu_model.embed(texts, **query_options),
        cpu_model.embed(texts, method="additive"),
        atol=0.02,
    )
    np.testing.assert_allclose(
        gpu_model.embed(texts, **query_options), cpu_model.embed(texts, **query_options), atol=2e-3
    )


def test_a_missing_gpu_is_refused_before_any_work(cli, treebank, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    status, _, err = cli("train", treebank, "-o", tmp_path / "m", "--device", "cuda")
    assert (status, "Use --device cpu" in err) == (2, True)
    assert not any(tmp_path.iterdir())
