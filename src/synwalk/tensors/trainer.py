"""Mini-batch training of a tensor objective with Adam."""

from typing import Any

import numpy as np

from synwalk.optim.adam import Adam
from synwalk.optim.epochs import run_epochs
from synwalk.optim.schedule import compute_rate_schedule
from synwalk.runtime.runtime import Runtime
from synwalk.tensors.backend import STEP_SIZE, Backend
from synwalk.tensors.objective import Objective
from synwalk.tensors.settings import FittedTensor


class TensorTrainer:
    """Minimizes one `Objective`: samples examples, schedules the rate and saves checkpoints."""

    def __init__(self, objective: Objective, runtime: Runtime) -> None:
        """Allocate the gradient buffers and the optimizers on `runtime.device`."""
        self._objective = objective
        self._runtime = runtime
        self._backend = Backend(runtime, len(objective.parameters))
        self._optimizers = [
            Adam(objective.parameters[group.indices], group.weight_decay, runtime.device)
            for group in objective.parameter_groups
        ]
        self._epoch_loss = runtime.device.to_device(np.zeros(()))

    def fit(self) -> FittedTensor:
        """Run all epochs, resuming from a checkpoint if there is one.

        Raises:
            TrainingError: The loss diverged.
        """
        objective = self._objective
        loss_limit = objective.compute_loss_limit(self._estimate_loss)
        optimizer_state = [array for optimizer in self._optimizers for array in optimizer.state]
        run_step = self._backend.compile_step(self._run_step)
        losses = run_epochs(
            objective.settings.epochs,
            lambda epoch: self._run_epoch(epoch, run_step),
            self._runtime,
            "tensor_learning_rate",
            [*objective.get_checkpoint_arrays(), *optimizer_state],
            objective.rng,
            loss_limit=loss_limit,
            checkpoint_name=str(objective.settings.learning_rate),
        )
        return objective.build_result(losses)

    def _estimate_loss(self, rng: np.random.Generator) -> float:
        """Return the mean loss of one sampled step, without updating the parameters."""
        batches = self._backend.sample_batches(self._objective.sampling_weights, 1, rng)[0]
        return float(self._backend.compute_gradients(self._objective, batches)) / STEP_SIZE

    def _run_epoch(self, epoch: int, run_step: Any) -> float | None:
        """Return the epoch's reported loss, or None to stop early."""
        objective = self._objective
        if objective.should_stop(epoch):
            return None
        step_count = objective.step_count
        self._epoch_loss[...] = 0
        batches = self._backend.sample_batches(
            objective.sampling_weights, step_count, objective.rng
        )
        schedule = compute_rate_schedule(epoch, objective.settings.epochs, step_count)
        for step, rate in enumerate(self._runtime.device.to_device(objective.peak_rate * schedule)):
            run_step(batches[step], rate)
            objective.finish_step(step, rate)
            self._runtime.progress.report_progress(1 / step_count)
        return objective.finish_epoch(epoch, float(self._epoch_loss) / (step_count * STEP_SIZE))

    def _run_step(self, batches: Any, rate: Any) -> None:
        """Update the parameters from (slots, batch) example ids."""
        self._epoch_loss[...] += self._backend.compute_gradients(self._objective, batches)
        groups = self._objective.parameter_groups
        for optimizer, group in zip(self._optimizers, groups, strict=True):
            optimizer.apply_gradients(
                self._backend.gradients[:, group.indices],
                group.rate_multiplier * rate,
                self._runtime.executor,
            )
