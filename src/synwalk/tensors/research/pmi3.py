"""Fitting a tensor to three-way PMI (Corollary 1 of Frandsen and Ge 2019), on the CPU."""

from dataclasses import replace

from synwalk.cooccurrence.pairs import PairContextCounts
from synwalk.runtime.device import CPU
from synwalk.runtime.runtime import Runtime
from synwalk.tensors.counts import create_counts_settings, fit_counts_tensor
from synwalk.tensors.settings import FittedTensor, TensorSettings
from synwalk.utils.arrays import Array

_DEFAULT_EPOCHS = 30


def create_pmi3_settings(triple_count: int, seed: int) -> TensorSettings:
    """Return the counts objective's default settings, with more epochs."""
    return replace(create_counts_settings(triple_count, seed), epochs=_DEFAULT_EPOCHS)


def fit_pmi3_tensor(
    vectors: Array, counts: PairContextCounts, settings: TensorSettings, runtime: Runtime
) -> FittedTensor:
    """Fit 2 T(v_a, v_b, v_w) to the targets of `Pmi3Counts`. See `fit_counts_tensor`."""
    return fit_counts_tensor(vectors, counts, settings, replace(runtime, device=CPU))
