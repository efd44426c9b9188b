"""Candidate pairs with their evidence, from any model."""

from functools import cached_property

import numpy as np

from synwalk.model.synonym_evidence import GAP_LIMITS, SynonymEvidence
from synwalk.runtime.runtime import open_runtime
from synwalk.synonyms.candidates import PairSource, propose_pairs
from synwalk.synonyms.lexicon import Lexicon
from synwalk.synonyms.records import ACRONYM, ScoredPair
from synwalk.utils.arrays import Array, pack_strings, unpack_strings

_MIN_CONTAINED_SHARE = 0.75


class PairTable:
    """The model's stored evidence or, if it has none, pairs that are proposed from its vectors.

    Attributes:
        lexicon: The entries that the pairs refer to.
        has_corpus_evidence: Whether the evidence was stored. If not, its corpus statistics are 0.
        evidence: The arrays of the P pairs.
        definitions: For each definition, its acronym and then the words of its long form.
        counts: (P, 2): the corpus counts of each pair's entries.
        context_cosines: (P,): the mean of the left and the right context cosine.
        near_counts: (P,): co-occurrences with at most three tokens in between.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.has_corpus_evidence = lexicon.data.synonyms is not None
        self.evidence = evidence = lexicon.data.synonyms or _propose_without_corpus(lexicon)
        self.definitions = list(map(str.split, unpack_strings(evidence.packed_definitions)))
        self.counts = lexicon.counts[evidence.entry_ids]
        self.context_cosines = evidence.context_cosines.mean(1, np.float64)
        self.near_counts = evidence.gap_counts[:, : GAP_LIMITS.index(3) + 1].sum(1, np.int64)

    @cached_property
    def capitalized_shares(self) -> Array:
        """For each entry, the share of capitalized occurrences; a term has its words' mean."""
        word_shares = self.evidence.capitalized_shares.astype(np.float32)
        terms = self.lexicon.data.terms
        term_shares = terms.sum_word_values(slice(None), word_shares) / terms.lengths
        return np.concatenate([word_shares, term_shares])

    @cached_property
    def is_fragment(self) -> Array:
        """For each entry, whether it is a word that mostly occurs inside one term ("kong")."""
        terms, counts = self.lexicon.data.terms, self.lexicon.counts
        word_ids_by_text = self.lexicon.word_ids
        container_counts = np.zeros(len(counts), np.int64)
        term_counts = terms.frequencies * terms.is_listed
        np.maximum.at(container_counts, terms.word_ids, term_counts.repeat(terms.lengths))
        for definition, count in zip(self.definitions, self.evidence.long_form_counts, strict=True):
            word_ids = [
                word_ids_by_text[word] for word in definition[1:] if word in word_ids_by_text
            ]
            if len(word_ids) > 1:
                np.maximum.at(container_counts, word_ids, count)
        is_fragment: Array = container_counts > _MIN_CONTAINED_SHARE * counts
        return is_fragment

    def select_rows(self, source: PairSource) -> Array:
        return np.flatnonzero(self.evidence.sources == source)

    def get_texts(self, row: int) -> list[str]:
        return list(map(self.lexicon.get_text, self.evidence.entry_ids[row].tolist()))

    def describe_pair(self, row: int, kind: str, score: float, reason: str = "") -> ScoredPair:
        """Return the pair at `row`, with `reason` before its measurements."""
        (first, second), (first_count, second_count) = self.get_texts(row), self.counts[row]
        if kind != ACRONYM and second_count > first_count:
            first, second, first_count, second_count = second, first, second_count, first_count
        notes = [reason, f"cosine {self.evidence.cosines[row]:.2f}"]
        if self.has_corpus_evidence:
            notes.append(f"context overlap {self.context_cosines[row]:.2f}")
            if self.near_counts[row]:
                notes.append(f"side by side {self.near_counts[row]:,} times")
        evidence = "; ".join(filter(None, notes))
        return ScoredPair(first, second, kind, score, int(first_count), int(second_count), evidence)


def _propose_without_corpus(lexicon: Lexicon) -> SynonymEvidence:
    with open_runtime() as runtime:
        pairs = propose_pairs(lexicon, runtime)
    return SynonymEvidence(
        *pairs,
        context_cosines=np.zeros((len(pairs.sources), 2), np.float16),
        gap_counts=np.zeros((len(pairs.sources), len(GAP_LIMITS)), np.uint16),
        capitalized_shares=np.array([word != word.lower() for word in lexicon.words], np.float16),
        packed_definitions=pack_strings([]),
        definition_counts=np.zeros(0, np.int32),
        long_form_counts=np.zeros(0, np.int32),
    )
