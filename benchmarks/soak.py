"""Interrupt training at random times, and compare each resumed model with an uninterrupted one.

State is saved after every epoch here, however short, so that kills also land in those writes.
"""

import argparse
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from common import run_process

PROGRAM = (
    "from synwalk.optim import checkpoints; checkpoints.CHECKPOINT_INTERVAL_SECONDS = 0;"
    "from synwalk.cli.main import run_program; run_program()"
)


def read_directory(directory: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def train_with_interruptions(
    command: Sequence[object], run_seconds: float, rng: random.Random
) -> list[str]:
    """Restart `command` until it ends by itself. Return the last stage before each interruption."""
    stages = []
    while True:
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        try:
            log = process.communicate(timeout=rng.uniform(0.1, 0.5) * run_seconds)[1]
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGKILL if rng.random() < 0.8 else signal.SIGINT)
            last_line = (process.communicate()[1].splitlines() or ["Starting"])[-1]
            stages.append(last_line.partition(":")[0][:30])
            continue
        if process.returncode:
            sys.exit(f"The resumed run failed:\n{log}")
        return stages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--kills", type=int, default=50)
    options, train_arguments = parser.parse_known_args()
    rng, interruptions, model_count = random.Random(0), Counter(), 0
    with tempfile.TemporaryDirectory() as directory:
        command = [sys.executable, "-c", PROGRAM, "train", options.corpus, *train_arguments, "-o"]
        reference, output = Path(directory, "reference"), Path(directory, "resumed", "model")
        run_seconds = run_process([*command, reference]).seconds
        while interruptions.total() < options.kills:
            shutil.rmtree(output.parent, ignore_errors=True)
            interruptions.update(train_with_interruptions([*command, output], run_seconds, rng))
            if read_directory(output) != read_directory(reference):
                sys.exit("The resumed model differs from the uninterrupted one.")
            model_count += 1
    print(f"{interruptions.total()} interruptions; all {model_count} models are identical.")
    print("The last stage reported before each interruption:", dict(interruptions))


if __name__ == "__main__":
    main()
