"""Score pairs of similar spellings as variants of one word."""

from collections.abc import Iterator

from rapidfuzz.distance import OSA, Prefix

from synwalk.synonyms.candidates import PairSource
from synwalk.synonyms.pair_table import PairTable
from synwalk.synonyms.records import SPELLING_VARIANT, ScoredPair
from synwalk.synonyms.spelling import fold_spelling

_NEUTRAL_CONTEXT_COSINE = 0.3  # of a model without corpus evidence
_MIN_DISTINCTIVE_LENGTH = 8  # shorter words are one edit apart by chance
_MIN_MISSPELLING_COUNT_RATIO = 8
_MAX_ENDING_LENGTH = 2
_MIN_ABBREVIATION_SCORE = -0.2


def score_variants(table: PairTable) -> Iterator[ScoredPair]:
    """Yield open and closed compounds, conventional variants, misspellings and abbreviations."""
    for row in table.select_rows(PairSource.COMPOUND).tolist():
        yield _score_compound(table, row)
    edits = [_score_edit(table, row) for row in table.select_rows(PairSource.EDIT).tolist()]
    pairs = list(filter(None, edits))
    misspellings = {pair.synonym for pair in pairs if pair.score > 0 and is_far_rarer(pair)}
    yield from (pair for pair in pairs if pair.term not in misspellings)
    yield from _score_abbreviations(table)


def is_far_rarer(pair: ScoredPair) -> bool:
    """Return whether the pair's second spelling is as rare as a misspelling of its first."""
    return pair.term_count >= _MIN_MISSPELLING_COUNT_RATIO * max(pair.synonym_count, 1)


def _score_abbreviations(table: PairTable) -> Iterator[ScoredPair]:
    """Yield the best expansion of each abbreviation.

    The two forms often belong to different registers, so their vectors may be far apart while the
    tokens beside them agree.
    """
    best_pairs: dict[str, ScoredPair] = {}
    for row in table.select_rows(PairSource.ABBREVIATION).tolist():
        short_form = min(table.get_texts(row), key=len)
        score = (
            -1.6
            + 3.5 * float(table.evidence.cosines[row])
            + 4 * table.context_cosines[row]
            - 2 * table.capitalized_shares[table.evidence.entry_ids[row]].max()
        )
        if score > _MIN_ABBREVIATION_SCORE and (
            short_form not in best_pairs or score > best_pairs[short_form].score
        ):
            best_pairs[short_form] = table.describe_pair(
                row, SPELLING_VARIANT, score, "abbreviation"
            )
    yield from best_pairs.values()


def _score_compound(table: PairTable, row: int) -> ScoredPair:
    """An open form with a stop word may be a verb ("take over"), or chance ("over time")."""
    lexicon = table.lexicon
    word_ids = list(lexicon.get_word_ids(int(table.evidence.entry_ids[row, 1])))
    score = 1.5 + 6 * (float(table.evidence.cosines[row]) - 0.4) + table.context_cosines[row]
    score -= 2.0 * (not lexicon.is_content_word[word_ids].all())
    return table.describe_pair(row, SPELLING_VARIANT, score, "one word or two")


def _score_edit(table: PairTable, row: int) -> ScoredPair | None:
    first, second = table.get_texts(row)
    cosine, is_english = float(table.evidence.cosines[row]), table.lexicon.is_english
    context_cosine = table.context_cosines[row]
    if not table.has_corpus_evidence:
        context_cosine = _NEUTRAL_CONTEXT_COSINE
    if fold_spelling(first, is_english) == fold_spelling(second, is_english):
        score = 1.5 + 6 * (cosine - 0.4) + context_cosine
        return table.describe_pair(row, SPELLING_VARIANT, score, "conventional variant")

    max_length = max(len(first), len(second))
    is_inflection = Prefix.similarity(first, second) >= max_length - _MAX_ENDING_LENGTH
    if OSA.distance(first, second) > 1 or is_inflection:
        return None
    entry_ids, counts = table.evidence.entry_ids[row], table.counts[row]
    is_substitution = len(first) == len(second) and sorted(first) != sorted(second)
    score = (
        5 * (cosine - 0.6)
        + 3 * context_cosine
        - 0.5 * max(_MIN_DISTINCTIVE_LENGTH - max_length, 0)
        - 1.0 * is_substitution
        - 1.0 * (not is_english)  # an inner edit is more often an inflection
        - 1.5 * table.capitalized_shares[entry_ids].max()
        - 1.0 * (table.near_counts[row] > 0.02 * counts.min())
    )
    pair = table.describe_pair(row, SPELLING_VARIANT, score, "one edit apart")
    return pair._replace(score=score + 0.8 * is_far_rarer(pair))
