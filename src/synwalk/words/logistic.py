"""The two gradient steps of the CPU word2vec kernels.

Every objective is a sum of terms -log sigmoid(+-(u . v + bias[v])), for an input vector u and an
output vector v. A step computes all its scores before it updates any row, so that one SIMD
operation evaluates `LANES` sigmoids.
"""

from typing import Any

from synwalk.runtime.compilation import compile_subroutine
from synwalk.runtime.kernels import (
    LANES,
    broadcast_lanes,
    load_lanes,
    max_lanes,
    store_lanes,
    sum_adjacent_lanes,
    sum_lanes,
)
from synwalk.utils.arrays import Array
from synwalk.words.word2vec import Word2VecParameters

SHARED_NEGATIVES = 4
"""The negative samples that the inputs of one `update_negatives` call share."""
SCRATCH_SHAPE = (LANES + 1, LANES)
"""The shape of each thread's float32 scratch buffer."""
_MAX_STEP = 0.4
"""The limit on the learning rate times the sum of one row's gradient coefficients in a step. Above
about 1, input and output rows overshoot one another and grow without bound."""


def choose_batch_size(vocabulary_size: int) -> int:
    """Return the samples per step: fewer in a small vocabulary, where rows would repeat."""
    return min(max(vocabulary_size // 8, 1), LANES)


@compile_subroutine
def evaluate_logistic(scores: Any) -> tuple[Any, Any]:
    """Return sigmoid(-z) and -log sigmoid(z) for the z in each lane, to within 0.001."""
    zero, one, two = broadcast_lanes(0), broadcast_lanes(1), broadcast_lanes(2)
    lower_bound = broadcast_lanes(-12)
    clipped = zero - max_lanes(zero - max_lanes(scores, lower_bound), lower_bound)
    # exp(z) = exp(z / 64) ^ 64, with a cubic Taylor polynomial for the base.
    x = clipped * broadcast_lanes(1 / 64)
    exponential = one + x * (one + x * (broadcast_lanes(1 / 2) + x * broadcast_lanes(1 / 6)))
    for _ in range(6):
        exponential *= exponential
    gradients = one / (one + exponential)
    # log(1 + exp(-|z|)) = 2 artanh(s), where s = p / (2 - p) and p = sigmoid(-|z|).
    p = one - max_lanes(gradients, one - gradients)
    s = p / (two - p)
    softplus = s * (two + s * s * (broadcast_lanes(2 / 3) + s * s * broadcast_lanes(0.43)))
    return gradients, max_lanes(zero, zero - scores) + softplus


@compile_subroutine
def _reduce_four_rows(scratch: Array, row: int) -> Any:
    """Return the sums of each four adjacent lanes of the four rows that start at `row`."""
    first = sum_adjacent_lanes(load_lanes(scratch, row, 0), load_lanes(scratch, row + 1, 0))
    second = sum_adjacent_lanes(load_lanes(scratch, row + 2, 0), load_lanes(scratch, row + 3, 0))
    return sum_adjacent_lanes(first, second)


@compile_subroutine
def update_pairs(
    parameters: Word2VecParameters,
    pairs: Array,
    pair_count: int,
    learning_rate: float,
    l2: float,
    scratch: Array,
) -> float:
    """Take one gradient step on up to `LANES` pairs, and return their loss.

    Args:
        parameters: Updated in place.
        pairs: (LANES, 2) int32 input rows and target codes, as in `build_target_paths`.
        pair_count: The rows of `pairs` that are in use.
        learning_rate: The step size.
        l2: Each pair adds l2 / 2 (|u|^2 + |v|^2) to the objective, but not to the returned loss.
        scratch: float32 of shape `SCRATCH_SHAPE`.
    """
    inputs, outputs, biases = parameters
    width = inputs.shape[1]
    for lane in range(pair_count):
        input_row, output_row = pairs[lane, 0], pairs[lane, 1] >> 1
        score = broadcast_lanes(biases[output_row] / LANES)
        for column in range(0, width, LANES):
            score += load_lanes(inputs, input_row, column) * load_lanes(outputs, output_row, column)
        store_lanes(scratch, lane, 0, score * broadcast_lanes(1 - 2 * (pairs[lane, 1] & 1)))
    for lane in range(pair_count, LANES):
        store_lanes(scratch, lane, 0, broadcast_lanes(1))  # a score of 16 has a negligible loss
    low = sum_adjacent_lanes(_reduce_four_rows(scratch, 0), _reduce_four_rows(scratch, 4))
    high = sum_adjacent_lanes(_reduce_four_rows(scratch, 8), _reduce_four_rows(scratch, 12))
    gradients, losses = evaluate_logistic(sum_adjacent_lanes(low, high))
    store_lanes(scratch, LANES, 0, gradients * broadcast_lanes(learning_rate))
    decay = broadcast_lanes(1 - learning_rate * l2)
    for lane in range(pair_count):
        input_row, output_row = pairs[lane, 0], pairs[lane, 1] >> 1
        step = broadcast_lanes(scratch[LANES, lane]) * broadcast_lanes(1 - 2 * (pairs[lane, 1] & 1))
        for column in range(0, width, LANES):
            u, v = load_lanes(inputs, input_row, column), load_lanes(outputs, output_row, column)
            store_lanes(inputs, input_row, column, decay * u + step * v)
            store_lanes(outputs, output_row, column, decay * v + step * u)
    return float(sum_lanes(losses))


@compile_subroutine
def update_negatives(
    parameters: Word2VecParameters,
    input_rows: Array,
    input_count: int,
    negatives: Array,
    learning_rate: float,
    scratch: Array,
) -> float:
    """Take one gradient step that lowers the score of each input with each negative sample.

    Args:
        parameters: Updated in place.
        input_rows: (LANES,) int32.
        input_count: The elements of `input_rows` that are in use.
        negatives: (SHARED_NEGATIVES,) int32 output rows.
        learning_rate: The step size, which is lowered if it would exceed `_MAX_STEP`.
        scratch: float32 of shape `SCRATCH_SHAPE`.

    Returns:
        The loss before the step.
    """
    inputs, outputs, biases = parameters
    width = inputs.shape[1]
    a, b, c, d = negatives[0], negatives[1], negatives[2], negatives[3]
    total_losses = total_gradients = broadcast_lanes(0)
    for first in range(0, input_count, 4):
        for lane in range(4):
            if first + lane >= input_count:
                store_lanes(scratch, lane, 0, broadcast_lanes(-4))  # scores of -16
                continue
            score_a, score_b = (
                broadcast_lanes(biases[a] / LANES),
                broadcast_lanes(biases[b] / LANES),
            )
            score_c, score_d = (
                broadcast_lanes(biases[c] / LANES),
                broadcast_lanes(biases[d] / LANES),
            )
            for column in range(0, width, LANES):
                u = load_lanes(inputs, input_rows[first + lane], column)
                score_a += u * load_lanes(outputs, a, column)
                score_b += u * load_lanes(outputs, b, column)
                score_c += u * load_lanes(outputs, c, column)
                score_d += u * load_lanes(outputs, d, column)
            low, high = sum_adjacent_lanes(score_a, score_b), sum_adjacent_lanes(score_c, score_d)
            store_lanes(scratch, lane, 0, sum_adjacent_lanes(low, high))
        gradients, losses = evaluate_logistic(broadcast_lanes(0) - _reduce_four_rows(scratch, 0))
        store_lanes(scratch, 4, 4 * first, gradients)  # continues into the rows below
        total_losses += losses
        total_gradients += gradients
    store_lanes(scratch, 0, 0, total_gradients)
    for index in range(SHARED_NEGATIVES):
        total = scratch[0, index] + scratch[0, 4 + index]
        total = total + scratch[0, 8 + index] + scratch[0, 12 + index]
        learning_rate = min(learning_rate, _MAX_STEP / total)
    for first in range(0, input_count, 4):
        steps = load_lanes(scratch, 4, 4 * first) * broadcast_lanes(-learning_rate)
        store_lanes(scratch, 4, 4 * first, steps)
    for column in range(0, width, LANES):
        v_a, v_b = load_lanes(outputs, a, column), load_lanes(outputs, b, column)
        v_c, v_d = load_lanes(outputs, c, column), load_lanes(outputs, d, column)
        delta_a = delta_b = delta_c = delta_d = broadcast_lanes(0)
        for lane in range(input_count):
            row, index = input_rows[lane], 4 * lane
            u = load_lanes(inputs, row, column)
            g_a, g_b = broadcast_lanes(scratch[4, index]), broadcast_lanes(scratch[4, index + 1])
            g_c = broadcast_lanes(scratch[4, index + 2])
            g_d = broadcast_lanes(scratch[4, index + 3])
            store_lanes(inputs, row, column, u + g_a * v_a + g_b * v_b + g_c * v_c + g_d * v_d)
            delta_a += g_a * u
            delta_b += g_b * u
            delta_c += g_c * u
            delta_d += g_d * u
        store_lanes(outputs, a, column, load_lanes(outputs, a, column) + delta_a)
        store_lanes(outputs, b, column, load_lanes(outputs, b, column) + delta_b)
        store_lanes(outputs, c, column, load_lanes(outputs, c, column) + delta_c)
        store_lanes(outputs, d, column, load_lanes(outputs, d, column) + delta_d)
    return float(sum_lanes(total_losses))
