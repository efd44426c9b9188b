"""Models in other processes and threads."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from support import read_directory

import synwalk


def test_a_spawned_process_trains_answers_and_fails_as_this_one_does(treebank, tmp_path):
    """Windows and macOS start processes this way."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        child_model = pool.submit(synwalk.train, treebank, tmp_path / "a").result()
        model = synwalk.train(treebank, tmp_path / "b")
        assert read_directory(tmp_path / "a") == read_directory(tmp_path / "b")
        answer = pool.submit(model.similar, "salty boat").result()
        assert answer == child_model.similar("salty boat") == model.similar("salty boat")
        with pytest.raises(synwalk.QueryError, match="xyzzy"):
            pool.submit(model.embed, "xyzzy", unknown="error").result()


def test_queries_from_many_threads(model_path):
    def run_query(model, index):
        method = model.methods[index % len(model.methods)]
        return model.similar(
            "the judge hears the trial", answers="both", method=method, unknown="skip"
        )

    shared = synwalk.load(model_path)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(run_query, [shared] * 40, range(40)))
    assert results == [run_query(synwalk.load(model_path), index) for index in range(40)]
