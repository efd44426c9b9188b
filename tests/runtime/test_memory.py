"""The memory limit, and arrays that are backed by files."""

import shutil
import sys
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import make_idiom_conllu, read_directory

import synwalk
from synwalk.cooccurrence import occurrences, pairs
from synwalk.cooccurrence.sparse import get_position_dtype
from synwalk.phrases import pair_observation
from synwalk.runtime import memory
from synwalk.runtime.runtime import Runtime


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / "a.conllu"
    path.write_text(make_idiom_conllu())
    return path


@given(st.lists(st.integers(0, 40), min_size=1), st.integers(1, 30_000))
def test_concatenated_arrays_are_the_same_in_memory_and_on_disk(tmp_path_factory, sizes, limit):
    chunks = [
        (np.arange(3 * size).reshape(size, 3), np.full(size, size, np.int8)) for size in sizes
    ]
    arrays = memory.MemoryBudget(tmp_path_factory.getbasetemp(), limit).concatenate_chunks(chunks)
    for array, parts in zip(arrays, zip(*chunks, strict=True), strict=True):
        np.testing.assert_array_equal(array, np.concatenate(parts), strict=True)


@pytest.mark.parametrize(
    "options",
    [{}, {"words": "pmi-svd"}, {"words": "glove", "tensor_objective": "pmi3", "tensor_epochs": 1}],
)
def test_the_model_does_not_depend_on_the_limit(corpus, tmp_path, monkeypatch, options):
    synwalk.train(corpus, tmp_path / "in-memory", subsample=0.01, **options)
    monkeypatch.setattr(memory, "_DEFAULT_SPILL_BYTES", 0)
    synwalk.train(corpus, tmp_path / "on-disk", subsample=0.01, **options)
    synwalk.train(corpus, tmp_path / "limited", subsample=0.01, memory="500MB", **options)
    expected = read_directory(tmp_path / "in-memory")
    assert read_directory(tmp_path / "on-disk") == read_directory(tmp_path / "limited") == expected


def test_partitions_give_what_one_pass_gives(corpus, tmp_path, monkeypatch):
    expected = synwalk.train(corpus, tmp_path / "a", tensor_objective="counts")
    monkeypatch.setattr(occurrences, "_PARTITION_PAIR_COUNT", 1000)
    monkeypatch.setattr(pairs, "_CHUNK_CELL_COUNT", 1000)
    actual = synwalk.train(corpus, tmp_path / "b", tensor_objective="counts")
    np.testing.assert_equal(
        asdict(actual.data.pair_statistics), asdict(expected.data.pair_statistics)
    )
    np.testing.assert_equal(
        asdict(actual.data.tensors["verb-object"]), asdict(expected.data.tensors["verb-object"])
    )
    texts = expected.phrase_list()[0]
    np.testing.assert_allclose(actual.embed(texts), expected.embed(texts), atol=0.02)


def test_only_the_most_frequent_phrases_are_kept(corpus, tmp_path, monkeypatch):
    def list_pair_evidence(name):
        terms = synwalk.train(corpus, tmp_path / name).data.terms
        return np.sort(terms.evidence[terms.is_canonical_form & (terms.pair_counts > 0)])

    all_counts = list_pair_evidence("all")
    monkeypatch.setattr(pair_observation, "MAX_PHRASE_COUNT", 400)
    expected = all_counts[all_counts > all_counts[-401]]
    assert list_pair_evidence("limited").tolist() == expected.tolist()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a sparse file")
@pytest.mark.parametrize("start", [2**31 + 5, 2**32 + 5])
def test_positions_past_32_bits(tmp_path, start):
    word_ids = np.asarray(np.memmap(tmp_path / "s", np.int32, "w+", shape=start + 9))
    word_ids[start - 1 : start + 5] = -1, 1, 2, 3, 4, -1
    heads, dependents = np.array([[start + 2], [start + 1]], get_position_dtype(word_ids))
    pair = occurrences.PairOccurrences(
        word_ids, np.zeros(1, np.int8), heads, dependents, np.zeros(1), 5
    )
    counts = pairs.count_pair_contexts(pair, 0, 5, Runtime())
    assert (counts.roots.tolist(), counts.others.tolist()) == ([3], [2])
    assert counts.columns.tolist() == [1, 4]
    statistics = pairs.count_pair_statistics(pair, Runtime())
    assert statistics.get_pair_counts(np.array([2]), np.array([3]))[0, 0] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"memory": "100MB"}, "Any run needs"),
        ({"memory": "0.403GB", "dim": 4096}, "79 words of dimension 4096"),
        ({"memory": "401MB", "parser": "spacy:blank:en"}, "A run with spaCy"),
        ({"memory": "401MB", "vectors": "v.txt"}, r"Reading .*v\.txt"),
    ],
)
def test_a_job_over_the_limit_is_refused(corpus, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.txt").write_text(f"boat{' 1' * 1000}\n" * 500)
    with pytest.raises(synwalk.OptionError, match=message):
        synwalk.train(corpus, "m", **options)


def test_a_job_over_the_physical_memory_is_refused():
    with pytest.raises(synwalk.OptionError, match="this computer has"):
        memory.MemoryBudget().check_capacity(10**15, "A job")


def test_a_corpus_that_cannot_fit_on_the_disk_is_refused(corpus, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(synwalk.OptionError, match="are free"):
        synwalk.train(corpus, tmp_path / "m")
