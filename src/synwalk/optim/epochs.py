"""The epoch loop of every trainer, with checkpoints and divergence detection."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from synwalk.errors import TrainingError
from synwalk.optim.checkpoints import Checkpoint
from synwalk.runtime.runtime import Runtime

_DIVERGENCE_RATIO = 10.0  # to the first epoch's loss
_DEFAULT_LOSS_LIMIT = 1e6  # initial losses are at most a few hundred


def run_epochs(
    epoch_count: int,
    run_epoch: Callable[[int], float | None],
    runtime: Runtime,
    rate_parameter: str,
    state_arrays: Sequence[Any],
    rng: np.random.Generator,
    *,
    loss_limit: float = _DEFAULT_LOSS_LIMIT,
    checkpoint_name: str = "state",
) -> list[float]:
    """Run the epochs that a checkpoint does not already cover.

    Args:
        epoch_count: The maximum number of epochs.
        run_epoch: Takes the zero-based epoch, reports a total progress of 1, and returns the mean
            loss, or None to stop early.
        runtime: Supplies the progress reporter, the checkpoint directory and the device.
        rate_parameter: The name of the learning-rate parameter, for the error message.
        state_arrays: Every array that `run_epoch` changes. They are restored in place.
        rng: The generator that `run_epoch` uses. Its state is restored too.
        loss_limit: A higher loss counts as divergence.
        checkpoint_name: Distinguishes several attempts within one stage.

    Returns:
        The loss of each epoch, including restored ones.

    Raises:
        TrainingError: A loss is not finite, or exceeds `loss_limit` or ten times the first loss.
    """
    runtime.progress.start_stage(epoch_count)
    checkpoint = None
    if runtime.checkpoint_directory is not None:
        path = runtime.checkpoint_directory / f"{checkpoint_name}.npz"
        checkpoint = Checkpoint(path, state_arrays, rng, runtime.device)
    losses = checkpoint.restore_state() if checkpoint else []
    runtime.progress.report_progress(len(losses))
    for epoch in range(len(losses), epoch_count):
        if (loss := run_epoch(epoch)) is None:
            break
        loss = float(loss)
        losses.append(loss)
        if not math.isfinite(loss) or loss > min(_DIVERGENCE_RATIO * losses[0] + 1, loss_limit):
            raise TrainingError(
                f"Training diverged: the mean loss of epoch {epoch + 1} is {loss:.3g}. "
                f"Lower `{rate_parameter}`."
            )
        if checkpoint:
            checkpoint.save_state(losses)
        runtime.progress.end_epoch(epoch + 1, loss)
    return losses
