"""Accuracy on analogy questions."""

from collections.abc import Sequence
from itertools import chain, compress

from synwalk.evaluation.datasets.records import AnalogyQuestion
from synwalk.evaluation.options import EmbeddingOptions
from synwalk.evaluation.results import Score
from synwalk.query.model import Model


def score_analogies(
    model: Model, name: str, questions: list[AnalogyQuestion], options: EmbeddingOptions, rule: str
) -> Score:
    """Return the fraction of questions whose top answer is the expected word.

    With `options.unknown` set, all questions are scored, and unanswerable ones count as wrong.
    """
    terms = sorted(set(chain.from_iterable(questions)))
    if options.unknown is None:
        embeddable_terms = {term for term in terms if model.coverage(term) == 1}
    else:
        embeddable_terms = set(compress(terms, options.embed_texts(model, terms).any(axis=1)))
    answerable = [
        question
        for question in questions
        if embeddable_terms.issuperset(question) and question.answer in model
    ]
    predictions = model.analogy(
        [question.a for question in answerable],
        [question.b for question in answerable],
        [question.c for question in answerable],
        1,
        rule=rule,
        method=options.method,
        unknown="skip" if options.unknown == "zero" else options.unknown,  # no term is zero here
    )
    correct_count = sum(
        [neighbour.text for neighbour in neighbours] == model.split(question.answer)
        for neighbours, question in zip(predictions, answerable, strict=True)
    )
    scored_count = len(answerable if options.unknown is None else questions)
    accuracy = correct_count / scored_count if scored_count else None
    return Score(name, "accuracy", accuracy, scored_count, len(questions))


def pool_accuracies(name: str, scores: Sequence[Score]) -> Score:
    """Return the accuracy over all questions of several sections or files."""
    covered_count = sum(score.covered for score in scores)
    correct_count = sum((score.score or 0) * score.covered for score in scores)
    accuracy = correct_count / covered_count if covered_count else None
    return Score(name, "accuracy", accuracy, covered_count, sum(score.total for score in scores))
