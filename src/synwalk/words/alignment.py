"""Keep retrained word vectors in the space of a base model.

The trainer starts from the base vectors. Its result is mapped back onto them by a rotation, a
scale and an offset (orthogonal Procrustes). Each known word then takes the posterior

    (t * retrained + k * base) / (t + k)

where t is its count in the new corpus, and k is its count in the base model, up to a limit. That
limit lets a small corpus give a word a meaning of its own, if it uses the word often.
"""

from dataclasses import dataclass

import numpy as np

from synwalk.phrases.posterior import compute_posterior
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_inverse_norms, compute_row_dots

_MAX_BASE_EVIDENCE = 100  # occurrences; also stands for a count that the base model lacks
_MIN_BASE_TO_NEW_RATIO = 0.5  # so that a known word keeps a third of its base vector
_HALF_WEIGHT_COUNT = 50  # the count at which a word has half its full weight in the alignment
_IDENTITY_PRIOR = 1e-3  # keeps the directions that no known word spans


@dataclass(frozen=True)
class BaseVectors:
    """The base model's knowledge of n words of a new vocabulary.

    Attributes:
        word_ids: (n,) their ids in the new vocabulary.
        vectors: (n, dim) float32.
        counts: (n,) their counts in the base model's corpus, or 0 if unknown.
    """

    word_ids: Array
    vectors: Array
    counts: Array


def make_initial_vectors(base: BaseVectors, vocabulary_size: int) -> Array:
    """Return the `initial_vectors` of `WordTrainer.fit`: centred, with a median norm of 1."""
    initial_vectors = np.zeros((vocabulary_size, base.vectors.shape[1]), np.float32)
    centred = base.vectors - base.vectors.mean(0)
    initial_vectors[base.word_ids] = centred * np.median(compute_inverse_norms(centred))
    return initial_vectors


def align_word_vectors(vectors: Array, word_counts: Array, base: BaseVectors) -> Array:
    """Return the (words, dim) float32 `vectors`, mapped into the base space and combined with it.

    Args:
        vectors: The retrained vectors.
        word_counts: (words,) counts in the new corpus. A known word with 0 keeps its base vector.
        base: The known words.
    """
    new_counts = word_counts[base.word_ids]
    weights = (new_counts + 1) / (new_counts + _HALF_WEIGHT_COUNT)
    matrix, offset = fit_similarity_transform(vectors[base.word_ids], base.vectors, weights)
    aligned: Array = vectors @ matrix + offset
    base_counts = np.where(base.counts > 0, base.counts, _MAX_BASE_EVIDENCE)
    prior_weights = compute_base_weights(base_counts, new_counts)
    posterior = compute_posterior(aligned[base.word_ids], base.vectors, new_counts, prior_weights)
    aligned[base.word_ids] = posterior.vectors
    return aligned


def compute_base_weights(base_counts: Array, new_counts: Array) -> Array:
    """Return k, the weight of each word's or term's base vector, given its two counts."""
    base_evidence = np.clip(base_counts, 1, _MAX_BASE_EVIDENCE)
    return np.maximum(base_evidence, _MIN_BASE_TO_NEW_RATIO * new_counts)


def fit_similarity_transform(source: Array, target: Array, weights: Array) -> tuple[Array, Array]:
    """Return a scaled orthogonal matrix M and an offset b, such that source @ M + b ~ target.

    The scale equalizes the variances, since least squares would shrink the vectors.

    Args:
        source: (n, dim) float32.
        target: (n, dim) float32.
        weights: (n,) positive weights of the rows.
    """
    weights = (weights / weights.sum()).astype(np.float32)
    source_mean, target_mean = weights @ source, weights @ target
    source, target = source - source_mean, target - target_mean
    covariance = ((source * weights[:, None]).T @ target).astype(np.float64)
    dim = len(covariance)
    covariance += np.eye(dim) * (_IDENTITY_PRIOR * np.linalg.norm(covariance) / dim**0.5)
    left, _, right = np.linalg.svd(covariance)
    source_variance = weights @ compute_row_dots(source, source)
    target_variance = weights @ compute_row_dots(target, target)
    scale = np.sqrt(target_variance / source_variance) if source_variance else 1
    matrix = (scale * left @ right).astype(np.float32)
    return matrix, target_mean - source_mean @ matrix
