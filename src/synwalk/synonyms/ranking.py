"""Rank a model's acronyms, spelling variants and synonyms in one list."""

import math
from functools import cached_property
from itertools import chain, islice

from synwalk.errors import QueryError, check_choice, check_number
from synwalk.model.data import ModelData
from synwalk.synonyms.acronyms import score_acronyms
from synwalk.synonyms.lexicon import Lexicon
from synwalk.synonyms.lucene import has_stop_word_edge, normalize_term
from synwalk.synonyms.neighbours import score_neighbours
from synwalk.synonyms.pair_table import PairTable
from synwalk.synonyms.records import DEFAULT_THRESHOLD, KINDS, SPELLING_VARIANT, ScoredPair, Synonym
from synwalk.synonyms.variants import is_far_rarer, score_variants
from synwalk.utils.table import Table

_MAX_COUNT = 10**12
_MIN_TWO_WAY_COUNT = 10


def rank_synonyms(data: ModelData) -> list[Synonym]:
    """Return every candidate pair once, best first."""
    table = PairTable(Lexicon(data))
    pairs = chain(score_acronyms(table), score_variants(table), score_neighbours(table))
    rows: dict[frozenset[str], Synonym] = {}
    for pair in sorted(pairs, key=lambda pair: (-pair.score, pair.term, pair.synonym)):
        term, synonym = pair.term.replace(" '", "'"), pair.synonym.replace(" '", "'")
        key = frozenset(map(normalize_term, (term, synonym)))
        if len(key) == 2 and key not in rows and not any(map(has_stop_word_edge, key)):
            score = round(1 / (1 + math.exp(-pair.score)), 4)
            fields = pair._replace(term=term, synonym=synonym, score=score)._asdict()
            rows[key] = Synonym(
                **fields, confident=score >= DEFAULT_THRESHOLD, one_way=_is_one_way(pair)
            )
    return list(rows.values())


def _is_one_way(pair: ScoredPair) -> bool:
    """Added to a query, a rare spelling finds few documents, but its high IDF ranks them first."""
    is_rare = 0 < pair.synonym_count < _MIN_TWO_WAY_COUNT or is_far_rarer(pair)
    return pair.kind == SPELLING_VARIANT and is_rare


class SynonymRanking:
    """A model's candidates, which are ranked once, on first use."""

    def __init__(self, data: ModelData) -> None:
        self._data = data

    def select_rows(self, k: int | None, kind: str | None, min_count: int | None) -> Table[Synonym]:
        """Return the best rows that pass the filters, which `Model.synonyms` describes."""
        if k is not None:
            k = check_number("k", k, 1, _MAX_COUNT)
        if kind is not None:
            check_choice("kind", kind, KINDS)
        if min_count is not None:
            check_number("min_count", min_count, 1, _MAX_COUNT)
            if not self._data.counts.any():
                raise QueryError("`min_count` does not apply: a vector file has no counts.")
        rows = (row for row in self._rows if kind in (None, row.kind))
        rows = (row for row in rows if min(row.term_count, row.synonym_count) >= (min_count or 0))
        return Table(islice(rows, k))

    @cached_property
    def _rows(self) -> list[Synonym]:
        return rank_synonyms(self._data)
