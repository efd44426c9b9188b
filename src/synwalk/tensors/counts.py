"""The paper's objective: fit a tensor to pair-context counts. `counts_loss` defines the loss.

Composing a pair costs as much as about a thousand of its triples, and a few pairs hold most of the
weight f. So segments of triples are sampled in proportion to their weight, and each sample's loss
is divided by that weight. This importance sampling leaves the objective unchanged.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from synwalk.cooccurrence.pairs import PairContextCounts
from synwalk.errors import TrainingError
from synwalk.model.tensor import Tensor
from synwalk.runtime.kernels import LANES, pad_rows
from synwalk.runtime.runtime import Runtime
from synwalk.tensors.backend import STEP_SIZE
from synwalk.tensors.counts_loss import (
    MAX_WEIGHT,
    CountsParameters,
    Segments,
    compute_device_loss_and_gradient,
    compute_loss_and_gradient,
    sum_additive_residuals,
)
from synwalk.tensors.objective import LossEstimator, Objective, ParameterGroup
from synwalk.tensors.research.dense_core import make_dense_factors
from synwalk.tensors.settings import FittedTensor, TensorSettings
from synwalk.tensors.trainer import TensorTrainer
from synwalk.utils.arrays import Array, compute_offsets, make_batch_slices

_MIN_RANK, _MAX_RANK = 16, 256
_MAX_SEGMENT_LENGTH = 256  # triples
_SAMPLES_PER_SEGMENT = 0.25  # per epoch
_MIN_STEP_COUNT = 20  # per epoch
_RETRY_COUNT = 5
_CONSTANT_RATE_MULTIPLIER = 10
_INITIAL_PROJECTION_SCALE = 0.3
_PAPER_FACTOR_SIZE = 310_000  # 300 x 1,000, padded


def create_counts_settings(triple_count: int, seed: int) -> TensorSettings:
    """Return the default settings. The rank grows with the square root of `triple_count`."""
    rank = min(max(16 * round(triple_count**0.5 / 300), _MIN_RANK), _MAX_RANK)
    return TensorSettings(rank, seed)


def fit_counts_tensor(
    vectors: Array, counts: PairContextCounts, settings: TensorSettings, runtime: Runtime
) -> FittedTensor:
    """Fit a tensor to one relation's triples, with the word vectors fixed.

    Args:
        vectors: (words, dim) float32, in RAND-WALK's scale.
        counts: The triples. `Pmi3Counts` need a runtime whose device is the CPU.
        settings: Hyperparameters.
        runtime: Supplies the executor, device, memory limit, progress and checkpoint directory.

    Returns:
        The tensor and its `constants`. Each of its `losses` is the mean squared error of an epoch's
        samples, weighted by f.

    Raises:
        OptionError: The fit exceeds the memory limit.
        TrainingError: The loss diverged.
    """
    objective_class = CountsObjective if runtime.device.is_numpy else DeviceCountsObjective
    return TensorTrainer(objective_class(vectors, counts, settings, runtime), runtime).fit()


def fit_with_rate_backoff(
    fit_tensor: Callable[[TensorSettings], FittedTensor], settings: TensorSettings
) -> FittedTensor:
    """Call `fit_tensor`, and retry at a third of the learning rate whenever it diverges.

    The loss is quartic in T, so the highest stable rate depends on the norms of the vectors.

    Raises:
        TrainingError: The last retry diverged too.
    """
    for _ in range(_RETRY_COUNT):
        try:
            return fit_tensor(settings)
        except TrainingError:
            settings = replace(settings, learning_rate=settings.learning_rate / 3)
    return fit_tensor(settings)


class CountsObjective(Objective):
    """The CPU implementation. An example is a segment of one pair's triples.

    The flat parameters are the three factors, padded for SIMD, and then one constant per word.
    """

    _VECTOR_TABLE_COPIES = 5  # for the memory estimate

    def __init__(
        self, vectors: Array, counts: PairContextCounts, settings: TensorSettings, runtime: Runtime
    ) -> None:
        self.settings = settings
        self.rng = np.random.default_rng(settings.seed)
        self._runtime = runtime
        self._counts = counts
        self._word_count, self._dim = vectors.shape
        runtime.memory.check_capacity(
            70 * len(counts.roots)
            + self._VECTOR_TABLE_COPIES * vectors.nbytes
            + 90 * self._dim * settings.rank,
            f"Fitting a tensor to {len(counts.roots):,} pairs",
        )
        self._vectors = pad_rows(vectors)
        self._factor_shape = (self._vectors.shape[1], math.ceil(settings.rank / LANES) * LANES)
        factor_size = math.prod(self._factor_shape)
        segments, self.sampling_weights = split_into_segments(counts)

        parameters = np.zeros(3 * factor_size + self._word_count, np.float32)
        tensor, constants = self._view_parameters(parameters)
        root, other = create_input_factors(vectors, counts, settings.rank, self.rng)
        if settings.dense:
            root, other = make_dense_factors(self._dim)
        # The output factor starts at zero, so T = 0. Padding has zero gradient and stays zero.
        tensor.root[: self._dim, : settings.rank] = root
        tensor.other[: self._dim, : settings.rank] = other
        constants[:] = self._compute_initial_constants(segments)

        self.parameters = runtime.device.to_device(parameters)
        self._parameter_views = self._view_parameters(self.parameters)
        self._segments = segments._replace(loss_scales=1 / np.maximum(self.sampling_weights, 1e-9))
        first_trainable = 2 * factor_size if settings.dense else 0
        self.parameter_groups = [
            ParameterGroup(slice(first_trainable, 3 * factor_size)),
            ParameterGroup(slice(3 * factor_size, None), _CONSTANT_RATE_MULTIPLIER),
        ]
        sample_count = _SAMPLES_PER_SEGMENT * len(self.sampling_weights)
        self.step_count = max(_MIN_STEP_COUNT, round(sample_count / STEP_SIZE))
        # Adam moves every entry by about the rate, so factors larger than the paper's need less.
        self.peak_rate = settings.learning_rate / max(1.0, factor_size / _PAPER_FACTOR_SIZE) ** 0.5

    def compute_gradient(self, example_ids: Any, gradient: Any, slot: int) -> Any:
        return compute_loss_and_gradient(
            self._vectors,
            self._parameter_views,
            self._counts,
            self._segments.select_rows(example_ids),
            self._view_parameters(gradient),
            self._get_vector_gradient(slot),
        )

    def compute_loss_limit(self, estimate_loss: LossEstimator) -> float:
        return 1.5 * estimate_loss(np.random.default_rng(self.settings.seed)) + 0.1

    def build_result(self, losses: list[float]) -> FittedTensor:
        tensor, constants = self._view_parameters(self._runtime.device.to_numpy(self.parameters))
        dim, rank = self._dim, self.settings.rank
        return FittedTensor(
            tensor.root[:dim, :rank].copy(),
            tensor.other[:dim, :rank].copy(),
            tensor.out[:rank, :dim].copy(),
            losses=losses,
            learning_rate=self.settings.learning_rate,
            constants=constants.copy(),
        )

    def _view_parameters(self, parameters: Any) -> CountsParameters:
        """Return views of the flat `parameters`."""
        root, other, out = parameters[: -self._word_count].reshape(3, *self._factor_shape)
        tensor = Tensor(root, other, out.reshape(self._factor_shape[::-1]))
        return CountsParameters(tensor, parameters[-self._word_count :])

    def _compute_initial_constants(self, segments: Segments) -> Array:
        return solve_constants(
            self._vectors, self._counts, segments, self.sampling_weights, self._runtime
        )

    def _get_vector_gradient(self, slot: int) -> Array | None:
        """Return the buffer that accumulates the word vectors' gradient; None if they are fixed."""
        return None


class DeviceCountsObjective(CountsObjective):
    """The PyTorch implementation, which keeps all triples on the device."""

    def __init__(
        self, vectors: Array, counts: PairContextCounts, settings: TensorSettings, runtime: Runtime
    ) -> None:
        super().__init__(vectors, counts, settings, runtime)
        device = runtime.device
        self._vectors = device.to_device(self._vectors)
        self._squared_norms = (self._vectors * self._vectors).sum(1)
        self._counts = device.move_fields(counts)
        self._segments = Segments(*map(device.to_device, self._segments))
        self._segment_positions = device.to_device(np.arange(_MAX_SEGMENT_LENGTH))

    def compute_gradient(self, example_ids: Any, gradient: Any, slot: int) -> Any:
        return compute_device_loss_and_gradient(
            self._runtime.device.xp,
            self._vectors,
            self._squared_norms,
            self._parameter_views,
            self._counts,
            self._segments.select_rows(example_ids),
            self._segment_positions,
            self._view_parameters(gradient),
        )


def split_into_segments(counts: PairContextCounts) -> tuple[Segments, Array]:
    """Split each pair's triples into segments of bounded length.

    Returns:
        The segments, with loss scales of 1, and their (segments,) float32 sums of f.
    """
    segments_per_pair = -(-np.diff(counts.offsets) // _MAX_SEGMENT_LENGTH)
    pair_rows = np.repeat(np.arange(len(segments_per_pair)), segments_per_pair)
    index_in_pair = np.arange(len(pair_rows)) - compute_offsets(segments_per_pair)[pair_rows]
    starts = counts.offsets[pair_rows] + _MAX_SEGMENT_LENGTH * index_in_pair
    ends = np.minimum(starts + _MAX_SEGMENT_LENGTH, counts.offsets[pair_rows + 1])
    weights = np.empty(len(pair_rows), np.float32)
    for chunk in make_batch_slices(len(pair_rows), 1 << 16):
        first_triple = starts[chunk.start]
        triple_weights = np.minimum(counts.values[first_triple : ends[chunk.stop - 1]], MAX_WEIGHT)
        weights[chunk] = np.add.reduceat(triple_weights, starts[chunk] - first_triple)
    root_ids, other_ids = counts.roots[pair_rows], counts.others[pair_rows]
    return Segments(root_ids, other_ids, starts, ends, np.ones_like(weights)), weights


def create_input_factors(
    vectors: Array, counts: PairContextCounts, rank: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return two random (dim, rank) factors that project a typical root to about 0.3."""
    sample = vectors[counts.roots[:: len(counts.roots) // 5000 + 1]]
    scale = _INITIAL_PROJECTION_SCALE / math.sqrt(np.square(sample).sum(1).mean())
    root, other = rng.standard_normal((2, vectors.shape[1], rank), np.float32) * scale
    return root, other


def solve_constants(
    vectors: Array,
    counts: PairContextCounts,
    segments: Segments,
    weights: Array,
    runtime: Runtime,
    is_joint: bool = False,
) -> Array:
    """Return the (words,) constants C_a + C that minimize the loss while T = 0.

    Args:
        vectors: (words, dim) float32, padded.
        counts: The triples.
        segments: The first result of `split_into_segments`.
        weights: Its second result.
        runtime: Supplies the executor.
        is_joint: Whether the last row of `vectors` marks single words, as in `counts_loss`.
    """

    def sum_residuals(chunk: slice) -> Array:
        return sum_additive_residuals(vectors, counts, segments.select_rows(chunk), is_joint)

    chunks = make_batch_slices(len(weights), 8192)
    residual_sums = np.sum(runtime.executor.map_items(sum_residuals, chunks), 0)
    is_single_word = is_joint & (segments.other_ids == len(vectors) - 1)
    constant_ids = np.where(is_single_word, segments.other_ids, segments.root_ids)
    constants: Array = residual_sums / np.maximum(
        np.bincount(constant_ids, weights, len(vectors)), 1
    )
    return constants
