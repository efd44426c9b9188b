"""A composition tensor, stored as CP factors and never expanded."""

from dataclasses import dataclass

import numpy as np

from synwalk.utils.arrays import Array


@dataclass(frozen=True)
class Tensor:
    """Composes a pair as L1 v_a + L2 v_b + c + T(v_a, v_b, .).

    a is the pair's root (the noun, object or subject) and b is its other word. T is the sum over r
    of the outer products of `root[:, r]`, `other[:, r]` and `out[r]`.

    Attributes:
        root: (dim, rank) factor for the root.
        other: (dim, rank) factor for the other word.
        out: (rank, dim) output factor.
        linear: (2 dim + 1, dim): the rows of L1 - I, then of L2 - I, then c. None for the paper's
            tensor, which has L1 = L2 = I and c = 0.
    """

    root: Array
    other: Array
    out: Array
    linear: Array | None = None

    def __post_init__(self) -> None:
        if self.root.ndim != 2 or not self.root.shape == self.other.shape == self.out.shape[::-1]:
            raise ValueError("the tensor's factors do not have matching shapes")

    @property
    def rank(self) -> int:
        return len(self.out)

    def contract_pairs(self, root_vectors: Array, other_vectors: Array) -> Array:
        """Return T(v_a, v_b, .) for each row of two (n, dim) arrays, as (n, dim)."""
        return ((root_vectors @ self.root) * (other_vectors @ self.other)) @ self.out

    def correct_vectors(
        self,
        root_vectors: Array,
        other_vectors: Array,
        root_rows: Array | slice = slice(None),
        other_rows: Array | slice = slice(None),
    ) -> Array:
        """Return the (n, dim) terms that the tensor adds to v_a + v_b, including its linear part.

        Each input row is projected once, however many pairs it is in. The vectors and the tensor
        may be on a device.

        Args:
            root_vectors: (roots, dim), or (dim,) for a single pair.
            other_vectors: (others, dim).
            root_rows: (n,) row of each pair in `root_vectors`. Default: one row per pair.
            other_rows: The same for `other_vectors`.
        """
        products = (root_vectors @ self.root)[root_rows]
        products *= (other_vectors @ self.other)[other_rows]
        corrections: Array = products @ self.out
        if self.linear is not None:
            dim = root_vectors.shape[-1]
            corrections += (root_vectors @ self.linear[:dim] + self.linear[-1])[root_rows]
            corrections += (other_vectors @ self.linear[dim:-1])[other_rows]
        return corrections

    def compute_corrections(self, vectors: Array, root_ids: Array, other_ids: Array) -> Array:
        """Return `correct_vectors` for n pairs of rows of `vectors`, given as NumPy (n,) ids."""
        distinct_roots, root_rows = np.unique(root_ids, return_inverse=True)
        distinct_others, other_rows = np.unique(other_ids, return_inverse=True)
        return self.correct_vectors(
            vectors[distinct_roots], vectors[distinct_others], root_rows, other_rows
        )

    def compute_matrix(self, root_vector: Array) -> Array:
        """Return the (dim, dim) matrix M = T(v_a, ., .), for which v_b @ M = T(v_a, v_b, .)."""
        return (self.other * (root_vector @ self.root)) @ self.out
