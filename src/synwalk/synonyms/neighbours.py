"""Score neighbouring entries as synonyms.

Opposites and siblings are as similar as synonyms, but a text lists them together ("imports and
exports", "June, July"), which it seldom does with two words for one thing.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import Stemmer
from rapidfuzz.distance import OSA, Postfix, Prefix

from synwalk.synonyms.candidates import PairSource
from synwalk.synonyms.opposites import are_opposites
from synwalk.synonyms.pair_table import PairTable
from synwalk.synonyms.records import SYNONYM, ScoredPair
from synwalk.utils.arrays import Array

_NUMBER_WORDS = """
zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred
thousand second third fourth fifth sixth seventh eighth ninth tenth
"""
_MIN_SHARED_AFFIX_LENGTH = 4
_SIBLING_CONTEXT_COSINE = 0.3
_MIN_TRUSTED_CORPUS_WORDS = 500_000  # below this, neighbours are largely chance
_MAX_UNTRUSTED_SCORE = 0.8  # a logit just under the default threshold
_RELIABLE_COUNT = 100
_RELIABLE_CORPUS_WORDS = 100_000_000
_OPPOSITE_PENALTY = 4.0
_SHARED_SUFFIX_PENALTY = 1.5  # "northwest", "southwest"
_TERM_PENALTY = 2.5


class _Signals(NamedTuple):
    """The terms of a synonym's logit: one array of values, or one weight, for each."""

    bias: Array | float
    margin: Array | float
    cosine: Array | float  # standardized among the candidates
    context_cosine: Array | float
    adjacency: Array | float  # of the two word families
    closeness: Array | float  # co-occurrences in a sentence, relative to those in a passage
    listing: Array | float  # how often each entry is coordinated with any of its neighbours
    capitalization: Array | float
    rarity: Array | float
    small_corpus: Array | float  # the log of how far the corpus is below a reliable size


_WEIGHTS = _Signals(
    bias=-0.3,
    margin=6.0,
    cosine=0.3,
    context_cosine=1.5,
    adjacency=-0.3,
    closeness=-0.3,
    listing=-0.4,
    capitalization=-3.0,
    rarity=-0.5,
    small_corpus=-0.1,
)
_WEIGHTS_WITHOUT_CORPUS = _WEIGHTS._replace(bias=-1.5)


def score_neighbours(table: PairTable) -> Iterator[ScoredPair]:
    """Yield the neighbour pairs but fragments, numbers and inflections, which a stemmer merges."""
    lexicon = table.lexicon
    stems = [word.lower() for word in lexicon.words]
    if lexicon.is_english:
        stems = Stemmer.Stemmer("english", 0).stemWords(stems)
    lemma_ids, number_words = lexicon.data.lemma_ids.tolist(), set(_NUMBER_WORDS.split())

    differences: dict[int, tuple[list[int], list[int]]] = {}
    for row in table.select_rows(PairSource.NEIGHBOUR).tolist():
        first, second = map(lexicon.get_word_ids, table.evidence.entry_ids[row].tolist())
        first_only = _subtract_words(first, second, stems, lemma_ids)
        second_only = _subtract_words(second, first, stems, lemma_ids)
        words = [lexicon.words[word_id].lower() for word_id in first_only + second_only]
        is_content = lexicon.is_content_word[first_only + second_only].all()
        if first_only and second_only and is_content and number_words.isdisjoint(words):
            differences[row] = first_only, second_only
    rows = np.array(list(differences), np.int64)
    weights = _WEIGHTS if table.has_corpus_evidence else _WEIGHTS_WITHOUT_CORPUS
    signals = _compute_signals(table, rows)
    scores = sum(weight * signal for weight, signal in zip(weights, signals, strict=True))

    if 0 < lexicon.data.counts.sum() < _MIN_TRUSTED_CORPUS_WORDS:
        scores = scores - np.max(scores, initial=_MAX_UNTRUSTED_SCORE) + _MAX_UNTRUSTED_SCORE

    has_fragment = table.is_fragment[table.evidence.entry_ids[rows]].any(1)
    for row, score in zip(rows[~has_fragment], np.asarray(scores)[~has_fragment], strict=True):
        if pair := _adjust_for_spelling(table, row, score, differences[row], stems):
            yield pair


def _subtract_words(
    word_ids: tuple[int, ...], other_ids: tuple[int, ...], stems: list[str], lemma_ids: list[int]
) -> list[int]:
    """Return those of `word_ids` that `other_ids` lacks in any form."""
    return [
        word_id
        for word_id in word_ids
        if all(
            stems[word_id] != stems[other_id] and lemma_ids[word_id] != lemma_ids[other_id]
            for other_id in other_ids
        )
    ]


def _compute_signals(table: PairTable, rows: Array) -> _Signals:
    evidence, lexicon = table.evidence, table.lexicon
    entry_ids, gap_counts = evidence.entry_ids[rows], evidence.gap_counts[rows].astype(np.float64)
    counts = np.maximum(lexicon.counts, 1)
    min_counts = counts[entry_ids].min(1)

    family_ids = np.arange(len(counts))
    family_ids[: lexicon.word_count] = lexicon.data.lemma_ids
    _, groups = np.unique(np.sort(family_ids[entry_ids], axis=1), axis=0, return_inverse=True)

    def sum_families(values: Array) -> Array:
        return np.bincount(groups, values)[groups]

    adjacent, coordinated = gap_counts[:, 0], gap_counts[:, 1:3].sum(1)
    in_sentence, in_passage = gap_counts[:, 1:4].sum(1), gap_counts[:, 4]
    # A neighbour with other contexts is a collocate, and being close to it makes no list.
    listed = coordinated * (table.context_cosines[rows] / _SIBLING_CONTEXT_COSINE).clip(max=1) ** 2
    listing_rates = np.bincount(entry_ids.ravel(), listed.repeat(2), len(counts)) / counts
    cosines = evidence.cosines[rows].astype(np.float64)
    corpus_size = lexicon.data.counts.sum() or _RELIABLE_CORPUS_WORDS
    return _Signals(
        bias=1.0,
        margin=evidence.margins[rows].astype(np.float64),
        cosine=(cosines - cosines.mean()) / max(cosines.std(), 0.05) if len(rows) else cosines,
        context_cosine=table.context_cosines[rows],
        adjacency=np.log1p(500 * sum_families(adjacent) / sum_families(min_counts)),
        closeness=np.log((sum_families(in_sentence) + 1) / (sum_families(in_passage) + 2)),
        listing=np.log1p(200 * listing_rates)[entry_ids].sum(1),
        capitalization=table.capitalized_shares[entry_ids].max(1),
        rarity=np.log(_RELIABLE_COUNT / min_counts).clip(0) * lexicon.counts.any(),
        small_corpus=max(math.log(_RELIABLE_CORPUS_WORDS / corpus_size), 0),
    )


def _adjust_for_spelling(
    table: PairTable,
    row: int,
    score: float,
    difference: tuple[list[int], list[int]],
    stems: list[str],
) -> ScoredPair | None:
    """Judge the words in which the two entries differ. Return None for forms of one word."""
    lexicon = table.lexicon
    first_words, second_words = ([lexicon.words[i].lower() for i in ids] for ids in difference)
    if lexicon.is_english and any(are_opposites(a, b) for a in first_words for b in second_words):
        return table.describe_pair(row, SYNONYM, score - _OPPOSITE_PENALTY, "probably opposites")
    if table.evidence.entry_ids[row, 1] >= lexicon.word_count:
        return table.describe_pair(row, SYNONYM, score - _TERM_PENALTY)

    shorter, longer = sorted([*first_words, *second_words], key=len)
    prefix_length = Prefix.similarity(shorter, longer)
    is_derivation = prefix_length >= min(_MIN_SHARED_AFFIX_LENGTH, max(len(shorter) - 1, 1))
    is_irregular_form = prefix_length > 0 and OSA.distance(shorter, longer) <= 2  # "gave", "give"
    if is_derivation or is_irregular_form:
        return None
    first_stem, second_stem = (stems[ids[0]] for ids in difference)
    if Postfix.similarity(first_stem, second_stem) >= max(
        _MIN_SHARED_AFFIX_LENGTH, 0.6 * len(shorter)
    ):
        score -= _SHARED_SUFFIX_PENALTY
    return table.describe_pair(row, SYNONYM, score)
