"""Where matrix products run.

Code that takes a `Device` uses only the operators and functions that NumPy and PyTorch share.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from synwalk.errors import OptionError, check_choice, make_missing_extra_error
from synwalk.utils.arrays import Array

DEVICES = ("cpu", "cuda")


@dataclass(frozen=True)
class Device:
    """An array library (`xp`: NumPy or PyTorch) and the name of one of its devices."""

    xp: Any = np
    name: str = "cpu"

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the CPU device is pickled: a cluster's workers use no GPU."""
        assert self.is_numpy
        return Device, ()

    @property
    def is_numpy(self) -> bool:
        return self.xp is np

    @property
    def key(self) -> str:
        """A stage's cache input: results differ in their last digits between keys."""
        return f"{self.xp.__name__} {self.name}"

    def to_device(self, array: Array) -> Any:
        """Return a copy of `array` on this device; with NumPy, the array itself."""
        return array if self.is_numpy else self.xp.tensor(array, device=self.name)

    def move_fields[T: Any](self, record: T) -> T:
        """Return a dataclass with its array fields on this device."""
        if self.is_numpy:
            return record
        values = {field.name: getattr(record, field.name) for field in fields(record)}
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        return replace(record, **{name: self.to_device(array) for name, array in arrays.items()})

    def to_numpy(self, array: Any) -> Array:
        return array if isinstance(array, np.ndarray) else array.cpu().numpy()

    def capture_graph(self, step: Callable[..., None]) -> Callable[..., None]:
        """Return `step` as a function that replays a CUDA graph; on the CPU, `step` itself.

        Launching many small operations takes longer than running them. The arguments of every call
        must be arrays with the shapes of the first call.
        """
        if self.name == "cpu":
            return step
        graph = self.xp.cuda.CUDAGraph()
        static_inputs: list[Any] = []

        def replay_graph(*arrays: Any) -> None:
            if static_inputs:
                for static_input, array in zip(static_inputs, arrays, strict=True):
                    static_input.copy_(array)
                graph.replay()
            else:
                static_inputs.extend(array.clone() for array in arrays)
                step(*static_inputs)
                with self.xp.cuda.graph(graph):  # records the operations without running them
                    step(*static_inputs)

        return replay_graph


CPU = Device()


def open_device(name: str | None) -> Device:
    """Return the device called `name`; for None, the CPU.

    Raises:
        OptionError: The name is unknown, or PyTorch or a GPU is missing.
    """
    check_choice("device", name or "cpu", DEVICES)
    return CPU if name in (None, "cpu") else _open_cuda_device()


def _open_cuda_device() -> Device:
    try:
        import torch
    except ImportError:
        raise make_missing_extra_error('`device="cuda"` needs PyTorch', "gpu") from None
    if not torch.cuda.is_available():
        cause = "finds no NVIDIA GPU" if torch.version.cuda else "was built without CUDA"
        raise OptionError(
            f'`device="cuda"`: PyTorch {torch.__version__} {cause}. Use `device="cpu"`.'
        )
    return Device(torch, "cuda")
