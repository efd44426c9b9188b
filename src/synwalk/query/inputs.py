"""Conversion of the containers that users pass as queries."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from synwalk.errors import QueryError
from synwalk.utils.arrays import Array
from synwalk.utils.frames import is_iterable_source, iterate_items

_MAX_REPORTED_INDICES = 5


def list_texts(texts: str | Iterable[str | None]) -> list[str]:
    """Return one string, or the strings of a list or column, with "" for each missing value.

    Raises:
        QueryError: `texts` is a table, or has an item that is neither a string nor missing.
    """
    if isinstance(texts, str):
        if not texts.strip():
            raise QueryError(f"The query {texts!r} has no words.")
        return [texts]
    if isinstance(texts, list) and set(map(type, texts)) == {str}:  # skips the checks of each item
        return list(texts)
    if not is_iterable_source(texts) or isinstance(texts, bytes):
        check_text(texts)
    items = list(iterate_items(texts))
    for item in items:
        if isinstance(item, dict):
            raise QueryError(f"Pass one column of texts; got a {type(texts).__name__} of records.")
        check_text(item)
    return items


def check_text(text: object) -> None:
    """Raise QueryError unless `text` is a string."""
    if not isinstance(text, str):
        raise QueryError(f"A query must be a string; got {type(text).__name__}.")


def convert_vectors(query: Any, dim: int) -> Array | None:
    """Return a numeric query as a float32 array, (dim,) or (queries, dim); None for text.

    Raises:
        QueryError: The vector has another dimension, is zero or is not finite.
    """
    if isinstance(query, list | tuple):
        if not query or any(item is None or isinstance(item, str) for item in query):
            return None
    elif not hasattr(query, "__array__"):
        return None
    try:
        vectors = np.asarray(query)
    except ValueError:
        raise QueryError(f"Query vectors must all have {dim} values.") from None
    if vectors.dtype.kind not in "fiu":
        return None
    if vectors.ndim not in (1, 2) or vectors.shape[-1] != dim:
        raise QueryError(f"A query vector must have {dim} values; got shape {vectors.shape}.")
    if not (np.isfinite(vectors).all() and vectors.any(axis=-1).all()):
        raise QueryError("A query vector must be finite and not zero.")
    return (vectors / np.abs(vectors).max(axis=-1, keepdims=True)).astype(np.float32)


def list_operands(operands: Any) -> list[Any]:
    """Return the items of a `positive` or `negative` argument, which may be a single item."""
    if operands is None:
        return []
    if isinstance(operands, str) or not isinstance(operands, Iterable):
        return [operands]
    items = list(operands)
    return [items] if items and isinstance(items[0], Real) else items


def format_indices(indices: Array) -> str:
    """Return the first few of `indices`, for a message."""
    text = ", ".join(map(str, indices[:_MAX_REPORTED_INDICES].tolist()))
    return f"{text}, ..." if len(indices) > _MAX_REPORTED_INDICES else text
