"""Word-word counts against GloVe's `cooccur`, and RAND-WALK against its authors' `randwalk`."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import (
    create_parser,
    list_wiki_shards,
    prepare_corpus,
    print_ratio,
    run_process,
    time_call,
    write_peer_corpus,
)

from synwalk.config import TrainingConfig
from synwalk.cooccurrence.sparse import CsrCounts
from synwalk.cooccurrence.words import count_word_cooccurrences
from synwalk.corpus.stream import build_word_ids
from synwalk.pipeline.cache import StageCache
from synwalk.runtime.runtime import Runtime, open_runtime
from synwalk.utils.arrays import Array
from synwalk.words.randwalk import RandWalkTrainer

PEER_RECORD_DTYPE = np.dtype([("row", "i4"), ("column", "i4"), ("value", "f8")])  # ids from 1
DIM = 300
WINDOW = 5
LOSS_SAMPLE_SIZE = 3_000_000


def are_counts_equal(counts: CsrCounts, peer_records: Array) -> bool:
    vocabulary_size = len(counts.offsets) - 1
    rows = np.repeat(np.arange(vocabulary_size), np.diff(counts.offsets))
    keys = rows * vocabulary_size + counts.columns
    order = np.argsort(keys)
    triangle = peer_records[peer_records["column"] <= peer_records["row"]]
    peer_keys = (triangle["row"].astype(np.int64) - 1) * vocabulary_size + triangle["column"] - 1
    has_same_cells = np.array_equal(keys[order], peer_keys)
    return has_same_cells and np.array_equal(counts.values[order], triangle["value"])


def compute_mean_loss(vectors: Array, records: Array) -> float:
    """Return the weighted mean squared error, with the best constant C for these `vectors`."""
    squared_norms = [
        np.square(vectors[batch["row"] - 1] + vectors[batch["column"] - 1]).sum(1)
        for batch in np.array_split(records, len(records) // 10_000 + 1)
    ]
    residuals = np.log(records["value"]) - np.concatenate(squared_norms)
    weights = np.minimum(records["value"] / 100, 1) ** 0.75
    return float(np.cov(residuals, aweights=weights, ddof=0))


def time_glove_program(program: Path, source: Path, target: Path, *options: object) -> float:
    with source.open() as stdin, target.open("w") as stdout:
        command = [program.resolve(), "-verbose", 0, "-memory", 8, *options]
        return run_process(command, stdin=stdin, stdout=stdout, cwd=source.parent).seconds


def compare_training(
    counts: CsrCounts, directory: Path, options: argparse.Namespace, runtime: Runtime
) -> None:
    """Train for more and more epochs, until the loss is as low as the peer's."""
    shuffled_path = directory / "shuffled.bin"
    time_glove_program(options.glove / "shuffle", directory / "counts.bin", shuffled_path)
    sample = np.fromfile(shuffled_path, PEER_RECORD_DTYPE, LOSS_SAMPLE_SIZE)
    command = [options.randwalk.resolve(), "-input-file", shuffled_path, "-save-file", "peer"]
    command += ["-vocab-file", "vocab.txt", "-vector-size", DIM, "-iter", options.iterations]
    command += ["-threads", runtime.executor.thread_count]
    peer_seconds = run_process(command, cwd=directory, stdout=subprocess.DEVNULL).seconds
    peer_vectors = np.fromfile(directory / "peer.bin").reshape(-1, DIM + 1)[:, :DIM]
    peer_loss = compute_mean_loss(peer_vectors, sample)
    print(f"randwalk, {options.iterations} iterations: loss {peer_loss:.4f}")
    trainer = RandWalkTrainer()
    for epochs in (1, 2, 3, 5, 7, 10, 15, 25, 50):
        seconds, result = time_call(
            trainer.fit, counts, trainer.make_settings(DIM, epochs=epochs), runtime
        )
        loss = compute_mean_loss(result.vectors, sample)
        print_ratio(f"{epochs} epoch(s), loss {loss:.4f}", seconds, "randwalk", peer_seconds)
        if loss <= peer_loss:
            break


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--glove", type=Path, required=True, help="the directory of its programs")
    parser.add_argument("--randwalk", type=Path, help="the program; without it, time only counts")
    parser.add_argument("--shards", type=int)
    parser.add_argument("--iterations", type=int, default=25, help="the peer's; 25 is its default")
    options = parser.parse_args()
    config = TrainingConfig.from_overrides({"preset": "paper", "min_count": 50})
    with tempfile.TemporaryDirectory() as name, open_runtime() as runtime:
        directory = Path(name)
        cache = StageCache(directory, runtime, None)
        shard_results, vocabulary = prepare_corpus(
            list_wiki_shards(options.data, options.shards), config, cache
        )
        shards = [result.value for result in shard_results]
        write_peer_corpus(shards, vocabulary, runtime, directory)

        def count_cooccurrences() -> CsrCounts:
            word_ids = build_word_ids(shards, vocabulary, runtime)
            return count_word_cooccurrences(word_ids, len(vocabulary), WINDOW, "flat", runtime)

        seconds, counts = time_call(count_cooccurrences)
        peer_seconds = time_glove_program(
            options.glove / "cooccur",
            directory / "text.txt",
            directory / "counts.bin",
            *("-vocab-file", "vocab.txt", "-window-size", WINDOW, "-distance-weighting", 0),
        )
        print_ratio("Word-word counts", seconds, "cooccur", peer_seconds)
        records = np.fromfile(directory / "counts.bin", PEER_RECORD_DTYPE)
        is_equal = are_counts_equal(counts, records)
        print(f"{len(vocabulary):,} words, {len(records):,} cells, equal: {is_equal}")
        if options.randwalk:
            compare_training(counts, directory, options, runtime)


if __name__ == "__main__":
    main()
