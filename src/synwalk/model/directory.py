"""The model directory: `synwalk.json` and the .npy files that it lists. See docs/formats.md.

An array's file name contains its checksum. A new model's arrays can therefore be written beside the
old model's, and replacing the manifest switches between the models atomically. A file that is in
use is never replaced, and its deletion may fail, as it does on Windows.
"""

import io
import json
import mmap
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from synwalk.errors import ModelError
from synwalk.utils.array_files import MIN_MAPPED_BYTES, ArrayLoader, compute_checksum, save_array
from synwalk.utils.arrays import Array
from synwalk.utils.output import MODEL_MANIFEST, list_entries, write_atomically

FORMAT_VERSION = 3

_JOURNAL = ".synwalk-journal"
"""Lists the array files that a save may leave behind, so that a later save can delete them."""
_ARRAY_FILE = re.compile(r"[a-z_-]+\.(?P<checksum>[0-9a-f]{8}|[0-9a-f]{16})\.npy")
_MAX_HEADER_BYTES = 4096
_CRC32_DIGITS = 8  # formats 1 and 2


def check_output_directory(path: Path) -> None:
    """Raise ModelError unless `path` is absent, empty or a model, which may be damaged."""
    if path.exists() and not (path.is_dir() and (_is_model(path) or not list_entries(path))):
        raise ModelError(
            f"{path} exists and is not a synwalk model, so it was not changed. "
            "Choose another output directory."
        )


def write_model_directory(
    path: Path, manifest: Mapping[str, Any], arrays: Mapping[str, Array]
) -> None:
    """Write a model atomically, keeping the user's files. The caller holds the directory's lock.

    Args:
        path: The model directory.
        manifest: The JSON content of `synwalk.json`, but for "arrays" and "checksum".
        arrays: The arrays by saved name.
    """
    check_output_directory(path)
    path = path.resolve()
    _remove_stale_staging_directories(path)
    staging_parent = path if (path / MODEL_MANIFEST).exists() else path.parent
    staging = staging_parent / f".{path.name}.{uuid.uuid4().hex}"
    staging.mkdir(parents=True)
    try:
        file_names = _write_files(staging, manifest, arrays)
        if path.exists():
            _replace_model(path, staging, file_names)
        else:
            staging.rename(path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def read_model_directory(path: Path) -> tuple[dict[str, Any], dict[str, ArrayLoader]]:
    """Return the manifest, and a loader for each array.

    Every file is opened now, so the model survives a later save over it. A small array's checksum
    is verified now, and a large array's when its loader is first called.

    Raises:
        ModelError: The directory is no model, is damaged, or has a newer format.
    """
    if not path.exists():
        raise ModelError(f"{path}: no such model directory.")
    if not (path / MODEL_MANIFEST).is_file():
        raise ModelError(f"{path} is not a synwalk model: it has no {MODEL_MANIFEST}.")
    file_name = MODEL_MANIFEST
    try:
        manifest = _read_manifest(path)
        loaders: dict[str, ArrayLoader] = {}
        for name, file_name in manifest.pop("arrays").items():
            content = _map_file(path / file_name)
            loaders[name] = cache(partial(_load_array, content, path / file_name))
            if len(content) <= MIN_MAPPED_BYTES:
                loaders[name]()
    except PermissionError:
        raise ModelError(f"{path / file_name}: permission denied.") from None
    except FileNotFoundError:
        raise _make_damage_error(path / file_name, "is missing") from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise _make_damage_error(path / file_name) from None
    return manifest, loaders


def _read_manifest(path: Path) -> dict[str, Any]:
    manifest = json.loads((path / MODEL_MANIFEST).read_bytes())
    if manifest["version"] > FORMAT_VERSION:
        raise ModelError(
            f"{path} has model format {manifest['version']}, and this synwalk reads up to "
            f"{FORMAT_VERSION}. Upgrade synwalk."
        )
    is_intact = manifest.pop("checksum") == _compute_manifest_checksum(manifest)
    if not is_intact or not all(map(_ARRAY_FILE.fullmatch, manifest["arrays"].values())):
        raise _make_damage_error(path / MODEL_MANIFEST)
    return manifest


def _map_file(file_path: Path) -> bytes | mmap.mmap:
    """Return the file's content: a read-only memory map, unless the file is small."""
    with file_path.open("rb") as file:
        if os.fstat(file.fileno()).st_size <= MIN_MAPPED_BYTES:
            return file.read()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _load_array(content: bytes | mmap.mmap, file_path: Path) -> Array:
    """Return the read-only array in a .npy file, if it matches the checksum in the file's name."""
    header = io.BytesIO(content[:_MAX_HEADER_BYTES])
    try:
        np.lib.format.read_magic(header)
        shape, _, dtype = np.lib.format.read_array_header_1_0(header)
        array = np.frombuffer(content, dtype, offset=header.tell()).reshape(shape)
    except Exception:  # NumPy's header parser raises many exception types
        raise _make_damage_error(file_path) from None
    expected = file_path.name.split(".")[1]
    if len(expected) == _CRC32_DIGITS:
        header_crc = zlib.crc32(f"{array.dtype.str} {array.shape}".encode())
        actual = f"{zlib.crc32(np.ascontiguousarray(array).reshape(-1).data, header_crc):08x}"
    else:
        actual = compute_checksum(array)
    if actual != expected:
        raise _make_damage_error(file_path)
    return array


def _make_damage_error(file_path: Path, fault: str = "was changed or truncated") -> ModelError:
    return ModelError(
        f"The model {file_path.parent} is damaged: {file_path.name} {fault}. "
        "Copy it again, or train it again."
    )


def _compute_manifest_checksum(manifest: Mapping[str, Any]) -> str:
    return f"{zlib.crc32(json.dumps(manifest, sort_keys=True).encode()):08x}"


def _is_model(path: Path) -> bool:
    """Return whether synwalk provably wrote a model here. It may be damaged or half saved."""
    if (path / _JOURNAL).is_file():
        return True
    if not (path / MODEL_MANIFEST).is_file():
        entries = list_entries(path)
        return bool(entries) and all(map(_is_intact_array_file, entries))
    with (path / MODEL_MANIFEST).open("rb") as file:
        if b'"format": "synwalk"' in file.read(100):
            return True
    return any(map(_is_intact_array_file, path.iterdir()))


def _is_intact_array_file(file_path: Path) -> bool:
    """Return whether the file's content matches the checksum in its name."""
    if not _ARRAY_FILE.fullmatch(file_path.name):
        return False
    try:
        _load_array(_map_file(file_path), file_path)
    except (OSError, ModelError):
        return False
    return True


def _write_files(
    directory: Path, manifest: Mapping[str, Any], arrays: Mapping[str, Array]
) -> list[str]:
    """Write and sync the manifest and the arrays. Return the arrays' file names."""
    file_names = {name: f"{name}.{compute_checksum(array)}.npy" for name, array in arrays.items()}
    for name, file_name in file_names.items():
        save_array(arrays[name], directory / file_name)
    manifest = {**manifest, "arrays": file_names}
    text = json.dumps({**manifest, "checksum": _compute_manifest_checksum(manifest)}, indent=1)
    (directory / MODEL_MANIFEST).write_bytes(text.encode() + b"\n")
    for file_path in directory.iterdir():
        with file_path.open("r+b") as file:
            os.fsync(file.fileno())
    return list(file_names.values())


def _replace_model(path: Path, staging: Path, file_names: Collection[str]) -> None:
    """Move the model in `staging` into the directory `path`, and delete the old model's arrays."""
    old_file_names = _list_owned_files(path, file_names)
    _write_journal(path, old_file_names | set(file_names))
    for file_name in file_names:
        if not _is_intact_array_file(path / file_name):  # else it is identical, and may be mapped
            (staging / file_name).replace(path / file_name)
    (staging / MODEL_MANIFEST).replace(path / MODEL_MANIFEST)
    obsolete = old_file_names.difference(file_names)
    for file_name in obsolete:
        with suppress(PermissionError):  # Windows refuses while a loaded model maps the file
            (path / file_name).unlink(missing_ok=True)
    _write_journal(path, {file_name for file_name in obsolete if (path / file_name).exists()})


def _list_owned_files(path: Path, new_file_names: Collection[str]) -> set[str]:
    """Return the names of the array files in `path` that earlier saves wrote."""
    owned: set[str] = set()
    with suppress(FileNotFoundError):
        owned.update((path / _JOURNAL).read_text("ascii", "replace").split())
    try:
        owned.update(json.loads((path / MODEL_MANIFEST).read_bytes())["arrays"].values())
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        # Without a manifest, the proof is one of our array names with a matching checksum.
        array_names = {file_name.split(".")[0] for file_name in new_file_names}
        candidates = (entry for entry in path.iterdir() if entry.name.split(".")[0] in array_names)
        owned.update(entry.name for entry in candidates if _is_intact_array_file(entry))
    return set(filter(_ARRAY_FILE.fullmatch, map(str, owned)))


def _write_journal(path: Path, file_names: Collection[str]) -> None:
    if file_names:
        with write_atomically(path / _JOURNAL) as file:
            file.write("\n".join(sorted(file_names)).encode())
    else:
        (path / _JOURNAL).unlink()


def _remove_stale_staging_directories(path: Path) -> None:
    """Delete what a killed save left in or beside `path`."""
    staging_name = re.compile(rf"\.{re.escape(path.name)}\.[0-9a-f]{{32}}")
    for entry in (*path.glob(".*"), *path.parent.glob(".*")):
        if staging_name.fullmatch(entry.name):
            shutil.rmtree(entry, ignore_errors=True)
