"""A trainer's state between epochs, from which an interrupted run resumes with the same result."""

import json
import time
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from synwalk.runtime.device import Device
from synwalk.utils.output import write_atomically

CHECKPOINT_INTERVAL_SECONDS = 20.0
"""The minimum time between two saves."""


class Checkpoint:
    """One `.npz` file with a trainer's arrays, its generator's state and its losses."""

    def __init__(
        self, path: Path, arrays: Sequence[Any], rng: np.random.Generator, device: Device
    ) -> None:
        """Track `arrays`, which are NumPy's or on `device`, and `rng`."""
        self._path = path
        self._arrays = {f"array_{index}": array for index, array in enumerate(arrays)}
        self._rng = rng
        self._device = device
        self._last_save_time = time.monotonic()

    def restore_state(self) -> list[float]:
        """Restore the saved state in place, and return the losses of its epochs.

        A missing or damaged file restores nothing, and gives an empty list.
        """
        if not self._is_intact():
            return []
        with np.load(self._path) as archive:
            losses, self._rng.bit_generator.state = json.loads(archive["progress"].item())
            for name, array in self._arrays.items():
                values = archive[name]
                is_numpy = isinstance(array, np.ndarray)
                array[...] = values if is_numpy else self._device.to_device(values)
        return list(losses)

    def save_state(self, losses: list[float]) -> None:
        """Save the state, unless the last save was within `CHECKPOINT_INTERVAL_SECONDS`."""
        if time.monotonic() - self._last_save_time < CHECKPOINT_INTERVAL_SECONDS:
            return
        entries: dict[str, Any] = {
            name: self._device.to_numpy(array) for name, array in self._arrays.items()
        }
        entries["progress"] = json.dumps([losses, self._rng.bit_generator.state])
        with write_atomically(self._path) as file:
            np.savez(file, **entries)
        self._last_save_time = time.monotonic()

    def _is_intact(self) -> bool:
        """Return whether the file has exactly the expected entries, with correct checksums."""
        expected_names = {f"{name}.npy" for name in (*self._arrays, "progress")}
        try:
            with zipfile.ZipFile(self._path) as archive:
                entries = archive.infolist()
                return (
                    {entry.filename for entry in entries} == expected_names
                    and all(entry.compress_type == zipfile.ZIP_STORED for entry in entries)
                    and archive.testzip() is None
                )
        except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
            return False
