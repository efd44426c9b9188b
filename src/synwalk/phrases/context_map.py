"""The linear map from contexts to word space (Khodak et al. 2018). It does not import Numba.

    observed = (sum of g v_w / t - centre) @ matrix + offset,   t = sum of g
    g = min(1, sqrt(1e-4 / relative frequency of w)) / sqrt(distance)

The sums run over the context words w of all occurrences. t is the context weight.
"""

from dataclasses import dataclass

import numpy as np

from synwalk.utils.arrays import Array

_FREQUENCY_THRESHOLD = 1e-4  # more frequent context words are down-weighted


@dataclass(frozen=True)
class ContextMap:
    """The affine map from a mean context vector to an observed vector."""

    centre: Array  # (dim,)
    matrix: Array  # (dim, dim)
    offset: Array  # (dim,)

    def project_contexts(self, sums: Array, context_weights: Array) -> Array:
        """Return observed vectors (n, dim) for the sums of g v_w (n, dim) and of g (n,)."""
        means = sums / np.maximum(context_weights, 1e-9)[:, None]
        observed: Array = (means - self.centre) @ self.matrix
        observed += self.offset
        return observed


def compute_word_weights(counts: Array) -> Array:
    """Return the frequency factor of g for each word, from its count: (V,) float32."""
    inverse_frequencies = _FREQUENCY_THRESHOLD * counts.sum() / np.maximum(counts, 1)
    return np.sqrt(np.minimum(inverse_frequencies, 1)).astype(np.float32)


def compute_distance_weights(window: int) -> Array:
    """Return the distance factor of g for distances 1 to 2 * `window`, in vocabulary words."""
    return np.arange(1, 2 * window + 1, dtype=np.float32) ** np.float32(-0.5)
