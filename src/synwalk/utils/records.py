"""A cached result on disk: a directory of .npy files and one JSON file, with checksums."""

import dataclasses
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from synwalk.utils.array_files import compute_checksum, make_lazy_record, map_array, save_array
from synwalk.utils.arrays import Array

VALUES_FILE = "values.json"


class DamagedRecordError(OSError):
    """A record's file is missing, truncated or changed."""


def save_record(record: Any, directory: Path) -> None:
    """Save a dataclass whose fields are arrays or JSON values."""
    directory.mkdir(parents=True, exist_ok=True)
    values, checksums = {}, {}
    for field in dataclasses.fields(record):
        value = getattr(record, field.name)
        if isinstance(value, np.ndarray):
            save_array(value, directory / f"{field.name}.npy")
            checksums[field.name] = compute_checksum(value)
        else:
            values[field.name] = value
    content = json.dumps({"values": values, "arrays": checksums}).encode()
    envelope = b'["%s",%s]' % (xxhash.xxh3_64_hexdigest(content).encode(), content)
    (directory / VALUES_FILE).write_bytes(envelope)


def load_record[T](record_type: type[T], directory: Path) -> T:
    """Map a record's arrays without verifying them: the caller has just written or verified it."""
    content = _read_values(directory)
    arrays = {name: map_array(directory / f"{name}.npy") for name in content["arrays"]}
    return record_type(**arrays, **content["values"])


def open_record[T](
    record_type: type[T], directory: Path, make_error: Callable[[DamagedRecordError], Exception]
) -> T:
    """Open a record whose arrays are mapped and verified on first access.

    Args:
        record_type: The dataclass that was saved.
        directory: Its directory.
        make_error: Converts damage that is detected on access into the exception to raise.

    Raises:
        DamagedRecordError: The JSON file is missing or damaged.
    """

    def load_array(name: str, checksum: str) -> Array:
        try:
            return _map_verified_array(directory / f"{name}.npy", checksum)
        except DamagedRecordError as error:
            raise make_error(error) from None

    content = _read_values(directory)
    checksums = content["arrays"]
    loaders = {name: partial(load_array, name, checksums[name]) for name in checksums}
    return make_lazy_record(record_type, content["values"], loaders)


def is_intact_record(directory: Path) -> bool:
    """Return whether every file of the record exists and matches its checksum."""
    try:
        for name, checksum in _read_values(directory)["arrays"].items():
            _map_verified_array(directory / f"{name}.npy", checksum)
    except DamagedRecordError:
        return False
    return True


def _read_values(directory: Path) -> dict[str, Any]:
    path = directory / VALUES_FILE
    try:
        envelope = path.read_bytes()
        checksum, content = json.loads(envelope)
    except (OSError, ValueError, TypeError):
        raise DamagedRecordError(f"{path} is missing or damaged") from None
    if checksum != xxhash.xxh3_64_hexdigest(envelope.partition(b",")[2][:-1]):
        raise DamagedRecordError(f"{path} is damaged")
    return content


def _map_verified_array(path: Path, checksum: str) -> Array:
    try:
        array = map_array(path)
    except Exception:  # NumPy's header parser raises many exception types
        raise DamagedRecordError(f"{path} is missing or damaged") from None
    if compute_checksum(array) != checksum:
        raise DamagedRecordError(f"{path} is damaged")
    return array
