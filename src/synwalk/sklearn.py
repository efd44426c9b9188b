"""A scikit-learn transformer."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

import synwalk
from synwalk.query.model import resolve_model
from synwalk.utils.arrays import Array
from synwalk.utils.files import PathLike
from synwalk.utils.frames import iterate_items
from synwalk.utils.linalg import normalize_rows


class Vectorizer(TransformerMixin, BaseEstimator):
    """Transform texts into vectors. Unknown words are inferred; a missing text gives zeros.

    Args:
        model: A model or its path. With None, `fit` trains a model on its texts.
        method: The composition method. Default: the model's.
        weight: The scale of the method's correction term. Default: the tuned value.
        normalize: Scale each vector to unit length.
        train_options: Keyword arguments of `synwalk.train`, if `model` is None.

    Attributes:
        model_: The `synwalk.Model` in use, after `fit`.
    """

    def __init__(
        self,
        model: synwalk.Model | PathLike | None = None,
        *,
        method: str | None = None,
        weight: float | None = None,
        normalize: bool = True,
        train_options: dict[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.method = method
        self.weight = weight
        self.normalize = normalize
        self.train_options = train_options

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """Open `model`, or train one on the texts `X`. `y` is ignored.

        Raises:
            OptionError: A parameter is invalid or does not apply.
            QueryError: `X` is not one column of texts, or the model lacks `method`.
        """
        if not isinstance(self.normalize, bool | np.bool_):
            raise synwalk.OptionError(f"`normalize` must be True or False; got {self.normalize!r}.")
        if self.model is None:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
                options = self.train_options or {}
                model = synwalk.train(_list_texts(X), Path(directory, "model"), **options)
        elif self.train_options:
            raise synwalk.OptionError("`train_options` does not apply with `model`.")
        else:
            model = resolve_model(self.model)
        model.embed([], method=self.method, weight=self.weight)  # checks both parameters
        self.model_ = model
        return self

    def transform(self, X: Iterable[str]) -> Array:
        """Return a float32 row for each text of `X`: (len(X), dim)."""
        check_is_fitted(self)
        return self._embed_texts(_list_texts(X))

    def fit_transform(self, X: Iterable[str], y: object = None, **_: object) -> Array:
        """As `fit`, then `transform`, reading `X` only once."""
        texts = _list_texts(X)
        # Not `transform`: `set_output` wraps that, and would give the list's rows a new index.
        return self.fit(texts)._embed_texts(texts)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return "synwalk0", "synwalk1", ..."""
        check_is_fitted(self)
        return np.array([f"synwalk{index}" for index in range(self.model_.dim)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _embed_texts(self, texts: list[str]) -> Array:
        vectors = self.model_.embed(
            texts, method=self.method, weight=self.weight, unknown="infer", allow_empty=True
        )
        return normalize_rows(vectors) if self.normalize else vectors


def _list_texts(X: Iterable[str]) -> list[str]:
    if isinstance(X, str) or len(getattr(X, "shape", [0])) != 1:
        raise synwalk.QueryError(
            "`X` must be a sequence of texts: one column, not a table or a string. In a "
            'ColumnTransformer, select the column as "text", not ["text"].'
        )
    return list(iterate_items(X))
