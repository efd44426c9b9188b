"""Blend the teacher's estimates into the term vectors and the tensors.

    vector = the direction of  corpus + 2 (1 - observed share) min(1, a / median a)^3 estimate
    a = cos(corpus, estimate)

Both are unit vectors in the joint space. For a sampled term, `estimate` is the sum of its joint
word vectors plus the part of the teacher's embedding that the student's sum misses. For any other
pair, it is composed by a tensor that was fitted to those estimates. A teacher reads most idioms
literally, so its weight falls where it contradicts the corpus.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from synwalk.documents.linalg import fit_ridge_map
from synwalk.model.data import ModelData
from synwalk.model.pair_types import TENSOR_RELATIONS, get_relation_ids, order_by_role
from synwalk.model.tensor import Tensor
from synwalk.model.term_table import TermTable
from synwalk.runtime.runtime import Runtime
from synwalk.tensors.regression import PairExamples, RegressionData
from synwalk.utils.arrays import Array, find_sorted
from synwalk.utils.linalg import compute_row_dots, normalize_rows

_TEACHER_TERM_WEIGHT = 2.0
_TEACHER_TENSOR_WEIGHT = 0.5  # the tensor is applied far from the terms that it was fitted to
_MAP_PENALTY = 0.01
_MIN_MEDIAN_AGREEMENT = 0.1
_REFERENCE_TERM_COUNT = 4000
_VALIDATION_STRIDE = 10
_MAX_VALIDATION_PAIRS = 1000


@dataclass(frozen=True)
class TermTargets:
    """The teacher's estimates of some terms.

    Attributes:
        term_ids: (n,) in ascending order.
        vectors: (n, dim) float32 unit vectors in the joint space.
    """

    term_ids: Array
    vectors: Array


def sample_term_ids(terms: TermTable, sample_size: int, seed: int) -> Array:
    """Draw listed terms and pairs by the square root of their evidence. The ids are sorted."""
    is_eligible = terms.is_listed | (terms.pair_counts > 0)
    candidate_ids = np.flatnonzero(is_eligible)
    priorities = np.random.default_rng(seed).exponential(size=len(candidate_ids))
    priorities /= np.sqrt(np.maximum(terms.evidence[candidate_ids], 1))
    return np.sort(candidate_ids[np.argsort(priorities)[:sample_size]])


def compute_term_targets(
    data: ModelData, student_rows: Array, term_ids: Array, embeddings: Array
) -> TermTargets:
    """Return the estimates of the sampled terms.

    Args:
        data: The model, with joint word vectors.
        student_rows: (words, teacher dim).
        term_ids: (n,) from `sample_term_ids`.
        embeddings: (n, teacher dim): the teacher's centred embeddings of those terms.
    """
    joint_map = fit_ridge_map(
        normalize_rows(student_rows), normalize_rows(data.vectors), _MAP_PENALTY
    )
    teacher_vectors = normalize_rows(embeddings @ joint_map)
    student_sums = normalize_rows(data.terms.sum_word_values(term_ids, student_rows @ joint_map))
    cosines = compute_row_dots(teacher_vectors, student_sums)
    residuals = teacher_vectors - cosines[:, None] * student_sums
    residuals /= max(float(np.median(cosines)), _MIN_MEDIAN_AGREEMENT)
    word_sums = normalize_rows(data.terms.sum_word_values(term_ids, data.vectors))
    return TermTargets(term_ids, normalize_rows(word_sums + residuals))


def select_relation_rows(terms: TermTable, term_ids: Array, relation: str) -> Array:
    """Return the indices into `term_ids` of the pairs in `relation`."""
    relation_ids = get_relation_ids(terms.pair_types[term_ids])
    return np.flatnonzero(relation_ids == TENSOR_RELATIONS.index(relation))


def build_teacher_regression_data(
    terms: TermTable, targets: TermTargets, rows: Array
) -> RegressionData:
    """Split `rows` of `targets`, which are pairs of one relation, for training and validation."""

    def select_examples(selected_rows: Array) -> PairExamples:
        root_ids, other_ids = _get_pair_ids(terms, targets.term_ids[selected_rows])
        return PairExamples(root_ids, other_ids, targets.vectors[selected_rows])

    stride = max(_VALIDATION_STRIDE, len(rows) // _MAX_VALIDATION_PAIRS)
    training_rows = np.delete(rows, slice(None, None, stride))
    weights = np.ones(len(training_rows), np.float32)
    return RegressionData(select_examples(training_rows), weights, select_examples(rows[::stride]))


def blend_term_vectors(
    data: ModelData, targets: TermTargets, tensors: Mapping[str, Tensor], runtime: Runtime
) -> TermTable:
    """Return the terms of `data` with blended vectors of the same lengths.

    Args:
        data: The model, before any blending.
        targets: At least one term.
        tensors: By relation, those that were fitted to `targets`.
        runtime: Supplies the threads and the memory budget, and reports progress.
    """
    terms = data.terms
    reference = slice(None, None, max(len(targets.term_ids) // _REFERENCE_TERM_COUNT, 1))
    reference_vectors = terms.get_vectors(targets.term_ids[reference], data.vectors)
    agreements = compute_row_dots(normalize_rows(reference_vectors), targets.vectors[reference])
    median_agreement = max(float(np.median(agreements)), _MIN_MEDIAN_AGREEMENT)

    def blend_batch(batch: slice) -> Array:
        vectors = normalize_rows(terms.get_vectors(batch, data.vectors))
        estimates = _estimate_terms(data, np.arange(batch.start, batch.stop), targets, tensors)
        ratios = np.clip(compute_row_dots(vectors, estimates) / median_agreement, 0, 1)
        weights = _TEACHER_TERM_WEIGHT * (1 - terms.shares[batch]) * ratios**3
        vectors += weights[:, None] * estimates
        runtime.progress.report_progress(len(vectors))
        return normalize_rows(vectors) * terms.norms[batch, None]

    runtime.progress.start_stage(len(terms))
    return terms.replace_vectors(blend_batch, data.vectors, runtime)


def blend_tensors(corpus_tensor: Tensor, corpus_weight: float, teacher_tensor: Tensor) -> Tensor:
    """Return the tensor whose correction is a weighted sum of both tensors' corrections."""
    corpus_scale, teacher_scale = np.float32(corpus_weight), np.float32(_TEACHER_TENSOR_WEIGHT)
    assert corpus_tensor.linear is not None and teacher_tensor.linear is not None
    corpus_rank = corpus_tensor.rank if corpus_weight else 0
    return Tensor(
        np.hstack([corpus_tensor.root[:, :corpus_rank], teacher_tensor.root]),
        np.hstack([corpus_tensor.other[:, :corpus_rank], teacher_tensor.other]),
        np.vstack(
            [corpus_scale * corpus_tensor.out[:corpus_rank], teacher_scale * teacher_tensor.out]
        ),
        corpus_scale * corpus_tensor.linear + teacher_scale * teacher_tensor.linear,
    )


def _get_pair_ids(terms: TermTable, term_ids: Array) -> tuple[Array, Array]:
    """Return the root and the other word of two-word terms."""
    starts = terms.offsets[term_ids]
    first_ids, second_ids = terms.word_ids[starts], terms.word_ids[starts + 1]
    return order_by_role(first_ids, second_ids, terms.pair_types[term_ids])


def _estimate_terms(
    data: ModelData, term_ids: Array, targets: TermTargets, tensors: Mapping[str, Tensor]
) -> Array:
    """Return (n, dim) unit estimates; zero for a term that has neither embedding nor tensor."""
    estimates = np.zeros((len(term_ids), data.vectors.shape[1]), np.float32)
    for relation, tensor in tensors.items():
        rows = select_relation_rows(data.terms, term_ids, relation)
        root_ids, other_ids = _get_pair_ids(data.terms, term_ids[rows])
        corrections = tensor.compute_corrections(data.vectors, root_ids, other_ids)
        estimates[rows] = data.vectors[root_ids] + data.vectors[other_ids] + corrections
    target_rows = find_sorted(targets.term_ids, term_ids)
    estimates[target_rows >= 0] = targets.vectors[target_rows[target_rows >= 0]]
    return normalize_rows(estimates)
