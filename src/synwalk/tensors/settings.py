"""The settings and the result of a tensor fit."""

from dataclasses import dataclass

from synwalk.errors import OptionError
from synwalk.model.tensor import Tensor
from synwalk.utils.arrays import Array

MAX_FACTOR_SIZE = 1 << 22
"""The limit on dim x rank. It is 14 times the paper's, and twice the largest dense core's."""


def check_tensor_size(dim: int, rank: int) -> None:
    """Raise OptionError if a factor of shape (`dim`, `rank`) exceeds `MAX_FACTOR_SIZE`."""
    if dim * rank > MAX_FACTOR_SIZE:
        raise OptionError(
            f"`dim` times `rank` must be at most {MAX_FACTOR_SIZE:,}; got {dim:,} x {rank:,}. "
            f"Lower `rank` to {MAX_FACTOR_SIZE // dim:,} or less."
        )


@dataclass(frozen=True)
class TensorSettings:
    """Hyperparameters of one fit. The defaults are those of the counts objective.

    Attributes:
        rank: CP rank.
        seed: Seeds the initialization and the sampling of examples.
        epochs: Maximum number of epochs.
        learning_rate: Peak learning rate of Adam.
        dense: Fit all dim^3 entries. `rank` must then be dim^2.
    """

    rank: int
    seed: int
    epochs: int = 3
    learning_rate: float = 0.005
    dense: bool = False


@dataclass(frozen=True, kw_only=True)
class FittedTensor(Tensor):
    """A tensor with the by-products of its fit.

    Attributes:
        losses: The loss after each epoch.
        learning_rate: The peak rate of the attempt that converged.
        constants: (words,) C_a + C of the counts objective, or None.
        vectors: (words, dim) word vectors after joint training, or None.
    """

    losses: list[float]
    learning_rate: float
    constants: Array | None = None
    vectors: Array | None = None
