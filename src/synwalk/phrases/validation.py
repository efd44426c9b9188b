"""The self-check: how well each composition method predicts held-out phrases, with no labels.

A held-out phrase's observed vector is ranked by cosine to the composed vector, among all held-out
phrases and all words except the phrase's own two. Weights are tuned on the validation split, and
the scores come from the test split.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from synwalk.composition.composer import Composer
from synwalk.composition.registry import METHODS
from synwalk.model.data import ModelData
from synwalk.model.metadata import ValidationMetadata
from synwalk.model.verdict import SELF_CHECK_WORD_COUNT
from synwalk.phrases.observed import PhraseContextVectors, Split
from synwalk.phrases.posterior import compute_posterior
from synwalk.runtime.runtime import Runtime
from synwalk.utils.array_files import compute_checksum
from synwalk.utils.arrays import Array, make_batch_slices
from synwalk.utils.linalg import compute_row_dots, normalize_rows

_TENSOR_WEIGHT_GRID = METHODS["tensor"].weight_grid
_RANK_TUNED_METHODS = ("tensor", "posterior")  # other weights are tuned by cosine
_PRIOR_WEIGHT_GRID = 10 * 2 ** (np.arange(21) / 2)
_RANKING_BATCH_SIZE = 256


class Prior(NamedTuple):
    """The parameters of one relation's posterior."""

    weight: float  # k
    noise: float  # an observed vector's squared error, times its context weight


UNTUNED_PRIOR = Prior(weight=1000.0, noise=1000.0)
"""For a relation without held-out phrases. It keeps a phrase near the sum of its words."""


class _HeldOutPhrases:
    """Scores composed vectors against the observed vectors of some rows."""

    def __init__(
        self,
        composer: Composer,
        observed: PhraseContextVectors,
        rows: Array,
        unit_word_vectors: Array,
        runtime: Runtime,
    ) -> None:
        self._composer = composer
        self._first, self._second = observed.first[rows], observed.second[rows]
        self._pair_types = observed.pair_types[rows]
        self._targets = normalize_rows(observed.get_vectors(rows))
        self._unit_word_vectors = unit_word_vectors
        self._runtime = runtime

    def __len__(self) -> int:
        return len(self._targets)

    def compose_phrases(self, method_name: str, weight: float | None) -> Array:
        """Return the composed vectors, of unit length: (rows, dim)."""
        return normalize_rows(
            self._composer.compose_pairs(
                self._first, self._second, self._pair_types, method_name, weight
            )
        )

    def compute_mean_cosine(self, composed: Array) -> float:
        return float(compute_row_dots(composed, self._targets).mean())

    def compute_reciprocal_ranks(self, compositions: Sequence[Array]) -> Array:
        """Return (compositions, rows). Methods often agree, and are then ranked only once."""
        checksums = [compute_checksum(composed) for composed in compositions]
        _, distinct_indices, inverse = np.unique(checksums, return_index=True, return_inverse=True)
        distinct = np.concatenate([compositions[index] for index in distinct_indices])
        own_word_ids = np.stack([self._first, self._second], axis=1)
        ranks = rank_targets(
            distinct, self._targets, self._unit_word_vectors, own_word_ids, self._runtime
        )
        self._runtime.progress.report_progress()
        return 1 / ranks.reshape(len(distinct_indices), len(self))[inverse]


def validate_relation(
    data: ModelData,
    observed: PhraseContextVectors,
    relation: int,
    fixed_weights: Mapping[str, float],
    runtime: Runtime,
) -> ValidationMetadata:
    """Tune one relation's method weights and prior, and score every method.

    Args:
        data: A model without terms, whose tensor was fitted without the held-out phrases.
        observed: The observed vectors and their splits.
        relation: The relation id.
        fixed_weights: Weights, by method name, that replace the tuned ones.
        runtime: Supplies the threads, and reports progress.
    """
    composer = Composer(data)
    unit_word_vectors = normalize_rows(data.vectors[:SELF_CHECK_WORD_COUNT])
    validation, test = (
        _HeldOutPhrases(
            composer, observed, observed.select_rows(relation, split), unit_word_vectors, runtime
        )
        for split in (Split.VALIDATION, Split.TEST)
    )
    runtime.progress.start_stage(2)

    weights = {
        name: _tune_by_cosine(validation, name, method.weight_grid)
        for name, method in METHODS.items()
        if method.weight_grid and name not in _RANK_TUNED_METHODS
    }
    weights |= dict.fromkeys(_RANK_TUNED_METHODS, _tune_tensor_weight(validation))
    weights |= fixed_weights

    scores = _score_methods(test, composer.method_names, weights)

    composed = validation.compose_phrases("tensor", weights["posterior"])
    prior = tune_prior(composed, *observed.get_halves(relation))
    return ValidationMetadata(weights, prior.weight, prior.noise, len(test), scores)


def _tune_by_cosine(phrases: _HeldOutPhrases, method_name: str, grid: Sequence[float]) -> float:
    """Return the weight in `grid` with the highest mean cosine."""
    cosines = [
        phrases.compute_mean_cosine(phrases.compose_phrases(method_name, weight)) for weight in grid
    ]
    return grid[int(np.argmax(cosines))]


def _tune_tensor_weight(phrases: _HeldOutPhrases) -> float:
    """Return the weight whose gain over addition has the highest lower confidence bound.

    The gain is in reciprocal rank. Unless some gain is significant, the weight is 0.
    """
    reciprocal_ranks = phrases.compute_reciprocal_ranks(
        [phrases.compose_phrases("tensor", weight) for weight in _TENSOR_WEIGHT_GRID]
    )
    gains = reciprocal_ranks - reciprocal_ranks[0]
    lower_bounds = gains.mean(1) - 2 * gains.std(1) / np.sqrt(len(phrases))
    return _TENSOR_WEIGHT_GRID[int(lower_bounds.argmax())]


def _score_methods(
    phrases: _HeldOutPhrases, method_names: Sequence[str], weights: Mapping[str, float]
) -> dict[str, dict[str, float]]:
    # A held-out phrase has no stored vector, so its posterior is the tensor's composition.
    names = list(dict.fromkeys([*method_names, "posterior"]))
    compositions = [
        phrases.compose_phrases("tensor" if name == "posterior" else name, weights.get(name))
        for name in names
    ]
    mean_ranks = phrases.compute_reciprocal_ranks(compositions).mean(1).tolist()
    return {
        name: {"mrr": round(mrr, 4), "cosine": round(phrases.compute_mean_cosine(composed), 4)}
        for name, mrr, composed in zip(names, mean_ranks, compositions, strict=True)
    }


def rank_targets(
    composed: Array, targets: Array, word_vectors: Array, own_word_ids: Array, runtime: Runtime
) -> Array:
    """Rank each row's target among all targets and words, by dot product. Ties count against it.

    Args:
        composed: The queries, shape (m n, dim): one or more for each target, in m blocks.
        targets: Shape (n, dim).
        word_vectors: The candidate words, shape (candidate count, dim).
        own_word_ids: Shape (n, 2): the words that are not candidates for each row.
        runtime: Supplies the threads.

    Returns:
        Shape (m n,), from 1.
    """

    def rank_batch(batch: slice) -> Array:
        target_scores, word_scores = composed[batch] @ targets.T, composed[batch] @ word_vectors.T
        rows = np.arange(len(target_scores))
        target_rows = (batch.start + rows) % len(targets)
        true_scores = target_scores[rows, target_rows][:, None]
        for word_ids in own_word_ids[target_rows].T:
            is_candidate = word_ids < len(word_vectors)
            word_scores[rows[is_candidate], word_ids[is_candidate]] = -np.inf
        ranks: Array = np.count_nonzero(target_scores >= true_scores, 1)
        ranks += np.count_nonzero(word_scores >= true_scores, 1)
        return ranks

    batches = make_batch_slices(len(composed), _RANKING_BATCH_SIZE)
    return np.concatenate(runtime.executor.map_items(rank_batch, batches))


def tune_prior(composed: Array, half_vectors: Array, half_weights: Array) -> Prior:
    """Find the k whose posterior from one half of the passages best predicts the other half.

    The noise is estimated from the distance between the halves.

    Args:
        composed: Unit composed vectors, shape (n, dim).
        half_vectors: The observed vector of each half, shape (n, 2, dim).
        half_weights: Their context weights, shape (n, 2).
    """
    has_both_halves = half_weights.min(1) > 0
    if not has_both_halves.any():
        return UNTUNED_PRIOR
    composed = composed[has_both_halves]
    half_vectors, half_weights = half_vectors[has_both_halves], half_weights[has_both_halves]

    def sum_cosines(prior_weight: float) -> float:
        total = 0.0
        for half in (0, 1):
            posterior = compute_posterior(
                half_vectors[:, half], composed, half_weights[:, half], prior_weight
            )
            targets = normalize_rows(half_vectors[:, 1 - half])
            total += float(np.sum(normalize_rows(posterior.vectors) * targets, dtype=np.float64))
        return total

    squared_distances = np.square(half_vectors[:, 0] - half_vectors[:, 1]).sum(1)
    noise = np.median(squared_distances / (1 / half_weights).sum(1))
    return Prior(float(round(max(_PRIOR_WEIGHT_GRID, key=sum_cosines))), round(float(noise), 4))
