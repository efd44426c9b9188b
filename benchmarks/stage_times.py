"""The wall time of each stage of a default run, in a process of its own.

stage_times.py OUTPUT CORE_COUNT DEVICE FILE...
"""

import json
import lzma
import os
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from common import run_process

import synwalk

DIM = 300
TOTAL = "Whole process"


def measure_stages(
    files: Sequence[Path], output: Path, core_count: int, device: str = "cpu"
) -> dict[str, float]:
    """Train on the first `core_count` available cores, and return the seconds of each stage."""
    process = run_process(
        [sys.executable, "-W", "ignore", __file__, output, core_count, device, *files]
    )
    shutil.rmtree(f"{output}.work")
    seconds = json.loads(process.output.splitlines()[-1])
    return seconds | {
        "Outside stages": process.seconds - sum(seconds.values()),
        TOTAL: process.seconds,
    }


def compile_kernels(file: Path, directory: Path, device: str = "cpu") -> None:
    """Fill Numba's cache by training on the beginning of the xz-compressed `file`."""
    with lzma.open(file, "rt", encoding="utf-8") as text:
        (directory / "sample.txt").write_text(text.read(2_000_000), encoding="utf-8")
    measure_stages([directory / "sample.txt"], directory / "sample", 2, device)


def print_stage_table(runs: Mapping[str, Mapping[str, float]]) -> None:
    """Print each stage's seconds in each run, and its speed-up over the first run."""
    baseline = next(iter(runs.values()))
    print("stage", *runs, sep=" | ")
    for stage, baseline_seconds in baseline.items():
        times = [seconds.get(stage, float("nan")) for seconds in runs.values()]
        print(
            stage,
            *(f"{t:.2f} s ({baseline_seconds / t:.1f})" for t in times),
            sep=" | ",
            flush=True,
        )


def main() -> None:
    output, core_count, device, *files = sys.argv[1:]
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(core_count)])
    start_times: dict[str, float] = {}
    seconds: dict[str, float] = defaultdict(float)

    def record_event(event: synwalk.Progress) -> None:
        start_times.setdefault(event.stage, time.perf_counter())
        if event.finished:
            group = event.stage.split()[-1]  # one row for all relations
            stage = f"{group.capitalize()}s" if group in ("tensor", "self-check") else event.stage
            seconds[stage] += time.perf_counter() - start_times.pop(event.stage)

    synwalk.train(list(map(Path, files)), output, dim=DIM, device=device, progress=record_event)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
