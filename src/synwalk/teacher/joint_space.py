"""Word vectors that combine the corpus's and the student's.

    joint = principal components of [sqrt(s) corpus part, sqrt(1 - s) student part]
    s = 0.4 N / (N + 2,000,000),   for a corpus of N words

Both parts have unit length, so a cosine is about s times the corpus's plus 1 - s times the
student's. A word's corpus part is the posterior of its trained vector, with its count as evidence,
and of the prediction from its student vector. A word that the corpus lacks has only the latter.
"""

import numpy as np

from synwalk.documents.linalg import compute_principal_axes, fit_orthogonal_map, fit_ridge_map
from synwalk.phrases.posterior import compute_posterior
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_inverse_norms, normalize_rows

_MAX_CORPUS_SHARE = 0.4
_HALF_SHARE_TOKENS = 2_000_000
_PRIOR_COUNT = 50.0  # the count at which a trained vector weighs as much as its prediction
_RIDGE_PENALTY = 0.1
_AXIS_COUNT_EXPONENT = 0.25
_MIN_RELATIVE_NORM = 0.3


def compute_corpus_share(token_count: int) -> float:
    """Return s."""
    return _MAX_CORPUS_SHARE * token_count / (token_count + _HALF_SHARE_TOKENS)


def centre_corpus_vectors(vectors: Array) -> Array:
    """Return the centred unit vectors that `join_word_vectors` and `adapt_word_senses` take."""
    unit_vectors = normalize_rows(vectors)
    return normalize_rows(unit_vectors - unit_vectors.mean(axis=0))


def join_word_vectors(
    corpus_vectors: Array, evidence: Array, student_rows: Array, corpus_share: float
) -> Array:
    """Return (words, dim) float32 vectors, rotated onto `corpus_vectors`.

    Their norms are the student's, which weight the words of a sum, with a median of 1.

    Args:
        corpus_vectors: (trained words, dim) from `centre_corpus_vectors`.
        evidence: (trained words,) the number of occurrences behind each of them.
        student_rows: (words, teacher dim) for the trained words, followed by any others.
        corpus_share: s.
    """
    trained_count, dim = corpus_vectors.shape
    student_part = normalize_rows(student_rows)
    reliabilities = evidence / (evidence + _PRIOR_COUNT)
    prediction_map = fit_ridge_map(
        student_part[:trained_count], corpus_vectors, _RIDGE_PENALTY, reliabilities
    )
    corpus_part = normalize_rows(student_part @ prediction_map)
    posterior = compute_posterior(
        corpus_vectors, corpus_part[:trained_count], evidence, _PRIOR_COUNT
    )
    corpus_part[:trained_count] = normalize_rows(posterior.vectors)

    joint = np.hstack([corpus_share**0.5 * corpus_part, (1 - corpus_share) ** 0.5 * student_part])
    axis_weights = np.ones(len(joint))
    axis_weights[:trained_count] = (evidence + 1.0) ** _AXIS_COUNT_EXPONENT
    _, axes = compute_principal_axes(joint, axis_weights)
    vectors = normalize_rows(joint @ axes[:, :dim])
    vectors = vectors @ fit_orthogonal_map(vectors[:trained_count], corpus_vectors, reliabilities)
    norms = 1 / compute_inverse_norms(student_rows)
    return vectors * np.maximum(norms / np.median(norms), _MIN_RELATIVE_NORM)[:, None]
