"""The saved corpus statistics from which synonyms are ranked."""

from dataclasses import dataclass

from synwalk.utils.arrays import Array

GAP_LIMITS = (0, 1, 3, 15, 200)
"""The most tokens between two terms in each column of `SynonymEvidence.gap_counts`."""


@dataclass(frozen=True)
class SynonymEvidence:
    """Statistics of P candidate pairs, and D acronym definitions. No count is 1.

    An entry id is a word id or, for a multi-word term, the vocabulary size V plus its term id.

    Attributes:
        entry_ids: (P, 2) int32.
        sources: (P,) int8: the `PairSource` that proposed each pair.
        cosines: (P,) float16: the cosine of the centred vectors.
        margins: (P,) float16: that cosine minus both entries' mean cosine to their neighbours.
        context_cosines: (P, 2) float16: the cosines of the PPMI vectors of the preceding token,
            and of the following token.
        gap_counts: (P, len(GAP_LIMITS)) uint16: co-occurrences, by the number of tokens between.
        capitalized_shares: (V,) float16: of each word's occurrences inside a sentence, the share
            with an upper-case letter.
        packed_definitions: "acronym<TAB>long form" for each definition, from `pack_strings`.
        definition_counts: (D,) int32: how often the corpus has each definition.
        long_form_counts: (D,) int32: the occurrences of each long form.
    """

    entry_ids: Array
    sources: Array
    cosines: Array
    margins: Array
    context_cosines: Array
    gap_counts: Array
    capitalized_shares: Array
    packed_definitions: Array
    definition_counts: Array
    long_form_counts: Array
