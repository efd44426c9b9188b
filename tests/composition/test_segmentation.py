"""Term matching against a naive implementation."""

from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from synwalk.composition.segmentation import find_term_matches, merge_terms
from synwalk.composition.sequences import TokenPairs, TokenSequences
from synwalk.model.term_index import TermIndex, TermSequences
from synwalk.utils.arrays import compute_offsets

WORD_IDS = st.integers(0, 2)


def concatenate_lists(lists):
    values = np.array([value for values in lists for value in values], np.int32)
    return values, compute_offsets([len(values) for values in lists])


def match_naively(terms, text):
    """The longest term at each start competes by length, and then by index in `terms`."""
    candidates = []
    for start in range(len(text)):
        term_ids = [
            index for index, term in enumerate(terms) if text[start : start + len(term)] == term
        ]
        if term_ids:
            term_id = max(term_ids, key=lambda index: len(terms[index]))
            candidates.append((-len(terms[term_id]), term_id, start))
    covered, matches = set(), []
    for negative_length, term_id, start in sorted(candidates):
        span = range(start, start - negative_length)
        if covered.isdisjoint(span):
            covered.update(span)
            matches.append((start, term_id))
    return sorted(matches)


@given(
    st.lists(st.lists(WORD_IDS, min_size=2, max_size=4), min_size=1, max_size=8, unique_by=tuple),
    st.lists(st.lists(WORD_IDS, max_size=12), min_size=1, max_size=3),
)
def test_matches_and_units_equal_the_naive_ones(terms, texts):
    table = SimpleNamespace(
        match_terms=TermIndex.from_sequences(TermSequences(*concatenate_lists(terms))).match_terms,
        listed_count=len(terms),
        pair_types=np.zeros(len(terms), np.int8),
        counts=np.ones(len(terms)),
        association=-np.arange(len(terms)),
    )
    sequences = TokenSequences.from_phrases(*concatenate_lists(texts))
    expected = [
        (offset + start, term_id)
        for text, offset in zip(texts, sequences.offsets, strict=False)
        for start, term_id in match_naively(terms, text)
    ]
    matches = find_term_matches(table, sequences)
    assert list(zip(matches.starts, matches.term_ids, strict=True)) == expected

    token_count = len(sequences.token_ids)
    inner = {start + step for start, term_id in expected for step in range(1, len(terms[term_id]))}
    structure = merge_terms(matches, TokenPairs.create_empty(), token_count)
    assert structure.unit_starts.tolist() == sorted(set(range(token_count)) - inner)
