"""Correlation of a model's cosines and literalness with ratings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

from synwalk.evaluation.datasets.records import LiteralnessRatings, Ratings
from synwalk.evaluation.options import EmbeddingOptions
from synwalk.evaluation.results import Score
from synwalk.evaluation.statistics import estimate_correlation
from synwalk.query.model import Model
from synwalk.utils.linalg import compute_row_dots, normalize_rows


def select_covered_ratings(model: Model, ratings: Ratings) -> Ratings:
    """Return the rows whose words are all in the model's vocabulary."""
    texts = {text for pair in ratings.rows for text in (pair.first, pair.second)}
    covered_texts = {text for text in texts if model.coverage(text) == 1}
    is_covered = [covered_texts.issuperset((pair.first, pair.second)) for pair in ratings.rows]
    return replace(
        ratings,
        rows=list(compress(ratings.rows, is_covered)),
        raters=list(compress(ratings.raters, is_covered)),
    )


def score_ratings(
    model: Model, name: str, ratings: Ratings, options: EmbeddingOptions
) -> Iterator[Score]:
    """Yield the correlation of cosines with ratings, for each of the data set's measures.

    Sentence pairs are all scored, as are term pairs if `options.unknown` is set. A text with no
    vector then has a cosine of 0.
    """
    options = replace(options, relation=ratings.relation)
    if ratings.has_sentences:
        options = replace(options, unknown=options.unknown or "infer")
    pairs = ratings.rows if options.unknown else select_covered_ratings(model, ratings).rows
    first_vectors = normalize_rows(options.embed_texts(model, [pair.first for pair in pairs]))
    second_vectors = normalize_rows(options.embed_texts(model, [pair.second for pair in pairs]))
    cosines = compute_row_dots(first_vectors, second_vectors)
    items = [(pair.first, pair.second) for pair in pairs]
    for measure in ratings.measures:
        value, low, high = estimate_correlation(
            measure, cosines, [pair.rating for pair in pairs], items
        )
        yield Score(name, measure, value, len(pairs), len(ratings.rows), low, high)


def score_literalness(model: Model, name: str, dataset: LiteralnessRatings) -> Score:
    """Return Spearman's correlation over the compounds that have an observed vector."""
    predictions, ratings, compounds = [], [], []
    for compound, rating in dataset.rows:
        phrases = model.explain(compound)[:1] if model.coverage(compound) == 1 else []
        if phrases and phrases[0].literalness is not None:
            predictions.append(phrases[0].literalness)
            ratings.append(rating)
            compounds.append(compound)
    value, low, high = estimate_correlation("spearman", predictions, ratings, compounds)
    return Score(name, "spearman", value, len(compounds), len(dataset.rows), low, high)
