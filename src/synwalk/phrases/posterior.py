"""The one estimate of a term's vector, for pairs, longer terms and rare words.

    posterior = (t * observed + k * composed) / (t + k)

`observed` comes from the term's contexts, whose total weight is t. `composed` comes from its
parts, and k is its weight as a prior.
"""

from typing import NamedTuple

from synwalk.utils.arrays import Array


class Posterior(NamedTuple):
    """The estimates for n terms."""

    vectors: Array  # (n, dim)
    observed_shares: Array  # (n,): t / (t + k)


def compute_posterior(
    observed: Array, composed: Array, context_weights: Array, prior_weights: Array | float
) -> Posterior:
    """Combine observed and composed vectors.

    Args:
        observed: Shape (n, dim).
        composed: Shape (n, dim), on the same scale as `observed`.
        context_weights: t, shape (n,).
        prior_weights: k, positive: a scalar or shape (n,).

    Returns:
        The posterior, in the dtype of `observed`.
    """
    shares = (context_weights / (context_weights + prior_weights)).astype(observed.dtype)
    return Posterior(shares[:, None] * observed + (1 - shares[:, None]) * composed, shares)
