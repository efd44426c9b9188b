"""The default objective: regression of composed vectors on target vectors.

`regression_loss` defines the loss of one pair, and pairs are sampled in proportion to their
weight. The linear part is initialized by ridge regression. Adam then fits it and T together, and
the parameters with the lowest validation loss are kept, which may be the initial ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from synwalk.model.tensor import Tensor
from synwalk.runtime.runtime import Runtime
from synwalk.tensors.backend import STEP_SIZE
from synwalk.tensors.objective import LossEstimator, Objective, ParameterGroup
from synwalk.tensors.regression_loss import PairExamples, compute_loss_gradient, compute_mean_loss
from synwalk.tensors.research.dense_core import make_dense_factors
from synwalk.tensors.ridge import solve_ridge_path
from synwalk.tensors.settings import FittedTensor, TensorSettings
from synwalk.tensors.trainer import TensorTrainer
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_inverse_norms

__all__ = ["PairExamples", "RegressionData", "create_regression_settings", "fit_regression_tensor"]

_DEFAULT_EPOCHS = 6
_DEFAULT_LEARNING_RATE = 0.015
_MIN_RANK, _MAX_RANK = 16, 512
_SAMPLES_PER_UNIT_WEIGHT = 2.0  # per epoch
_MIN_STEP_COUNT = 10  # per epoch
_INITIAL_FACTOR_SCALE = 0.5
_WEIGHT_DECAY = 0.2
_OUTPUT_RATE_MULTIPLIER = 0.03
_LINEAR_RATE_MULTIPLIER = 0.02
_BYTES_PER_PARAMETER = 32  # float32: current and best values, two moments, four gradients
_EARLY_STOPPING_EPOCHS = 2  # without a lower validation loss


@dataclass(frozen=True)
class RegressionData:
    """Training and validation pairs, in NumPy arrays.

    Attributes:
        training: n pairs. Their ids may have shape (n, forms), to list inflected forms that share
            a target ("raise taxes", "raised tax"). Each sample then takes one form at random.
        weights: (n,) float32 weight of each training pair, at most 1.
        validation: Pairs for model selection and early stopping. Memory is quadratic in their
            number.
    """

    training: PairExamples
    weights: Array
    validation: PairExamples


def create_regression_settings(pair_count: int, seed: int) -> TensorSettings:
    """Return the default settings. The rank is about the square root of `pair_count`."""
    rank = min(max(16 * round(pair_count**0.5 / 16), _MIN_RANK), _MAX_RANK)
    return TensorSettings(rank, seed, _DEFAULT_EPOCHS, _DEFAULT_LEARNING_RATE)


def fit_regression_tensor(
    vectors: Array, data: RegressionData, settings: TensorSettings, runtime: Runtime
) -> FittedTensor:
    """Fit a tensor with a linear part, so that each pair composes to its target's direction.

    Args:
        vectors: (rows, dim) float32 table that the ids of `data` index.
        data: At least one training pair and one validation pair.
        settings: Hyperparameters.
        runtime: Supplies the executor, device, progress reporter and checkpoint directory.

    Returns:
        The tensor, in the scale of `vectors`. Its `losses` are validation losses.

    Raises:
        OptionError: The fit exceeds the memory limit.
        TrainingError: The loss diverged.
    """
    return TensorTrainer(RegressionObjective(vectors, data, settings, runtime), runtime).fit()


class RegressionObjective(Objective):
    """The flat parameters are the two input factors, the output factor and the linear part.

    An example is one form of one pair. Vectors are scaled to a median norm of 1 for the fit.
    """

    def __init__(
        self, vectors: Array, data: RegressionData, settings: TensorSettings, runtime: Runtime
    ) -> None:
        self.settings = settings
        self.rng = np.random.default_rng(settings.seed)
        self._device = runtime.device
        self._dim = vectors.shape[1]
        parameter_count = self._dim * (3 * settings.rank + 2 * self._dim + 1)
        runtime.memory.check_capacity(
            _BYTES_PER_PARAMETER * parameter_count + vectors.nbytes,
            f"Fitting a tensor with `dim={self._dim}` and `rank={settings.rank}`",
        )
        self._vector_scale = np.median(compute_inverse_norms(vectors))
        self._vectors = self._device.to_device(vectors * self._vector_scale)
        self._training = self._move_examples(data.training)
        self._validation = self._move_examples(data.validation)
        self._form_count = data.training.root_ids.size // len(data.weights)

        factor_size = self._dim * settings.rank
        self._input_indices = slice(2 * factor_size)
        self._output_indices = slice(2 * factor_size, 3 * factor_size)
        self._linear_indices = slice(3 * factor_size, None)
        self._best_parameters, initial_loss = self._select_initial_parameters(data.weights, runtime)
        self._best_record = np.array([0, initial_loss])  # (epoch count, loss), to be checkpointed

        self.parameters = self._device.to_device(self._best_parameters.copy())
        self._tensor = self._view_tensor(self.parameters)
        self.parameter_groups = self._create_parameter_groups()
        self.sampling_weights = np.repeat(data.weights, self._form_count)
        sample_count = _SAMPLES_PER_UNIT_WEIGHT * data.weights.sum()
        self.step_count = max(_MIN_STEP_COUNT, round(sample_count / STEP_SIZE))
        self.peak_rate = settings.learning_rate

    def compute_gradient(self, example_ids: Any, gradient: Any, slot: int) -> float:
        batch = PairExamples(
            self._training.root_ids[example_ids],
            self._training.other_ids[example_ids],
            self._training.targets[example_ids // self._form_count],
        )
        gradient_tensor = self._view_tensor(gradient)
        compute_loss_gradient(
            self._device.xp, self._vectors, self._tensor, batch, gradient_tensor, 1 / STEP_SIZE
        )
        return 0.0

    def compute_loss_limit(self, estimate_loss: LossEstimator) -> float:
        _, initial_loss = self._best_record
        return 10 * float(initial_loss) + 1

    def get_checkpoint_arrays(self) -> Sequence[Any]:
        return self._best_parameters, self._best_record

    def should_stop(self, epoch: int) -> bool:
        best_epoch_count, _ = self._best_record
        first_stop = max(best_epoch_count + _EARLY_STOPPING_EPOCHS, self.settings.epochs // 2)
        return bool(epoch >= first_stop)

    def finish_epoch(self, epoch: int, training_loss: float) -> float:
        parameters = self._device.to_numpy(self.parameters)
        loss = self._compute_validation_loss(parameters)
        _, best_loss = self._best_record
        if loss < best_loss:
            self._best_parameters[:] = parameters
            self._best_record[:] = epoch + 1, loss
        return loss

    def build_result(self, losses: list[float]) -> FittedTensor:
        tensor = self._view_tensor(self._best_parameters)
        assert tensor.linear is not None
        tensor.linear[-1] /= self._vector_scale
        return FittedTensor(
            tensor.root,
            tensor.other,
            tensor.out * self._vector_scale,
            tensor.linear,
            losses=losses,
            learning_rate=self.settings.learning_rate,
        )

    def _move_examples(self, examples: PairExamples) -> PairExamples:
        """Return the examples on the device, with flat int64 ids."""
        return PairExamples(
            self._device.to_device(examples.root_ids.ravel().astype(np.int64)),
            self._device.to_device(examples.other_ids.ravel().astype(np.int64)),
            self._device.to_device(examples.targets),
        )

    def _view_tensor(self, parameters: Any) -> Tensor:
        """Return a tensor whose arrays are views of the flat `parameters`."""
        dim, rank = self._dim, self.settings.rank
        root, other = parameters[self._input_indices].reshape(2, dim, rank)
        out = parameters[self._output_indices].reshape(rank, dim)
        return Tensor(root, other, out, parameters[self._linear_indices].reshape(-1, dim))

    def _create_parameter_groups(self) -> list[ParameterGroup]:
        # Decay is proportional to the rate, so this decays all three factors equally fast.
        output_decay = _WEIGHT_DECAY / _OUTPUT_RATE_MULTIPLIER
        groups = [
            ParameterGroup(self._output_indices, _OUTPUT_RATE_MULTIPLIER, output_decay),
            ParameterGroup(self._linear_indices, _LINEAR_RATE_MULTIPLIER),
        ]
        if not self.settings.dense:
            groups.append(ParameterGroup(self._input_indices, weight_decay=_WEIGHT_DECAY))
        return groups

    def _select_initial_parameters(self, weights: Array, runtime: Runtime) -> tuple[Array, float]:
        """Return the ridge solution with the lowest validation loss, and that loss. T is 0."""
        factor_size = self._dim * self.settings.rank
        input_factors = _INITIAL_FACTOR_SCALE * self.rng.standard_normal(
            2 * factor_size, np.float32
        )
        if self.settings.dense:
            input_factors = np.ravel(make_dense_factors(self._dim))
        output_factor = np.zeros(factor_size, np.float32)

        one_form = slice(min(1, self._form_count - 1), None, self._form_count)
        examples = self._training._replace(
            root_ids=self._training.root_ids[one_form], other_ids=self._training.other_ids[one_form]
        )

        def build_parameters(linear: Array) -> Array:
            return np.concatenate([input_factors, output_factor, linear.ravel()])

        candidates = list(solve_ridge_path(self._vectors, examples, weights, runtime))
        losses = runtime.executor.map_items(
            lambda linear: self._compute_validation_loss(build_parameters(linear)), candidates
        )
        best_index = int(np.argmin(losses))
        return build_parameters(candidates[best_index]), losses[best_index]

    def _compute_validation_loss(self, parameters: Array) -> float:
        tensor = self._view_tensor(self._device.to_device(parameters))
        return float(compute_mean_loss(self._device.xp, self._vectors, tensor, self._validation))
