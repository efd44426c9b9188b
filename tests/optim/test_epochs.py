"""Resuming, damaged checkpoints and divergence in the epoch loop."""

import numpy as np
import pytest

from synwalk.errors import TrainingError
from synwalk.optim import checkpoints
from synwalk.optim.epochs import run_epochs
from synwalk.runtime.runtime import Runtime


@pytest.fixture(autouse=True)
def save_every_epoch(monkeypatch):
    monkeypatch.setattr(checkpoints, "CHECKPOINT_INTERVAL_SECONDS", 0)


def run_random_walk(directory, epoch_count):
    """Return the final position, the losses and the epochs that ran."""
    position, rng, epochs_run = np.zeros(3), np.random.default_rng(0), []

    def run_epoch(epoch):
        epochs_run.append(epoch)
        position[:] += rng.random(3)
        return rng.random()

    runtime = Runtime(checkpoint_directory=directory)
    losses = run_epochs(epoch_count, run_epoch, runtime, "learning_rate", [position], rng)
    return position.tolist(), losses, epochs_run


def test_resumed_run_equals_uninterrupted_run(tmp_path):
    position, losses, _ = run_random_walk(None, 4)
    run_random_walk(tmp_path, 2)
    assert run_random_walk(tmp_path, 4) == (position, losses, [2, 3])


def test_damaged_checkpoint_never_changes_the_result(tmp_path, monkeypatch):
    expected = run_random_walk(None, 3)[:2]
    run_random_walk(tmp_path, 2)
    monkeypatch.setattr(checkpoints, "CHECKPOINT_INTERVAL_SECONDS", 1e9)
    path = tmp_path / "state.npz"
    content = path.read_bytes()
    for index in range(len(content)):
        path.write_bytes(content[:index] + bytes([content[index] ^ 9]) + content[index + 1 :])
        assert run_random_walk(tmp_path, 3)[:2] == expected
    path.write_bytes(content[:100])
    assert run_random_walk(tmp_path, 3) == (*expected, [0, 1, 2])


@pytest.mark.parametrize("loss", [float("nan"), 12.0])
def test_divergence_names_the_epoch_and_the_parameter(loss):
    with pytest.raises(TrainingError, match=rf"epoch 2 is {loss:.3g}\. Lower `learning_rate`"):
        run_epochs(
            2, [1.0, loss].__getitem__, Runtime(), "learning_rate", [], np.random.default_rng(0)
        )
