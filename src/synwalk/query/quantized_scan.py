"""Approximate cosines from 2-bit codes, which shortlist the rows that a search scores exactly.

Rows are normalized and multiplied by a random orthogonal matrix. Whatever the data, each coordinate
is then close to N(0, 1 / dim), so the Lloyd-Max quantizer of a Gaussian fits without training, and
the error of an estimated cosine has a known standard deviation. FAISS scans the codes with SIMD
table look-ups.
"""

import math
import sys
from collections.abc import Iterable

import numpy as np

from synwalk.utils.arrays import Array
from synwalk.utils.linalg import normalize_rows

# The four-level Lloyd-Max quantizer of N(0, 1) (Max 1960).
_THRESHOLD = 0.9816
_LEVELS = np.array([-1.5104, -0.4528, 0.4528, 1.5104], np.float32)
_DISTORTION = 0.1175

_ERROR_BOUND_SIGMAS = 5.0  # exceeded with a probability of 3e-7 per row
_MIN_DIM = 96  # below it, the error bound admits too many rows
_MAX_DIM = 1024  # above it, FAISS's 16-bit accumulators can overflow


def is_scan_supported(dim: int) -> bool:
    """Return whether `QuantizedScan` can index vectors with `dim` dimensions on this platform.

    On macOS, FAISS and PyTorch bundle OpenMP runtimes that cannot share a process.
    """
    return _MIN_DIM <= dim <= _MAX_DIM and sys.platform != "darwin"


class QuantizedScan:
    """An index of 2 bits per dimension.

    Attributes:
        error_bound: How far an estimated cosine can lie below the exact one.
    """

    def __init__(self, tiles: Iterable[Array], dim: int) -> None:
        """Quantize the rows of `tiles`, which are float32 arrays of shape (rows, `dim`)."""
        import faiss

        padded_dim = dim + dim % 2  # a 4-bit code holds two coordinates
        gaussian = np.random.default_rng(0).standard_normal((padded_dim, dim))
        self._rotation = np.ascontiguousarray(np.linalg.qr(gaussian).Q.T, np.float32)
        sigma = padded_dim**-0.5
        error_sigma = sigma * math.sqrt(_DISTORTION / (1 - _DISTORTION))
        self.error_bound = _ERROR_BOUND_SIGMAS * error_sigma

        # Quantization shrinks cosines by 1 - distortion. The division makes the estimates unbiased.
        levels = _LEVELS * np.float32(sigma / (1 - _DISTORTION))
        centroids = np.stack([np.tile(levels, 4), np.repeat(levels, 4)], axis=1)
        source = faiss.IndexPQ(padded_dim, padded_dim // 2, 4, faiss.METRIC_INNER_PRODUCT)
        faiss.copy_array_to_vector(np.tile(centroids.ravel(), padded_dim // 2), source.pq.centroids)
        source.is_trained = True
        for tile in tiles:
            rotated = normalize_rows(tile) @ self._rotation
            source.add_sa_codes(_pack_codes(rotated, _THRESHOLD * sigma))
        self._index = faiss.IndexPQFastScan(source)  # type: ignore[arg-type]
        self._source = source  # the fast index holds a pointer to its codes

    def find_candidates(self, query: Array, candidate_count: int) -> tuple[Array, Array]:
        """Return the rows with the highest estimated cosines, and those estimates, descending.

        Args:
            query: A unit vector, (dim,) float32.
            candidate_count: How many rows to return; at most the number of indexed rows.
        """
        estimates, rows = self._index.search((query @ self._rotation)[None], candidate_count)
        return rows[0], estimates[0]


def _pack_codes(coordinates: Array, threshold: float) -> Array:
    """Return each coordinate's level in 2 bits, (rows, ceil(dim / 4)) uint8, low bits first."""
    row_count, dim = coordinates.shape
    levels = np.zeros((row_count, 4 * math.ceil(dim / 4)), np.uint8)
    for boundary in (-threshold, 0.0, threshold):
        levels[:, :dim] += coordinates > boundary
    groups = levels.view("<u4")
    return (groups | groups >> 6 | groups >> 12 | groups >> 18).astype(np.uint8)
