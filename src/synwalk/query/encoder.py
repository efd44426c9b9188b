"""Texts to vectors: option checking, tokenization and composition."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple, TypedDict

import numpy as np

from synwalk.composition.base import CompositionMethod
from synwalk.composition.composer import Composer
from synwalk.composition.document import DocumentMethod
from synwalk.composition.registry import METHODS
from synwalk.errors import OptionError, QueryError, check_choice, emit_warning
from synwalk.model.data import ModelData
from synwalk.model.pair_types import TENSOR_RELATIONS
from synwalk.model.term_index import MAX_TERM_LENGTH
from synwalk.query.batch import UNKNOWN_POLICIES, BatchTokenizer, EncodedBatch
from synwalk.query.vocabulary import QueryVocabulary
from synwalk.runtime.device import Device
from synwalk.text.tokenizer import CLOSING_MARKS, SENTENCE_TERMINATORS, UNSPACED_TERMINATORS
from synwalk.utils.arrays import Array

_MIN_SENTENCE_WORDS = 3
_SENTENCE_ENDS = tuple(SENTENCE_TERMINATORS + UNSPACED_TERMINATORS)


class CompositionOptions(TypedDict, total=False):
    """The keyword arguments of `Model.embed`, for code that forwards them."""

    method: str | None
    relation: str | None
    weight: float | None
    unknown: str | None


class ResolvedCompositionOptions(NamedTuple):
    """Validated `CompositionOptions`.

    Attributes:
        method: The named method, or the model's default.
        relation_id: An index into `TENSOR_RELATIONS`, or None to infer each pair's relation.
        weight: None selects the tuned weights.
        unknown: The policy for unknown words.
        is_default: Whether the caller gave no method, relation or weight.
    """

    method: CompositionMethod
    relation_id: int | None = None
    weight: float | None = None
    unknown: str | None = None
    is_default: bool = True


class TextEncoder:
    """Embeds texts with one model."""

    def __init__(self, data: ModelData, device: Device) -> None:
        self.data = data
        self.vocabulary = QueryVocabulary(data)
        self.composer = Composer(data, device)
        self.tokenizer = BatchTokenizer(
            self.vocabulary, self.composer.table, data.subwords is not None
        )
        self.default_options = ResolvedCompositionOptions(
            self.composer.methods[data.metadata.default_method]
        )

    def resolve_options(
        self,
        method: str | None = None,
        relation: str | None = None,
        weight: float | None = None,
        unknown: str | None = None,
    ) -> ResolvedCompositionOptions:
        """Validate the options of `Model.embed`.

        Raises:
            OptionError: A value is invalid, or the method cannot use it.
            QueryError: The model lacks the method, or the relation's tensor.
        """
        if unknown is not None:
            check_choice("unknown", unknown, UNKNOWN_POLICIES)
        if method is None and relation is None and weight is None:
            defaults = self.default_options
            return defaults if unknown is None else defaults._replace(unknown=unknown)
        name = self.data.metadata.default_method if method is None else method
        check_choice("method", name, METHODS)
        method_type = METHODS[name]
        if relation is not None:
            check_choice("relation", relation, TENSOR_RELATIONS)
            if not method_type.uses_relation:
                raise OptionError(f"`relation` does not apply to the {name} method.")
        if weight is not None:
            if not (isinstance(weight, Real) and math.isfinite(weight)):
                raise OptionError(f"`weight` must be a finite number; got {weight!r}.")
            if method_type.default_weight is None:
                raise OptionError(f"`weight` does not apply to the {name} method.")
        if method_type.requires_tensor:
            check_tensor(self.data, relation)
        if name not in self.composer.method_names:
            raise QueryError(
                f"This model cannot compose by {name}: it has only "
                f"{', '.join(self.composer.method_names)}. Train it with a parser for the others."
            )
        relation_id = None if relation is None else TENSOR_RELATIONS.index(relation)
        return ResolvedCompositionOptions(
            self.composer.methods[name], relation_id, weight, unknown, is_default=False
        )

    def embed_plain_text(self, text: str, options: ResolvedCompositionOptions) -> Array | None:
        """Embed one vocabulary word, one stored term, or two vocabulary words.

        This skips the batch bookkeeping, which costs more than the arithmetic.

        Returns:
            What `embed_batch` would, or None if the text needs it.
        """
        word_ids = self.vocabulary.find_plain_word_ids(text) if options.is_default else None
        vector = self.composer.compose_phrase(word_ids, options.method) if word_ids else None
        return vector if vector is not None and vector.item(0) else None  # zeros are an error

    def embed_batch(
        self, batch: EncodedBatch, options: ResolvedCompositionOptions, allow_empty: bool = False
    ) -> Array:
        """Return a (texts, dim) float32 array, with zeros for a text without tokens.

        Raises:
            QueryError: A text's words have zero vectors, and `allow_empty` is false.
        """
        sequences = batch.sequences
        is_document = self.find_documents(batch, options)
        document_method = self.composer.methods[DocumentMethod.name]
        vectors = np.empty((batch.text_count, batch.table.dim), np.float32)
        for mask, method in ((is_document, document_method), (~is_document, options.method)):
            if mask.any():
                selection = sequences.select_sequences(mask)
                selected_vectors = self.composer.compose_texts(
                    batch.table, selection, method, options.relation_id, options.weight
                )
                if selection is sequences:
                    vectors = selected_vectors
                else:
                    vectors[mask] = selected_vectors
        if not allow_empty and (is_zero := ~vectors.any(axis=1) & (sequences.lengths > 0)).any():
            token_ids = sequences.list_token_ids()[is_zero.argmax()][:10]
            text = batch.format_tokens(token_ids, self.vocabulary.words)
            raise QueryError(f"The vector of {text!r} is zero, so it has no direction.")
        return vectors

    def find_documents(self, batch: EncodedBatch, options: ResolvedCompositionOptions) -> Array:
        """Return which texts the document encoder embeds, as a (texts,) bool array.

        By default those are the texts that are longer than any term, and the shorter sentences.
        """
        sequences = batch.sequences
        if not options.is_default or self.data.documents is None:
            return np.full(batch.text_count, options.method.name == DocumentMethod.name)
        lengths = sequences.lengths
        is_sentence = (lengths >= _MIN_SENTENCE_WORDS) & (lengths <= MAX_TERM_LENGTH)
        for row in np.flatnonzero(is_sentence).tolist():
            is_sentence[row] = (
                batch.texts[row].rstrip().rstrip(CLOSING_MARKS).endswith(_SENTENCE_ENDS)
            )
        if is_sentence.any():
            is_sentence &= self.composer.find_whole_terms(sequences) < 0
        return is_sentence | (lengths > MAX_TERM_LENGTH)

    def count_occurrences(self, batch: EncodedBatch) -> Array:
        """Return each text's corpus count if it is a word or a stored term, and 0 otherwise."""
        sequences, counts = batch.sequences, np.zeros(batch.text_count, np.int64)
        inferred_counts = np.array([word.occurrences or 0 for word in batch.inferred_words], int)
        is_word = sequences.is_phrase & (sequences.lengths == 1)
        word_ids = sequences.token_ids[sequences.offsets[:-1][is_word]]
        counts[is_word] = np.concatenate([self.data.counts, inferred_counts])[word_ids]
        term_ids = self.composer.find_whole_terms(sequences)
        counts[term_ids >= 0] = self.data.terms.frequencies[term_ids[term_ids >= 0]]
        return counts

    def warn_unused_options(
        self, batches: Sequence[EncodedBatch], options: ResolvedCompositionOptions
    ) -> None:
        """Emit a notice if `relation` or `weight` was given, and no text has a pair to use it."""
        all_sequences = [batch.sequences for batch in batches if batch.text_count]
        if not all_sequences or (options.relation_id is None and options.weight is None):
            return
        if not any(np.any(sequences.lengths > 1) for sequences in all_sequences):
            name = "weight" if options.relation_id is None else "relation"
            emit_warning(f"`{name}` has no effect on a single word.")
        elif options.relation_id is not None and not any(
            np.any(sequences.is_phrase & (sequences.lengths == 2))
            or len(options.method.analyze_text(sequences, options.relation_id).pairs.first)
            for sequences in all_sequences
        ):
            relation = TENSOR_RELATIONS[options.relation_id]
            emit_warning(f"`relation` has no effect: no {relation} pair was found in the text.")


def check_tensor(data: ModelData, relation: str | None) -> None:
    """Raise QueryError unless the model has a tensor for `relation` or, if None, any tensor."""
    if not data.tensors or relation not in (None, *data.tensors):
        available = f"tensors only for {', '.join(data.tensors)}" if data.tensors else "none at all"
        raise QueryError(
            f"This model has no {relation or 'composition'} tensor: it has {available}. "
            'Use `method="additive"`.'
        )
