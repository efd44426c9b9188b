import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from support import TOPIC_OF, make_planted_texts, read_directory

import synwalk
from synwalk.subwords.inference import VectorInferrer
from synwalk.utils.linalg import normalize_rows

# Each name occurs ten times, in one topic's documents, and shares no n-gram with another word.
RARE_TOPICS = {"qzx": "sea", "jjv": "farm", "kwq": "court"}
OPTIONS = {"parser": "none", "min_count": 20, "dim": 15, "epochs": 10}


def make_texts():
    texts, remaining_counts = make_planted_texts(), dict.fromkeys(RARE_TOPICS, 10)
    rare_words = {topic: word for word, topic in RARE_TOPICS.items()}
    for index, text in enumerate(texts):
        word = rare_words[TOPIC_OF[max(TOPIC_OF, key=text.split().count)]]
        if index % 3 == 0 and remaining_counts[word]:
            texts[index] = text.replace(" the ", f" the {word} ", 1)
            remaining_counts[word] -= 1
    return [*texts, "The zeppelin sails."]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return synwalk.train(make_texts(), tmp_path_factory.mktemp("subwords") / "m", **OPTIONS)


@pytest.fixture(scope="module")
def inferrer(model):
    return VectorInferrer(model.data, model.words)


def find_nearest_words(model, vectors):
    word_ids = (vectors @ normalize_rows(model.data.vectors).T).argmax(1)
    return [model.words[word_id] for word_id in word_ids]


def test_rare_words_are_placed_by_their_contexts(model, inferrer):
    inferred = inferrer.infer_vectors(list(RARE_TOPICS))
    assert (inferred.sources, inferred.counts) == (["rare word"] * 3, [10] * 3)
    topics = [TOPIC_OF[word] for word in find_nearest_words(model, inferred.vectors)]
    assert topics == list(RARE_TOPICS.values())


def test_unseen_words_are_placed_by_their_subwords(model, inferrer):
    inferred = inferrer.infer_vectors(["sailboats", "ploughman", "lawyering"])
    assert (inferred.sources, inferred.counts) == (["subwords"] * 3, [None] * 3)
    topics = [TOPIC_OF[word] for word in find_nearest_words(model, inferred.vectors)]
    assert topics == ["sea", "farm", "court"]
    word_norms = np.linalg.norm(model.data.vectors, axis=1)
    norms = np.linalg.norm(inferred.vectors, axis=1)
    assert np.all((word_norms.min() <= norms) & (norms <= word_norms.max()))


def test_misspellings_take_the_vector_of_the_correct_word(model, inferrer):
    inferred = inferrer.infer_vectors(["verdcit", "harbor"])
    assert (inferred.sources, inferred.spellings) == (["spelling"] * 2, ["verdict", "harbour"])
    expected = model.data.vectors[[model.words.index(word) for word in inferred.spellings]]
    np.testing.assert_array_equal(inferred.vectors, expected)


def test_word_in_an_unknown_script_has_no_vector(inferrer):
    inferred = inferrer.infer_vectors(["经济"])
    assert inferred.sources == [None]
    assert not inferred.vectors.any()


def test_results_do_not_depend_on_the_batch(inferrer):
    words = ["qzx", "sailboats", "verdcit", "经济", "x", "ploughman"]
    expected = [inferrer.infer_vectors([word]).vectors[0] for word in words]
    np.testing.assert_allclose(inferrer.infer_vectors(words * 50).vectors, expected * 50, atol=1e-5)
    assert inferrer.infer_vectors([]).vectors.shape == (0, 15)


def test_rare_counts_omit_words_that_occur_once(inferrer):
    counts = [inferrer.get_rare_count(word) for word in ("qzx", "zeppelin", "never")]
    assert counts == [10, None, None]


def test_model_without_a_table_has_only_spellings(model):
    inferrer = VectorInferrer(replace(model.data, subwords=None), model.words)
    inferred = inferrer.infer_vectors(["qzx", "verdcit", "sailboats"])
    assert (inferred.sources, inferred.counts) == ([None, "spelling", None], [10, None, None])


def test_table_does_not_depend_on_threads_or_memory(model, tmp_path):
    synwalk.train(make_texts(), tmp_path / "m", threads=1, memory="500MB", **OPTIONS)
    assert read_directory(tmp_path / "m") == read_directory(model.path)


def test_inference_does_not_import_numba(model):
    program = (
        "import sys, synwalk; from synwalk.subwords.inference import VectorInferrer\n"
        "model = synwalk.load(sys.argv[1])\n"
        "print(VectorInferrer(model.data, model.words).infer_vectors(['qzx', 'boaty']).sources)\n"
        "print('numba' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program, model.path], text=True)
    assert output.splitlines() == ["['rare word', 'spelling']", "False"]
