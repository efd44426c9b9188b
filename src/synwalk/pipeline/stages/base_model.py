"""Training with `base_model`: its checks, and the words, tensors and terms that are inherited."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from synwalk.config import TrainingConfig
from synwalk.documents.trainer import DocumentTrainingData
from synwalk.errors import InputError, OptionError
from synwalk.model.data import ModelData
from synwalk.model.document_encoder import DocumentEncoder
from synwalk.model.term_index import NO_TERM
from synwalk.model.term_table import TermRows, build_term_table
from synwalk.phrases.posterior import compute_posterior
from synwalk.pipeline.cache import CachedResult
from synwalk.pipeline.context import TrainingContext
from synwalk.pipeline.stages.documents import DocumentPrior
from synwalk.query.model import load
from synwalk.runtime.memory import MemoryBudget
from synwalk.runtime.runtime import Runtime
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.array_files import compute_checksum
from synwalk.utils.arrays import Array, pack_strings, unpack_strings
from synwalk.words.alignment import BaseVectors, align_word_vectors, compute_base_weights

NO_WORD = -1
_MIN_SHARED_WORDS = 10
_MIN_DOCUMENT_PRIOR_SHARE = 0.5  # of the word vectors, if the base has no document table
_VECTOR_COPIES = 4
_BYTES_PER_TERM = 200  # beside its codes


@dataclass(frozen=True)
class BaseModel:
    """The model whose space a training run stays in.

    Attributes:
        path: Its location, for error messages.
        key: Identifies its words, counts and word vectors in cache keys.
        data: Its arrays.
    """

    path: Path
    key: str
    data: ModelData

    @cached_property
    def words(self) -> list[str]:
        return unpack_strings(self.data.packed_words)

    def find_words(self, words: Sequence[str]) -> Array:
        """Return the id of each of `words` in the base model, or `NO_WORD`."""
        base_ids = {word: word_id for word_id, word in enumerate(self.words)}
        return np.array([base_ids.get(word, NO_WORD) for word in words], np.int32)

    def map_word_ids(self, words: Sequence[str]) -> Array:
        """Return the index in `words`, which must include them all, of each base word."""
        new_ids = {word: word_id for word_id, word in enumerate(words)}
        return np.array([new_ids[word] for word in self.words], np.int32)

    def select_vectors(self, words: Sequence[str]) -> BaseVectors:
        """Return the base vectors of those `words` that have one.

        Raises:
            InputError: They are too few to align two spaces.
        """
        base_ids = self.find_words(words)
        word_ids = np.flatnonzero(base_ids != NO_WORD)
        if len(word_ids) < _MIN_SHARED_WORDS:
            raise InputError(
                f"The corpus's vocabulary shares only {len(word_ids)} words with the base model "
                f"{self.path}; at least {_MIN_SHARED_WORDS} are needed to stay in its space. Add "
                "text, lower `min_count`, or train without `base_model`."
            )
        base_ids = base_ids[word_ids]
        return BaseVectors(word_ids, self.data.vectors[base_ids], self.data.counts[base_ids])


def open_base_model(
    config: TrainingConfig, normalizer: TokenNormalizer, memory: MemoryBudget
) -> BaseModel | None:
    """Open `config.base_model`, if any, and check it against the options.

    Raises:
        ModelError: It is missing or damaged.
        OptionError: Its dimension or tokenizer differs, or it exceeds the memory limit.
    """
    if config.base_model is None:
        return None
    path = Path(config.base_model)
    data = load(path).data
    dim = data.vectors.shape[1]
    if config.dim not in (None, dim):
        raise OptionError(f"`dim` is {config.dim}, but the base model {path} has dimension {dim}.")
    config.check_dense_dim(dim)
    _check_tokenizer(path, data, normalizer)
    model_bytes = _VECTOR_COPIES * data.vectors.nbytes
    memory.check_capacity(model_bytes, f"A model with the words of {path}")
    key = " ".join(map(compute_checksum, (data.packed_words, data.counts, data.vectors)))
    return BaseModel(path, key, data)


def _check_tokenizer(path: Path, data: ModelData, normalizer: TokenNormalizer) -> None:
    tokenizer = data.metadata.tokenizer
    prefix = f"The base model {path} has another tokenizer"
    if tokenizer.lowercase != normalizer.lowercase:
        casing = "lower-cases words" if tokenizer.lowercase else "keeps case"
        raise OptionError(f"{prefix}: it {casing}. Use `lowercase={tokenizer.lowercase}`.")
    base_stop_words = set(map(str.lower, tokenizer.stop_words))
    stop_words = set(map(str.lower, normalizer.stop_words))
    if differences := base_stop_words ^ stop_words:
        raise OptionError(
            f"{prefix}: it has {len(base_stop_words):,} stop words and this run has "
            f"{len(stop_words):,}, and they differ in {min(differences)!r}. Use the "
            "`stop_words` that it was trained with."
        )


def check_corpus_tokenizer(base: BaseModel, context: TrainingContext) -> None:
    """Check the rules that depend on the corpus, and report an older version of the tokenizer.

    Raises:
        OptionError: The corpus and the base model need the casing rules of different languages.
    """
    tokenizer, normalizer = base.data.metadata.tokenizer, context.normalizer
    if tokenizer.language != normalizer.language:
        raise OptionError(
            f"The base model {base.path} has another tokenizer: its casing rules are "
            f"{tokenizer.language or 'the default'}, and the corpus's are "
            f"{normalizer.language or 'the default'}. Train without `base_model`."
        )
    if tokenizer.version != normalizer.version:
        context.runtime.notices.emit_notice(
            f"The base model has tokenizer version {tokenizer.version}, and this model has version "
            f"{normalizer.version}. A word that the two spell differently is trained as a new word."
        )


def align_word_model(base: BaseModel, model: CachedResult[ModelData]) -> CachedResult[ModelData]:
    """Map a model of words into the base space, and append the base words that it lacks."""
    data = model.value
    words = unpack_strings(data.packed_words)
    vectors = align_word_vectors(data.vectors, data.counts, base.select_vectors(words))
    word_count = len(words)
    words = list(dict.fromkeys([*words, *base.words]))
    new_ids = base.map_word_ids(words)
    added = np.flatnonzero(new_ids >= word_count)  # base ids, in the order of `words`
    lemma_ids = np.concatenate([data.lemma_ids, new_ids[added]])
    lemma_ids[word_count:] = lemma_ids[new_ids[base.data.lemma_ids[added]]]
    aligned = replace(
        data,
        metadata=data.metadata.add_settings(base_model=base.path.resolve().name),
        packed_words=pack_strings(words),
        counts=np.pad(data.counts, (0, len(added))),
        vectors=np.concatenate([vectors, base.data.vectors[added]]),
        scales=np.pad(data.scales, (0, len(added)), constant_values=1),
        lemma_ids=lemma_ids,
    )
    return CachedResult(f"{model.key} {base.key}", aligned)


def make_document_prior(base: BaseModel, model: ModelData) -> DocumentPrior:
    """Return the prior that keeps the document table of `model` in the base table's space."""
    table = base.data.documents

    def add_base_rows(data: DocumentTrainingData) -> DocumentTrainingData:
        if table is None:
            return replace(data, prior_share=max(data.prior_share, _MIN_DOCUMENT_PRIOR_SHARE))
        encoder = DocumentEncoder(table, base.data.vectors)
        base_ids = base.find_words(unpack_strings(model.packed_words))
        rows = encoder.get_rows(np.maximum(base_ids, 0))
        rows[base_ids == NO_WORD] = encoder.map_word_vectors(model.vectors[base_ids == NO_WORD])
        return replace(data, prior_rows=rows, prior_share=1, keeps_prior_space=True)

    table_key = compute_checksum(table.codes) if table else ""
    return CachedResult(f"{base.key} {table_key}", add_base_rows)


def inherit_phrases(base: BaseModel, data: ModelData, runtime: Runtime) -> ModelData:
    """Add the base model's tensors and terms to a trained model that has all its words."""
    data = _inherit_tensors(base.data, data)
    if not len(base.data.terms):
        return data
    term_bytes = len(base.data.terms) * (data.vectors.shape[1] + _BYTES_PER_TERM)
    runtime.memory.check_capacity(term_bytes, f"The terms of {base.path}")
    new_ids = base.map_word_ids(unpack_strings(data.packed_words))
    return _inherit_terms(base.data, data, new_ids, runtime)


def _inherit_tensors(base: ModelData, data: ModelData) -> ModelData:
    """Take each base tensor that was fitted to more occurrences, with its tuned weights."""
    settings, base_settings = data.metadata.settings, base.metadata.settings
    if any(
        settings.get(name) != base_settings.get(name) for name in ("tensor_objective", "rescale")
    ):
        return data
    tensors, relations = dict(data.tensors), dict(data.metadata.relations)
    for name, tensor in base.tensors.items():
        base_relation = base.metadata.relations[name]
        if name not in tensors or base_relation.occurrence_count > relations[name].occurrence_count:
            tensors[name], relations[name] = tensor, base_relation
    return replace(data, tensors=tensors, metadata=replace(data.metadata, relations=relations))


def _inherit_terms(base: ModelData, data: ModelData, new_ids: Array, runtime: Runtime) -> ModelData:
    """Combine the two vectors of each shared term, and append the other base terms.

    Those keep their vectors and evidence, but have counts of 0 and are not listed.
    """
    base_terms = base.terms
    matches = data.terms.find_terms(new_ids[base_terms.word_ids], base_terms.offsets)
    inherited = _select_inherited_rows(base, np.flatnonzero(matches == NO_TERM), new_ids)
    table = build_term_table([data.terms, inherited], data.lemma_ids, runtime.memory)

    # A row that is not main keeps its residual to the word sum.
    base_ids = np.full(len(data.counts), len(new_ids), np.int32)
    base_ids[new_ids] = np.arange(len(new_ids))
    sources = base_terms.find_terms(base_ids[table.word_ids], table.offsets)
    sources[~table.is_main] = NO_TERM
    is_observed = data.terms.find_terms(table.word_ids, table.offsets) != NO_TERM
    new_evidence = np.where(is_observed, table.evidence, 0)

    def compute_vectors(batch: slice) -> Array:
        vectors = table.get_vectors(batch, data.vectors)
        rows = np.flatnonzero(sources[batch] != NO_TERM)
        source_ids, evidence = sources[batch][rows], new_evidence[batch][rows]
        base_vectors = base_terms.get_vectors(source_ids, base.vectors)
        weights = compute_base_weights(base_terms.evidence[source_ids], evidence)
        vectors[rows] = compute_posterior(vectors[rows], base_vectors, evidence, weights).vectors
        return vectors

    return replace(data, terms=table.replace_vectors(compute_vectors, data.vectors, runtime))


def _select_inherited_rows(base: ModelData, term_ids: Array, new_ids: Array) -> TermRows:
    rows = base.terms.select_rows(term_ids)
    return replace(
        rows,
        word_ids=new_ids[rows.word_ids],
        counts=np.zeros_like(rows.counts),
        gapped_counts=np.zeros_like(rows.gapped_counts),
        inflected_counts=np.zeros_like(rows.inflected_counts),
        pair_counts=np.zeros_like(rows.pair_counts),
        association=np.zeros_like(rows.association),
        is_listed=np.zeros_like(rows.is_listed),
    )
