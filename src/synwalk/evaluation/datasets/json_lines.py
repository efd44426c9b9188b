"""JSON Lines data sets: labelled texts and rated sentence pairs."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from synwalk.errors import InputError
from synwalk.evaluation.datasets.records import LabelledTexts, NumberedLine, RatedPair, Ratings
from synwalk.evaluation.datasets.values import parse_number

_SPLIT_NAMES = ("train", "test")

type LocatedObject = tuple[str, dict[str, Any]]
"""A location for error messages, and the JSON object on that line."""


def parse_json_objects(lines: Iterable[NumberedLine], path: Path) -> Iterator[LocatedObject]:
    """Yield the object on each non-blank line.

    Raises:
        InputError: A line is not a JSON object.
    """
    for line_number, line in lines:
        if not line.strip():
            continue
        location = f"{path}, line {line_number}"
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{location}: expected one complete JSON object on the line.")
        yield location, record


def parse_json_dataset(lines: list[NumberedLine], path: Path) -> LabelledTexts | list[Ratings]:
    """Return rated sentences if the first object has "sentence1", and otherwise labelled texts.

    Raises:
        InputError: An object lacks a required field.
    """
    records = list(parse_json_objects(lines, path))
    _, first_record = records[0]
    if "sentence1" in first_record:
        return [_parse_sentence_pairs(records)]
    return _parse_labelled_texts(records)


def _parse_sentence_pairs(records: list[LocatedObject]) -> Ratings:
    rows = []
    for location, record in records:
        first, second = record.get("sentence1"), record.get("sentence2")
        rating = parse_number(str(record.get("score")))
        if not isinstance(first, str) or not isinstance(second, str) or rating is None:
            raise InputError(
                f'{location}: expected "sentence1" and "sentence2" strings and a numeric "score".'
            )
        rows.append(RatedPair(first, second, rating))
    return Ratings(rows, measures=("spearman", "pearson"), has_sentences=True)


def _parse_labelled_texts(records: list[LocatedObject]) -> LabelledTexts:
    dataset = LabelledTexts([], [], [])
    has_splits = "split" in records[0][1]
    for location, record in records:
        text, label = record.get("text"), record.get("label")
        if not isinstance(text, str) or not isinstance(label, str | int):
            raise InputError(f'{location}: expected a "text" string and a "label".')
        if has_splits or "split" in record:
            if not has_splits or record.get("split") not in _SPLIT_NAMES:
                raise InputError(
                    f'{location}: "split" must be train or test, on all lines or none.'
                )
            dataset.splits.append(record["split"])
        dataset.texts.append(text)
        dataset.labels.append(str(label))
    return dataset
