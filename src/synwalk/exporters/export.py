"""`synwalk.export`: write a model in another tool's format. See docs/export.md."""

from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

from synwalk.errors import OptionError, OutputError, check_choice, check_number
from synwalk.exporters.base import ExportOptions
from synwalk.exporters.registry import DEFAULT_FORMAT, EXPORTERS
from synwalk.query.model import Model, resolve_model
from synwalk.utils.files import PathLike, get_format_suffix
from synwalk.utils.output import MODEL_MANIFEST, list_entries
from synwalk.utils.provenance import OUTPUT_LOG, check_replaceable, write_output

_FOREIGN_SUFFIXES = (
    ".json", ".jsonl", ".xml", ".html", ".xls", ".xlsx", ".ods", ".npy", ".npz", ".h5", ".hdf5",
    ".pkl", ".pickle", ".pt", ".safetensors", ".arrow", ".feather", ".sqlite", ".db", ".zip",
)  # fmt: skip
"""Suffixes of formats that are not written. They are refused unless `format` is given."""


def export(
    model: Model | PathLike,
    path: PathLike,
    format: str | None = None,
    *,
    rows: str | None = None,
    min_count: int | None = None,
    limit: int | None = None,
    threshold: float | None = None,
    pairs: PathLike | None = None,
    encoding: str | None = None,
    keep_stop_words: bool = False,
    force: bool = False,
) -> int:
    """Write a model's words and phrases in another tool's format.

    Args:
        model: A model, or its path.
        path: The output file or, for "projector" and "model2vec", directory.
        format: "word2vec", "word2vec-binary", "glove", "csv", "tsv", "parquet", "projector",
            "model2vec" or "synonyms". Default: "synonyms" with `pairs`; otherwise by the suffix
            of `path`, else "word2vec".
        rows: "words", "phrases" or "both" (the default). A synonym rule counts as a phrase if
            either of its terms has several words.
        min_count: Write only rows, or rules, whose terms have at least this corpus count.
        limit: Write only this many rows, the most frequent; or this many rules, the best.
        threshold: The minimum score of a synonym rule. Default: 0.7.
        pairs: A reviewed table with the columns `term` and `synonym`, whose rows become the
            synonym rules. If it has an `accept` column, only the accepted rows do.
        encoding: The text encoding of `pairs`. Default: UTF-8.
        keep_stop_words: Keep English stop words inside synonym rules. Lucene then refuses the
            file if a stop filter precedes the synonym filter.
        force: Replace files that are not an earlier export.

    Returns:
        The number of rows or rules written.

    Raises:
        OptionError: An option is invalid, or does not apply to the format.
        InputError: `pairs` cannot be read, or has an invalid row.
        OutputError: `path` cannot be written, or holds something other than an earlier export.
    """
    output = Path(path)
    format = format or (_infer_format(output) if pairs is None else "synonyms")
    check_choice("format", format, EXPORTERS)
    exporter_type = EXPORTERS[format]
    pairs_path = None if pairs is None else Path(pairs)
    options = ExportOptions(
        rows, min_count, limit, threshold, pairs_path, encoding, keep_stop_words or None
    )
    _check_options(options, format)
    model = resolve_model(model)
    file_paths = [output / name for name in exporter_type.file_names] or [output]
    if exporter_type.file_names:
        _check_directory(output, exporter_type.file_names, force)
    for file_path in file_paths:
        _check_not_model_file(file_path, model, force)
        if pairs_path and file_path.resolve() == pairs_path.resolve():
            raise OutputError(f"{file_path} is the `pairs` file, so it was not replaced.")
        check_replaceable(file_path, force=force)
    exporter = exporter_type(model, options)
    for file_path in file_paths:
        with write_output(file_path, force=True) as file:
            exporter.write_file(file_path.name, file)
    return exporter.row_count


def _infer_format(path: Path) -> str:
    suffix = get_format_suffix(path)
    if suffix in _FOREIGN_SUFFIXES:
        raise OptionError(
            f"{path}: synwalk does not write {suffix} files. Choose a `format`: "
            f"{', '.join(EXPORTERS)}."
        )
    matches = (
        name for name, exporter_type in EXPORTERS.items() if suffix in exporter_type.suffixes
    )
    return next(matches, DEFAULT_FORMAT)


def _check_options(options: ExportOptions, format: str) -> None:
    for name, value in asdict(options).items():
        if value is not None and name not in EXPORTERS[format].option_names:
            raise OptionError(f'`{name}` does not apply with `format="{format}"`.')
    if options.rows is not None:
        check_choice("rows", options.rows, ("words", "phrases", "both"))
    for name, count in {"min_count": options.min_count, "limit": options.limit}.items():
        if count is not None:
            check_number(name, count, 1, 10**12)
    if options.threshold is not None:
        check_number("threshold", options.threshold, 0.0, 1)


def _check_directory(directory: Path, file_names: Collection[str], force: bool) -> None:
    if directory.is_file():
        raise OutputError(f"{directory} is a file, and this format is a directory.")
    if directory.is_dir() and not force:
        entry_names = {entry.name for entry in list_entries(directory)}
        if entry_names.difference(file_names, [OUTPUT_LOG]):
            raise OutputError(
                f"{directory} holds other files, so nothing was written. Name a new directory, or "
                "pass `force=True`."
            )


def _check_not_model_file(path: Path, model: Model, force: bool) -> None:
    is_array_or_manifest = path.name == MODEL_MANIFEST or path.suffix == ".npy"
    if is_array_or_manifest and (path.parent / MODEL_MANIFEST).exists():
        raise OutputError(f"{path} is part of a model, so it was not replaced.")
    if path.resolve() == model.path and not force:
        raise OutputError(
            f"{path} is the model that is being exported, so it was not replaced. Choose another "
            "path, or pass `force=True`."
        )
