"""Joint training of a tensor and RAND-WALK's word vectors, on the CPU."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from synwalk.cooccurrence.pairs import PairContextCounts
from synwalk.cooccurrence.sparse import CsrCounts
from synwalk.optim.adam import Adam
from synwalk.runtime.device import CPU
from synwalk.runtime.runtime import Runtime
from synwalk.tensors.backend import CPU_SLOT_COUNT
from synwalk.tensors.counts import CountsObjective, solve_constants
from synwalk.tensors.counts_loss import Segments
from synwalk.tensors.settings import FittedTensor, TensorSettings
from synwalk.tensors.trainer import TensorTrainer
from synwalk.utils.arrays import Array

_VECTOR_RATE_MULTIPLIER = 0.2
_WORDS_PER_STEP = 2000  # a larger vocabulary's vectors are updated only every few steps


def fit_joint_tensor(
    vectors: Array,
    counts: PairContextCounts,
    word_counts: CsrCounts,
    settings: TensorSettings,
    runtime: Runtime,
) -> FittedTensor:
    """Minimize the sum of the tensor's loss and RAND-WALK's, over the tensor and the vectors.

    Args:
        vectors: (words, dim) float32 initial vectors. They are not modified.
        counts: One relation's triples, as counts or `Pmi3Counts`.
        word_counts: Word-word counts for RAND-WALK's loss.
        settings: Hyperparameters.
        runtime: Its device is ignored.

    Returns:
        The tensor, with the updated word vectors in `vectors`.

    Raises:
        TrainingError: The loss diverged.
    """
    runtime = replace(runtime, device=CPU)
    objective = JointObjective(vectors, counts, word_counts, settings, runtime)
    return TensorTrainer(objective, runtime).fit()


class JointObjective(CountsObjective):
    """Adds each word's counts as a pair of that word and a zero vector, and trains the vectors."""

    _VECTOR_TABLE_COPIES = 11

    def __init__(
        self,
        vectors: Array,
        counts: PairContextCounts,
        word_counts: CsrCounts,
        settings: TensorSettings,
        runtime: Runtime,
    ) -> None:
        extended_vectors = np.concatenate([vectors, np.zeros_like(vectors[:1])])
        extended_counts = _append_single_words(counts, word_counts)
        super().__init__(extended_vectors, extended_counts, settings, runtime)
        self._vector_gradients = np.zeros((CPU_SLOT_COUNT, self._vectors.size), np.float32)
        self._vector_optimizer = Adam(self._vectors[:-1].reshape(-1))
        self._update_interval = self._word_count // _WORDS_PER_STEP + 1

    def get_checkpoint_arrays(self) -> Sequence[Any]:
        return self._vector_gradients, *self._vector_optimizer.state

    def finish_step(self, step: int, rate: Any) -> None:
        if step % self._update_interval == 0:
            self._vector_optimizer.apply_gradients(
                self._vector_gradients, _VECTOR_RATE_MULTIPLIER * rate, self._runtime.executor
            )
            self._vector_gradients[:] = 0

    def build_result(self, losses: list[float]) -> FittedTensor:
        vectors = self._vectors[:-1, : self._dim].copy()
        return replace(super().build_result(losses), vectors=vectors)

    def _compute_initial_constants(self, segments: Segments) -> Array:
        weights = self.sampling_weights
        return solve_constants(
            self._vectors, self._counts, segments, weights, self._runtime, is_joint=True
        )

    def _get_vector_gradient(self, slot: int) -> Array:
        gradient: Array = self._vector_gradients[slot].reshape(self._vectors.shape)
        return gradient


def _append_single_words(counts: PairContextCounts, word_counts: CsrCounts) -> PairContextCounts:
    """Return `counts` with one more row per word, whose other word is the appended zero vector."""
    word_count = len(word_counts.offsets) - 1
    appended_arrays = {
        "offsets": word_counts.offsets[1:] + counts.offsets[-1],
        "columns": word_counts.columns,
        "values": word_counts.values,
        "roots": np.arange(word_count, dtype=np.int32),
        "others": np.full(word_count, word_count, np.int32),
        "targets": word_counts.values,  # padding for `Pmi3Counts`; the kernel does not read it
    }
    arrays = {
        name: np.concatenate([array, appended_arrays[name]]) for name, array in vars(counts).items()
    }
    return replace(counts, **arrays)
