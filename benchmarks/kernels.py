"""The four costliest kernels of a default run, against this machine's limits, on one core.

The arithmetic limit is BLAS's rate on large matrices. The memory limit is the rate at which a bare
loop sums random rows of a table of the same size.
"""

import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from common import create_parser, list_wiki_shards, time_call

import synwalk
from synwalk.parsing.builtin import CnnPairExtractor
from synwalk.phrases import contexts
from synwalk.runtime.compilation import compile_kernel
from synwalk.runtime.kernels import (
    LANES,
    allocate_padded,
    load_lanes,
    pad_rows,
    prefetch_row,
    store_lanes,
)
from synwalk.runtime.runtime import open_runtime
from synwalk.tensors import regression
from synwalk.words import skipgram

DIM = 300
CONTEXT_LABEL = "sums of contexts"
ACCUMULATE_CONTEXTS = contexts._accumulate_contexts
seconds_by_kernel: Counter[str] = Counter()
multiply_adds_by_kernel: Counter[str] = Counter()


def instrument_kernel(owner: Any, name: str, label: str, count_work: Callable[..., float]) -> Any:
    """Return a patch that totals the time of `owner.name`, and its multiply-adds."""
    kernel = getattr(owner, name)

    def run_kernel(*inputs: Any) -> Any:
        seconds, result = time_call(kernel, *inputs)
        seconds_by_kernel[label] += seconds
        multiply_adds_by_kernel[label] += count_work(*inputs)
        return result

    return patch.object(owner, name, run_kernel)


def count_skipgram_work(_: Any, __: Any, blocks: Any, block_ids: Any, *___: Any) -> float:
    """Each term has one score and two updates."""
    offsets = blocks.offsets
    codes = np.concatenate([blocks.samples[offsets[i] : offsets[i + 1], 1] for i in block_ids])
    return 3 * DIM * np.where(codes < 0, skipgram.NEGATIVES_PER_SAMPLE, 1).sum()


def count_extractor_work(extractor: Any, tokens: Any, *_: Any) -> float:
    return len(tokens) * (extractor.weights.layers.size + extractor.weights.output.size)


def count_tensor_work(_: Any, __: Any, tensor: Any, batch: Any, *___: Any) -> float:
    pair_count = len(batch.root_ids)
    return pair_count * (7 * tensor.out.size + 2 * tensor.linear.size + 2 * pair_count * DIM)


def count_context_work(*inputs: Any) -> float:
    """Count the summed rows, by running the kernel again with every weight 1."""
    word_ids, firsts, lasts, span_weights, starts, ends, vectors, lemma_ids = inputs[:8]
    word_weights, distance_weights, is_contiguous = inputs[8:11]
    totals = np.zeros(len(starts), np.float32)
    ACCUMULATE_CONTEXTS(
        *(word_ids, firsts, lasts, np.ones_like(span_weights), starts, ends),
        *(allocate_padded(len(vectors), 1), lemma_ids),
        *(np.ones_like(word_weights), np.ones_like(distance_weights), is_contiguous),
        *(allocate_padded(len(starts), 1), totals),
    )
    strides = np.maximum(np.ceil((ends - starts) / contexts.MAX_SAMPLED_OCCURRENCES), 1)
    return DIM * np.sum(totals / strides)


@compile_kernel
def sum_rows(table: Any, rows: Any, total: Any) -> None:
    for index in range(len(rows) - 4):
        prefetch_row(table, rows[index + 4])
        for column in range(0, table.shape[1], LANES):
            values = load_lanes(table, rows[index], column)
            store_lanes(total, 0, column, load_lanes(total, 0, column) + values)


def measure_limits(model: synwalk.Model) -> tuple[float, float]:
    """Return BLAS's multiply-adds per second, and the floats per second of `sum_rows`."""
    rng = np.random.default_rng(0)
    matrix, table = rng.random((2048, 2048), np.float32), pad_rows(model.vectors)
    weights = np.sqrt(model.counts * np.minimum(model.counts, 1e-4 * model.counts.sum()))
    rows = rng.choice(len(table), 2_000_000, p=weights / weights.sum())
    with open_runtime(1):
        product_seconds = min(time_call(np.matmul, matrix, matrix)[0] for _ in range(5))
    sum_seconds = min(
        time_call(sum_rows, table, rows, allocate_padded(1, DIM))[0] for _ in range(3)
    )
    return 2048**3 / product_seconds, len(rows) * DIM / sum_seconds


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--shards", type=int, default=3)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as directory,
        instrument_kernel(skipgram, "_train_blocks", "skip-gram's steps", count_skipgram_work),
        instrument_kernel(
            CnnPairExtractor, "predict_arcs", "the pair extractor", count_extractor_work
        ),
        instrument_kernel(
            regression, "compute_loss_gradient", "tensor gradients", count_tensor_work
        ),
        instrument_kernel(contexts, "_accumulate_contexts", CONTEXT_LABEL, count_context_work),
    ):
        corpus = list_wiki_shards(options.data, options.shards)
        model = synwalk.train(corpus, Path(directory, "m"), dim=DIM, threads=1)
        arithmetic_limit, memory_limit = measure_limits(model)

    print(f"Limits: {2e-9 * arithmetic_limit:.0f} GFLOP/s; rows at {4e-9 * memory_limit:.0f} GB/s")
    for label, seconds in seconds_by_kernel.items():
        rate = multiply_adds_by_kernel[label] / seconds
        fraction = f"{rate / arithmetic_limit:.0%} of the arithmetic limit"
        if label == CONTEXT_LABEL:
            fraction = f"{4e-9 * rate:.0f} GB/s, {rate / memory_limit:.0%} of the memory limit"
        print(f"{label}: {seconds:.1f} s, {2e-9 * rate:.0f} GFLOP/s, {fraction}")


if __name__ == "__main__":
    main()
