"""What all commands share: output formats, errors, and training's report."""

import csv
import inspect
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from synwalk.cli.commands import COMMAND_MODULES, load_command
from synwalk.cli.flags import format_message


def parse_json_lines(output):
    return [json.loads(line) for line in output.splitlines()]


def test_train_reports_on_standard_error(cli, treebank, tmp_path):
    status, out, err = cli("train", treebank, "-o", tmp_path / "m", "--dim", 8, "--epochs", 2)
    assert (status, out) == (0, "")
    assert "Word vectors: epoch 2, mean loss" in err
    assert "Note: The corpus has only" in err
    assert "m.work takes" in err
    assert parse_json_lines(cli("info", tmp_path / "m", "--json")[1])[0]["dim"] == 8
    assert "dim,8\n" in cli("info", tmp_path / "m", "--csv")[1]
    assert "posterior (default)" in err
    assert err[err.index("Self-check") : err.index("Saved")] in cli("info", tmp_path / "m")[1]


def test_pairs_in_each_format(cli, tmp_path):
    (tmp_path / "a.txt").write_text("Hello.\n\nShe bought a red car.")
    assert parse_json_lines(cli("pairs", tmp_path, "--json")[1]) == [
        {"document": 1, "relation": "adjective-noun", "head": "car", "dependent": "red"},
        {"document": 1, "relation": "verb-object", "head": "bought", "dependent": "car"},
    ]
    assert cli("pairs", tmp_path)[1].splitlines()[0] == "1\tadjective-noun\tcar\tred"
    assert cli("pairs", tmp_path, "--csv")[1].splitlines()[:2] == [
        "document,relation,head,dependent",
        "1,adjective-noun,car,red",
    ]


@pytest.mark.parametrize("name", COMMAND_MODULES)
def test_every_command_has_help_and_csv_beside_json(cli, name):
    status, out, _ = cli(name, "--help")
    assert status == 0
    parameters = inspect.signature(load_command(name)).parameters
    assert ("json" in parameters) == ("csv" in parameters) == ("--json" in out)


def test_hostile_keys_stay_text(cli, tmp_path):
    (tmp_path / "v.txt").write_text('a 1 0\n=1+1 1 0.1\n"quoted 1 0.2\nx\x1b[2J 1 0.3\n')
    out = cli("similar", tmp_path / "v.txt", "a", "--csv")[1]
    texts = [row["text"] for row in csv.DictReader(io.StringIO(out))]
    assert texts == ["'=1+1", '"quoted', r"x\x1b[2J"]
    assert r"x\x1b[2J" in cli("similar", tmp_path / "v.txt", "a")[1]
    assert r"no\x1bfile" in cli("info", tmp_path / "no\x1bfile")[2]


def test_parameters_are_shown_as_flags():
    message = '`min_count`, `k`, `parser="none"`, `force=True`, `lowercase=False`, `no_option`'
    assert format_message(message) == (
        "--min-count, -k, --parser none, --force, --keep-case, `no_option`"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("similar {model} boat --method magic", "--method must be one of additive"),
        ("similar {model} boat -k 1 -k 2", "-k can be given only once"),
        ("similar {model} boat --json --csv", "either --json or --csv"),
        ("compare {model} boat --by a --by b", "--by can be given only once"),
        ("info {tmp}", "not a synwalk model"),
        ("info {tmp}/none", "no such model"),
        ("train {tmp}/none -o {tmp}/m", "no such file"),
        ("train {corpus} -o {corpus}/m", "Not a directory"),
        ("train {corpus} -o {tmp}/m --stop-words {tmp}/none", "No such file"),
        ("train {corpus} -o {tmp}/m --parser none --rank 3", "--rank does not apply with --parser"),
        ("pairs {corpus} --parser none", "extracts no pairs"),
    ],
)
def test_invalid_input_gives_one_line_and_status_2(
    cli, model_path, treebank, tmp_path, arguments, message
):
    arguments = arguments.format(model=model_path, tmp=tmp_path, corpus=treebank)
    status, out, err = cli(*arguments.split())
    assert (status, out) == (2, "")
    assert err.count("\n") == 1
    assert message in err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
def test_standard_output_on_a_full_disk_gives_one_line(model_path):
    with Path("/dev/full").open("w") as full_device:
        command = [sys.executable, "-m", "synwalk", "similar", model_path, "boat"]
        result = subprocess.run(command, stdout=full_device, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (2, "Error: output: No space left on device.\n")


def test_a_query_command_imports_no_trainer(model_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "synwalk",
        "similar",
        model_path,
        "salty boat",
    ]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numpy" in modules
    assert not {"numba", "scipy", "torch"} & modules
