import pytest
from support import make_party_records, make_planted_conllu

import synwalk
from synwalk.cli.main import main
from synwalk.runtime.runtime import open_runtime


@pytest.fixture(scope="session", autouse=True)
def state_directory(tmp_path_factory):
    """Keep the log of work directories out of the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def runtime():
    with open_runtime(2) as runtime:
        yield runtime


@pytest.fixture(scope="session")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "planted.conllu"
    path.write_text(make_planted_conllu(), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def model_path(tmp_path_factory, treebank):
    directory = tmp_path_factory.mktemp("model")
    (directory / "stop.txt").write_text("the\n")
    synwalk.train(
        treebank,
        directory / "m",
        words="randwalk",
        tensor_objective="counts",
        dim=20,
        min_count=3,
        stop_words=directory / "stop.txt",
    )
    return directory / "m"


@pytest.fixture(scope="session")
def model(model_path):
    return synwalk.load(model_path)


@pytest.fixture(scope="session")
def parties(tmp_path_factory):
    """A model of `make_party_records`."""
    directory = tmp_path_factory.mktemp("parties")
    synwalk.train(make_party_records(), directory / "m", dim=20)
    return directory / "m"


@pytest.fixture
def cli(capsys):
    """Run the command line. Return its exit status, standard output and standard error."""

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main(list(map(str, arguments)))
        return exit_info.value.code or 0, *capsys.readouterr()

    return run_command
