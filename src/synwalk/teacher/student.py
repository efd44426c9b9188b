"""The student: word rows in the teacher's space whose sum approximates the teacher's embedding.

Each row starts as the word's own centred embedding, weighted by its frequency. One linear map is
fitted to all texts by ridge regression, and then each row by AdaGrad on the cosine loss.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import vstack

from synwalk.documents.linalg import fit_ridge_map
from synwalk.documents.optimizer import BagOptimizer, make_distillation_batch
from synwalk.documents.trainer import DistillationData
from synwalk.model.document_encoder import build_bags
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array, make_batch_slices
from synwalk.utils.linalg import normalize_rows

_WEIGHT_SMOOTHING = 0.01
_WEIGHT_EXPONENT = 1.5
_RIDGE_PENALTY = 0.1
_EPOCH_COUNT = 4
_BATCH_SIZE = 512
_LEARNING_RATE = 0.3


def centre_embeddings(embeddings: Array) -> Array:
    """Return float32 unit rows, without the mean that texts of one kind share."""
    vectors = embeddings.astype(np.float32)
    vectors -= vectors.sum(axis=0) / (len(vectors) + 1)  # + 1: a single text keeps its direction
    return normalize_rows(vectors)


def fit_student_rows(
    word_embeddings: Array,
    counts: Array,
    samples: Sequence[DistillationData],
    seed: int,
    runtime: Runtime,
) -> Array:
    """Return the (words, teacher dim) float32 rows.

    Args:
        word_embeddings: (words, teacher dim) from `centre_embeddings`.
        counts: (words,) corpus frequencies.
        samples: The training texts, with targets from `centre_embeddings`.
        seed: Orders the texts.
        runtime: Reports progress.
    """
    frequencies = counts / max(counts.sum(), 1)
    weights = (_WEIGHT_SMOOTHING / (_WEIGHT_SMOOTHING + frequencies)) ** _WEIGHT_EXPONENT
    rows = word_embeddings * weights.astype(np.float32)[:, None]
    bags = _stack_bags(samples, len(rows))
    targets = np.concatenate([sample.targets for sample in samples])
    rows = rows @ fit_ridge_map(normalize_rows(bags @ rows), targets, _RIDGE_PENALTY)

    optimizer, rng = BagOptimizer(rows), np.random.default_rng(seed)
    text_order = np.concatenate([rng.permutation(len(targets)) for _ in range(_EPOCH_COUNT)])
    batches = make_batch_slices(len(text_order), _BATCH_SIZE)
    runtime.progress.start_stage(len(batches))
    for step, batch_slice in enumerate(batches):
        text_ids = text_order[batch_slice]
        batch = make_distillation_batch(bags[text_ids], targets[text_ids])
        optimizer.apply_batch(batch, _LEARNING_RATE * (1 - step / len(batches)))
        runtime.progress.report_progress()
    return rows


def _stack_bags(samples: Sequence[DistillationData], word_count: int) -> Any:
    sequences = [sample.sequences for sample in samples]
    return vstack(
        [build_bags(part.word_ids, part.offsets, word_count) for part in sequences], "csr"
    )
