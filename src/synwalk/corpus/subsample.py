"""Subsampling of frequent words before windows are formed (Mikolov et al. 2013)."""

import numpy as np

from synwalk.runtime.compilation import compile_no_alloc_kernel
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array

NO_PAIRS_MESSAGE = (
    "Subsampling left no document with two words. Raise `subsample`, or use `subsample=0`."
)
_TOKENS_PER_TASK = 1 << 20


def compute_keep_probabilities(word_counts: Array, threshold: float) -> Array:
    """Return min(1, sqrt(t / f) + t / f) for each word's frequency f and the threshold t.

    A `threshold` of 0 keeps every word.
    """
    if not threshold:
        return np.ones(len(word_counts))
    ratios = threshold * word_counts.sum() / word_counts
    return np.minimum(np.sqrt(ratios) + ratios, 1)


def subsample_words(
    word_ids: Array, keep_probabilities: Array, rng: np.random.Generator, runtime: Runtime
) -> Array:
    """Return the ids that are kept: each word by its probability, and every `BOUNDARY_ID`.

    Args:
        word_ids: (tokens,) int32.
        keep_probabilities: (vocabulary_size,) from `compute_keep_probabilities`.
        rng: Supplies one seed, so the result does not depend on the thread count.
        runtime: Runs the tasks and allocates the result.
    """
    if keep_probabilities.min() == 1:
        return word_ids
    # BOUNDARY_ID is -1, which indexes the appended probability.
    probabilities = np.append(keep_probabilities, 1).astype(np.float32)
    seed = int(rng.integers(2**63))

    def subsample_chunk(start: int) -> tuple[Array]:
        chunk = word_ids[start : start + _TOKENS_PER_TASK]
        draws = np.random.default_rng([seed, start]).random(len(chunk), np.float32)
        kept_ids = np.empty_like(chunk)
        kept_count = _copy_kept_ids(chunk, draws, probabilities, kept_ids)
        return (kept_ids[:kept_count],)

    chunks = runtime.executor.map_lazy(subsample_chunk, range(0, len(word_ids), _TOKENS_PER_TASK))
    return runtime.memory.concatenate_chunks(chunks)[0]


@compile_no_alloc_kernel
def _copy_kept_ids(word_ids: Array, draws: Array, probabilities: Array, kept_ids: Array) -> int:
    kept_count = 0
    for position in range(len(word_ids)):
        kept_ids[kept_count] = word_ids[position]
        kept_count += draws[position] < probabilities[word_ids[position]]
    return kept_count
