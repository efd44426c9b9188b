"""The scikit-learn transformer."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags
from support import TOPIC_OF, TOPICS, make_planted_texts

import synwalk
from synwalk.sklearn import Vectorizer


def test_a_grid_search_in_other_processes(model, model_path):
    texts = [
        f"{a} {b}"
        for words in TOPICS.values()
        for a, b in zip(words[0].split(), words[1].split(), strict=False)
    ]
    labels = [TOPIC_OF[text.split()[0]] for text in texts]
    grid = {"vectorizer__model": [model, model_path], "vectorizer__method": [None, "additive"]}
    search = GridSearchCV(
        make_pipeline(Vectorizer(), LogisticRegression()), grid, cv=2, n_jobs=2, error_score="raise"
    )
    assert search.fit(pd.Series(texts), labels).cv_results_["mean_test_score"].tolist() == [1] * 4
    vectors = search.best_estimator_[0].transform(
        pd.Series(["\u4e2d", None, "salty boat", "", "?"])
    )
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([0, 0, 1, 0, 0])


def test_the_vectorizer_trains_a_model_that_outlives_its_directory():
    fitted = Vectorizer(train_options={"dim": 8}).set_output(transform="pandas")
    table = fitted.fit_transform(iter(make_planted_texts(50)))
    assert table.shape == (50, 8)
    assert pickle.loads(pickle.dumps(fitted)).transform(make_planted_texts(50)).equals(table)


def test_a_shuffled_frame_keeps_its_rows_aligned(model):
    texts = ["boat", "judge", "cow", "salty boat"]
    frame = pd.DataFrame({"text": texts, "row": range(4)}).iloc[[2, 0, 3, 1]]
    vectorizer = Vectorizer(model, normalize=False)
    transformer = ColumnTransformer([("v", vectorizer, "text")], remainder="passthrough")
    transformer.set_output(transform="pandas")
    for result in (transformer.fit_transform(frame), transformer.transform(frame)):
        assert result.index.tolist() == result["remainder__row"].tolist() == [2, 0, 3, 1]
        np.testing.assert_allclose(result.iloc[:, :-1], model.embed(frame.text), atol=1e-6)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"method": "magic"}, "`method` must be one of"),
        ({"weight": "high"}, "weight"),
        ({"normalize": "l2"}, "`normalize` must be"),
        ({"train_options": {"dim": 3}}, "does not apply"),
    ],
)
def test_fit_checks_the_parameters(model, parameters, message):
    with pytest.raises(ValueError, match=message):
        Vectorizer(model, **parameters).fit(["boat"])


def test_a_table_is_refused(model):
    with pytest.raises(synwalk.QueryError, match="one column"):
        Vectorizer(model).fit_transform(pd.DataFrame({"text": ["boat"]}))


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_transformers_unfitted",
    ],
)
def test_the_estimator_checks_that_need_no_numeric_input(check):
    assert get_tags(Vectorizer()).input_tags.string
    getattr(estimator_checks, check)("Vectorizer", Vectorizer())
