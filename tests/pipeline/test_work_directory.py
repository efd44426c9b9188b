"""The work directory: damage, sharing between models, obsolete text, and `clean`."""

import shutil

import pytest
from support import (
    find_files_containing,
    flip_bit,
    list_computed_stages,
    make_planted_conllu,
    make_planted_texts,
    read_directory,
)

import synwalk

SECRET = b"zeppelin"  # occurs once in the planted treebank
OPTIONS = {"parser": "none", "dim": 8, "epochs": 1}


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "a.conllu").write_text(make_planted_conllu(80))
    return tmp_path / "a.conllu"


@pytest.mark.parametrize("pattern", ["*.npy", "values.json", "done"])
@pytest.mark.parametrize("damage", ["flip", "truncate", "delete"])
def test_damaged_results_are_recomputed(corpus, tmp_path, pattern, damage):
    stages = list_computed_stages(corpus, tmp_path / "m", **OPTIONS)
    expected = read_directory(tmp_path / "m")
    for path in (tmp_path / "m.work").rglob(pattern):
        if damage == "flip":
            flip_bit(path, -2)
        elif damage == "truncate":
            path.write_bytes(path.read_bytes()[:-3])
        else:
            path.unlink()
    recomputed_stages = list_computed_stages(corpus, tmp_path / "m", **OPTIONS)
    assert {"Reading", "Vocabulary", "Word vectors"} <= set(recomputed_stages) <= set(stages)
    assert read_directory(tmp_path / "m") == expected


def test_only_the_damaged_stage_is_recomputed(corpus, tmp_path):
    synwalk.train(corpus, tmp_path / "m", **OPTIONS)
    flip_bit(next((tmp_path / "m.work/word-vectors").rglob("vectors.npy")), -2)
    assert list_computed_stages(corpus, tmp_path / "m", **OPTIONS) == ["Word vectors"]


def test_a_query_refuses_damaged_tokens(corpus, tmp_path):
    synwalk.train(corpus, tmp_path / "m", **OPTIONS)
    flip_bit(next((tmp_path / "m.work/tokens").rglob("tokens.npy")), -4)
    with pytest.raises(synwalk.ModelError, match=r"tokens\.npy is damaged"):
        synwalk.Usage(tmp_path / "m").examples("boat")


def test_models_that_share_a_work_directory_keep_their_own_fields(tmp_path):
    work = tmp_path / "work"
    for field in ("party", "year"):
        rows = [{"text": text, field: "x"} for text in make_planted_texts(40)]
        synwalk.train(rows, tmp_path / field, work=work, **OPTIONS)
    for field in ("party", "year"):
        assert synwalk.Usage(tmp_path / field, work).fields == [field]
    with pytest.raises(synwalk.ModelError, match="several corpora"):
        synwalk.Usage((tmp_path / "party").rename(tmp_path / "moved"), work)


def test_retraining_deletes_the_text_of_a_removed_document(tmp_path):
    texts = make_planted_texts(40)
    synwalk.train([*texts, "A zeppelin."], tmp_path / "m", **OPTIONS)
    synwalk.Usage(tmp_path / "m").examples("boat")
    assert find_files_containing(tmp_path, SECRET)
    synwalk.train(texts, tmp_path / "m", **OPTIONS)
    assert not find_files_containing(tmp_path, SECRET)


def test_a_directory_that_is_no_work_directory_is_never_written_to(corpus, tmp_path):
    before = read_directory(tmp_path)
    with pytest.raises(synwalk.OptionError, match="not a synwalk work directory"):
        synwalk.train(corpus, tmp_path / "m", work=tmp_path)
    with pytest.raises(synwalk.OptionError, match="not a synwalk work directory"):
        synwalk.clean(tmp_path / "m", work=tmp_path)
    assert read_directory(tmp_path) == before


def test_clean_keeps_the_model_and_the_users_files(corpus, tmp_path):
    synwalk.train(corpus, tmp_path / "m", **OPTIONS)
    model_files, work = read_directory(tmp_path / "m"), tmp_path / "m.work"
    hexadecimal_name = "0123456789abcdef01234567"
    user_paths = {"empty", "runs", f"runs/{hexadecimal_name}", f"runs/{hexadecimal_name}/done"}
    for name in sorted(user_paths):
        (work / name).mkdir()
    (work / "tokens/.DS_Store").write_bytes(b"\0")
    assert synwalk.clean(tmp_path / "m") > 10_000
    remaining_paths = {path.relative_to(work).as_posix() for path in work.rglob("*")}
    assert remaining_paths == user_paths | {"synwalk.work"}
    assert read_directory(tmp_path / "m") == model_files


@pytest.mark.parametrize(
    "case", ["default", "moved", "elsewhere", "moved from elsewhere", "itself"]
)
def test_clean_finds_the_work_directory(cli, corpus, tmp_path, case):
    root = tmp_path / "outputs"
    work = root / ("elsewhere" if "elsewhere" in case else "m.work")
    argument = synwalk.train(corpus, root / "m", work=work, **OPTIONS).path
    if "moved" in case:
        argument = argument.rename(root / "renamed")
    assert find_files_containing(root, SECRET)
    assert cli("clean", work if case == "itself" else argument)[0] == 0
    assert not work.exists()
    assert synwalk.clean(argument) == 0


@pytest.mark.parametrize("case", ["copied model", "moved work directory", "no model"])
def test_clean_is_an_error_if_the_text_may_remain(corpus, tmp_path, case):
    argument = synwalk.train(corpus, tmp_path / "m", seed=len(case), **OPTIONS).path
    if case == "copied model":
        argument = shutil.copytree(argument, tmp_path / "copy")
    elif case == "moved work directory":
        (tmp_path / "m.work").rename(tmp_path / "archive")
    else:
        argument = tmp_path / "absent"
    with pytest.raises(synwalk.OptionError, match=r"no work directory|no such directory"):
        synwalk.clean(argument)


def test_clean_deletes_a_released_work_directory(tmp_path):
    record = tmp_path / "m.work/tokens/0123456789abcdef01234567/000000"
    record.mkdir(parents=True)
    (record / "values.json").write_bytes(SECRET)
    (tmp_path / "m.work/synwalk.work").touch()
    assert synwalk.clean(tmp_path / "m") == len(SECRET)
    assert not list(tmp_path.iterdir())
