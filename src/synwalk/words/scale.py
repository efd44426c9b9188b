"""Conversion to the scale of RAND-WALK vectors, whose squared norms model log counts."""

import numpy as np

from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_inverse_norms
from synwalk.words.registry import WORD_MODEL_NAMES, get_word_trainer

TYPICAL_RANDWALK_NORM = 0.7


def has_randwalk_scale(word_model: str) -> bool:
    """Return whether the vectors of `word_model`, which may be "pretrained", need no conversion."""
    return word_model in WORD_MODEL_NAMES and get_word_trainer(word_model).has_randwalk_scale


def compute_randwalk_scale(word_model: str, vectors: Array) -> float:
    """Return the factor that gives the `vectors` of `word_model` RAND-WALK's median norm."""
    if has_randwalk_scale(word_model):
        return 1.0
    return TYPICAL_RANDWALK_NORM * float(np.median(compute_inverse_norms(vectors)))
