"""Composition of whole batches: each text goes to the rule for its length."""

from functools import cached_property

import numpy as np

from synwalk.composition.base import PAIR_BATCH_SIZE, CompositionMethod
from synwalk.composition.embedding_table import EmbeddingTable
from synwalk.composition.pair_detector import PairDetector
from synwalk.composition.posterior import PosteriorMethod, get_term_vectors
from synwalk.composition.registry import METHODS
from synwalk.composition.sequences import TokenPairs, TokenSequences
from synwalk.model.data import ModelData
from synwalk.model.pair_types import ADJACENT, ADJACENT_PAIR_TYPE, NO_PAIR
from synwalk.runtime.device import CPU, Device
from synwalk.utils.arrays import Array, make_batch_slices, split_by_offsets

_TOKENS_PER_BATCH = 1 << 16


class Composer:
    """Applies the composition methods to one model's arrays.

    Attributes:
        table: The vocabulary's vectors.
        methods: An instance of every registered method, whether or not it is available.
    """

    def __init__(self, data: ModelData, device: Device = CPU) -> None:
        self.data, self.table = data, EmbeddingTable(data)
        self._fallback_pair_type = ADJACENT_PAIR_TYPE if ADJACENT in data.tensors else NO_PAIR
        detector = PairDetector(data)
        self.methods = {name: method(data, device, detector) for name, method in METHODS.items()}

    @cached_property
    def method_names(self) -> tuple[str, ...]:
        """The methods that the model has the arrays for."""
        return tuple(name for name, method in METHODS.items() if method.is_available(self.data))

    def compose_pairs(
        self,
        first: Array,
        second: Array,
        pair_types: Array,
        method_name: str,
        weight: float | None = None,
    ) -> Array:
        """Return a (pairs, dim) float32 array for pairs of word ids in reading order."""
        pairs = TokenPairs(first, second, pair_types)
        return self._compose_pair_batches(self.table, pairs, self.methods[method_name], weight)

    def compose_sequences(self, word_ids: Array, offsets: Array) -> Array:
        """Return the `posterior` vectors, (sequences, dim) float32, of contiguous word sequences.

        Args:
            word_ids: The sequences' word ids, concatenated.
            offsets: (sequences + 1,) the start of each sequence in `word_ids`.
        """
        sequences = TokenSequences.from_phrases(word_ids, offsets)
        return self.compose_texts(self.table, sequences, self.methods[PosteriorMethod.name])

    def compose_phrase(self, word_ids: tuple[int, ...], method: CompositionMethod) -> Array | None:
        """Return the (dim,) vector of one word, stored term or pair; None for any other phrase."""
        data = self.data
        if len(word_ids) == 1:
            return data.vectors[word_ids[0]].copy()
        if method.uses_stored_terms and (term_id := data.terms.find_term(word_ids)) >= 0:
            return data.terms.get_vector(term_id, data.vectors)
        if len(word_ids) > 2:
            return None
        first, second = word_ids
        pair_type = data.pair_statistics.infer_pair_type(first, second, self._fallback_pair_type)
        return method.compose_pair(self.table, first, second, pair_type)

    def compose_texts(
        self,
        table: EmbeddingTable,
        sequences: TokenSequences,
        method: CompositionMethod,
        relation_id: int | None = None,
        weight: float | None = None,
    ) -> Array:
        """Return a (sequences, dim) float32 array, with zeros for an empty sequence."""
        if method.encodes_any_length:
            return method.compose_text(table, sequences, relation_id, weight)
        lengths, starts = sequences.lengths, sequences.offsets[:-1]
        is_word = lengths == 1
        if is_word.all():
            return table.get_vectors(sequences.token_ids)
        vectors = np.zeros((len(lengths), table.dim), np.float32)
        vectors[is_word] = table.get_vectors(sequences.token_ids[starts[is_word]])
        is_pending = lengths > 1

        if method.uses_stored_terms:
            term_ids = self.find_whole_terms(sequences, relation_id)
            is_stored = term_ids >= 0
            vectors[is_stored] = get_term_vectors(self.data, term_ids[is_stored], weight)
            is_pending &= ~is_stored

        is_pair = is_pending & sequences.is_phrase & (lengths == 2)
        if is_pair.any():
            first, second = (sequences.token_ids[starts[is_pair] + index] for index in (0, 1))
            pairs = self.assign_pair_types(first, second, method, relation_id)
            vectors[is_pair] = self._compose_pair_batches(table, pairs, method, weight)

        is_pending &= ~is_pair
        if is_pending.any():
            rows, texts = np.flatnonzero(is_pending), sequences.select_sequences(is_pending)
            for start, stop in split_by_offsets(texts.offsets, _TOKENS_PER_BATCH):
                batch = texts.slice_sequences(start, stop)
                vectors[rows[start:stop]] = method.compose_text(table, batch, relation_id, weight)
        return vectors

    def find_whole_terms(self, sequences: TokenSequences, relation_id: int | None = None) -> Array:
        """Return the id of the stored term that each sequence is, or -1.

        With a `relation_id`, two words are left to be looked up as a pair in that relation.
        """
        term_ids = self.data.terms.find_terms(sequences.token_ids, sequences.offsets)
        is_eligible = sequences.is_phrase
        if relation_id is not None:
            is_eligible = is_eligible & (sequences.lengths > 2)
        return np.where(is_eligible, term_ids, -1)

    def assign_pair_types(
        self, first: Array, second: Array, method: CompositionMethod, relation_id: int | None
    ) -> TokenPairs:
        """Return two-word phrases with their most likely type, within `relation_id` if given."""
        if not method.uses_relation:
            return TokenPairs(first, second, np.full(len(first), NO_PAIR))
        return TokenPairs(first, second, self.infer_pair_types(first, second, relation_id))

    def infer_pair_types(self, first: Array, second: Array, relation_id: int | None) -> Array:
        """Return the most likely type of each pair of token ids, or `NO_PAIR` if none fits."""
        statistics = self.data.pair_statistics
        return statistics.infer_pair_types(first, second, relation_id, self._fallback_pair_type)

    def _compose_pair_batches(
        self,
        table: EmbeddingTable,
        pairs: TokenPairs,
        method: CompositionMethod,
        weight: float | None,
    ) -> Array:
        vectors = np.empty((len(pairs.first), table.dim), np.float32)
        for rows in make_batch_slices(len(vectors), PAIR_BATCH_SIZE):
            vectors[rows] = method.compose_pairs(table, pairs.select_pairs(rows), weight)
        return vectors
