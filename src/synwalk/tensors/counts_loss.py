"""The paper's losses (Frandsen and Ge 2019). Each is a sum over triples ((a, b), w).

    counts (section 4.1)   f(X) (log X - |v_w + p|^2 - C_a - C)^2
    PMI3 (Corollary 1)     f(E) (PMI3 - 2 T(v_a, v_b, v_w))^2
    where p = v_a + v_b + T(v_a, v_b, .) and f(X) = min(X, 100)

p depends only on the pair, so it is computed once for all of the pair's context words, and each
distinct word of a batch is projected onto the factors once. `constants[a]` holds C_a + C.

Joint training appends a zero vector to the vocabulary. A pair whose other word is that vector
stands for a single word: its triples take the counts loss with one shared constant, which is
RAND-WALK's loss. The three losses share one kernel because they differ in only a few terms.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from synwalk.cooccurrence.pairs import PairContextCounts
from synwalk.cooccurrence.pmi import Pmi3Counts
from synwalk.model.tensor import Tensor
from synwalk.runtime.compilation import compile_kernel
from synwalk.runtime.kernels import (
    LANES,
    allocate_padded,
    broadcast_lanes,
    load_lanes,
    prefetch_element,
    store_lanes,
    sum_lanes,
)
from synwalk.utils.arrays import Array

MAX_WEIGHT = 100.0
"""The cap in f(X)."""


class Segments(NamedTuple):
    """Ranges of triples, each within one pair's row of the counts. All fields have shape (n,)."""

    root_ids: Array
    other_ids: Array
    starts: Array
    ends: Array
    loss_scales: Array

    def select_rows(self, rows: Any) -> "Segments":
        """Return the segments at an index array or slice."""
        return Segments(*(column[rows] for column in self))


class CountsParameters(NamedTuple):
    """The trainable arrays of the counts loss, or their gradients."""

    tensor: Tensor
    constants: Array  # (words,)


def compute_loss_and_gradient(
    vectors: Array,
    parameters: CountsParameters,
    counts: PairContextCounts,
    batch: Segments,
    gradient: CountsParameters,
    vector_gradient: Array | None = None,
) -> float:
    """Return the batch's summed loss and compute its gradient, on the CPU.

    All arrays are float32, with `dim` and `rank` padded to multiples of `LANES`.

    Args:
        vectors: (words, dim).
        parameters: The tensor and the constants.
        counts: Triples. `Pmi3Counts` select the PMI3 loss.
        batch: Ranges of `counts`.
        gradient: Overwritten with the gradient for `parameters`.
        vector_gradient: In joint training, a (words, dim) array to which the gradient for `vectors`
            is added. The last row of `vectors` must then be zero.
    """
    tensor = parameters.tensor
    root_ids, root_rows = np.unique(batch.root_ids, return_inverse=True)
    other_ids, other_rows = np.unique(batch.other_ids, return_inverse=True)
    root_vectors, other_vectors = vectors[root_ids], vectors[other_ids]
    root_projections = root_vectors @ tensor.root
    other_projections = other_vectors @ tensor.other
    projections = (root_projections, root_rows, other_projections, other_rows)
    products = np.empty((len(root_rows), tensor.rank), np.float32)
    _multiply_projections(*projections, products)
    tensor_terms = products @ tensor.out

    gradient.constants[:] = 0
    loss = _accumulate_triples(
        vectors,
        parameters.constants,
        *_get_triple_arrays(counts),
        *batch,
        tensor_terms,
        gradient.constants,
        vectors[:0] if vector_gradient is None else vector_gradient,
    )
    term_gradient = tensor_terms  # overwritten by the kernel

    np.matmul(products.T, term_gradient, out=gradient.tensor.out)
    product_gradient = np.matmul(term_gradient, tensor.out.T, out=products)
    root_gradient = np.zeros_like(root_projections)
    other_gradient = np.zeros_like(other_projections)
    _backpropagate_products(*projections, product_gradient, root_gradient, other_gradient)
    np.matmul(root_vectors.T, root_gradient, out=gradient.tensor.root)
    np.matmul(other_vectors.T, other_gradient, out=gradient.tensor.other)
    if vector_gradient is not None:
        vector_gradient[root_ids] += root_gradient @ tensor.root.T
        vector_gradient[other_ids] += other_gradient @ tensor.other.T
    return loss


def compute_device_loss_and_gradient(
    xp: Any,
    vectors: Any,
    squared_norms: Any,
    parameters: Any,
    counts: Any,
    batch: Any,
    segment_positions: Any,
    gradient: Any,
) -> Any:
    """Compute the counts loss and its gradient in whole-array operations of fixed shapes.

    The arguments are those of `compute_loss_and_gradient`, on a device, and:

    Args:
        xp: PyTorch or NumPy.
        squared_norms: (words,) |v_w|^2, so that context vectors enter only matrix products.
        segment_positions: `arange` of the maximum segment length. Shorter segments are masked.
    """
    tensor = parameters.tensor
    roots, others = vectors[batch.root_ids], vectors[batch.other_ids]
    root_projections, other_projections = roots @ tensor.root, others @ tensor.other
    products = root_projections * other_projections
    phrases = roots + others + products @ tensor.out

    triple_ids = batch.starts[:, None] + segment_positions
    is_valid = triple_ids < batch.ends[:, None]
    values = counts.values[triple_ids * is_valid]
    context_ids = counts.columns[triple_ids * is_valid]
    contexts = vectors[context_ids]
    pair_terms = (phrases * phrases).sum(1) + parameters.constants[batch.root_ids]
    inner_products = (contexts @ phrases[:, :, None])[:, :, 0]
    residuals = (
        xp.log(values) - squared_norms[context_ids] - 2 * inner_products - pair_terms[:, None]
    )
    weights = batch.loss_scales[:, None] * values.clip(max=MAX_WEIGHT) * is_valid
    weighted_residuals = weights * residuals
    residual_sums = weighted_residuals.sum(1)

    weighted_contexts = (weighted_residuals[:, None] @ contexts)[:, 0]
    phrase_gradient = -4 * (weighted_contexts + residual_sums[:, None] * phrases)
    product_gradient = phrase_gradient @ tensor.out.T
    xp.matmul(products.T, phrase_gradient, out=gradient.tensor.out)
    xp.matmul(roots.T, product_gradient * other_projections, out=gradient.tensor.root)
    xp.matmul(others.T, product_gradient * root_projections, out=gradient.tensor.other)
    has_same_root = batch.root_ids[:, None] == batch.root_ids
    gradient.constants[:] = 0
    gradient.constants[batch.root_ids] = -2 * (has_same_root * residual_sums).sum(1)
    return (weighted_residuals * residuals).sum()


def sum_additive_residuals(
    vectors: Array, counts: PairContextCounts, batch: Segments, is_joint: bool
) -> Array:
    """Return the (words,) weighted residual sum of each constant, with T and the constants 0."""
    constants, constant_gradient = np.zeros((2, len(vectors)), np.float32)
    _accumulate_triples(
        vectors,
        constants,
        *_get_triple_arrays(counts),
        *batch,
        allocate_padded(len(batch.root_ids), vectors.shape[1]),
        constant_gradient,
        np.zeros_like(vectors if is_joint else vectors[:0]),
    )
    return constant_gradient / -2


def _get_triple_arrays(counts: PairContextCounts) -> tuple[Array, Array, Array]:
    """Return the context ids, the values and the PMI3 targets, which are empty for counts."""
    targets = counts.targets if isinstance(counts, Pmi3Counts) else counts.values[:0]
    return counts.columns, counts.values, targets


@compile_kernel
def _multiply_projections(
    roots: Array, root_rows: Array, others: Array, other_rows: Array, products: Array
) -> None:
    """Set `products = roots[root_rows] * others[other_rows]`."""
    for pair in range(len(products)):
        a, b = root_rows[pair], other_rows[pair]
        for k in range(0, products.shape[1], LANES):
            store_lanes(products, pair, k, load_lanes(roots, a, k) * load_lanes(others, b, k))


@compile_kernel
def _backpropagate_products(
    roots: Array,
    root_rows: Array,
    others: Array,
    other_rows: Array,
    product_gradient: Array,
    root_gradient: Array,
    other_gradient: Array,
) -> None:
    """Add the gradients of `_multiply_projections` to `root_gradient` and `other_gradient`."""
    for pair in range(len(product_gradient)):
        a, b = root_rows[pair], other_rows[pair]
        for k in range(0, product_gradient.shape[1], LANES):
            gradient = load_lanes(product_gradient, pair, k)
            root_sum = load_lanes(root_gradient, a, k) + gradient * load_lanes(others, b, k)
            store_lanes(root_gradient, a, k, root_sum)
            other_sum = load_lanes(other_gradient, b, k) + gradient * load_lanes(roots, a, k)
            store_lanes(other_gradient, b, k, other_sum)


@compile_kernel
def _accumulate_triples(
    vectors: Array,
    constants: Array,
    context_ids: Array,
    values: Array,
    targets: Array,
    root_ids: Array,
    other_ids: Array,
    starts: Array,
    ends: Array,
    loss_scales: Array,
    tensor_terms: Array,
    constant_gradient: Array,
    vector_gradient: Array,
) -> float:
    """Return the loss of all segments' triples, and add to the two gradient arrays.

    `tensor_terms` (segments, dim) holds T(v_a, v_b, .), and is overwritten with its gradient.
    Non-empty `targets` select PMI3, and a non-empty `vector_gradient` selects joint training.
    """
    width, is_joint = vectors.shape[1], len(vector_gradient) > 0
    last_pair = len(root_ids) - 1
    phrase = np.empty((1, width), np.float32)
    loss = 0.0
    for pair in range(len(root_ids)):
        a, b = root_ids[pair], other_ids[pair]
        is_single_word = is_joint and b == len(vectors) - 1
        is_pmi3 = len(targets) > 0 and not is_single_word
        constant_id = b if is_single_word else a
        additive_weight = broadcast_lanes(0 if is_pmi3 else 1)  # PMI3 has no v_a + v_b
        prefetch_element(context_ids, starts[min(pair + 2, last_pair)])
        prefetch_element(values, starts[min(pair + 2, last_pair)])
        for k in range(0, width, LANES):
            word_sum = load_lanes(vectors, a, k) + load_lanes(vectors, b, k)
            store_lanes(
                phrase, 0, k, additive_weight * word_sum + load_lanes(tensor_terms, pair, k)
            )
            store_lanes(tensor_terms, pair, k, broadcast_lanes(0))

        for triple in range(starts[pair], ends[pair]):
            w, prediction = context_ids[triple], broadcast_lanes(0)
            next_triple = (
                triple + 1 if triple + 1 < ends[pair] else starts[min(pair + 1, last_pair)]
            )
            next_offset = context_ids[min(next_triple, len(context_ids) - 1)] * width
            for k in range(0, width, LANES):
                prefetch_element(vectors, next_offset + k)
                word, p = load_lanes(vectors, w, k), load_lanes(phrase, 0, k)
                prediction += (word + word) * p if is_pmi3 else (word + p) * (word + p)
            target = (
                targets[triple] if is_pmi3 else math.log(values[triple]) - constants[constant_id]
            )
            residual = target - sum_lanes(prediction)
            weighted_residual = (
                loss_scales[pair] * min(values[triple], np.float32(MAX_WEIGHT)) * residual
            )
            loss += weighted_residual * residual
            constant_gradient[constant_id] -= 0 if is_pmi3 else 2 * weighted_residual
            coefficient = broadcast_lanes(-4 * weighted_residual)
            for k in range(0, width, LANES):
                word, p = load_lanes(vectors, w, k), load_lanes(phrase, 0, k)
                term_sum = load_lanes(tensor_terms, pair, k)
                store_lanes(
                    tensor_terms, pair, k, term_sum + coefficient * (word + additive_weight * p)
                )
                if is_joint:
                    context_sum = load_lanes(vector_gradient, w, k)
                    context_sum += coefficient * (additive_weight * word + p)
                    store_lanes(vector_gradient, w, k, context_sum)

        for k in range(0, width * is_joint, LANES):
            for word_id in (a, b):
                word_sum = load_lanes(vector_gradient, word_id, k)
                word_sum += additive_weight * load_lanes(tensor_terms, pair, k)
                store_lanes(vector_gradient, word_id, k, word_sum)
    return loss
