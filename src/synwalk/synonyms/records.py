"""The rows of `Model.synonyms`."""

from typing import NamedTuple

ACRONYM, SPELLING_VARIANT, SYNONYM = KINDS = "acronym", "spelling variant", "synonym"
DEFAULT_THRESHOLD = 0.7
"""The minimum score of a rule in the default export."""


class Synonym(NamedTuple):
    """Two terms that may be interchangeable in a search query.

    Attributes:
        term: The acronym or, in the other kinds, the more frequent of the two.
        synonym: The other term.
        kind: "acronym", "spelling variant" or "synonym".
        score: A confidence from 0 to 1. It ranks the rows, and is not a probability.
        confident: Whether the default export has this pair.
        one_way: Whether `synonym` is a rare spelling, which its rule expands to `term` but does
            not add to a query for `term`.
        term_count: The corpus count of `term`; 0 in a vector file.
        synonym_count: The corpus count of `synonym`.
        evidence: The measurements behind the score, in words.
    """

    term: str
    synonym: str
    kind: str
    score: float
    confident: bool
    one_way: bool
    term_count: int
    synonym_count: int
    evidence: str


class ScoredPair(NamedTuple):
    """A `Synonym` whose `score` is still a logit."""

    term: str
    synonym: str
    kind: str
    score: float
    term_count: int
    synonym_count: int
    evidence: str


class ReviewedPair(NamedTuple):
    """An accepted row of a reviewed table. `location` names its file and line."""

    term: str
    synonym: str
    one_way: bool
    location: str
