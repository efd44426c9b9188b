"""Rankings and descriptions of a model's stored terms."""

import bisect
import itertools
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from synwalk.errors import QueryError, check_choice, check_number
from synwalk.model.data import ModelData
from synwalk.model.pair_types import TENSOR_RELATIONS, get_relation_ids
from synwalk.model.term_index import MAX_TERM_LENGTH
from synwalk.model.term_table import UNKNOWN_COUNT, TermTable
from synwalk.utils.arrays import Array
from synwalk.utils.table import Table

RANKING_NAMES = ("association", "idiom", "count")

_CLAUSE_RELATION = "subject-verb"  # its pairs are no terms, so they are ranked only on request
_DEFAULT_ANSWER_MIN_COUNT = 10
_DEFAULT_IDIOM_MIN_COUNT = 20  # below it, noise alone puts a term far from its composed vector


class Phrase(NamedTuple):
    """A term, pair or word, and what the model knows about it. None means not recorded.

    Attributes:
        text: Its words in reading order.
        relation: The relation between its two parts, if it has two.
        occurrences: Its count as consecutive tokens. A model of format 1 or 2 has only the count
            as a parsed pair, at any distance.
        evidence: The occurrences, in all forms, behind its observed vector; 0 if it has none.
        observed_share: The observed vector's share of the posterior, from 0 to 1.
        association: Dunning's log-likelihood ratio; negative if it is rarer than by chance.
        literalness: The cosine between its observed and its composed vector.
        gapped: Its occurrences as a parsed pair with other words in between.
        inflected: The occurrences of its other inflected forms.
        source: Where its vector comes from; see `Model.explain`.
        derived_from: The stored word or term that lends it its vector, if that is another one.
    """

    text: str
    relation: str | None = None
    occurrences: int | None = None
    evidence: int = 0
    observed_share: float = 0.0
    association: float | None = None
    literalness: float | None = None
    gapped: int | None = None
    inflected: int | None = None
    source: str = "term"
    derived_from: str | None = None


def require_terms(data: ModelData) -> TermTable:
    """Return the model's terms, or raise QueryError if it has none."""
    if not data.terms:
        raise QueryError(
            'This model has no phrases of its own: it was trained with `parser="none"`, on too '
            "little text, or in model format 1. Train it again to get them."
        )
    return data.terms


def count_answer_terms(data: ModelData, requested_min_count: int | None) -> int:
    """Return how many terms are frequent enough to be answers. They have the lowest term ids.

    Args:
        data: Supplies the terms and the vocabulary's `min_count`.
        requested_min_count: The query's `min_count`, or None. It can only lower the threshold.
    """
    terms = require_terms(data)
    thresholds = (_DEFAULT_ANSWER_MIN_COUNT, data.metadata.min_count, requested_min_count)
    min_count = min(threshold for threshold in thresholds if threshold)
    frequencies = terms.frequencies
    return bisect.bisect_right(
        range(terms.listed_count), -min_count, key=lambda term_id: -frequencies.item(term_id)
    )


def select_top_terms(
    data: ModelData,
    by: str,
    k: int | None,
    word_id: int | None,
    relation: str | None,
    min_count: int | None,
    length: int | None,
) -> Array:
    """Return the ids of the best `k` terms that pass the filters of `Model.phrases`."""
    check_choice("by", by, RANKING_NAMES)
    for name, value in (("k", k), ("min_count", min_count)):
        if value is not None and not (isinstance(value, Integral) and value >= 1):
            raise QueryError(f"`{name}` must be a positive integer; got {value!r}.")
    terms = require_terms(data)
    if min_count is None and by == "idiom":
        min_count = max(data.metadata.min_count, _DEFAULT_IDIOM_MIN_COUNT)
    if relation is None:
        is_kept = terms.is_listed & (terms.frequencies >= (min_count or 1))
    else:
        check_choice("relation", relation, TENSOR_RELATIONS)
        is_kept = get_relation_ids(terms.pair_types) == TENSOR_RELATIONS.index(relation)
        is_mostly_gapped = terms.is_main & (terms.gapped_counts > terms.counts)
        is_kept &= (
            terms.is_listed | is_mostly_gapped | (terms.is_main & (relation == _CLAUSE_RELATION))
        )
        is_kept &= _count_uses(terms) >= (min_count or 1)
    if length is not None:
        is_kept &= terms.lengths == check_number("length", length, 2, MAX_TERM_LENGTH)
    if word_id is not None:
        is_form = data.lemma_ids == data.lemma_ids[word_id]
        is_kept &= np.logical_or.reduceat(is_form[terms.word_ids], terms.offsets[:-1])
    term_ids = np.flatnonzero(is_kept)
    if by == "count":
        scores = terms.frequencies if relation is None else _count_uses(terms)
    else:
        scores = -terms.literalness if by == "idiom" else terms.association
    return _select_top_scores(term_ids, scores[term_ids], k)


def _count_uses(terms: TermTable) -> Array:
    """Return each term's literal plus gapped occurrences."""
    return terms.frequencies + np.maximum(terms.gapped_counts, 0)


def _select_top_scores(term_ids: Array, scores: Array, k: int | None) -> Array:
    """Return the `k` ids with the highest scores, best first. The lower id wins a tie."""
    if k is not None and k < len(scores):
        is_contender = scores >= np.partition(scores, -k)[-k]
        term_ids, scores = term_ids[is_contender], scores[is_contender]
    return term_ids[np.argsort(-scores.astype(np.float64), kind="stable")[:k]]


def format_terms(terms: TermTable, words: Sequence[str], term_ids: Array) -> list[str]:
    """Return the text of each term. `words` is the vocabulary."""
    word_ids, offsets = terms.select_sequences(term_ids)
    tokens = [words[word_id] for word_id in word_ids.tolist()]
    return [" ".join(tokens[start:stop]) for start, stop in itertools.pairwise(offsets.tolist())]


def list_relation_names(pair_types: Array) -> list[str | None]:
    """Return the relation of each pair type, with None for `NO_PAIR`."""
    names = (*TENSOR_RELATIONS, None)
    return [names[relation_id] for relation_id in get_relation_ids(pair_types).tolist()]


def describe_terms(terms: TermTable, words: Sequence[str], term_ids: Array) -> Table[Phrase]:
    """Return the stored statistics of some terms. `words` is the vocabulary."""

    def list_counts(counts: Array) -> list[int | None]:
        return [None if count == UNKNOWN_COUNT else count for count in counts[term_ids].tolist()]

    phrases = map(
        Phrase,
        format_terms(terms, words, term_ids),
        list_relation_names(terms.pair_types[term_ids]),
        list_counts(terms.frequencies),
        terms.evidence[term_ids].tolist(),
        terms.shares[term_ids].tolist(),
        terms.association[term_ids].tolist(),
        terms.literalness[term_ids].tolist(),
        list_counts(terms.gapped_counts),
        list_counts(terms.inflected_counts),
    )
    return Table(phrases)
