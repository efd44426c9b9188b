"""The stored vector of a multi-word term: its posterior, plus its own words.

    p = the direction of the posterior (see `posterior`)
    s = the direction of the sum of the term's word vectors
    vector = p + w min(1, r / median r)^3 s,    r = cos(p, s) / cos(composed, s)

w is 1 for two words. The vector is scaled to the length of the word sum.

The prior weight k is a ratio of variances: the noise of one occurrence over the spread of terms
around their composed vectors. Idioms lie far outside that spread. So where a term's squared
distance from its composed vector exceeds twice what noise explains, the excess is taken as that
term's own spread, which can lower its k.

Contexts exclude the term's own words, which are also evidence. The second term restores them to
the extent that the contexts agree: fully for a term of median literalness, barely for "red tape".
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from synwalk.model.term_table import BATCH_SIZE, EncodedVectors, encode_term_vectors
from synwalk.phrases.posterior import compute_posterior
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, make_batch_slices
from synwalk.utils.linalg import compute_inverse_norms, compute_row_dots, normalize_rows

_MIN_MEDIAN_AGREEMENT = 0.1


class TermEvidence(NamedTuple):
    """The inputs of n terms' estimates."""

    observed: Array  # (n, dim)
    context_weights: Array  # (n,): t
    composed: Array  # (n, dim), of any length
    word_sums: Array  # (n, dim)
    prior_weights: Array  # (n,): the relation's k
    noise: Array  # (n,): the relation's noise
    own_word_weight: float = 1.0  # w


class TermVectors(NamedTuple):
    """The estimates of n terms; the fields are those of `TermRows`."""

    shares: Array
    literalness: Array
    codes: Array
    steps: Array
    norms: Array


class _Estimate(NamedTuple):
    directions: Array  # p
    agreements: Array  # r
    shares: Array
    literalness: Array


def estimate_term_vectors(
    get_evidence: Callable[[Array], TermEvidence],
    rows: Array,
    reference_rows: Array,
    dim: int,
    runtime: Runtime,
) -> TermVectors:
    """Estimate and encode term vectors in batches.

    Args:
        get_evidence: Returns the evidence of some rows.
        rows: The rows to estimate, shape (n,).
        reference_rows: Frequent terms that no tensor was fitted to; they give the median r.
        dim: The dimension of the vectors.
        runtime: Supplies the threads and the memory budget, and reports progress.
    """
    median_agreement = 1.0
    if len(reference_rows):
        agreements = _estimate_directions(get_evidence(reference_rows)).agreements
        median_agreement = max(float(np.median(agreements)), _MIN_MEDIAN_AGREEMENT)
    codes = runtime.memory.allocate_array((len(rows), dim), np.int8)
    shares, literalness, steps, norms = np.empty((4, len(rows)), np.float32)

    def estimate_batch(batch: slice) -> None:
        evidence = get_evidence(rows[batch])
        estimate = _estimate_directions(evidence)
        shares[batch], literalness[batch] = estimate.shares, estimate.literalness
        encoded = _add_own_words(estimate, evidence, median_agreement)
        codes[batch], steps[batch], norms[batch] = encoded
        runtime.progress.report_progress(batch.stop - batch.start)

    runtime.executor.map_items(estimate_batch, make_batch_slices(len(rows), BATCH_SIZE))
    return TermVectors(shares, literalness, codes, steps, norms)


def _estimate_directions(evidence: TermEvidence) -> _Estimate:
    observed, composed = evidence.observed, normalize_rows(evidence.composed)
    noise_variances = evidence.noise / np.maximum(evidence.context_weights, 1e-9)
    own_spreads = np.square(observed - composed).sum(1) - 2 * noise_variances
    own_prior_weights = evidence.noise / np.maximum(own_spreads, 1e-9)
    prior_weights = np.minimum(evidence.prior_weights, own_prior_weights)
    posterior = compute_posterior(observed, composed, evidence.context_weights, prior_weights)
    directions = normalize_rows(posterior.vectors)
    posterior_dots = np.maximum(compute_row_dots(directions, evidence.word_sums), 0)
    composed_dots = np.maximum(compute_row_dots(composed, evidence.word_sums), 1e-9)
    return _Estimate(
        directions=directions,
        agreements=posterior_dots / composed_dots,
        shares=posterior.observed_shares,
        literalness=compute_row_dots(normalize_rows(observed), composed),
    )


def _add_own_words(
    estimate: _Estimate, evidence: TermEvidence, median_agreement: float
) -> EncodedVectors:
    word_sums = evidence.word_sums
    agreement_factors = np.minimum(estimate.agreements / median_agreement, 1)[:, None] ** 3
    own_word_weights = evidence.own_word_weight * agreement_factors
    directions = normalize_rows(estimate.directions + own_word_weights * normalize_rows(word_sums))
    return encode_term_vectors(directions / compute_inverse_norms(word_sums)[:, None], word_sums)
