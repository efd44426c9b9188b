"""What the benchmarks share: timing, whole processes, and the corpus as peers read it."""

import argparse
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import synwalk
from synwalk.config import TrainingConfig
from synwalk.corpus.shards import Shard
from synwalk.corpus.stream import BOUNDARY_ID, build_word_ids
from synwalk.corpus.vocabulary import Vocabulary
from synwalk.corpus.vocabulary_builder import build_vocabulary
from synwalk.pipeline.cache import CachedResult, StageCache
from synwalk.pipeline.stages.reading import open_corpus, read_corpus
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import make_batch_slices

SYNWALK = [sys.executable, "-m", "synwalk"]
WORD_DATASETS = ("google-analogies", "wordsim353.tab", "SimLex-999.txt")


class Process(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


def create_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the directory that docs/benchmarks.md describes")
    return parser


def list_wiki_shards(data: Path, shard_count: int | None = None) -> list[Path]:
    return sorted((data / "wiki").glob("*.txt.xz"))[:shard_count]


def time_call[T](function: Callable[..., T], *values: Any) -> tuple[float, T]:
    """Return the seconds that the call takes, and its result."""
    start_time = time.perf_counter()
    result = function(*values)
    return time.perf_counter() - start_time, result


def run_process(command: Sequence[object], refusal: int | None = None, **options: Any) -> Any:
    """Run a program, and return a `Process`, or None if its exit status is `refusal`.

    The output is all that it prints, except for a `stdout` that `options` redirects.
    """
    is_redirected = "stdout" in options
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    if is_redirected:
        streams = {"stderr": subprocess.PIPE}
    start_time, peak_bytes = time.perf_counter(), 0
    with subprocess.Popen(list(map(str, command)), text=True, **streams, **options) as process:

        def sample_memory() -> None:  # getrusage would include this process's memory
            nonlocal peak_bytes
            while current_peak := read_memory_bytes(process.pid):
                peak_bytes = current_peak
                time.sleep(0.02)

        threading.Thread(target=sample_memory).start()
        output = (process.stderr if is_redirected else process.stdout).read()
    if process.returncode == refusal:
        return None
    if process.returncode:
        sys.exit(f"{command[0]} failed:\n{output[-2000:]}")
    return Process(time.perf_counter() - start_time, peak_bytes, output)


def read_memory_bytes(process_id: int | str, field: str = "VmHWM") -> int:
    """Return a field of a Linux process's status, by default its peak; 0 once it has ended."""
    with suppress(OSError):
        if match := re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process_id}/status").read_text()):
            return int(match[1]) * 1024
    return 0


def prepare_corpus(
    files: list[Path], config: TrainingConfig, cache: StageCache
) -> tuple[list[CachedResult[Shard]], Vocabulary]:
    """Return the token shards and the vocabulary of `files`."""
    results = read_corpus(open_corpus(files), config, cache)
    shards, normalizer = [result.value for result in results], config.create_normalizer()
    return results, build_vocabulary(shards, normalizer, config.resolve_min_count, cache.runtime)


def write_peer_corpus(
    shards: list[Shard], vocabulary: Vocabulary, runtime: Runtime, directory: Path
) -> None:
    """Write text.txt, with one document of vocabulary words on each line, and vocab.txt."""
    words = vocabulary.unpack_words()
    text_by_id = np.array([f"{word} " for word in words] + ["\n"], object)
    assert text_by_id[BOUNDARY_ID] == "\n"
    word_ids = build_word_ids(shards, vocabulary, runtime)[1:]
    with (directory / "text.txt").open("w", encoding="utf-8") as file:
        for batch in make_batch_slices(len(word_ids), 1 << 20):
            file.write("".join(text_by_id[word_ids[batch]]))
    lines = (f"{word} {count}\n" for word, count in zip(words, vocabulary.counts, strict=True))
    (directory / "vocab.txt").write_text("".join(lines), encoding="utf-8")


def print_ratio(label: str, seconds: float, peer: str, peer_seconds: float) -> None:
    times = f"synwalk {seconds:.2f} s, {peer} {peer_seconds:.2f} s"
    print(f"{label}: {times}, ratio {peer_seconds / seconds:.1f}", flush=True)


def format_word_scores(model: Path, data: Path) -> str:
    """Return Google analogies (3CosAdd, over the whole vocabulary), WordSim-353 and SimLex-999."""
    scores = synwalk.evaluate(model, *(data / "words" / name for name in WORD_DATASETS))
    return ", ".join(
        f"{score.dataset} {score.score:.3f} ({score.coverage:.0%})"
        for score in scores
        if score.dataset in WORD_DATASETS
    )
