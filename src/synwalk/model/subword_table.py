"""The saved arrays from which words outside the vocabulary get vectors."""

from dataclasses import dataclass

import numpy as np

from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_row_dots

_LEVEL_COUNT = 16
_MIDDLE_LEVEL = (_LEVEL_COUNT - 1) / 2
_STEP_PER_DEVIATION = 0.335  # minimizes the squared error of 16 uniform levels on Gaussian values
_LEVELS_BY_BYTE = (
    np.stack([np.arange(256) % _LEVEL_COUNT, np.arange(256) // _LEVEL_COUNT], 1) - _MIDDLE_LEVEL
).astype(np.float32)


@dataclass(frozen=True)
class SubwordTable:
    """Rare words' observed vectors, and a linear map from character n-grams to word space.

    Both estimate a word's unit vector minus `mean_direction`. R is the number of stored rare
    words, and B the number of n-gram hash buckets. Codes come from `pack_rows`.

    Attributes:
        rare_ids: (R,) int32, ascending. Each stored word's index in `ModelData.rare_hashes`.
        rare_codes: (R, ceil(dim / 2)) uint8. The direction of its observed vector.
        context_weights: (R,) float32. The total weight t of its contexts.
        ngram_codes: (B, ceil(dim / 2)) uint8.
        ngram_steps: (B,) float32. The factor on each bucket's unpacked codes.
        mean_direction: (dim,) float32. The mean of the vocabulary's unit vectors.
        word_norm: (1,) float32. The length of an inferred vector.
    """

    rare_ids: Array
    rare_codes: Array
    context_weights: Array
    ngram_codes: Array
    ngram_steps: Array
    mean_direction: Array
    word_norm: Array


def pack_rows(vectors: Array) -> tuple[Array, Array]:
    """Quantize rows (n, dim) to 4 bits. A row's cosine to its original is about 0.994.

    Returns:
        Codes (n, ceil(dim / 2)) uint8, with an even column in the low half of each byte; and the
        float32 step (n,) of each row, which is 0 for a zero row.
    """
    row_count, dim = vectors.shape
    deviations = np.sqrt(compute_row_dots(vectors, vectors) / dim)
    steps = (_STEP_PER_DEVIATION * deviations).astype(np.float32)
    levels = np.zeros((row_count, dim + dim % 2), np.uint8)
    scaled = vectors / np.maximum(steps, 1e-30)[:, None] + _MIDDLE_LEVEL
    levels[:, :dim] = np.rint(scaled).clip(0, _LEVEL_COUNT - 1)
    return levels[:, ::2] + _LEVEL_COUNT * levels[:, 1::2], steps


def unpack_rows(codes: Array, dim: int) -> Array:
    """Return the float32 rows (n, dim) of `codes`, in units of their steps."""
    levels = _LEVELS_BY_BYTE.take(codes, axis=0)
    return levels.reshape(len(codes), 2 * codes.shape[1])[:, :dim]
