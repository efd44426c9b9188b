"""Checks of the theory's assumptions: bounded tensors, concentration and isotropy."""

import math
from collections.abc import Iterator

import numpy as np

from synwalk.runtime.runtime import Runtime
from synwalk.theory.checked_model import MAX_SAMPLE_SIZE, CheckedModel, create_finding
from synwalk.theory.report import Finding
from synwalk.theory.theorem import compute_log_partitions, sample_discourse
from synwalk.utils.arrays import Array, unpack_strings
from synwalk.utils.linalg import compute_inverse_norms

_MATRIX_COUNT = 200
_DISCOURSE_COUNT = 1000
_NOUN_COUNT = 4

# The paper states no thresholds. These are synwalk's, in the theory's units.
_MAX_K = 10
_MAX_EPSILON = 0.5
_MAX_NORM = 10  # times sqrt(dim)
_MIN_PARTITION_PER_WORD = 0.5
_CONCENTRATION_TOLERANCE = 0.1
_MIN_CONCENTRATED_FRACTION = 0.9
_MAX_ANISOTROPY = 5

_BOUNDED_TENSOR_TEXT = (
    "Means (and maxima), divided by d: the squared spectral norm of T(a,.,.) + I is "
    "{spectral_mean:.3g} ({spectral_max:.3g}) and its squared Frobenius norm is "
    "{frobenius_mean:.3g} ({frobenius_max:.3g}), in both units; |T(a,b,.)|^2 is "
    "{term_learnt_mean:.3g} ({term_learnt_max:.3g}) in learnt units and {term_theory_mean:.3g} "
    "({term_theory_max:.3g}) in the theory's. So (K, epsilon) is ({k_learnt:.3g}, "
    "{epsilon_learnt:.2g}) in learnt units and ({k_theory:.3g}, {epsilon_theory:.2g}) in the "
    "theory's, where K should be a small constant."
)


def check_bounded_tensor(model: CheckedModel, relation: str, runtime: Runtime) -> Finding:
    """Estimate the K and epsilon of Definition 2, without its logarithmic factors."""
    tensor, dim = model.tensors[relation], model.dim
    root_ids, other_ids = model.sample_pairs(relation, MAX_SAMPLE_SIZE)
    roots, others = model.vectors[root_ids], model.vectors[other_ids]

    def compute_squared_singular_values(root: Array) -> Array:
        matrix = tensor.compute_matrix(root) + np.eye(dim, dtype=np.float32)
        return np.linalg.eigvalsh(matrix @ matrix.T / dim)

    sampled_roots = list(roots[:_MATRIX_COUNT])
    spectra = np.array(runtime.executor.map_items(compute_squared_singular_values, sampled_roots))
    squared_terms = np.square(tensor.contract_pairs(roots, others)).sum(1) / dim
    samples = {
        "spectral": spectra[:, -1],
        "frobenius": spectra.sum(1),
        "term_learnt": squared_terms,
        "term_theory": 2 * dim * squared_terms,
    }
    figures: dict[str, float] = {}
    for name, values in samples.items():
        figures |= {f"{name}_mean": values.mean(), f"{name}_max": values.max()}
    for units in ("learnt", "theory"):
        k = max(figures["frobenius_max"], figures[f"term_{units}_max"])
        figures |= {f"k_{units}": k, f"epsilon_{units}": math.sqrt(figures["spectral_max"] / k)}
    holds = figures["k_theory"] <= _MAX_K and figures["epsilon_theory"] <= _MAX_EPSILON
    text = _BOUNDED_TENSOR_TEXT.format(**figures)
    check = f"Bounded tensor, {relation}"
    return create_finding(check, holds, model.tensor_exemption, text, **figures)


def sample_log_partitions(model: CheckedModel) -> dict[str, Array]:
    """Return log Z_c under the key "", and log Z_{c,a} under each of a few nouns a.

    Each value has shape (2, samples): learnt units, then the theory's units.
    """
    matrices: dict[str, Array | None] = {"": None}
    if model.tensors:
        relation, tensor = next(iter(model.tensors.items()))
        root_ids, _ = model.sample_pairs(relation, 10 * _NOUN_COUNT)
        words = unpack_strings(model.data.packed_words)
        for root_id in list(dict.fromkeys(root_ids.tolist()))[:_NOUN_COUNT]:
            matrices[words[root_id]] = tensor.compute_matrix(model.vectors[root_id])
    discourse = sample_discourse(_DISCOURSE_COUNT, model.dim)
    tables = model.vectors, model.vectors * np.float32(math.sqrt(2 * model.dim))
    return {
        word: np.array(
            [compute_log_partitions(vectors, discourse, matrix) for vectors in tables], np.float64
        )
        for word, matrix in matrices.items()
    }


def normalize_partitions(log_partitions: Array) -> Array:
    """Return Z divided by its mean over each row, given (rows, samples) log Z."""
    log_sums = np.logaddexp.reduce(log_partitions, 1, keepdims=True)
    return np.exp(log_partitions - log_sums + math.log(log_partitions.shape[1]))


def check_lemma_bounds(model: CheckedModel, log_partitions: dict[str, Array]) -> Finding:
    """Check Lemma 2's bounds on the norms and, from `sample_log_partitions`, on Z."""
    max_norm = math.sqrt(2) / compute_inverse_norms(model.vectors).min()  # theory's, over sqrt(d)
    min_log_partition = min(theory_values.min() for _, theory_values in log_partitions.values())
    min_partition = math.exp(min(min_log_partition - math.log(len(model.vectors)), 50))
    return create_finding(
        "Bounds of Lemma 2",
        max_norm <= _MAX_NORM and min_partition >= _MIN_PARTITION_PER_WORD,
        model.vector_exemption,
        f"In the theory's units, the largest norm is {max_norm:.3g} sqrt(d), and the smallest "
        f"sampled partition function is {min_partition:.3g} per word.",
        norm=max_norm,
        partition=min_partition,
    )


def check_concentration(model: CheckedModel, partitions: dict[str, Array]) -> Iterator[Finding]:
    """Yield the findings for Z_c and for the least concentrated Z_{c,a}, given normalized Z."""
    deviations = np.abs(np.array(list(partitions.values())) - 1)
    fractions = np.mean(deviations <= _CONCENTRATION_TOLERANCE, axis=2)  # (keys, units)
    yield _describe_concentration("Z_c", fractions[0], model.vector_exemption)
    if len(fractions) > 1:
        yield _describe_concentration("Z_c,a", fractions[1:].min(0), model.tensor_exemption)


def _describe_concentration(symbol: str, fractions: Array, exemption: str | None) -> Finding:
    learnt_fraction, theory_fraction = fractions.tolist()
    return create_finding(
        f"{symbol} concentrates",
        theory_fraction >= _MIN_CONCENTRATED_FRACTION,
        exemption,
        f"It is within {_CONCENTRATION_TOLERANCE:.0%} of its mean for {theory_fraction:.0%} of "
        f"discourse vectors in the theory's units, and for {learnt_fraction:.0%} in learnt units, "
        "where all scores are near zero.",
        learnt=learnt_fraction,
        theory=theory_fraction,
    )


def compute_spectrum(model: CheckedModel) -> Array:
    """Return the word vectors' singular values, divided by their root mean square."""
    singular_values = np.linalg.svd(model.vectors, compute_uv=False)
    return singular_values / np.sqrt(np.mean(singular_values**2))


def check_isotropy(spectrum: Array) -> Finding:
    """Compare the smallest value of `compute_spectrum` with the root mean square."""
    ratio = 1 / max(spectrum[-1], 1e-9)
    text = (
        f"The singular values' root mean square is {ratio:.3g} times the smallest, and the "
        f"largest is {spectrum[0]:.3g} times that mean."
    )
    holds = ratio <= _MAX_ANISOTROPY
    return create_finding("Isotropy", holds, None, text, ratio=ratio, greatest=spectrum[0])
