"""Phrase data sets with layouts of their own, which are recognized by their headers."""

import re
from pathlib import Path
from typing import NamedTuple

from synwalk.errors import InputError
from synwalk.evaluation.datasets.records import LiteralnessRatings, NumberedLine, RatedPair, Ratings
from synwalk.evaluation.datasets.values import parse_number

_FIELD = re.compile(r'[^\s,;"]+')
_PART_OF_SPEECH_SUFFIX = re.compile(r"-[a-z]$")
_RELATION_BY_TYPE = {
    "adjectivenouns": "adjective-noun",
    "verbobjects": "verb-object",
    "compoundnouns": "noun-noun",
}


class _RatedRow(NamedTuple):
    location: str
    fields: list[str]
    rating: float


def parse_published_dataset(
    lines: list[NumberedLine], path: Path
) -> list[Ratings] | LiteralnessRatings | None:
    """Return the data set, or None if its first line is not a known header.

    Raises:
        InputError: The header is known and a row is malformed.
    """
    header = _FIELD.findall(lines[0][1].lower()) if lines else []
    if header[:2] == ["participant", "type"]:
        return _parse_mitchell_lapata(_parse_rows(lines, path, field_count=8, rating_index=7))
    if header[:5] == ["participant", "verb", "subject", "object", "landmark"]:
        rows = _parse_rows(lines, path, field_count=7, rating_index=5)
        return [_parse_grefenstette_sadrzadeh(rows)]
    if "cpd_mean" in header:  # the header has one name for the compound's two fields
        return _parse_reddy(_parse_rows(lines, path, len(header) + 1, header.index("cpd_mean") + 1))
    return None


def _parse_rows(
    lines: list[NumberedLine], path: Path, field_count: int, rating_index: int
) -> list[_RatedRow]:
    """Split and validate the lines below the header."""
    rows = []
    for line_number, line in lines[1:]:
        location, fields = f"{path}, line {line_number}", _FIELD.findall(line)
        if len(fields) != field_count:
            raise InputError(f"{location}: expected {field_count} fields; found {len(fields)}.")
        rating = parse_number(fields[rating_index])
        if rating is None:
            raise InputError(
                f"{location}: field {rating_index + 1} must be a numeric rating; "
                f"got {fields[rating_index][:30]!r}."
            )
        rows.append(_RatedRow(location, fields, rating))
    if not rows:
        raise InputError(f"{path}: the data set has a header and no rows.")
    return rows


def _parse_mitchell_lapata(rows: list[_RatedRow]) -> list[Ratings]:
    """Return Mitchell and Lapata's (2010) ratings, one set per relation."""
    ratings_by_type = {
        phrase_type: Ratings([], relation=relation)
        for phrase_type, relation in _RELATION_BY_TYPE.items()
    }
    for location, (participant, phrase_type, group, *words, _), rating in rows:
        if phrase_type not in ratings_by_type:
            raise InputError(
                f"{location}: the type must be one of {', '.join(ratings_by_type)}; "
                f"got {phrase_type!r}."
            )
        step = -1 if phrase_type == "verbobjects" else 1  # those rows have the object first
        first, second = " ".join(words[:2][::step]), " ".join(words[2:][::step])
        ratings_by_type[phrase_type].rows.append(RatedPair(first, second, rating))
        ratings_by_type[phrase_type].raters.append((group, participant))
    return [ratings for ratings in ratings_by_type.values() if ratings.rows]


def _parse_grefenstette_sadrzadeh(rows: list[_RatedRow]) -> Ratings:
    """Pair each subject-verb-object text with the same text around the landmark verb."""
    pairs = []
    for _, (_, verb, subject, direct_object, landmark, *_), rating in rows:
        first = f"{subject} {verb} {direct_object}"
        second = f"{subject} {landmark} {direct_object}"
        pairs.append(RatedPair(first, second, rating))
    return Ratings(pairs)


def _parse_reddy(rows: list[_RatedRow]) -> LiteralnessRatings:
    """Return Reddy, McCarthy and Manandhar's (2011) compounds, without tags such as "-n"."""
    compounds = []
    for _, fields, rating in rows:
        words = [_PART_OF_SPEECH_SUFFIX.sub("", word) for word in fields[:2]]
        compounds.append((" ".join(words), rating))
    return LiteralnessRatings(compounds)
