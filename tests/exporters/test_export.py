"""Exports, read back by the tools that they are for."""

import json
import os
import subprocess
import warnings

import numpy as np
import pandas as pd
import pytest
from model2vec import StaticModel
from support import make_planted_texts, read_directory

import synwalk
from synwalk.exporters.table import make_unique_keys

GENSIM_PROGRAM = """
import json, sys
from gensim.models import KeyedVectors
vectors = KeyedVectors.load_word2vec_format(sys.argv[1], **json.loads(sys.argv[2]))
vectors.save_word2vec_format(sys.argv[3], binary=True)
neighbours = {query: [key for key, _ in vectors.most_similar(query)] for query in sys.argv[4:]}
json.dump([vectors.index_to_key, vectors.vectors.tolist(), neighbours], sys.stdout)
"""


@pytest.mark.skipif(
    "GENSIM_PYTHON" not in os.environ, reason="set GENSIM_PYTHON to an interpreter with gensim"
)
@pytest.mark.parametrize(
    ("format", "name", "load_options"),
    [
        ("word2vec", "v.txt", {}),
        ("word2vec-binary", "v.bin.gz", {"binary": True}),
        ("glove", "v", {"no_header": True}),
    ],
)
def test_gensim_gets_the_same_vectors_and_neighbours(
    cli, model, model_path, tmp_path, format, name, load_options
):
    assert cli("export", model_path, tmp_path / name, "--format", format)[0] == 0
    command = [os.environ["GENSIM_PYTHON"], "-c", GENSIM_PROGRAM, tmp_path / name]
    command += [json.dumps(load_options), tmp_path / "saved.bin", "boat", "salty_boat"]
    keys, vectors, neighbours = json.loads(subprocess.check_output(command))
    assert tuple(keys[: len(model)]) == model.words
    np.testing.assert_array_equal(vectors[: len(model)], model.vectors)
    phrase_vector = vectors[keys.index("salty_boat")]
    np.testing.assert_allclose(phrase_vector, model.embed("salty boat"), atol=1e-6)
    for key, actual in neighbours.items():
        expected = model.similar(key.replace("_", " "), answers="both")
        assert actual == [row.text.replace(" ", "_") for row in expected]
    np.testing.assert_array_equal(synwalk.load(tmp_path / "saved.bin").vectors, vectors)


def test_keys_never_collide():
    keys = make_unique_keys(["a b", "a_b", "a__b", "a b_c", "a_b c", "a b", "c"])
    assert keys == ["a___b", "a_b", "a__b", "a_b_c", "a_b__c", "a____b", "c"]


def test_a_word_with_a_space_gets_an_underscore(tmp_path):
    token_lists = [
        [word.replace("boat", "tug boat") for word in text.split()] for text in make_planted_texts()
    ]
    model = synwalk.train(token_lists, tmp_path / "m", dim=8)
    synwalk.export(model, tmp_path / "v.bin")
    exported = synwalk.load(tmp_path / "v.bin")
    np.testing.assert_array_equal(exported.embed("tug_boat"), model.embed("tug boat"))


def test_parquet_has_the_most_frequent_phrases(model, tmp_path):
    assert synwalk.export(model, tmp_path / "p.parquet", rows="phrases", limit=20) == 20
    table = pd.read_parquet(tmp_path / "p.parquet")
    assert table.occurrences.tolist() == [row.occurrences for row in model.phrases(by="count")]
    relations = [relation if isinstance(relation, str) else None for relation in table.relation]
    assert relations == model.phrase_list()[1][:20]
    np.testing.assert_allclose(np.stack(table.vector), model.embed(table.text), atol=1e-6)


def test_the_projector_gets_labels_and_vectors(model, tmp_path):
    synwalk.export(model, tmp_path / "t", "projector", min_count=10)
    labels = pd.read_csv(tmp_path / "t/metadata.tsv", sep="\t")
    assert labels.occurrences.min() == 10
    vectors = np.loadtxt(tmp_path / "t/vectors.tsv")
    np.testing.assert_allclose(vectors, model.embed(labels.label), atol=1e-6)


@pytest.mark.parametrize(("name", "delimiter"), [("v.csv", ","), ("v.tsv.gz", "\t")])
def test_delimited_files_keep_keys_as_text(tmp_path, name, delimiter):
    (tmp_path / "v").write_text('=1+1 1 0.5\n"quoted 2 0\n1,000 3 0\n')
    synwalk.export(tmp_path / "v", tmp_path / name)
    table = pd.read_csv(tmp_path / name, sep=delimiter)
    assert table.text.tolist() == ["'=1+1", '"quoted', "1,000"]
    assert table[["v0", "v1"]].to_numpy().tolist() == [[1, 0.5], [2, 0], [3, 0]]
    synwalk.export(tmp_path / "v", tmp_path / "t", "projector")
    labels = pd.read_csv(tmp_path / "t/metadata.tsv", sep="\t").label
    assert labels.tolist() == ["'=1+1", "'\"quoted", "1,000"]


def test_model2vec_gives_each_word_its_own_vector(tmp_path):
    words = ["e-mail", "at&t", "u.s.", "3.14", "n't", "'s", "l'", "do", "eau", "mail", "e", "[unk]"]
    vectors = np.eye(len(words))
    lines = (
        f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, vectors, strict=True)
    )
    (tmp_path / "v").write_text("".join(lines))
    with pytest.warns(synwalk.Notice, match="only words"):
        synwalk.export(tmp_path / "v", tmp_path / "m", "model2vec")
    exported = StaticModel.from_pretrained(tmp_path / "m")
    np.testing.assert_array_equal(exported.encode(words), vectors)
    text = "Don’t E-mail AT&T's l'eau, xyzzy!"
    expected_words = ["do", "n't", "e-mail", "at&t", "'s", "l'", "eau"]
    expected = vectors[list(map(words.index, expected_words))].mean(0)
    np.testing.assert_allclose(exported.encode([text])[0], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("v.json", {}, r"does not write \.json"),
        ("v", {"threshold": 0.5}, "`threshold` does not apply"),
        ("v", {"format": "model2vec", "rows": "both"}, "only words"),
        ("v", {"min_count": 10**9}, "nothing to export"),
        ("v", {"limit": 0}, "`limit` must be"),
    ],
)
def test_invalid_options_write_nothing(model, tmp_path, name, options, message):
    with pytest.raises(synwalk.OptionError, match=message):
        synwalk.export(model, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:A model2vec directory")
@pytest.mark.parametrize(("name", "format"), [("config.json", "glove"), ("", "model2vec")])
def test_only_an_earlier_export_is_replaced_without_force(cli, model_path, tmp_path, name, format):
    (tmp_path / "config.json").write_text("another model's")
    command = "export", model_path, tmp_path / name, "--format", format
    status, _, err = cli(*command)
    assert (status, "--force" in err) == (2, True)
    assert read_directory(tmp_path) == {"config.json": b"another model's"}
    assert cli(*command, "--force")[0] == 0
    first_export = read_directory(tmp_path)
    assert cli(*command, "--limit", 3)[0] == 0
    assert read_directory(tmp_path) != first_export


def test_an_export_never_replaces_its_model(model, model_path, tmp_path):
    synwalk.export(model, tmp_path / "v.txt")
    with pytest.raises(synwalk.OutputError, match="being exported"):
        synwalk.export(synwalk.load(tmp_path / "v.txt"), tmp_path / "v.txt", limit=1)
    model_files = read_directory(model_path)
    for path in (model_path, *model_path.iterdir()):
        with pytest.raises(synwalk.OutputError, match=r"is a directory|part of a model"):
            synwalk.export(model, path, "glove", force=True)
    assert read_directory(model_path) == model_files


def test_an_export_inside_the_corpus_is_not_trained_on(tmp_path):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    (corpus / "a.txt").write_text("\n\n".join(make_planted_texts(40)))
    model = synwalk.train(corpus, tmp_path / "m", parser="none", dim=8)
    synwalk.export(model, corpus / "vectors.txt")
    synwalk.export(model, corpus / "projector", "projector")
    with warnings.catch_warnings(action="ignore", category=synwalk.Notice):
        retrained = synwalk.train(corpus, tmp_path / "m", parser="none", dim=8)
    assert retrained.metadata.corpus == model.metadata.corpus
