"""The hyperparameters of the word trainers."""

from dataclasses import MISSING, dataclass, fields

NEGATIVE_SAMPLING = "negative-sampling"
NCE = "nce"
HIERARCHICAL_SOFTMAX = "hierarchical-softmax"
OBJECTIVES = (NEGATIVE_SAMPLING, NCE, HIERARCHICAL_SOFTMAX)
DEFAULT_WINDOW = 5


@dataclass(frozen=True)
class WordSettings:
    """Resolved hyperparameters, under the names of the options of `synwalk.train`.

    The fields without a default apply to every trainer. The others apply only if the trainer's
    `defaults` lists them, and otherwise stay zero or empty.
    """

    dim: int
    seed: int
    window: int
    weighting: str = ""
    subsample: float = 0.0
    epochs: int = 0
    learning_rate: float = 0.0
    l2: float = 0.0
    objective: str = ""
    negatives: int = 0
    smoothing: float = 0.0
    shift: float = 0.0
    share_forms: float = 0.0


WORD_OPTION_NAMES = tuple(
    field.name for field in fields(WordSettings) if field.default is not MISSING
)
"""The options whose applicability and default depend on the trainer."""
