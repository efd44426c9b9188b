"""A spaCy component: `nlp.add_pipe("synwalk", config={"model": "model/"})`."""

from typing import Any

import numpy as np
from spacy.language import Language
from spacy.vectors import Vectors

import synwalk
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_cosine

_VECTORS_SETTINGS = "name", "mode", "minn", "maxn", "hash_count", "hash_seed", "bow", "eow", "attr"


class VectorComponent:
    """Gives documents, spans and tokens the vector of their text; zeros if it has none."""

    def __init__(self, model: synwalk.Model, method: str | None) -> None:
        self.model = model
        self.method = method
        model.embed([], method=method)  # checks the method

    def __call__(self, doc: Any) -> Any:
        if not isinstance(doc.vocab.vectors, _MembershipVectors):
            doc.vocab.vectors = _MembershipVectors(doc.vocab.vectors, self.model)
        for hooks in (doc.user_hooks, doc.user_span_hooks, doc.user_token_hooks):
            hooks.update(
                vector=self.get_vector,
                has_vector=self.has_vector,
                similarity=self.compute_similarity,
            )
        return doc

    def get_vector(self, item: Any) -> Array:
        return self.model.embed(item.text, method=self.method, unknown="infer", allow_empty=True)

    def has_vector(self, item: Any) -> bool:
        return bool(self.get_vector(item).any())

    def compute_similarity(self, first: Any, second: Any) -> float:
        return compute_cosine(self.get_vector(first), self.get_vector(second))


class _MembershipVectors(Vectors):
    """The pipeline's own vector table, with the model's vocabulary as its membership test.

    `Token.is_oov` has no hook: it tests membership in this table. The rows are unchanged, because
    a trained pipeline uses them as features.
    """

    def __init__(self, table: Any, model: synwalk.Model) -> None:
        settings = {name: getattr(table, name) for name in _VECTORS_SETTINGS}
        super().__init__(strings=table.strings, data=table.data, **settings)
        self.key2row = table.key2row
        self._model = model

    def __contains__(self, key: int) -> bool:
        return self.strings[key] in self._model

    def __getitem__(self, key: int) -> Any:
        if super().__contains__(key):
            return super().__getitem__(key)
        return np.zeros(self.shape[1], np.float32)


@Language.factory("synwalk", default_config={"method": None})
def make_vectors(nlp: Language, name: str, model: str, method: str | None) -> VectorComponent:
    """Create the component from the model at the path `model`."""
    return VectorComponent(synwalk.load(model), method)
