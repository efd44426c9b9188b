"""Saving and loading: damage, released formats, and the files that a save may touch."""

import json
import os
import pickle
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from support import find_files_containing, flip_bit, read_directory

import synwalk
from synwalk.model import directory
from synwalk.model.serialization import load_model_data, save_model_data

FIXTURES = Path(__file__).parents[1] / "fixtures"


def train_words(corpus, output, **options):
    return synwalk.train(corpus, output, parser="none", dim=8, epochs=1, **options)


def list_array_files(path):
    return set(json.loads((path / "synwalk.json").read_text())["arrays"].values())


def test_a_model_has_no_rare_word_and_no_local_path(model_path):
    assert find_files_containing(model_path, b"harbour")
    assert not find_files_containing(model_path, b"zeppelin")
    assert not find_files_containing(model_path, str(model_path.parents[1]).encode())


def test_saving_a_loaded_model_gives_the_same_bytes(model_path, tmp_path):
    save_model_data(load_model_data(model_path), tmp_path / "copy")
    assert read_directory(tmp_path / "copy") == read_directory(model_path)


DAMAGE = {
    "flip a data bit": lambda path: flip_bit(path, -6),
    "flip a header bit": lambda path: flip_bit(path, 12),
    "truncate": lambda path: path.write_bytes(path.read_bytes()[:-3]),
    "empty": lambda path: path.write_bytes(b""),
    "delete": Path.unlink,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_any_file_is_an_error(model_path, tmp_path, damage):
    copy = shutil.copytree(model_path, tmp_path / "m")
    for path in sorted(copy.iterdir()):
        original = path.read_bytes()
        DAMAGE[damage](path)
        with pytest.raises(synwalk.ModelError, match=path.name):
            pickle.dumps(synwalk.load(copy))  # pickling reads every array
        path.write_bytes(original)


def test_a_damaged_large_array_is_an_error_before_it_affects_an_answer(
    model_path, tmp_path, monkeypatch
):
    monkeypatch.setattr(directory, "MIN_MAPPED_BYTES", 1000)
    copy = shutil.copytree(model_path, tmp_path / "m")
    (vectors_path,) = copy.glob("vectors.*")
    flip_bit(vectors_path, -6)
    data = load_model_data(copy)
    for _ in range(2):
        with pytest.raises(synwalk.ModelError, match=vectors_path.name):
            data.vectors.sum()
    with pytest.raises(synwalk.ModelError, match=vectors_path.name):
        synwalk.load(copy).similar("boat")


def test_a_newer_format_is_refused(model_path, tmp_path):
    manifest = shutil.copytree(model_path, tmp_path / "m") / "synwalk.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    with pytest.raises(synwalk.ModelError, match=r"format 99.*Upgrade"):
        synwalk.load(tmp_path / "m")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_every_format_gives_its_recorded_answers(version):
    """A released format's fixture is never regenerated."""
    model = synwalk.load(FIXTURES / f"format-{version}")
    expected = json.loads((FIXTURES / f"format-{version}.json").read_text())
    assert (list(model.words), model.info()["version"]) == (expected["words"], version)
    for method, vectors in expected["vectors"].items():
        actual = model.embed(list(vectors), method=method)
        np.testing.assert_allclose(actual, list(vectors.values()), atol=1e-5)
    with pytest.raises(synwalk.UnknownWordError) as error:
        model.embed("zeppelin", unknown="error")  # it occurs once, which format 3 does not reveal
    assert error.value.reason == ("too rare" if version < 3 else "never seen")


def test_a_model_of_format_1_says_what_it_lacks():
    model = synwalk.load(FIXTURES / "format-1")
    words = ["judge", "hears", "trial"]
    np.testing.assert_allclose(model.embed(" ".join(words)), model.embed(words).sum(0), atol=1e-6)
    assert model.explain("steers boat")[0].relation == "verb-object"
    for query in (model.phrases, lambda: model.embed("salty boat", method="posterior")):
        with pytest.raises(synwalk.QueryError, match="Train"):
            query()


@pytest.mark.parametrize(
    "name",
    ["thesis.txt", "synwalk.json", "embeddings.20260101.npy", "vectors.0123456789abcdef.npy"],
)
def test_a_directory_that_is_no_model_is_never_written_to(treebank, tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        np.save(file, np.arange(3))
    before = read_directory(tmp_path)
    for output in (tmp_path, tmp_path / name):
        with pytest.raises(synwalk.ModelError, match="not a synwalk model"):
            train_words(treebank, output)
    assert read_directory(tmp_path) == before


@pytest.mark.parametrize("old_model", ["current", "format-2", "damaged manifest"])
def test_retraining_deletes_the_old_arrays_and_no_other_file(treebank, tmp_path, old_model):
    output = tmp_path / "m"
    if old_model == "format-2":
        shutil.copytree(FIXTURES / "format-2", output)
    else:
        train_words(treebank, output)
    (vectors_path,) = output.glob("vectors.*")
    user_files = {"embeddings.20260101.npy", ".DS_Store", f"backup.{vectors_path.name[8:]}"}
    for name in user_files:
        shutil.copy(vectors_path, output / name)
    if old_model == "damaged manifest":
        (output / "synwalk.json").write_text("")
    train_words(treebank, output, seed=1)
    assert set(read_directory(output)) == list_array_files(output) | user_files | {"synwalk.json"}


def test_a_directory_with_only_system_files_is_empty(treebank, tmp_path):
    for name in ("m/.DS_Store", "m/._notes", "m.work/desktop.ini"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"\0")
    assert "boat" in train_words(treebank, tmp_path / "m")


def test_a_failure_at_any_step_of_saving_leaves_the_old_model(treebank, tmp_path, monkeypatch):
    output = tmp_path / "m"
    old_vectors = train_words(treebank, output).vectors.copy()
    train_words(treebank, tmp_path / "new", seed=1)
    new_data = load_model_data(tmp_path / "new")
    replace_file, failure_count = Path.replace, 0
    while np.array_equal(synwalk.load(output).vectors, old_vectors):
        call_indices = iter(range(100))

        def fail_once(path, target, call_indices=call_indices, failing_index=failure_count):
            if next(call_indices) == failing_index:
                raise KeyboardInterrupt
            return replace_file(path, target)

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", fail_once)
            save_model_data(new_data, output)
        failure_count += 1
    assert failure_count >= 3
    save_model_data(new_data, output)
    assert read_directory(output) == read_directory(tmp_path / "new")


def test_retraining_over_a_loaded_model_obeys_windows_rules(treebank, tmp_path, monkeypatch):
    """Windows refuses to replace or delete a file that is mapped."""
    monkeypatch.setattr(directory, "MIN_MAPPED_BYTES", 0)
    output = tmp_path / "m"
    old_model = train_words(treebank, output)
    old_vectors = old_model.vectors.copy()
    mapped_paths = {output / name for name in list_array_files(output)}
    replace_file, unlink_file = os.replace, os.unlink

    def check_unmapped(path):
        if Path(path) in mapped_paths:
            raise PermissionError(13, "The file is in use by another process", str(path))

    monkeypatch.setattr(os, "replace", lambda a, b: check_unmapped(b) or replace_file(a, b))
    monkeypatch.setattr(os, "unlink", lambda p, **k: check_unmapped(p) or unlink_file(p, **k))
    new_model = train_words(treebank, output, seed=1)
    np.testing.assert_array_equal(old_model.vectors, old_vectors)
    assert not np.array_equal(new_model.vectors, old_vectors)
    assert all(path.exists() for path in mapped_paths)

    mapped_paths.clear()
    train_words(treebank, output, seed=1)
    assert set(read_directory(output)) == list_array_files(output) | {"synwalk.json"}
