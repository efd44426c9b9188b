"""The initial rows of the document table.

Two estimates are mixed. Latent semantic analysis of the passages works on a corpus of any size.
Whitened word vectors are better once they have been trained on enough text.
"""

from typing import Any

import numpy as np

from synwalk.documents.linalg import (
    compute_principal_axes,
    fit_orthogonal_map,
    multiply_sparse,
    orthonormalize_columns,
)
from synwalk.runtime.executor import Executor
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_inverse_norms, normalize_rows

_POWER_ITERATIONS = 3
_WHITENING_FLOOR = 0.02  # times the mean eigenvalue
_IDENTITY_CODE_WEIGHT = 0.5
_IDF_EXPONENT = 0.75
_MIN_RELATIVE_NORM = 0.01
_SCALE_SAMPLE_SIZE = 2000  # passages


def compute_inverse_document_frequencies(bags: Any) -> Array:
    """Return the (rows,) float32 IDF of the columns of a (passages, rows) CSR array."""
    frequencies = np.bincount(bags.indices, minlength=bags.shape[1])
    return np.log((bags.shape[0] + 1) / (frequencies + 0.5)).astype(np.float32)


def compute_lsa_rows(
    bags: Any, idf: Array, width: int, rng: np.random.Generator, executor: Executor
) -> Array:
    """Return (rows, width): IDF times the top right singular vectors of the TF-IDF matrix."""
    matrix = (bags * idf).tocsr()
    norms = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data /= np.repeat(norms, np.diff(matrix.indptr))
    transposed = matrix.T.tocsr()
    basis = rng.standard_normal((len(idf), width), np.float32)
    for _ in range(_POWER_ITERATIONS):
        passage_vectors = multiply_sparse(matrix, basis, executor)
        basis = orthonormalize_columns(multiply_sparse(transposed, passage_vectors, executor))
    return basis * idf[:, None]


def compute_whitened_rows(
    vectors: Array, counts: Array, idf: Array, width: int, rng: np.random.Generator
) -> Array:
    """Return (rows, width): each whitened vector's direction plus a random code, weighted.

    The code makes an exact match count for more than a related word. The weight is
    IDF^0.75 sqrt(whitened norm), since a long vector belongs to a word with specific contexts.

    Args:
        vectors: (rows, dim) word vectors, with `dim` at most `width`.
        counts: (rows,) their corpus frequencies.
        idf: (rows,).
        width: The number of columns of the table.
        rng: Draws the codes.
    """
    weights = (counts * idf**2).astype(np.float32)
    centred = vectors - weights / weights.sum() @ vectors
    values, axes = compute_principal_axes(centred, weights)
    scales = (values + _WHITENING_FLOOR * values.mean() + 1e-30) ** -0.5
    whitened = centred @ (axes * (scales / scales[0]).astype(np.float32))
    norms = np.linalg.norm(whitened, axis=1)
    relative_norms = np.maximum(norms / (np.median(norms) or 1), _MIN_RELATIVE_NORM)
    rows = _IDENTITY_CODE_WEIGHT * normalize_rows(
        rng.standard_normal((len(idf), width), np.float32)
    )
    rows[:, : vectors.shape[1]] += normalize_rows(whitened)
    return rows * (idf**_IDF_EXPONENT * np.sqrt(relative_norms))[:, None]


def mix_rows(prior_rows: Array, lsa_rows: Array, prior_share: float, bags: Any) -> Array:
    """Add two (rows, width) tables, after rotating `lsa_rows` onto `prior_rows`.

    `prior_share` is the fraction of a passage vector's squared norm that `prior_rows` contribute.
    """
    sample = bags[:: max(bags.shape[0] // _SCALE_SAMPLE_SIZE, 1)]
    prior_sums, lsa_sums = sample @ prior_rows, sample @ lsa_rows
    rotation = fit_orthogonal_map(normalize_rows(lsa_sums), normalize_rows(prior_sums))
    prior_scale = prior_share**0.5 * np.median(compute_inverse_norms(prior_sums))
    lsa_scale = (1 - prior_share) ** 0.5 * np.median(compute_inverse_norms(lsa_sums))
    return np.float32(prior_scale) * prior_rows + lsa_rows @ (np.float32(lsa_scale) * rotation)
