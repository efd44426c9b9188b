"""`synwalk.direction`: measure how parallel the difference vectors of related pairs are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from synwalk.errors import QueryError
from synwalk.query.model import Model, resolve_model
from synwalk.utils.arrays import Array
from synwalk.utils.files import PathLike
from synwalk.utils.linalg import compute_row_dots, normalize_rows

_BASELINE_SAMPLE_COUNT = 20


class Direction(NamedTuple):
    """The agreement among some pairs' unit difference vectors.

    Attributes:
        cosines: Each difference's cosine with the mean of the other differences.
        mean: The mean of `cosines`.
        share: The fraction of the differences' energy that their first singular vector explains.
        chance: The expected value of `share` for random directions.
    """

    cosines: list[float]
    mean: float
    share: float
    chance: float


def direction(model: Model | PathLike, pairs: Sequence[tuple[str, str]]) -> Direction:
    """Measure how well the differences of some pairs share one direction.

    Args:
        model: A model, its directory, or a vector file.
        pairs: Two or more pairs of words or phrases, such as `("man", "woman")`.

    Returns:
        The cosines and the explained energy.

    Raises:
        QueryError: `pairs` is malformed, a word is unknown, or a pair's two vectors are equal.
    """
    model = resolve_model(model)
    if len(pairs) < 2 or any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise QueryError("`pairs` must hold two or more pairs, of two terms each.")
    first_vectors = normalize_rows(model.embed([first for first, _ in pairs]))
    second_vectors = normalize_rows(model.embed([second for _, second in pairs]))
    is_equal = (first_vectors == second_vectors).all(1)
    if is_equal.any():
        raise QueryError(f"The two terms of {pairs[is_equal.argmax()]} have the same vector.")
    differences = normalize_rows(second_vectors - first_vectors)
    cosines = compute_row_dots(differences, normalize_rows(differences.sum(0) - differences))
    rng = np.random.default_rng(0)
    baselines = [
        _compute_explained_energy(rng.standard_normal(differences.shape))
        for _ in range(_BASELINE_SAMPLE_COUNT)
    ]
    return Direction(
        cosines.tolist(),
        float(cosines.mean()),
        _compute_explained_energy(differences),
        float(np.mean(baselines)),
    )


def _compute_explained_energy(rows: Array) -> float:
    """Return the squared top singular value of the normalized `rows`, divided by their number."""
    return float(np.linalg.norm(normalize_rows(rows), 2) ** 2 / len(rows))
