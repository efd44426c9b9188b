"""The stages that distil a teacher into the term vectors and the tensors."""

from dataclasses import replace
from functools import partial

from synwalk.model.data import ModelData
from synwalk.model.tensor import Tensor
from synwalk.model.term_table import TermTable
from synwalk.pipeline.cache import CachedResult
from synwalk.pipeline.context import TrainingContext
from synwalk.pipeline.stages.teacher import TeacherWords, run_embedding_stage
from synwalk.pipeline.stages.tensors import MIN_PAIR_COUNT, run_regression_stage
from synwalk.teacher import samples
from synwalk.teacher.joint_space import compute_corpus_share
from synwalk.teacher.student import centre_embeddings
from synwalk.teacher.terms import (
    TermTargets,
    blend_tensors,
    blend_term_vectors,
    build_teacher_regression_data,
    compute_term_targets,
    sample_term_ids,
    select_relation_rows,
)
from synwalk.teacher.transformer import Teacher
from synwalk.utils.array_files import compute_checksum
from synwalk.utils.arrays import unpack_strings


def run_teacher_term_stages(
    context: TrainingContext, teacher: Teacher, teacher_words: TeacherWords, data: ModelData
) -> ModelData:
    """Return `data`, whose terms and tensors come from the corpus, with the teacher blended in."""
    terms, words = data.terms, unpack_strings(data.packed_words)
    term_ids = sample_term_ids(terms, samples.SAMPLE_SIZES.term_count, context.config.seed)
    if not len(term_ids):
        return data
    texts = [
        " ".join(words[word_id] for word_id in terms.get_word_ids(term_id))
        for term_id in term_ids.tolist()
    ]
    embeddings = run_embedding_stage(context, teacher, "Teacher term embeddings", [texts])
    checksums = [compute_checksum(array) for array in (data.vectors, terms.pair_types, terms.codes)]
    key = f"{teacher_words.model.key} {embeddings.key} {checksums}"
    centred_embeddings = centre_embeddings(embeddings.value[0])
    targets = compute_term_targets(data, teacher_words.student_rows, term_ids, centred_embeddings)

    tensors = _run_tensor_stages(context, data, CachedResult(key, targets))
    teacher_tensors = {relation: result.value for relation, result in tensors.items()}
    blended_terms = context.cache.run_stage(
        "Joint term vectors",
        [key, [result.key for result in tensors.values()]],
        TermTable,
        partial(blend_term_vectors, data, targets, teacher_tensors),
    )
    corpus_share = compute_corpus_share(context.vocabulary.token_count)
    for relation, tensor in teacher_tensors.items():
        data = _blend_relation(data, relation, corpus_share, tensor)
    return replace(data, terms=blended_terms.value)


def _run_tensor_stages(
    context: TrainingContext, data: ModelData, targets: CachedResult[TermTargets]
) -> dict[str, CachedResult[Tensor]]:
    """Fit a tensor to the teacher for each relation that has a checked one and enough pairs."""
    tensors = {}
    for relation in data.metadata.method_weights:
        rows = select_relation_rows(data.terms, targets.value.term_ids, relation)
        if len(rows) >= MIN_PAIR_COUNT:
            tensors[relation] = run_regression_stage(
                context,
                f"{relation.capitalize()} teacher tensor",
                targets.key,
                data.vectors,
                partial(build_teacher_regression_data, data.terms, targets.value, rows),
                len(rows),
            ).whole
    return tensors


def _blend_relation(
    data: ModelData, relation: str, corpus_share: float, teacher_tensor: Tensor
) -> ModelData:
    """Fold the tuned weight into one blended tensor, which then takes a weight of 1."""
    metadata = data.metadata.relations[relation]
    assert metadata.validation and metadata.fit
    weights = metadata.validation.weights
    tensor = blend_tensors(
        data.tensors[relation], corpus_share * weights["posterior"], teacher_tensor
    )
    validation = replace(metadata.validation, weights={**weights, "tensor": 1.0, "posterior": 1.0})
    metadata = replace(metadata, fit=replace(metadata.fit, rank=tensor.rank), validation=validation)
    return replace(
        data,
        metadata=replace(data.metadata, relations={**data.metadata.relations, relation: metadata}),
        tensors={**data.tensors, relation: tensor},
    )
