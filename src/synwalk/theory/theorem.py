"""The predictions of Theorem 1, and the exact probabilities that they approximate.

    log p(a)         = |v_a|^2 / 2d - log Z                                  (3)
    log p(w, a)      = |v_w + v_a|^2 / 2d - 2 log Z                          (4)
    log p([a, b])    = |p|^2 / 2d - log Z - log Z_a                          (5)
    log p(w, [a, b]) = |v_w + p|^2 / 2d - 2 log Z - log Z_a                  (6)
    where p = v_a + v_b + T(v_a, v_b, .)

All are in the theory's units, in which vectors are sqrt(2d) times the learnt ones.
"""

from typing import NamedTuple

import numpy as np

from synwalk.errors import OptionError, check_number
from synwalk.model.tensor import Tensor
from synwalk.runtime.blas import limit_blas_threads
from synwalk.theory.simulation import Simulation
from synwalk.utils.arrays import Array, make_batch_slices
from synwalk.utils.linalg import normalize_rows

MAX_WORD_COUNT = 300
"""The largest vocabulary for a table of all triples."""
_MAX_SAMPLE_COUNT = 10**9
_MAX_SCORE_COUNT = 1 << 22  # in memory at once
_WALK_BATCH_SIZE = 4096


class LogProbabilities(NamedTuple):
    """The left-hand sides of equations 3 to 6. Each array is indexed in the order of its name."""

    a: Array
    w_a: Array
    a_b: Array
    w_a_b: Array

    def pmi(self) -> Array:
        """Return PMI, indexed by w and a."""
        return self.w_a - self.a[:, None] - self.a

    def pmi3(self) -> Array:
        """Return PMI3 (equation 7), indexed by w, a and b."""
        unigram_terms = self.a[:, None, None] + self.a[:, None] + self.a
        return self.w_a_b + unigram_terms - self.w_a[:, :, None] - self.w_a[:, None] - self.a_b


def sample_discourse(count: int, dim: int) -> Array:
    """Return (count, dim) float32 vectors, uniform on the unit sphere, from a fixed seed."""
    return normalize_rows(np.random.default_rng(0).standard_normal((count, dim), np.float32))


def compute_log_partitions(vectors: Array, discourse: Array, matrix: Array | None = None) -> Array:
    """Return log Z_c or, with `matrix`, log Z_{c,a}, for each discourse vector c.

    Args:
        vectors: (words, dim).
        discourse: (n, dim).
        matrix: (dim, dim) T(v_a, ., .).
    """
    if matrix is not None:
        discourse = discourse + discourse @ matrix.T
    log_partitions = []
    for batch in make_batch_slices(len(discourse), max(_MAX_SCORE_COUNT // len(vectors), 1)):
        scores = discourse[batch] @ vectors.T
        maxima = scores.max(1)
        scores -= maxima[:, None]
        log_partitions.append(maxima + np.log(np.exp(scores, out=scores).sum(1)))
    return np.concatenate(log_partitions)


@limit_blas_threads()
def predicted(vectors: Array, tensor: Tensor, samples: int = 2000) -> LogProbabilities:
    """Evaluate the right-hand sides of equations 3 to 6.

    Args:
        vectors: (words, dim) word vectors.
        tensor: The composition tensor.
        samples: The number of random discourse vectors over which Z and Z_a are averaged.

    Returns:
        The log probabilities that Theorem 1 predicts.

    Raises:
        OptionError: There are more than `MAX_WORD_COUNT` words, or `samples` is not positive.
    """
    _check_sizes(vectors, samples)
    word_count, dim = vectors.shape
    discourse = sample_discourse(samples, dim)

    def compute_log_mean_partition(matrix: Array | None) -> Array:
        log_partitions = compute_log_partitions(vectors, discourse, matrix)
        return np.logaddexp.reduce(log_partitions) - np.log(samples)

    matrices = [tensor.compute_matrix(vector) for vector in vectors]
    log_z = compute_log_mean_partition(None)
    log_z_a = np.array([compute_log_mean_partition(matrix) for matrix in matrices])[:, None]
    phrases = vectors[:, None] + vectors + np.array([vectors @ matrix for matrix in matrices])
    word_terms = np.square(vectors).sum(-1) / (2 * dim)
    phrase_terms = np.square(phrases).sum(-1) / (2 * dim)
    word_products = vectors @ vectors.T / dim
    phrase_products = (vectors @ phrases.reshape(-1, dim).T).reshape((word_count,) * 3) / dim
    return LogProbabilities(
        a=word_terms - log_z,
        w_a=word_terms[:, None] + word_terms + word_products - 2 * log_z,
        a_b=phrase_terms - log_z - log_z_a,
        w_a_b=word_terms[:, None, None] + phrase_terms + phrase_products - 2 * log_z - log_z_a,
    )


@limit_blas_threads()  # the products are too small to gain from threads
def exact(simulation: Simulation, samples: int = 100_000) -> LogProbabilities:
    """Compute the process's own probabilities, where w is a single word one step before a.

    Args:
        simulation: The true parameters.
        samples: The number of Monte Carlo samples of the discourse vector. Sums over words are
            exact.

    Returns:
        The log probabilities.

    Raises:
        OptionError: There are more than `MAX_WORD_COUNT` words, or `samples` is not positive.
    """
    _check_sizes(simulation.vectors, samples)
    word_count = len(simulation.vectors)
    joint = np.zeros((word_count,) * 3)  # p(w, [a, b])
    rng = np.random.default_rng(0)
    for batch in make_batch_slices(samples, _WALK_BATCH_SIZE):
        walk = simulation.iter_discourse(batch.stop - batch.start, rng)
        p_w = simulation.compute_word_probabilities(next(walk))
        discourse = next(walk)
        p_a = simulation.compute_word_probabilities(discourse)
        for a in range(word_count):
            p_b = simulation.compute_word_probabilities(discourse, np.full(len(discourse), a))
            joint[:, a] += (p_w * p_a[:, a, None]).T @ p_b / samples
    return LogProbabilities(
        a=np.log(joint.sum((0, 2))),
        w_a=np.log(joint.sum(2)),
        a_b=np.log(joint.sum(0)),
        w_a_b=np.log(joint),
    )


def _check_sizes(vectors: Array, samples: int) -> None:
    check_number("samples", samples, 1, _MAX_SAMPLE_COUNT)
    if len(vectors) > MAX_WORD_COUNT:
        raise OptionError(
            f"A table of all triples supports up to {MAX_WORD_COUNT} words; got {len(vectors):,}."
        )
