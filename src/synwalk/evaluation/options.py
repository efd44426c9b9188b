"""The options that the scoring functions share."""

from collections.abc import Sequence
from dataclasses import dataclass

from synwalk.composition.registry import METHODS
from synwalk.query.model import Model
from synwalk.utils.arrays import Array


@dataclass(frozen=True)
class EmbeddingOptions:
    """How a data set's texts are embedded. The attributes are parameters of `Model.embed`."""

    method: str | None = None
    unknown: str | None = None
    relation: str | None = None
    weight: float | None = None

    def embed_texts(self, model: Model, texts: Sequence[str]) -> Array:
        """Return (n, dim) vectors. A text with no vector gets zeros.

        `relation` describes the data set, so it is dropped if the method or model cannot use it.
        """
        uses_relation = self.method is None or METHODS[self.method].uses_relation
        relation = self.relation if uses_relation and self.relation in model.relations else None
        return model.embed(
            texts,
            method=self.method,
            relation=relation,
            weight=self.weight,
            unknown=self.unknown,
            allow_empty=True,
        )
