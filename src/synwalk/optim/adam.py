"""The Adam optimizer (Kingma and Ba 2015), with decoupled weight decay."""

from typing import Any

import numpy as np

from synwalk.runtime.compilation import compile_kernel, compile_subroutine
from synwalk.runtime.device import CPU, Device
from synwalk.runtime.executor import Executor
from synwalk.utils.arrays import Array, make_batch_slices

_BETA1 = 0.9
_BETA2 = 0.999
_CHUNK_SIZE = 1 << 17  # parameters per task

# These are float32 so that the kernel's arithmetic is not promoted to float64.
_MEAN_UPDATE_RATE = np.float32(1 - _BETA1)
_SQUARE_UPDATE_RATE = np.float32(1 - _BETA2)
_EPSILON = np.float32(1e-8)
_HALF = np.float32(0.5)
_MOMENT_FLOOR = np.float32(1e-30)  # keeps moments out of the subnormal range, which is slow


class Adam:
    """Updates one flat float32 array in place.

    Attributes:
        state: The arrays that a checkpoint must save: parameters, moments and step count.
    """

    def __init__(self, parameters: Any, weight_decay: float = 0.0, device: Device = CPU) -> None:
        """Create an optimizer with zero moments.

        Args:
            parameters: (n,) float32 array on `device`.
            weight_decay: Each step multiplies the parameters by `1 - rate * weight_decay`.
            device: Where `parameters` and the gradients are stored.
        """
        self._parameters = parameters
        self._weight_decay = weight_decay
        self._device = device
        self._moments = device.to_device(np.zeros((2, len(parameters)), np.float32))
        self._step_count = device.to_device(np.zeros(()))
        self.state = (self._parameters, self._moments, self._step_count)

    def apply_gradients(self, gradients: Any, rate: Any, executor: Executor) -> None:
        """Take one step along the sum of the rows of `gradients`.

        Args:
            gradients: (rows, n) float32. Row 0 is overwritten with the sum. A PyTorch device
                takes exactly one row.
            rate: The learning rate; on a PyTorch device, a 0-d array.
            executor: Runs the chunks of a CPU update.
        """
        self._step_count += 1
        decay_factor = 1 - rate * self._weight_decay
        step_size = rate * (1 - _BETA2**self._step_count) ** 0.5 / (1 - _BETA1**self._step_count)
        means, squares = self._moments
        if not self._device.is_numpy:
            self._parameters[:], means[:], squares[:] = _compute_update(
                self._parameters, means, squares, gradients[0], step_size, decay_factor
            )
            return

        @np.errstate(all="ignore")  # divergence is detected at the end of the epoch
        def update_chunk(chunk: slice) -> None:
            gradient = gradients[0, chunk]
            for row in gradients[1:]:
                gradient += row[chunk]
            _update_in_place(
                self._parameters[chunk],
                means[chunk],
                squares[chunk],
                gradient,
                np.float32(step_size),
                np.float32(decay_factor),
            )

        executor.map_items(update_chunk, make_batch_slices(len(self._parameters), _CHUNK_SIZE))


@compile_subroutine
def _compute_update(
    value: Any, mean: Any, square: Any, gradient: Any, step_size: Any, decay_factor: Any
) -> Any:
    """Return the new (value, mean, square), for scalars in the kernel or arrays on a device."""
    mean = mean + (gradient - mean) * _MEAN_UPDATE_RATE + _MOMENT_FLOOR
    square = square + (gradient * gradient - square) * _SQUARE_UPDATE_RATE + _MOMENT_FLOOR
    return value * decay_factor - mean * step_size / (square**_HALF + _EPSILON), mean, square


@compile_kernel
def _update_in_place(
    values: Array,
    means: Array,
    squares: Array,
    gradient: Array,
    step_size: np.float32,
    decay_factor: np.float32,
) -> None:
    """Apply `_compute_update` to each element of four (n,) float32 arrays."""
    for index in range(len(values)):
        values[index], means[index], squares[index] = _compute_update(
            values[index], means[index], squares[index], gradient[index], step_size, decay_factor
        )
