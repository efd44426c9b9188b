"""Neighbours and analogies."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from synwalk.analysis.matching import FORMS
from synwalk.errors import UnknownWordError
from synwalk.explorer.drawing import MAP_SIZES, lay_out_map
from synwalk.explorer.parameters import TemplateVariables, get_row_count, get_text
from synwalk.explorer.state import ExplorerState
from synwalk.query.model import Model

_NEIGHBOUR_COUNT = 10
_MAP_WORD_NEIGHBOUR_COUNT = 4
_EXAMPLE_COUNT = 6
_SUGGESTION_COUNT = 12
_INFERRED_SOURCES = ("rare word", "spelling", "subwords")
_ANALOGY_HINTS = (
    ("man", "king", "woman", "queen"),
    ("france", "french", "spain", "spanish"),
    ("he", "his", "they", "their"),
)
_MAX_HINT_ATTEMPTS = 50


class QueryWord(NamedTuple):
    """A word of a query, and what happened to it if it is not in the vocabulary."""

    text: str
    note: str


def show_neighbours(state: ExplorerState) -> TemplateVariables:
    model, text = state.model, get_text("q")
    if not text:
        return {"suggestions": model.phrases(_SUGGESTION_COUNT) if model.has_phrases else []}
    variables: TemplateVariables = {"text": text}
    if state.usage:
        variables["counts"] = {form: state.usage.count(text, form=form) for form in FORMS}
        variables["examples"] = state.usage.examples(text, _EXAMPLE_COUNT, form="all")
    try:
        return variables | _find_neighbours(model, text)
    except UnknownWordError as error:  # the corpus may still have it
        return variables | {"unknown_error": error}


def show_analogy(state: ExplorerState) -> TemplateVariables:
    model, texts = state.model, [get_text(name) for name in "abc"]
    if not all(texts):
        return {"hint": _find_analogy_hint(model)}
    unknown = _select_unknown_policy(model, *texts)
    a, b, c = texts
    row_count = get_row_count(_NEIGHBOUR_COUNT)
    answers = get_text("answers") or None
    return {
        "rows": model.analogy(a, b, c, row_count + 1, answers=answers, unknown=unknown),
        "row_count": row_count,
        "readings": [(text, _describe_words(model, text, unknown)) for text in texts],
    }


def _find_neighbours(model: Model, text: str) -> TemplateVariables:
    unknown, row_count = _select_unknown_policy(model, text), get_row_count(_NEIGHBOUR_COUNT)
    options: Any = {"unknown": unknown, "hide_shared": bool(get_text("hide"))}
    parts = model.explain(text, unknown=unknown)
    columns = {"Nearest": model.similar(text, row_count + 1, **options)}
    if len(model.split(text)) == 2 and parts and parts[0].relation in model.relations:
        columns["By addition"] = model.similar(text, row_count, method="additive", **options)
        columns["By the tensor alone"] = model.similar(
            text, row_count, method="tensor", weight=1, **options
        )
    roles = {text: "query"}
    words = [word for word in model.split(text) if word in model]
    roles |= dict.fromkeys(words[:2] if len(words) > 1 else [], "word")
    word_neighbours = [model.similar(word, _MAP_WORD_NEIGHBOUR_COUNT) for word in list(roles)[1:]]
    for role, rows in [("near", columns["Nearest"]), *(("far", rows) for rows in word_neighbours)]:
        roles |= {row.text: role for row in rows[:_NEIGHBOUR_COUNT] if row.text not in roles}
    vectors = model.embed(list(roles), unknown=unknown)
    return {
        "words": _describe_words(model, text, unknown),
        "parts_of_text": [part for part in parts if " " in part.text and part.source != "document"],
        "columns": columns,
        "row_count": row_count,
        "maps": {name: lay_out_map(roles, vectors, size) for name, size in MAP_SIZES.items()},
    }


def _select_unknown_policy(model: Model, *texts: str) -> str | None:
    """As the library's default, but without its notices: the page reports each word itself."""
    has_long_text = any(len(model.split(text)) > 2 for text in texts)
    return "infer" if has_long_text or get_text("infer") else None


def _describe_words(model: Model, text: str, unknown: str | None) -> list[QueryWord]:
    notes = {}
    for part in model.explain(text, unknown=unknown):
        if part.source in _INFERRED_SOURCES:
            origin = part.derived_from and f"read as “{part.derived_from}”"
            notes[part.text] = origin or f"inferred: {part.source}"
    return [
        QueryWord(word, "" if word in model else notes.get(word, "skipped: no vector"))
        for word in model.split(text)
    ]


@cache
def _find_analogy_hint(model: Model) -> tuple[str, ...] | None:
    """Return a, b, c and the answer of an analogy that the model solves, if one is found."""
    for a, b, c, expected in islice(_iter_analogy_candidates(model), _MAX_HINT_ATTEMPTS):
        has_words = all(word in model for word in (a, b, c))
        if has_words and [row.text for row in model.analogy(a, b, c, 1)] == [expected]:
            return a, b, c, expected
    return None


def _iter_analogy_candidates(model: Model) -> Iterator[tuple[str, ...]]:
    """Yield some English analogies, then pairs of words that take the same suffix."""
    yield from _ANALOGY_HINTS
    previous_by_suffix: dict[str, tuple[str, str]] = {}
    for word_id in np.flatnonzero(model.families != np.arange(len(model))).tolist():
        lemma, form = model.words[model.families[word_id]], model.words[word_id]
        if form.startswith(lemma):
            suffix = form.removeprefix(lemma)
            if suffix in previous_by_suffix:
                yield *previous_by_suffix[suffix], lemma, form
            previous_by_suffix[suffix] = lemma, form
