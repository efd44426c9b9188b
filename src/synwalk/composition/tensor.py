"""The `tensor` method: v_a + v_b + w D.

D = L1 v_a + L2 v_b + c + T(v_a, v_b, .) - v_a - v_b is the correction of the relation's tensor.
"""

from functools import cached_property
from typing import ClassVar

import numpy as np

from synwalk.composition.base import PairCorrectionMethod
from synwalk.composition.embedding_table import EmbeddingTable, TokenIds
from synwalk.model.data import ModelData
from synwalk.model.tensor import Tensor
from synwalk.utils.arrays import Array, make_batch_slices

_MAX_BUFFERED_PRODUCTS = 1 << 23


class TensorMethod(PairCorrectionMethod):
    """Addition plus the tensor's correction. A relation without a tensor gets no correction."""

    name = "tensor"
    default_weight = 0.4  # Frandsen and Ge (2019), section 5.3
    weight_grid: ClassVar[tuple[float, ...]] = (0.0, 0.25, 0.5, 0.75, 1.0)
    requires_tensor = True

    @classmethod
    def is_available(cls, data: ModelData) -> bool:
        return bool(data.tensors)

    def correct_relation(
        self,
        table: EmbeddingTable,
        sums: Array,
        root_ids: TokenIds,
        other_ids: TokenIds,
        relation: str,
        weight: float | None,
    ) -> Array:
        weight = self.resolve_weight(relation, weight)
        if not weight or relation not in self._data.tensors:
            return sums
        corrections = self._apply_tensor(self._tensors[relation], table, root_ids, other_ids)
        scales = weight * table.get_tensor_scales(root_ids) * table.get_tensor_scales(other_ids)
        corrections *= scales[..., None]
        return self.add_corrections(table, sums, corrections, root_ids, other_ids)

    def name_pair_source(self, relation: str | None) -> str:
        has_correction = relation in self._data.tensors and self.resolve_weight(relation, None)
        return "tensor" if has_correction else "additive"

    def add_corrections(
        self,
        table: EmbeddingTable,
        sums: Array,
        corrections: Array,
        root_ids: TokenIds,
        other_ids: TokenIds,
    ) -> Array:
        """Combine the pairs' sums with w D, both (pairs, dim). Either may be modified in place."""
        sums += corrections
        return sums

    @cached_property
    def _tensors(self) -> dict[str, Tensor]:
        """The tensors on the device. On the CPU, one that is not used is not read."""
        tensors = self._data.tensors
        if self._device.is_numpy:
            return tensors
        return {name: self._device.move_fields(tensor) for name, tensor in tensors.items()}

    def _apply_tensor(
        self, tensor: Tensor, table: EmbeddingTable, root_ids: TokenIds, other_ids: TokenIds
    ) -> Array:
        """Return D for each pair, projecting each distinct token once."""
        batch_size = max(_MAX_BUFFERED_PRODUCTS // tensor.rank, 1)
        if (
            not (isinstance(root_ids, int) or isinstance(other_ids, int))
            and len(root_ids) > batch_size
        ):
            batches = [
                self._apply_tensor(tensor, table, root_ids[rows], other_ids[rows])
                for rows in make_batch_slices(len(root_ids), batch_size)
            ]
            return np.concatenate(batches)
        root_ids, root_rows = _deduplicate_ids(root_ids)
        other_ids, other_rows = _deduplicate_ids(other_ids)
        root_vectors = self._device.to_device(table.get_vectors(root_ids))
        other_vectors = self._device.to_device(table.get_vectors(other_ids))
        corrections = tensor.correct_vectors(root_vectors, other_vectors, root_rows, other_rows)
        return self._device.to_numpy(corrections)


def _deduplicate_ids(token_ids: TokenIds) -> tuple[TokenIds, Array | slice]:
    """Return the distinct ids, and the index that restores `token_ids` from them."""
    if isinstance(token_ids, int) or len(token_ids) == 1:
        return token_ids, slice(None)
    return np.unique(token_ids, return_inverse=True)
