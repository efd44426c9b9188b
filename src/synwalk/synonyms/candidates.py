"""Propose pairs of entries from their vectors and spellings. This needs no corpus."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from synwalk.runtime.runtime import Runtime
from synwalk.synonyms.lexicon import Lexicon
from synwalk.synonyms.spelling import fold_spelling
from synwalk.utils.arrays import Array, make_batch_slices
from synwalk.utils.linalg import compute_row_dots, normalize_rows

_MIN_COUNT = 10
_MAX_POOL_WORDS = 20_000
_MAX_POOL_TERMS = 3_000
_MAX_SPELLING_WORDS = 60_000
_MIN_SPELLING_LENGTH = 5
_NEIGHBOUR_COUNT = 10
_MIN_NEIGHBOUR_MARGIN = -0.02
_MIN_LEXICAL_COSINE = 0.25
_BATCH_SIZE = 128
_ABBREVIATION_PATTERN = re.compile("[b-df-hj-np-tv-xz]{3,5}")


class PairSource(IntEnum):
    """Why a pair is a candidate. The values are saved in models."""

    COMPOUND = 0  # "oilfield", "oil field"
    INITIALS = 1  # "imf", "international monetary fund"
    EDIT = 2  # "labor", "labour"
    NEIGHBOUR = 3
    ABBREVIATION = 4  # "qtr", "quarter"


class CandidatePairs(NamedTuple):
    """The fields of `SynonymEvidence` that come from the vectors."""

    entry_ids: Array
    sources: Array
    cosines: Array
    margins: Array


def propose_pairs(lexicon: Lexicon, runtime: Runtime) -> CandidatePairs:
    """Return near neighbours among the frequent entries, and similar pairs of related spellings.

    A pair's margin is half its CSLS score (Conneau et al. 2018), which discounts the entries that
    are close to everything:

        margin(a, b) = cos(a, b) - (r(a) + r(b)) / 2

    where r is the mean cosine to an entry's nearest neighbours.
    """
    word_ids, term_ids = _select_pool(lexicon)
    center = normalize_rows(lexicon.get_vectors(word_ids)).sum(0) / max(len(word_ids), 1)

    def get_unit_vectors(entry_ids: Array) -> Array:
        return normalize_rows(normalize_rows(lexicon.get_vectors(entry_ids)) - center)

    def compute_cosines(pairs: Array) -> Array:
        batches = (pairs[batch].T for batch in make_batch_slices(len(pairs), 32 * _BATCH_SIZE))
        cosines = (compute_row_dots(*map(get_unit_vectors, batch)) for batch in batches)
        return np.concatenate([np.zeros(0, np.float32), *cosines])

    matches = chain(
        _match_terms(lexicon), _match_edits(lexicon), _match_abbreviations(lexicon, word_ids)
    )
    lexical = np.array(list(matches), np.int64).reshape(-1, 3)
    lexical = lexical[compute_cosines(lexical[:, :2]) >= _MIN_LEXICAL_COSINE]

    # Terms would crowd a word's neighbours, so words are searched among words only.
    radii = np.zeros(len(lexicon.counts), np.float32)
    word_vectors, term_vectors = get_unit_vectors(word_ids), get_unit_vectors(term_ids)
    other_ids = np.setdiff1d(lexical[:, :2], np.append(word_ids, term_ids))
    _, radii[other_ids] = _find_neighbours(get_unit_vectors(other_ids), word_vectors, runtime)
    neighbour_pairs = []
    for query_ids, pool_ids, pool in (
        (word_ids, word_ids, word_vectors),
        (term_ids, np.append(term_ids, word_ids), np.concatenate([term_vectors, word_vectors])),
    ):
        queries = pool[: len(query_ids)]
        columns, radii[query_ids] = _find_neighbours(queries, pool, runtime, skip_diagonal=True)
        first_ids = query_ids.repeat(columns.shape[1])
        neighbour_pairs.append(np.column_stack([first_ids, pool_ids[columns.ravel()]]))
    near_pairs = np.concatenate(neighbour_pairs)

    pairs = np.sort(np.concatenate([lexical[:, :2], near_pairs]), axis=1)
    sources = np.concatenate([lexical[:, 2], np.full(len(near_pairs), PairSource.NEIGHBOUR)])
    _, rows = np.unique(pairs[:, 0] * len(radii) + pairs[:, 1], return_index=True)
    pairs, sources = pairs[rows], sources[rows]
    cosines = compute_cosines(pairs)
    margins = cosines - radii[pairs].mean(1)
    is_kept = (sources != PairSource.NEIGHBOUR) | (margins >= _MIN_NEIGHBOUR_MARGIN)
    is_kept[is_kept] = [not _has_containment(lexicon, *pair) for pair in pairs[is_kept].tolist()]
    return CandidatePairs(
        pairs[is_kept].astype(np.int32),
        sources[is_kept].astype(np.int8),
        cosines[is_kept].astype(np.float16),
        margins[is_kept].astype(np.float16),
    )


def _has_containment(lexicon: Lexicon, first_id: int, second_id: int) -> bool:
    """Return whether one entry has all the words of the other, where `first_id < second_id`."""
    if second_id < lexicon.word_count:
        return False
    first, second = set(lexicon.get_word_ids(first_id)), set(lexicon.get_word_ids(second_id))
    return first <= second or second <= first


def _select_pool(lexicon: Lexicon) -> tuple[Array, Array]:
    """Return the entry ids of the most frequent content words, and of listed terms."""
    counts, terms = lexicon.counts, lexicon.data.terms
    min_count = _MIN_COUNT if counts.any() else 0
    is_frequent_word = lexicon.is_content_word & (counts[: lexicon.word_count] >= min_count)
    word_ids = np.flatnonzero(is_frequent_word)[:_MAX_POOL_WORDS]
    is_frequent_term = terms.frequencies >= 2 * _MIN_COUNT
    term_ids = np.flatnonzero(lexicon.is_complete_term & is_frequent_term)
    return word_ids, lexicon.word_count + term_ids[:_MAX_POOL_TERMS]


def _find_neighbours(
    queries: Array, pool: Array, runtime: Runtime, skip_diagonal: bool = False
) -> tuple[Array, Array]:
    """Return the rows of `pool` nearest to each of `queries`, and their mean cosine.

    Both have unit rows. With `skip_diagonal`, `queries` are the first rows of `pool`.
    """
    neighbour_count = max(min(_NEIGHBOUR_COUNT, len(pool) - 1), 0)
    neighbours = np.zeros((len(queries), neighbour_count), np.int64)
    mean_cosines = np.zeros(len(queries), np.float32)

    def search_batch(batch: slice) -> None:
        cosines = queries[batch] @ pool.T
        if skip_diagonal:
            np.fill_diagonal(cosines[:, batch.start :], -np.inf)
        rows = np.arange(len(cosines))
        for rank in range(neighbour_count):  # faster than a partition, and ties are deterministic
            neighbours[batch, rank] = columns = cosines.argmax(1)
            mean_cosines[batch] += cosines[rows, columns] / neighbour_count
            cosines[rows, columns] = -np.inf

    runtime.executor.map_items(search_batch, make_batch_slices(len(queries), _BATCH_SIZE))
    return neighbours, mean_cosines


def _match_terms(lexicon: Lexicon) -> Iterator[tuple[int, int, PairSource]]:
    """Yield each word with the terms whose concatenation or initials spell it."""
    words, terms = [word.lower() for word in lexicon.words], lexicon.data.terms
    word_id_by_letters = {
        words[word_id].replace(".", "").replace("-", ""): word_id
        for word_id in np.flatnonzero(lexicon.is_content_word)[::-1].tolist()
    }
    is_contiguous = terms.is_main & (terms.frequencies > 1)
    is_long_form = lexicon.is_complete_term
    term_words, offsets = [words[i] for i in terms.word_ids.tolist()], terms.offsets.tolist()
    for term_id in np.flatnonzero(is_contiguous & (terms.lengths == 2)).tolist():
        compound = term_words[offsets[term_id]] + term_words[offsets[term_id] + 1]
        if (word_id := word_id_by_letters.get(compound)) is not None:
            yield word_id, lexicon.word_count + term_id, PairSource.COMPOUND
    for term_id in np.flatnonzero(is_long_form).tolist():
        parts = term_words[offsets[term_id] : offsets[term_id + 1]]
        initials = "".join([word[0] for word in parts if word not in lexicon.stop_words])
        word_id = word_id_by_letters.get(initials)
        if word_id is not None and words[word_id] not in parts:
            yield word_id, lexicon.word_count + term_id, PairSource.INITIALS


def _match_edits(lexicon: Lexicon) -> Iterator[tuple[int, int, PairSource]]:
    """Yield the words that are equal after folding, or deleting one inner character from each."""
    word_ids_by_key = defaultdict(list)
    for word_id in np.flatnonzero(lexicon.is_content_word[:_MAX_SPELLING_WORDS]).tolist():
        word = lexicon.words[word_id]
        keys = {word, fold_spelling(word, lexicon.is_english)}
        if len(word) >= _MIN_SPELLING_LENGTH:
            keys.update([word[:index] + word[index + 1 :] for index in range(1, len(word) - 1)])
        for key in keys:
            word_ids_by_key[key].append(word_id)
    for word_ids in word_ids_by_key.values():
        if len(word_ids) > 1:
            for first_id, second_id in combinations(word_ids, 2):
                yield first_id, second_id, PairSource.EDIT


def _match_abbreviations(
    lexicon: Lexicon, word_ids: Array
) -> Iterator[tuple[int, int, PairSource]]:
    """Yield each of `word_ids` that has no vowel with those that it contracts."""
    words = [lexicon.words[word_id] for word_id in word_ids.tolist()]
    lines_by_initial: dict[str, str] = defaultdict(str)
    for word in words:
        lines_by_initial[word[0]] += f"\n{word}"
    for short_form in filter(_ABBREVIATION_PATTERN.fullmatch, words):
        gaps = "".join(f"[^{letter}\n]*+{letter}" for letter in short_form[1:])
        for word in re.findall(f"\n({short_form[0]}{gaps}.*)", lines_by_initial[short_form[0]]):
            if len(word) >= len(short_form) + 2 and word.endswith("s") == short_form.endswith("s"):
                yield lexicon.word_ids[short_form], lexicon.word_ids[word], PairSource.ABBREVIATION
