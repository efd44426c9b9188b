"""A real Dask cluster on the loopback interface."""

import socket
import subprocess
import sys

import pytest
from distributed import Client, LocalCluster, get_task_stream
from support import make_idiom_conllu, make_planted_texts, read_directory

import synwalk
from synwalk.cooccurrence import occurrences, pairs
from synwalk.runtime import cluster


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("scale") / "a.conllu"
    path.write_text(make_idiom_conllu())
    return path


@pytest.fixture
def dask(tmp_path):
    """A scheduler's address, and two workers that run in another directory."""
    file, worker_directory = tmp_path / "scheduler.json", tmp_path / "worker_directory"
    worker_directory.mkdir()

    def start_process(*arguments):
        common = "--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard"
        local = "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *arguments, *common, *local]
        return subprocess.Popen(command, cwd=worker_directory, stderr=subprocess.DEVNULL)

    processes = [start_process("scheduler", "--port", "0")]
    processes += [start_process("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with Client(scheduler_file=str(file), timeout=60) as client:
            client.wait_for_workers(2, 60)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_cluster_that_loses_a_worker_gives_the_local_model(dask, tmp_path, monkeypatch):
    (client, processes), options = dask, {"words": "glove", "tensor_objective": "counts", "dim": 10}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(occurrences, "_PARTITION_PAIR_COUNT", 5000)
    monkeypatch.setattr(pairs, "_CHUNK_CELL_COUNT", 5000)
    monkeypatch.setattr(cluster, "MIN_MAPPED_BYTES", 2000)
    (tmp_path / "c").mkdir()
    for index in range(8):
        (tmp_path / f"c/{index}.txt").write_text("\n\n".join(make_planted_texts(800)[index::8]))

    def kill_worker(event):
        if event.stage == "Finding pairs" and event.done:
            processes[0].kill()

    synwalk.train("c", "local", **options)
    with get_task_stream(client) as tasks:
        synwalk.train(
            "c", "remote", scheduler=client.scheduler.address, progress=kill_worker, **options
        )
    assert processes[0].poll() is not None
    assert len(tasks.data) > 30
    assert read_directory(tmp_path / "remote") == read_directory(tmp_path / "local")

    (tmp_path / "c/0.txt").write_bytes(b"caf\xe9")
    with pytest.raises(synwalk.InputError, match=r"0\.txt, line 1"):
        synwalk.train("c", "remote", scheduler=client)
    client.run(exec, "import pathlib; pathlib.Path.exists = lambda _: False")
    with pytest.raises(synwalk.OptionError, match="cannot see the work directory"):
        synwalk.train("c", "remote", scheduler=client)


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_scheduler_that_is_not_there(cli, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_TIMEOUT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        status, _, err = cli("train", corpus, "-o", tmp_path / "m", "--scheduler", address)
    assert (status, f"No Dask scheduler answers at {address}" in err) == (2, True)


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_cluster_object_is_accepted_like_a_client(corpus, tmp_path):
    options = {"parser": "none", "dim": 8, "epochs": 1}
    synwalk.train(corpus, tmp_path / "local", **options)
    with LocalCluster(
        n_workers=1, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as scheduler:
        synwalk.train(corpus, tmp_path / "remote", scheduler=scheduler, **options)
    assert read_directory(tmp_path / "remote") == read_directory(tmp_path / "local")
