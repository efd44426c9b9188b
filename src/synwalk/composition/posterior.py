"""The `posterior` method: a stored term's own vector, and the tensor for everything else."""

from functools import cached_property

import numpy as np

from synwalk.composition.base import sum_tokens
from synwalk.composition.embedding_table import EmbeddingTable, TokenIds, mask_content_words
from synwalk.composition.segmentation import TextStructure, find_term_matches, merge_terms
from synwalk.composition.sequences import TokenPairs, TokenSequences
from synwalk.composition.tensor import TensorMethod
from synwalk.model.data import ModelData
from synwalk.model.pair_types import (
    ADJACENT,
    ADJACENT_PAIR_TYPE,
    ADJACENT_RELATION,
    NO_PAIR,
    decode_pair,
)
from synwalk.model.term_index import MAX_TERM_LENGTH
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import compute_inverse_norms


class PosteriorMethod(TensorMethod):
    """Stored vectors where the model has them; see `phrases/posterior.py` for their estimate.

    A stored pair is v_a + v_b + w r, where r is its stored residual and w is 1 by default. Any
    other pair is `tensor`'s vector with w times the tuned weight, scaled to the norm of v_a + v_b.

    A longer text is segmented into stored terms and single words. These units are summed, and the
    pairs between them are corrected in the same way, with a term's vector in place of a word's.
    """

    name = "posterior"
    default_weight = 0.0
    requires_tensor = False
    uses_stored_terms = True

    @classmethod
    def is_available(cls, data: ModelData) -> bool:
        return len(data.terms) > 0

    def resolve_weight(self, relation: str, weight: float | None) -> float:
        tuned_weight = super().resolve_weight(relation, None)
        return tuned_weight if weight is None else float(weight) * tuned_weight

    def compose_pair(self, table: EmbeddingTable, first: int, second: int, pair_type: int) -> Array:
        vector = table.get_vectors(first) + table.get_vectors(second)
        if pair_type == NO_PAIR:
            return vector
        terms, lemma_ids = self._data.terms, self._data.lemma_ids
        term_id = terms.find_canonical_pair(
            lemma_ids.item(first), lemma_ids.item(second), pair_type
        )
        if term_id >= 0:
            return vector + terms.get_residuals(slice(term_id, term_id + 1))[0]
        return self.correct_relation(table, vector, *decode_pair(first, second, pair_type), None)

    def correct_pairs(
        self, table: EmbeddingTable, sums: Array, pairs: TokenPairs, weight: float | None
    ) -> Array:
        term_ids = find_stored_pairs(self._data, pairs)
        (stored_rows,) = (term_ids >= 0).nonzero()
        if len(stored_rows):
            scale = 1.0 if weight is None else weight
            sums[stored_rows] += self._data.terms.get_residuals(term_ids[stored_rows], scale)
            pairs = pairs._replace(pair_types=np.where(term_ids < 0, pairs.pair_types, NO_PAIR))
        return super().correct_pairs(table, sums, pairs, weight)

    def add_corrections(
        self,
        table: EmbeddingTable,
        sums: Array,
        corrections: Array,
        root_ids: TokenIds,
        other_ids: TokenIds,
    ) -> Array:
        corrections += sums
        corrections *= (compute_inverse_norms(corrections) / compute_inverse_norms(sums))[..., None]
        return corrections

    def analyze_text(self, sequences: TokenSequences, relation_id: int | None) -> TextStructure:
        matches = find_term_matches(self._data.terms, sequences)
        token_pairs = self._detector.detect_pairs(sequences, relation_id)
        structure = merge_terms(matches, token_pairs, len(sequences.token_ids))
        if ADJACENT in self._data.tensors and relation_id in (None, ADJACENT_RELATION):
            return self._join_adjacent_units(structure, sequences)
        return structure

    def _join_adjacent_units(
        self, structure: TextStructure, sequences: TokenSequences
    ) -> TextStructure:
        """In each short phrase without a syntactic pair, pair the neighbouring content units."""
        unit_starts, pairs = structure.unit_starts, structure.pairs
        sequence_indices = sequences.get_sequence_indices()[unit_starts]
        needs_pairs = sequences.is_phrase & (sequences.lengths <= MAX_TERM_LENGTH)
        needs_pairs[sequence_indices[pairs.first]] = False
        is_joinable = self._is_content_word.take(sequences.token_ids[unit_starts], mode="clip")
        is_joinable[unit_starts.searchsorted(structure.matches.starts)] = True
        is_joinable &= needs_pairs[sequence_indices]
        is_same_sequence = sequence_indices[:-1] == sequence_indices[1:]
        first_units = np.flatnonzero(is_joinable[:-1] & is_joinable[1:] & is_same_sequence)
        pair_types = np.full(len(first_units), ADJACENT_PAIR_TYPE)
        adjacent_pairs = TokenPairs(first_units, first_units + 1, pair_types)
        return structure._replace(pairs=pairs.merge_pairs(adjacent_pairs))

    @cached_property
    def _is_content_word(self) -> Array:
        return mask_content_words(self._data.counts)

    def compose_text(
        self,
        table: EmbeddingTable,
        sequences: TokenSequences,
        relation_id: int | None,
        weight: float | None,
    ) -> Array:
        """Sum the units, correct their pairs, and subtract the corpus's mean vector.

        A word outside all pairs has its SIF weight, so that "the" hardly moves "raise the taxes".
        The mean is subtracted once for each word beyond two, counted by weight, with a term as two
        words. Otherwise it would dominate long texts and make them all similar.
        """
        matches, unit_starts, pairs = self.analyze_text(sequences, relation_id)
        term_ids, term_rows = np.unique(matches.term_ids, return_inverse=True)
        term_units = unit_starts.searchsorted(matches.starts)
        units = TokenSequences(
            sequences.token_ids[unit_starts],
            unit_starts.searchsorted(sequences.offsets),
            sequences.positions[unit_starts],
            sequences.is_phrase,
        )
        units.token_ids[term_units] = len(table) + term_rows
        table = table.append_rows(get_term_vectors(self._data, term_ids, weight))

        unit_weights = table.get_sif_weights(units.token_ids)
        unit_weights[pairs.first] = unit_weights[pairs.second] = 1
        sums = sum_tokens(table, units, unit_weights)
        unit_weights[term_units] = 2
        word_counts = np.bincount(units.get_sequence_indices(), unit_weights)
        excess_counts = np.maximum(word_counts - 2, 0).astype(np.float32)
        sums -= np.outer(excess_counts, table.statistics.mean_vector)
        self.add_pair_corrections(table, sums, units, pairs, weight)
        return sums


def get_term_vectors(data: ModelData, term_ids: Array, weight: float | None) -> Array:
    """Return each stored term's word sum plus `weight` (1 if None) times its residual."""
    vectors = data.terms.get_vectors(term_ids, data.vectors)
    if weight is not None:
        vectors += data.terms.get_residuals(term_ids, weight - 1)
    return vectors


def find_stored_pairs(data: ModelData, pairs: TokenPairs) -> Array:
    """Return the term id of each pair of tokens, or of its most frequent inflection, or -1."""
    is_in_vocabulary = np.maximum(pairs.first, pairs.second) < len(data.counts)
    if is_in_vocabulary.all():
        return data.terms.find_pairs(*pairs, data.lemma_ids)
    term_ids = np.full(len(is_in_vocabulary), -1)
    term_ids[is_in_vocabulary] = find_stored_pairs(data, pairs.select_pairs(is_in_vocabulary))
    return term_ids
