"""The interface between `TensorTrainer` and a loss function."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from synwalk.tensors.settings import FittedTensor, TensorSettings
from synwalk.utils.arrays import Array

type LossEstimator = Callable[[np.random.Generator], float]
"""Returns the mean loss of one step's examples, sampled with the generator that it is passed."""


class ParameterGroup(NamedTuple):
    """A range of the flat parameter array with its own optimizer settings."""

    indices: slice
    rate_multiplier: float = 1.0
    weight_decay: float = 0.0


class Objective(ABC):
    """A loss over weighted examples, with the parameters that it depends on.

    Attributes:
        settings: Hyperparameters of the fit.
        rng: Initializes the parameters, and is then used by the trainer to sample examples.
        parameters: (n,) float32 array on the runtime's device. The trainer updates it in place.
        parameter_groups: The trainable ranges of `parameters`.
        sampling_weights: (examples,) NumPy array. Examples are sampled in proportion to it.
        step_count: Optimizer steps per epoch.
        peak_rate: The learning rate that the schedule multiplies.
    """

    settings: TensorSettings
    rng: np.random.Generator
    parameters: Any
    parameter_groups: Sequence[ParameterGroup]
    sampling_weights: Array
    step_count: int
    peak_rate: float

    @abstractmethod
    def compute_gradient(self, example_ids: Any, gradient: Any, slot: int) -> Any:
        """Overwrite `gradient` with one batch's gradient.

        Calls with different slots run concurrently. On a GPU the call is captured in a CUDA graph,
        so it must use arrays of fixed shapes and must not copy values to the host.

        Args:
            example_ids: (batch,) indices into `sampling_weights`, on the device.
            gradient: (n,) float32, with the layout of `parameters`.
            slot: Index of the batch within its step.

        Returns:
            The batch's summed loss, or 0 if `finish_epoch` does not use the training loss.
        """

    @abstractmethod
    def compute_loss_limit(self, estimate_loss: LossEstimator) -> float:
        """Return the epoch loss above which training has diverged. Called before the first step."""

    @abstractmethod
    def build_result(self, losses: list[float]) -> FittedTensor:
        """Return the fitted tensor, in NumPy arrays."""

    def get_checkpoint_arrays(self) -> Sequence[Any]:
        """Return the arrays, other than `parameters`, that training changes."""
        return ()

    def should_stop(self, epoch: int) -> bool:
        """Return whether to stop before the zero-based `epoch`."""
        return False

    def finish_step(self, step: int, rate: Any) -> None:  # noqa: B027 (an optional hook)
        """Update any parameters outside `parameter_groups`, after the zero-based `step`."""

    def finish_epoch(self, epoch: int, training_loss: float) -> float:
        """Return the loss to report for `epoch`, given the mean loss of its sampled examples."""
        return training_loss
