"""Save and load `ModelData`, under the names that `schema` declares."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from synwalk.model.data import ModelData
from synwalk.model.directory import FORMAT_VERSION, read_model_directory, write_model_directory
from synwalk.model.metadata import ModelMetadata
from synwalk.model.migrations import migrate_model
from synwalk.model.schema import (
    COMPONENTS,
    WORD_ARRAYS,
    SavedNames,
    decode_metadata,
    encode_metadata,
    name_tensor_arrays,
)
from synwalk.model.tensor import Tensor
from synwalk.utils.array_files import ArrayLoader, make_lazy_record
from synwalk.utils.arrays import Array


def save_model_data(data: ModelData, path: Path) -> None:
    """Write `data` to the directory `path` atomically. The caller holds the directory's lock."""
    arrays = _collect_arrays(data, WORD_ARRAYS)
    for field_name, (_, saved_names) in COMPONENTS.items():
        if (component := getattr(data, field_name)) is not None:
            arrays |= _collect_arrays(component, saved_names)
    for relation, tensor in data.tensors.items():
        arrays |= _collect_arrays(tensor, name_tensor_arrays(relation))
    manifest = encode_metadata(replace(data.metadata, format_version=FORMAT_VERSION))
    write_model_directory(path, {**manifest, "tensors": list(data.tensors)}, arrays)


def load_model_data(path: Path) -> ModelData:
    """Open a model directory of any released format. Large arrays are verified on first access.

    Raises:
        ModelError: The directory is no model, is damaged, or has a newer format.
    """
    manifest, loaders = read_model_directory(path)
    migrate_model(manifest, loaders)
    values: dict[str, Any] = {"metadata": decode_metadata(manifest)}
    for field_name, (component_type, saved_names) in COMPONENTS.items():
        if component_loaders := _select_loaders(loaders, saved_names):
            values[field_name] = make_lazy_record(component_type, {}, component_loaders)
    values["tensors"] = {
        name: make_lazy_record(Tensor, {}, _select_loaders(loaders, name_tensor_arrays(name)))
        for name in manifest["tensors"]
    }
    return make_lazy_record(ModelData, values, _select_loaders(loaders, WORD_ARRAYS))


def load_metadata(path: Path) -> ModelMetadata:
    """Return the metadata of the model in the directory `path`."""
    return load_model_data(path).metadata


def _collect_arrays(record: object, saved_names: SavedNames) -> dict[str, Array]:
    arrays = {name: getattr(record, field_name) for field_name, name in saved_names.items()}
    return {name: array for name, array in arrays.items() if array is not None}


def _select_loaders(
    loaders: dict[str, ArrayLoader], saved_names: SavedNames
) -> dict[str, ArrayLoader]:
    return {field: loaders[name] for field, name in saved_names.items() if name in loaders}
