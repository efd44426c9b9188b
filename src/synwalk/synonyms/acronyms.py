"""Score acronyms with their long forms."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from synwalk.synonyms.candidates import PairSource
from synwalk.synonyms.pair_table import PairTable
from synwalk.synonyms.records import ACRONYM, ScoredPair
from synwalk.utils.linalg import compute_cosine, normalize_rows

_CENTER_WORD_COUNT = 20_000
_MIN_SHARED_WORD_FRACTION = 0.6  # between two wordings of one long form
_MIN_DOMINANT_SHARE = 0.75
_MIN_CAPITALIZED_SHARE = 0.8
_MIN_INITIALS_MARGIN = 0.0
_WORD_PREFIX_LENGTH = 4  # "corp" and "corporation" are one word, as are "-isation" and "-ization"


class _LongForm(NamedTuple):
    words: list[str]
    definition_count: int
    occurrence_count: int


def score_acronyms(table: PairTable) -> Iterator[ScoredPair]:
    """Yield the corpus's definitions, then the terms whose initials spell a similar word."""
    evidence = table.evidence
    long_forms = defaultdict(list)
    for (acronym, *words), definition_count, count in zip(
        table.definitions,
        evidence.definition_counts.tolist(),
        evidence.long_form_counts.tolist(),
        strict=True,
    ):
        long_form = _LongForm(words, definition_count, max(count, definition_count))
        long_forms[acronym].append(long_form)
    yield from _score_definitions(table, long_forms)
    yield from _score_initials(table, long_forms)


def _score_definitions(
    table: PairTable, long_forms: dict[str, list[_LongForm]]
) -> Iterator[ScoredPair]:
    """A definition is weak if the acronym has others, or is mostly used in another sense."""
    lexicon, vectors = table.lexicon, table.lexicon.data.vectors
    center = normalize_rows(vectors[:_CENTER_WORD_COUNT]).mean(0)
    for acronym, forms in long_forms.items():
        acronym_id, total = lexicon.word_ids[acronym], sum(form.definition_count for form in forms)
        acronym_count = int(lexicon.counts[acronym_id])
        for form in forms:
            words = [word for word in form.words if word.lower() not in lexicon.stop_words]
            word_ids = [lexicon.word_ids[word] for word in words if word in lexicon.word_ids]
            centered = normalize_rows(vectors[[acronym_id, *word_ids]]) - center
            cosine = compute_cosine(centered[0], centered[1:].sum(0))
            sense_count = sum(f.definition_count for f in forms if _is_rewording(form, f))
            score = (
                2.0
                + 6 * (cosine - 0.4)
                + 0.4 * math.log(form.definition_count * min(20 * sense_count / acronym_count, 1))
                - 1.0 * (len(acronym) == 2)
                - 3.0 * _is_ordinary_word(table, acronym_id)
            )
            notes = f"defined {form.definition_count:,} times; cosine {cosine:.2f}"
            if sense_count < _MIN_DOMINANT_SHARE * total:
                score = min(score, 0.5) - 1 + sense_count / total
                notes += f"; {total - sense_count:,} definitions give another long form"
            text = " ".join(form.words).replace(" - ", "-")
            yield ScoredPair(
                acronym, text, ACRONYM, score, acronym_count, form.occurrence_count, notes
            )


def _is_ordinary_word(table: PairTable, word_id: int) -> bool:
    """Return whether a corpus that has capitals often writes the word without any ("pet")."""
    shares = table.evidence.capitalized_shares
    return bool(shares[word_id] < _MIN_CAPITALIZED_SHARE and shares.any())


def _is_rewording(first: _LongForm, second: _LongForm) -> bool:
    first_words, second_words = (
        {word[:_WORD_PREFIX_LENGTH] for word in form.words} for form in (first, second)
    )
    shared_count = len(first_words & second_words)
    return shared_count >= _MIN_SHARED_WORD_FRACTION * max(len(first_words), len(second_words))


def _score_initials(
    table: PairTable, long_forms: dict[str, list[_LongForm]]
) -> Iterator[ScoredPair]:
    """Yield the most similar term for each word that has no definition."""
    evidence, lexicon = table.evidence, table.lexicon
    rows = table.select_rows(PairSource.INITIALS)
    rows = rows[evidence.margins[rows] >= _MIN_INITIALS_MARGIN]
    rows = rows[np.argsort(-evidence.margins[rows], kind="stable")]
    _, best_indices = np.unique(evidence.entry_ids[rows, 0], return_index=True)
    for row in rows[best_indices].tolist():
        acronym_id = evidence.entry_ids[row, 0]
        acronym = lexicon.words[acronym_id]
        if acronym not in long_forms:
            score = (
                -0.5
                + 8 * float(evidence.margins[row])
                + 1.0 * (table.near_counts[row] > 0)
                + 2.0 * table.context_cosines[row]
                - 1.5 * _is_ordinary_word(table, acronym_id)
                + 0.8 * (min(len(acronym.replace(".", "")), 4) - 3)
            )
            yield table.describe_pair(row, ACRONYM, score, "initials")
