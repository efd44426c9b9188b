"""How training grows with the corpus, under a memory limit, and on Dask. For Linux.

Memory is the process's peak anonymous resident size, sampled every 20 ms.
"""

import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from common import SYNWALK, create_parser, list_wiki_shards, read_memory_bytes
from synthetic_corpus import write_synthetic_corpus

import synwalk
from synwalk.pipeline.work_directory import measure_directory_size

SIZE_OPTIONS = ("--min-count", 50, "--dim", 300, "--rank", 256)
BILLION_TOKEN_FILE_COUNT = 265


def measure_training(label: str, corpus: list[Path], *options: object) -> None:
    """Train once, and print the time and the peak memory of each stage."""
    with tempfile.TemporaryDirectory() as directory:
        model_path = Path(directory, "model")
        command = list(map(str, [*SYNWALK, "train", *corpus, "-o", model_path, *options]))
        start_time, stage_peaks, lines = time.perf_counter(), [0], []
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:

            def sample_memory() -> None:
                while resident_bytes := read_memory_bytes(process.pid, "RssAnon"):
                    stage_peaks[-1] = max(stage_peaks[-1], resident_bytes)
                    time.sleep(0.02)

            sampler = threading.Thread(target=sample_memory)
            sampler.start()
            for line in process.stderr:
                if match := re.match(r"(.*): done in (.*) s", line):
                    lines.append(f"{match[1]}: {match[2]} s, {stage_peaks[-1] / 1e6:.0f} MB")
                    stage_peaks.append(0)
            sampler.join()
        if process.returncode:
            sys.exit(line)
        seconds, model = time.perf_counter() - start_time, synwalk.load(model_path)
        work_bytes = measure_directory_size(Path(f"{model_path}.work"))
        lines.append(
            f"{model.metadata.corpus.token_count:,} tokens, {len(model):,} words, model "
            f"{measure_directory_size(model_path) / 1e6:.0f} MB, work {work_bytes / 1e9:.1f} GB"
        )
    print(
        f"{label}: {seconds:.1f} s, {max(stage_peaks) / 1e6:.0f} MB", *lines, sep="\n  ", flush=True
    )


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--shards", type=int, help="default: all")
    parser.add_argument("--parts", nargs="+", default=["plain", "limit", "dask", "billion"])
    options = parser.parse_args()
    shards = list_wiki_shards(options.data, options.shards)
    if "plain" in options.parts:
        measure_training("No limit", shards, *SIZE_OPTIONS)
    if "limit" in options.parts:
        measure_training("--memory 1GB", shards, *SIZE_OPTIONS, "--memory", "1GB")
    if "dask" in options.parts:
        from distributed import LocalCluster

        addresses = {"host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=2, threads_per_worker=1, **addresses) as cluster:
            measure_training(
                "Dask", shards, *SIZE_OPTIONS, "--scheduler", cluster.scheduler_address
            )
    if "billion" in options.parts:
        with tempfile.TemporaryDirectory() as directory:
            write_synthetic_corpus(shards, Path(directory), BILLION_TOKEN_FILE_COUNT)
            measure_training(
                "A billion tokens", [Path(directory)], "--epochs", 1, "--memory", "4GB"
            )


if __name__ == "__main__":
    main()
