"""Evaluation of one step's gradient on CPU threads or on a PyTorch device."""

from collections.abc import Callable
from typing import Any

import numpy as np

from synwalk.optim.sampling import sample_indices
from synwalk.runtime.runtime import Runtime
from synwalk.tensors.objective import Objective
from synwalk.utils.arrays import Array

BATCH_SIZE = 256
"""Examples in one CPU task."""
CPU_SLOT_COUNT = 4
"""CPU tasks in one step. It is fixed, so that results do not depend on the thread count."""
STEP_SIZE = BATCH_SIZE * CPU_SLOT_COUNT
"""Examples in one optimizer step."""


class Backend:
    """Splits each step into batches and evaluates them.

    The CPU evaluates `CPU_SLOT_COUNT` batches concurrently, each into its own gradient buffer (a
    slot). A PyTorch device evaluates the same examples as one batch.

    Attributes:
        gradients: (slots, parameters) float32 buffers on the device.
    """

    def __init__(self, runtime: Runtime, parameter_count: int) -> None:
        self._device = runtime.device
        self._executor = runtime.executor
        self._slot_count = CPU_SLOT_COUNT if self._device.is_numpy else 1
        self.gradients = self._device.to_device(
            np.zeros((self._slot_count, parameter_count), np.float32)
        )

    def sample_batches(self, weights: Array, step_count: int, rng: np.random.Generator) -> Any:
        """Return (step_count, slots, batch) example ids on the device."""
        shape = (step_count, self._slot_count, STEP_SIZE // self._slot_count)
        return self._device.to_device(sample_indices(weights, shape, rng))

    def compute_gradients(self, objective: Objective, batches: Any) -> Any:
        """Fill `gradients` from the (slots, batch) example ids, and return their summed loss."""

        def compute_slot(slot: int) -> Any:
            return objective.compute_gradient(batches[slot], self.gradients[slot], slot)

        return sum(self._executor.map_items(compute_slot, range(self._slot_count)))

    def compile_step(self, run_step: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
        """Return `run_step`, captured in a CUDA graph if the device is a GPU."""
        return self._device.capture_graph(run_step)
