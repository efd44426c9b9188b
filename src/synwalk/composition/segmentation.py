"""Segmentation of texts into units: stored multi-word terms and the words between them."""

from typing import NamedTuple, Self

import numpy as np

from synwalk.composition.sequences import TokenPairs, TokenSequences
from synwalk.model.pair_types import TENSOR_RELATIONS, get_relation_ids
from synwalk.model.term_table import TermTable
from synwalk.utils.arrays import Array

_VERB_OBJECT = TENSOR_RELATIONS.index("verb-object")


class TermMatches(NamedTuple):
    """Disjoint occurrences of stored terms, in reading order."""

    starts: Array  # index of each term's first token
    lengths: Array
    term_ids: Array

    @classmethod
    def create_empty(cls) -> Self:
        return cls(*np.zeros((3, 0), np.int64))

    def select_matches(self, rows: Array) -> Self:
        return type(self)(self.starts[rows], self.lengths[rows], self.term_ids[rows])


class TextStructure(NamedTuple):
    """The units of a batch of texts, and the pairs between them.

    Attributes:
        matches: The units that are stored terms.
        unit_starts: (units,) the index of each unit's first token.
        pairs: Pairs of unit indices, sorted by first index.
    """

    matches: TermMatches
    unit_starts: Array
    pairs: TokenPairs


def merge_terms(matches: TermMatches, token_pairs: TokenPairs, token_count: int) -> TextStructure:
    """Make each matched term one unit, and move the pairs from tokens to units.

    A pair inside a term is dropped. Of several pairs between the same two units, the last is kept:
    it reaches the last word of a term, which is the head of a nominal compound.
    """
    depth_changes = np.zeros(token_count + 1, np.int64)
    depth_changes[matches.starts + 1] = 1
    depth_changes[matches.starts + matches.lengths] = -1
    is_unit_start = np.cumsum(depth_changes[:-1]) == 0
    pairs = token_pairs.map_indices(np.cumsum(is_unit_start) - 1)
    pairs = pairs.select_pairs(np.flatnonzero(pairs.first != pairs.second)[::-1])
    distinct_rows = np.unique(pairs.first * token_count + pairs.second, return_index=True)[1]
    return TextStructure(matches, np.flatnonzero(is_unit_start), pairs.select_pairs(distinct_rows))


def find_term_matches(terms: TermTable, sequences: TokenSequences) -> TermMatches:
    """Return the listed terms that occur literally in `sequences`.

    Of two overlapping terms, the longer one wins, and then the one with the higher association.
    Two sorts of pair are left to the pair detector: verb-object pairs, whose verb can also have a
    subject, and pairs without a literal count, as in a migrated model.
    """
    separated_ids, indices = sequences.insert_boundaries()
    term_ids, lengths = terms.match_terms(separated_ids, terms.listed_count)
    starts = np.flatnonzero(term_ids[indices] >= 0)
    matches = TermMatches(starts, lengths[indices[starts]], term_ids[indices[starts]])
    is_unit = get_relation_ids(terms.pair_types[matches.term_ids]) != _VERB_OBJECT
    matches = matches.select_matches(is_unit & (terms.counts[matches.term_ids] > 0))
    if len(matches.starts) < 2:
        return matches
    order = np.lexsort((-terms.association[matches.term_ids], -matches.lengths))
    is_covered = bytearray(len(sequences.token_ids))
    winners = []
    spans = zip(matches.starts[order].tolist(), matches.lengths[order].tolist(), strict=True)
    for row, (start, length) in zip(order.tolist(), spans, strict=True):
        # Every earlier winner is at least as long, so an overlap includes one of the two ends.
        if not (is_covered[start] or is_covered[start + length - 1]):
            is_covered[start : start + length] = b"\1" * length
            winners.append(row)
    return matches.select_matches(np.sort(winners))
