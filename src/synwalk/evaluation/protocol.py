"""Frandsen and Ge's phrase-similarity protocol (section 5.3).

The raters are split into three folds. Each method's weight is tuned on one fold, its correlation
with the individual ratings is measured on the other two, and the three results are averaged. All
folds rate the same phrases, so the weights are in effect tuned on the test phrases.
"""

from collections.abc import Iterator

import numpy as np

from synwalk.composition.embedding_table import compute_sif_weights
from synwalk.evaluation.datasets.records import Ratings
from synwalk.evaluation.results import Score
from synwalk.evaluation.similarity import select_covered_ratings
from synwalk.evaluation.statistics import compute_weighted_correlations
from synwalk.query.model import Model
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_row_dots, normalize_rows

_FOLD_COUNT = 3
_BETA_GRID = np.arange(21) / 10  # the root's weight in weighted addition
_ALPHA_GRID = np.arange(11) / 10  # the tensor term's weight
_GAMMA_GRID = np.arange(11) / 20  # the tensor term's weight in sif+tensor


def score_paper_protocol(model: Model, name: str, ratings: Ratings) -> Iterator[Score]:
    """Yield Spearman's and Pearson's correlation for each of the paper's methods.

    Args:
        model: The model to score.
        name: The prefix of each `Score.dataset`.
        ratings: Two-word phrases, with their raters.
    """
    covered = select_covered_ratings(model, ratings)
    row_counts = len(covered.rows), len(ratings.rows)
    raters = sorted(set(covered.raters))
    if len(raters) < _FOLD_COUNT:
        yield Score(name, "spearman", None, *row_counts)
        return
    fold_by_rater = {rater: index % _FOLD_COUNT for index, rater in enumerate(raters)}
    row_folds = np.array([fold_by_rater[rater] for rater in covered.raters])
    is_tuning = row_folds == np.arange(_FOLD_COUNT)[:, None]

    phrases = sorted({phrase for pair in covered.rows for phrase in (pair.first, pair.second)})
    id_by_phrase = {phrase: index for index, phrase in enumerate(phrases)}
    first_ids = [id_by_phrase[pair.first] for pair in covered.rows]
    second_ids = [id_by_phrase[pair.second] for pair in covered.rows]
    rating_values = np.array([pair.rating for pair in covered.rows])
    for method, candidates in _compose_candidates(model, phrases, ratings.relation).items():
        cosines = [
            compute_row_dots(vectors[first_ids], vectors[second_ids])
            for vectors in map(normalize_rows, candidates)
        ]
        for measure in ("spearman", "pearson"):
            test_scores = _correlate_folds(measure, cosines, rating_values, ~is_tuning)
            if method == "weighted2":  # the paper's oracle, which tunes on the test folds
                tuning_scores = test_scores
            else:
                tuning_scores = _correlate_folds(measure, cosines, rating_values, is_tuning)
            best_weights = np.nan_to_num(tuning_scores, nan=-2).argmax(0)
            score = test_scores[best_weights, np.arange(_FOLD_COUNT)].mean()
            value = None if np.isnan(score) else float(score)
            yield Score(f"{name}: {method}", measure, value, *row_counts)


def _correlate_folds(measure: str, cosines: list[Array], ratings: Array, masks: Array) -> Array:
    """Return (weights, folds) correlations, over the rows that each (folds, rows) mask selects."""
    repeats = masks.astype(int)
    return np.array(
        [compute_weighted_correlations(measure, values, ratings, repeats) for values in cosines]
    )


def _compose_candidates(
    model: Model, phrases: list[str], relation: str | None
) -> dict[str, list[Array]]:
    """Return, by method, the (phrases, dim) vectors for each weight of the method's grid."""
    word_ids = np.array([[model.word_id(word) for word in phrase.split()] for phrase in phrases]).T
    others, roots = model.vectors[word_ids]  # the root is the second word
    other_weights, root_weights = compute_sif_weights(model.counts)[word_ids][..., None]
    sif_vectors = root_weights * roots + other_weights * others
    first_component = np.linalg.svd(sif_vectors, full_matrices=False).Vh[0]
    sif_vectors -= np.outer(sif_vectors @ first_component, first_component)

    weighted_sums = [beta * roots + others for beta in _BETA_GRID]
    candidates = {
        "additive": [roots + others],
        "weighted1": weighted_sums,
        "weighted2": weighted_sums,
    }
    if relation in model.relations:
        composed = model.embed(phrases, method="tensor", relation=relation, weight=1)
        terms = composed - roots - others
        candidates["tensor"] = [roots + others + alpha * terms for alpha in _ALPHA_GRID]
        if relation == "adjective-noun":  # the form in the authors' code, unlike their text
            candidates["tensor, 0.6 adjective"] = [
                roots + 0.6 * others + alpha * terms for alpha in _ALPHA_GRID
            ]
    if "sif" in model.methods:
        candidates["sif"] = [sif_vectors]
    if relation in model.relations:
        candidates["sif+tensor"] = [
            sif_vectors + gamma * root_weights * other_weights * terms for gamma in _GAMMA_GRID
        ]
    return candidates
