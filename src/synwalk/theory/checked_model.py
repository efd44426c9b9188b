"""A model's parameters in the units of the theory's checks, and the verdicts that apply to it."""

import numpy as np

from synwalk.model.data import ModelData
from synwalk.model.pair_types import order_by_role
from synwalk.model.tensor import Tensor
from synwalk.text.relations import RELATION_NAMES
from synwalk.theory.report import Finding
from synwalk.utils.arrays import Array
from synwalk.words.scale import compute_randwalk_scale

MAX_SAMPLE_SIZE = 20_000
"""The number of pairs or triples that a check samples."""


class CheckedModel:
    """The corpus's words and the syntactic tensors of a model, scaled to learnt units.

    Attributes:
        data: The model.
        counts: (words,) corpus frequencies.
        vectors: (words, dim) word vectors, as they enter a tensor.
        dim: Their dimension.
        tensors: The multilinear part of each tensor, by relation.
        vector_exemption: Why the claims about word vectors do not apply, or None if they do.
        tensor_exemption: The same for the claims about tensors.
        rng: The seeded generator of all samples.
    """

    def __init__(self, data: ModelData) -> None:
        self.data = data
        self.rng = np.random.default_rng(0)
        corpus_slice = slice(np.count_nonzero(data.counts))
        self.counts = data.counts[corpus_slice]
        vectors = data.vectors[corpus_slice] * data.scales[corpus_slice, None]
        word_model = data.metadata.word_model
        scale_factor = np.float32(compute_randwalk_scale(word_model, vectors))
        self.vectors = vectors * scale_factor
        self.dim: int = vectors.shape[1]
        self.tensors = {
            relation: Tensor(tensor.root, tensor.other, tensor.out / scale_factor)
            for relation, tensor in data.tensors.items()
            if relation in RELATION_NAMES
        }
        self.vector_exemption: str | None = None
        self.tensor_exemption: str | None = None
        if word_model != "randwalk":
            self.vector_exemption = f"these are {word_model} vectors, not RAND-WALK's"
            self.tensor_exemption = self.vector_exemption
        elif data.metadata.settings.get("tensor_objective") == "observed":
            self.tensor_exemption = "this tensor was fitted to observed vectors"

    def sample_pairs(self, relation: str, pair_count: int) -> tuple[Array, Array]:
        """Return the root ids and other ids of up to `pair_count` distinct pairs of `relation`."""
        columns = self.data.pair_statistics.list_pairs(RELATION_NAMES.index(relation))
        available_count = len(columns[0])
        rows = self.rng.choice(available_count, min(pair_count, available_count), replace=False)
        return order_by_role(*(column[rows] for column in columns))


def create_finding(
    check: str, holds: bool, exemption: str | None, text: str, **figures: float
) -> Finding:
    """Return the finding of a check. An `exemption` overrides `holds`, and is added to `text`."""
    verdict = "holds" if holds else "fails"
    if exemption:
        verdict, text = "does not apply", f"{text} The theory makes no claim here: {exemption}."
    return Finding(check, verdict, text, {name: float(value) for name, value in figures.items()})
