"""Classification of labelled texts from their vectors (Frandsen and Ge 2019, section A.1)."""

from collections import Counter
from dataclasses import replace

import numpy as np

from synwalk.errors import InputError
from synwalk.evaluation.datasets.records import LabelledTexts
from synwalk.evaluation.options import EmbeddingOptions
from synwalk.evaluation.results import Score
from synwalk.query.model import Model
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import normalize_rows

_FOLD_COUNT = 5


def score_classification(
    model: Model, name: str, dataset: LabelledTexts, options: EmbeddingOptions
) -> Score:
    """Return the accuracy of logistic regression on unit vectors, with its exact interval.

    Texts with no known word are left out, unless `options.unknown` is set. Without a split, all
    texts are tested by stratified cross-validation.

    Raises:
        InputError: There are too few labels, training texts or test texts.
    """
    from scipy.stats import binomtest

    rows = [
        row
        for row, text in enumerate(dataset.texts)
        if options.unknown or any(map(model.coverage, text.split()))
    ]
    labels = np.array(dataset.labels)[rows]
    is_training = np.array(dataset.splits)[rows] == "train" if dataset.splits else None
    _check_label_counts(name, labels, is_training)
    options = replace(options, unknown=options.unknown or "skip")
    vectors = normalize_rows(options.embed_texts(model, [dataset.texts[row] for row in rows]))
    is_correct = _test_classifier(vectors, labels, is_training)
    low, high = map(float, binomtest(int(is_correct.sum()), len(is_correct)).proportion_ci())
    accuracy = float(is_correct.mean())
    return Score(name, "accuracy", accuracy, len(rows), len(dataset.texts), low, high)


def _check_label_counts(name: str, labels: Array, is_training: Array | None) -> None:
    label_counts = Counter((labels if is_training is None else labels[is_training]).tolist())
    if len(label_counts) < 2 or min(label_counts.values()) < _FOLD_COUNT:
        raise InputError(
            f"{name}: classification needs two or more labels, each with {_FOLD_COUNT} training "
            f"texts that have a known word; found {dict(label_counts.most_common(5))}."
        )
    if is_training is not None and is_training.all():
        raise InputError(f'{name}: no text with a known word has "split" equal to "test".')


def _test_classifier(vectors: Array, labels: Array, is_training: Array | None) -> Array:
    """Return a boolean for each test text: whether its predicted label is correct."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    classifier = LogisticRegression()
    if is_training is None:
        folds = StratifiedKFold(_FOLD_COUNT, shuffle=True, random_state=0)
        return cross_val_predict(classifier, vectors, labels, cv=folds) == labels
    classifier.fit(vectors[is_training], labels[is_training])
    return classifier.predict(vectors[~is_training]) == labels[~is_training]
