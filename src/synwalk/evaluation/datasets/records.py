"""The in-memory form of each type of data set."""

from dataclasses import dataclass, field
from typing import NamedTuple

type NumberedLine = tuple[int, str]
"""A one-based line number and the line's text."""


class AnalogyQuestion(NamedTuple):
    """`a` is to `b` as `c` is to `answer`."""

    a: str
    b: str
    c: str
    answer: str


@dataclass(frozen=True)
class Analogies:
    """Questions by section name. Questions above the first section line are in section ""."""

    sections: dict[str, list[AnalogyQuestion]]


class RatedPair(NamedTuple):
    first: str
    second: str
    rating: float


@dataclass(frozen=True)
class Ratings:
    """Similarity ratings of pairs of texts.

    Attributes:
        rows: One row per rating. A pair is repeated if each rater has a row.
        measures: The correlations that are conventional for the data set.
        relation: The relation of all its phrases, if the data set states one.
        raters: The (group, participant) of each row, or empty.
        has_sentences: Whether the texts are sentences. They are scored despite unknown words.
    """

    rows: list[RatedPair]
    measures: tuple[str, ...] = ("spearman",)
    relation: str | None = None
    raters: list[tuple[str, str]] = field(default_factory=list)
    has_sentences: bool = False


@dataclass(frozen=True)
class LiteralnessRatings:
    """(compound, rating) rows. A higher rating is more literal."""

    rows: list[tuple[str, float]]


@dataclass(frozen=True)
class LabelledTexts:
    """Texts for classification. `splits` has "train" or "test" for each text, or is empty."""

    texts: list[str]
    labels: list[str]
    splits: list[str]


class JudgedQuery(NamedTuple):
    """A query with at least one relevant document."""

    query_id: str
    text: str
    gains: dict[str, float]  # positive relevance scores, by document id


@dataclass(frozen=True)
class RetrievalCollection:
    """Documents by id, and the queries that have relevance judgements."""

    documents: dict[str, str]
    queries: list[JudgedQuery]


type Dataset = Analogies | list[Ratings] | LiteralnessRatings | LabelledTexts | RetrievalCollection
