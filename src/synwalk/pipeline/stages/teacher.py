"""The stages that distil a teacher into the word vectors and the document table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import xxhash

from synwalk.documents.linalg import compute_principal_axes
from synwalk.documents.passages import WordSequences
from synwalk.documents.trainer import DistillationData, DocumentTrainingData, compute_table_width
from synwalk.model.data import ModelData
from synwalk.pipeline.cache import CachedResult
from synwalk.pipeline.context import TrainingContext
from synwalk.pipeline.stages.documents import DocumentPrior
from synwalk.runtime.runtime import Runtime
from synwalk.teacher import samples
from synwalk.teacher.joint_space import (
    centre_corpus_vectors,
    compute_corpus_share,
    join_word_vectors,
)
from synwalk.teacher.senses import adapt_word_senses
from synwalk.teacher.student import centre_embeddings, fit_student_rows
from synwalk.teacher.transformer import Teacher, limit_torch_threads
from synwalk.utils.arrays import (
    Array,
    compute_offsets,
    pack_strings,
    split_by_offsets,
    unpack_strings,
)
from synwalk.utils.linalg import compute_inverse_norms, normalize_rows

_RECORD_TOKENS = 8192  # an interrupted run resumes after its last whole record
_BASE_WORD_EVIDENCE = 1000  # stands for the count of a base model's word that the corpus lacks
_BYTES_PER_ENTRY = 24  # of all embeddings: six float32 copies


@dataclass(frozen=True)
class _Embeddings:
    vectors: Array  # float16


@dataclass(frozen=True)
class _JointWords:
    vectors: Array
    student_rows: Array
    adapted_rows: Array  # with the corpus's own senses


class TeacherWords(NamedTuple):
    """The result of `run_teacher_word_stages`.

    Attributes:
        model: The model of words, with joint vectors.
        document_prior: Starts the document table from the student.
        student_rows: (words, teacher dim) float32.
    """

    model: CachedResult[ModelData]
    document_prior: DocumentPrior
    student_rows: Array


def run_teacher_word_stages(
    context: TrainingContext, teacher: Teacher, word_model: CachedResult[ModelData]
) -> TeacherWords:
    """Replace the word vectors with joint ones, and append the common words that are missing."""
    data, seed = word_model.value, context.config.seed
    shards, vocabulary = context.shards, context.vocabulary
    words = unpack_strings(data.packed_words)
    words += samples.select_common_words(teacher.list_whole_words(), words, context.normalizer)
    counts = np.pad(data.counts, (0, len(words) - len(data.counts)))
    running_samples = samples.sample_running_text(shards, vocabulary, seed)
    text_samples = [
        *running_samples,
        samples.sample_bigrams(shards, vocabulary, words, seed),
        samples.sample_random_triples(words, seed),
    ]
    text_lists = [words, *(sample.texts for sample in text_samples)]
    entry_count = sum(map(len, text_lists)) * teacher.dim
    context.runtime.memory.check_capacity(_BYTES_PER_ENTRY * entry_count, "Distilling the teacher")
    embeddings = run_embedding_stage(context, teacher, "Teacher embeddings", text_lists)

    def list_targets(sample_count: int) -> list[DistillationData]:
        pairs = zip(text_samples[:sample_count], embeddings.value[1:], strict=False)
        return [
            DistillationData(sample.sequences, centre_embeddings(vectors))
            for sample, vectors in pairs
        ]

    def fit_joint_words(runtime: Runtime) -> _JointWords:
        word_embeddings = centre_embeddings(embeddings.value[0])
        targets = list_targets(len(text_samples))
        student_rows = fit_student_rows(word_embeddings, counts, targets, seed, runtime)
        return _join_words(data, student_rows, vocabulary.token_count, runtime)

    inputs = [context.vocabulary_key, word_model.key, embeddings.key, seed]
    joint = context.cache.run_stage("Joint word vectors", inputs, _JointWords, fit_joint_words)
    added_ids = np.arange(len(data.counts), len(words), dtype=np.int32)
    joint_model = replace(
        data,
        metadata=data.metadata.add_settings(teacher=teacher.name),
        packed_words=pack_strings(words),
        counts=counts,
        vectors=joint.value.vectors,
        scales=np.ones(len(words), np.float32),
        lemma_ids=np.concatenate([data.lemma_ids, added_ids]),
    )

    def add_student(document_data: DocumentTrainingData) -> DocumentTrainingData:
        targets = list_targets(len(running_samples))
        return _add_student(document_data, joint.value.adapted_rows, targets)

    document_prior = CachedResult(joint.key, add_student)
    return TeacherWords(
        CachedResult(joint.key, joint_model), document_prior, joint.value.student_rows
    )


def run_embedding_stage(
    context: TrainingContext, teacher: Teacher, title: str, text_lists: Sequence[Sequence[str]]
) -> CachedResult[list[Array]]:
    """Return the teacher's (texts, teacher dim) float16 embeddings of each list."""
    texts = [text for text_list in text_lists for text in text_list]
    digest = xxhash.xxh3_128_hexdigest("\0".join(texts).encode())
    with context.cache.open_stage(title) as runtime, limit_torch_threads():
        token_counts = teacher.count_tokens(texts)
        order = np.argsort(token_counts, kind="stable")  # so that batches need no padding
        token_offsets = compute_offsets(token_counts[order])
        runtime.progress.start_stage(int(token_offsets[-1]))

        def embed_range(start: int, end: int) -> _Embeddings:
            vectors = teacher.embed_texts([texts[index] for index in order[start:end].tolist()])
            runtime.progress.report_progress(int(token_offsets[end] - token_offsets[start]))
            return _Embeddings(vectors)

        ranges = split_by_offsets(token_offsets, _RECORD_TOKENS)
        records = context.cache.run_task(
            title.lower().replace(" ", "-"),
            [teacher.key, digest],
            _Embeddings,
            lambda: [partial(embed_range, start, end) for start, end in ranges],
            threaded=runtime.device.name == "cpu",
        )
    vectors = np.empty((len(texts), teacher.dim), np.float16)
    vectors[order] = np.concatenate([record.value.vectors for record in records])
    offsets = compute_offsets([len(text_list) for text_list in text_lists])
    return CachedResult(f"{teacher.key} {digest}", np.split(vectors, offsets[1:-1]))


def _join_words(
    data: ModelData, student_rows: Array, token_count: int, runtime: Runtime
) -> _JointWords:
    corpus_vectors = centre_corpus_vectors(data.vectors)
    adapted_rows = adapt_word_senses(
        student_rows, corpus_vectors, data.counts, data.lemma_ids, runtime
    )
    evidence = np.where(data.counts > 0, data.counts, _BASE_WORD_EVIDENCE)
    corpus_share = compute_corpus_share(token_count)
    vectors = join_word_vectors(corpus_vectors, evidence, adapted_rows, corpus_share)
    vectors /= np.median(compute_inverse_norms(data.vectors))
    return _JointWords(vectors, student_rows, adapted_rows)


def _add_student(
    data: DocumentTrainingData, student_rows: Array, parts: Sequence[DistillationData]
) -> DocumentTrainingData:
    """Start the document table from the student, and keep fitting it to the teacher."""
    width = compute_table_width(data.vectors.shape[1])
    _, axes = compute_principal_axes(student_rows, np.sqrt(data.counts + 1.0))
    axes = np.pad(axes[:, :width], ((0, 0), (0, max(width - len(axes), 0))))
    sequences = WordSequences(
        np.concatenate([part.sequences.word_ids for part in parts]),
        compute_offsets(np.concatenate([np.diff(part.sequences.offsets) for part in parts])),
    )
    targets = normalize_rows(np.concatenate([part.targets @ axes for part in parts]))
    distillation = DistillationData(sequences, targets)
    return replace(data, prior_rows=student_rows @ axes, prior_share=1, distillation=distillation)
