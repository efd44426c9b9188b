"""Each word model against its peers: whole processes, from a text file to saved vectors.

All get the same dimension, window (5), minimum count and cores, and otherwise their own defaults.
The file has a lower-cased, tokenized article on each line, since the peers do not tokenize. The
model "default" is a whole default run from the raw text, with terms, subwords and documents.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from common import (
    SYNWALK,
    create_parser,
    format_word_scores,
    list_wiki_shards,
    prepare_corpus,
    print_ratio,
    run_process,
    write_peer_corpus,
)

from synwalk.config import TrainingConfig
from synwalk.pipeline.cache import StageCache
from synwalk.runtime.runtime import open_runtime

MIN_COUNT = 10
CORE_COUNT = os.process_cpu_count()
GENSIM_PEERS = {
    "skipgram": {"gensim": "skipgram"},
    "cbow": {"gensim": "cbow"},
    "default": {"gensim": "skipgram", "gensim with Phrases": "phrases"},
}


class PeerResult(NamedTuple):
    name: str
    seconds: float
    vector_file: Path


def run_python_peer(name: str, python: Path, mode: str, directory: Path, dim: int) -> PeerResult:
    script, output = Path(__file__).with_name("peers.py"), directory / "peer.bin"
    command = [python, script, mode, directory / "text.txt", output, dim, MIN_COUNT, CORE_COUNT]
    return PeerResult(name, run_process(command).seconds, output)


def run_stanford_glove(programs: Path, directory: Path, dim: int) -> PeerResult:
    """Use 15 iterations and x_max = 10, as its demo script does."""
    cooccur_options = ["-vocab-file", "vocab.txt", "-window-size", 5, "-memory", 4]
    steps = [
        ("vocab_count", "text.txt", "vocab.txt", ["-min-count", MIN_COUNT]),
        ("cooccur", "text.txt", "counts.bin", cooccur_options),
        ("shuffle", "counts.bin", "shuffled.bin", ["-memory", 4]),
    ]
    seconds = 0.0
    for program, source, target, options in steps:
        with (directory / source).open() as stdin, (directory / target).open("w") as stdout:
            command = [programs / program, "-verbose", 0, *options]
            seconds += run_process(command, stdin=stdin, stdout=stdout, cwd=directory).seconds
    files = ("-input-file", "shuffled.bin", "-vocab-file", "vocab.txt", "-save-file", "glove")
    sizes = ("-vector-size", dim, "-iter", 15, "-x-max", 10, "-threads", CORE_COUNT)
    seconds += run_process([programs / "glove", *files, *sizes], cwd=directory).seconds
    return PeerResult("Stanford", seconds, directory / "glove.txt")


def run_fasttext(program: Path, directory: Path, dim: int) -> PeerResult:
    """Train CBOW without subwords."""
    files = ("-input", directory / "text.txt", "-output", directory / "fasttext")
    sizes = ("-dim", dim, "-minCount", MIN_COUNT, "-thread", CORE_COUNT, "-maxn", 0)
    seconds = run_process(
        [program, "cbow", *files, *sizes, "-verbose", 0], stdout=subprocess.DEVNULL
    ).seconds
    return PeerResult("fastText", seconds, directory / "fasttext.vec")


def run_peers(
    model: str, directory: Path, dim: int, options: argparse.Namespace
) -> Iterator[PeerResult]:
    if options.gensim_python:
        for name, mode in GENSIM_PEERS.get(model, {}).items():
            yield run_python_peer(name, options.gensim_python, mode, directory, dim)
    if model == "pmi-svd":
        yield run_python_peer("SciPy", Path(sys.executable), model, directory, dim)
    if model == "glove" and options.glove:
        yield run_stanford_glove(options.glove.resolve(), directory, dim)
    if model == "cbow" and options.fasttext:
        yield run_fasttext(options.fasttext, directory, dim)


def time_synwalk(model: str, raw_files: list[Path], directory: Path, dim: int) -> float:
    """Train the model "m" in `directory`, and return the seconds that the command took."""
    command = [*SYNWALK, "train", "-o", directory / "m", "--dim", dim, "--min-count", MIN_COUNT]
    if model == "default":
        command += raw_files
    else:
        command += [directory / "text.txt", "--documents", "line", "--parser", "none"]
        command += ["--words", model, *(["--share-forms", 0] if model == "skipgram" else [])]
    seconds = run_process(command).seconds
    shutil.rmtree(directory / "m.work")
    return seconds


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--gensim-python", type=Path, help="an interpreter that has gensim")
    parser.add_argument("--glove", type=Path, help="the directory of GloVe's programs")
    parser.add_argument("--fasttext", type=Path, help="the program")
    parser.add_argument("--models", nargs="+", default=[*GENSIM_PEERS, "glove", "pmi-svd"])
    parser.add_argument("--shards", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--dims", type=int, nargs="+", default=[100, 300])
    options = parser.parse_args()
    for shard_count in options.shards:
        with tempfile.TemporaryDirectory() as name:
            directory, raw_files = Path(name), list_wiki_shards(options.data, shard_count)
            with open_runtime() as runtime:
                cache = StageCache(directory / "text", runtime, None)
                shards, vocabulary = prepare_corpus(raw_files, TrainingConfig(min_count=1), cache)
                write_peer_corpus([shard.value for shard in shards], vocabulary, runtime, directory)
            for model, dim in itertools.product(options.models, options.dims):
                seconds = time_synwalk(model, raw_files, directory, dim)
                label = f"{model}, {shard_count} shard(s), d = {dim}"
                print(
                    f"{label}: {seconds:.1f} s, {format_word_scores(directory / 'm', options.data)}"
                )
                for peer in run_peers(model, directory, dim, options):
                    print_ratio(label, seconds, peer.name, peer.seconds)
                    print(f"  {peer.name}: {format_word_scores(peer.vector_file, options.data)}")


if __name__ == "__main__":
    main()
