"""The loss of the regression objective, for NumPy or PyTorch arrays (`xp` is the module).

For a pair with root a, other word b and unit target vector o:

    loss     = |p - o|^2 + 0.15 contrast
    p        = (L1 v_a + L2 v_b + c + T(v_a, v_b, .)) / |v_a + v_b|
    contrast = -log softmax(cos(p, o') / 0.07) at o' = o, over the targets o' of a block of pairs

Least squares alone pulls all predictions towards the mean target. The contrastive (InfoNCE) term
keeps them apart.
"""

from typing import Any, NamedTuple

import numpy as np

from synwalk.tensors.backend import BATCH_SIZE

_CONTRAST_WEIGHT = 0.15
_TEMPERATURE = 0.07
_NORM_EPSILON = 1e-6


class PairExamples(NamedTuple):
    """Pairs and the vectors that they should compose to.

    Attributes:
        root_ids: (n,) row of each pair's root in the vector table.
        other_ids: (n,) row of each pair's other word.
        targets: (n, dim), in any scale and numeric dtype. Only the direction is used.
    """

    root_ids: Any
    other_ids: Any
    targets: Any


class DesignMatrices(NamedTuple):
    """The inputs of the regression for a batch of n pairs."""

    features: Any  # (n, 2 dim + 1): v_a, v_b, 1
    sums: Any  # (n, dim): v_a + v_b
    sum_norms: Any  # (n, 1)
    unit_targets: Any  # (n, dim)


class _ForwardPass(NamedTuple):
    """The intermediate arrays that the loss and its gradient share."""

    root_projections: Any  # (n, rank)
    other_projections: Any  # (n, rank)
    products: Any  # (n, rank)
    residuals: Any  # (n, dim): p - o
    unit_predictions: Any  # (n, dim)
    prediction_norms: Any  # (n, 1), before the division by |v_a + v_b|
    probabilities: Any  # (blocks, block_size, block_size): the contrast's softmax


def build_design_matrices(xp: Any, vectors: Any, batch: PairExamples) -> DesignMatrices:
    """Gather the batch's rows of the (words, dim) `vectors`, and normalize its targets."""
    roots, others = vectors[batch.root_ids], vectors[batch.other_ids]
    sums = roots + others
    sum_norms = _compute_norms(xp, sums)
    targets = xp.asarray(batch.targets, dtype=vectors.dtype)
    features = xp.concatenate([roots, others, xp.ones_like(sum_norms)], 1)
    return DesignMatrices(features, sums, sum_norms, targets / _compute_norms(xp, targets))


@np.errstate(all="ignore")  # divergence is detected at the end of the epoch
def compute_mean_loss(xp: Any, vectors: Any, tensor: Any, batch: PairExamples) -> Any:
    """Return the mean loss, with the whole batch as one contrastive block."""
    design = build_design_matrices(xp, vectors, batch)
    forward = _run_forward_pass(xp, tensor, design, block_size=len(design.sums))
    squared_errors = (forward.residuals * forward.residuals).sum(1)
    return (squared_errors - _CONTRAST_WEIGHT * xp.log(forward.probabilities[0].diagonal())).mean()


@np.errstate(all="ignore")
def compute_loss_gradient(
    xp: Any, vectors: Any, tensor: Any, batch: PairExamples, gradient: Any, loss_scale: float
) -> None:
    """Overwrite `gradient` with the gradient of `loss_scale` times the summed loss.

    Args:
        xp: NumPy or PyTorch.
        vectors: (words, dim).
        tensor: A `Tensor` with a linear part.
        batch: At most `BATCH_SIZE` pairs, or a multiple of it: each block is contrasted separately.
        gradient: A `Tensor` with the shapes of `tensor`.
        loss_scale: Multiplies the loss.
    """
    design = build_design_matrices(xp, vectors, batch)
    pair_count, dim = design.sums.shape
    block_size = min(pair_count, BATCH_SIZE)
    forward = _run_forward_pass(xp, tensor, design, block_size)

    targets, predictions = design.unit_targets, forward.unit_predictions
    expected_targets = forward.probabilities @ targets.reshape(-1, block_size, dim)
    contrast_gradient = expected_targets.reshape(-1, dim) - targets
    radial_components = xp.einsum("ij,ij->i", contrast_gradient, predictions)[:, None]
    contrast_gradient -= predictions * radial_components
    contrast_gradient *= (loss_scale * _CONTRAST_WEIGHT / _TEMPERATURE) / forward.prediction_norms
    output_gradient = forward.residuals
    output_gradient *= (2 * loss_scale) / design.sum_norms
    output_gradient += contrast_gradient

    xp.matmul(design.features.T, output_gradient, out=gradient.linear)
    xp.matmul(forward.products.T, output_gradient, out=gradient.out)
    product_gradient = output_gradient @ tensor.out.T
    # By the product rule, each projection's gradient is the opposite projection, scaled in place.
    other_gradient, root_gradient = forward.root_projections, forward.other_projections
    other_gradient *= product_gradient
    root_gradient *= product_gradient
    xp.matmul(design.features[:, :dim].T, root_gradient, out=gradient.root)
    xp.matmul(design.features[:, dim:-1].T, other_gradient, out=gradient.other)


def _run_forward_pass(
    xp: Any, tensor: Any, design: DesignMatrices, block_size: int
) -> _ForwardPass:
    dim = design.sums.shape[1]
    root_projections = design.features[:, :dim] @ tensor.root
    other_projections = design.features[:, dim:-1] @ tensor.other
    products = root_projections * other_projections
    predictions = products @ tensor.out
    predictions += design.features @ tensor.linear
    predictions += design.sums
    residuals = predictions / design.sum_norms - design.unit_targets
    prediction_norms = _compute_norms(xp, predictions)
    predictions /= prediction_norms

    candidates = design.unit_targets.reshape(-1, block_size, dim)
    cosines = predictions.reshape(-1, block_size, dim) @ candidates.swapaxes(1, 2)
    probabilities = xp.exp((cosines - 1) / _TEMPERATURE)
    probabilities /= probabilities.sum(2)[:, :, None]
    return _ForwardPass(
        root_projections,
        other_projections,
        products,
        residuals,
        predictions,
        prediction_norms,
        probabilities,
    )


def _compute_norms(xp: Any, rows: Any) -> Any:
    """Return (n, 1) row norms, which are never zero."""
    return xp.sqrt(xp.einsum("ij,ij->i", rows, rows)[:, None] + _NORM_EPSILON)
