"""Lists of terms, sentences and documents. One extra row tells whether there are more."""

from typing import Any

from flask import Response

from synwalk.explorer.parameters import (
    TemplateVariables,
    create_csv_download,
    get_number,
    get_row_count,
    get_text,
)
from synwalk.explorer.state import ExplorerState

_TERM_COUNT = 100
_SENTENCE_COUNT = 100
_DOCUMENT_COUNT = 10
_ALL_ROWS = 10**9


def show_terms(state: ExplorerState) -> TemplateVariables:
    row_count, length = get_row_count(_TERM_COUNT), get_text("length")
    rows = state.model.phrases(
        row_count + 1,
        by=get_text("by") or "association",
        word=get_text("word") or None,
        relation=get_text("relation") or None,
        length=int(length) if length.isdecimal() else None,
    )
    return {"rows": rows, "row_count": row_count}


def show_sentences(state: ExplorerState) -> TemplateVariables:
    if not get_text("q"):
        return {}
    row_count = get_row_count(_SENTENCE_COUNT)
    return {"rows": _find_sentences(state, row_count + 1), "row_count": row_count}


def download_sentences(state: ExplorerState) -> Response:
    field_names = state.require_usage().fields
    records = (
        {name: value for name, value in example._asdict().items() if name != "fields"}
        | {f"fields.{name}": example.fields.get(name) for name in field_names}
        for example in _find_sentences(state, _ALL_ROWS)
    )
    return create_csv_download(records, "sentences.csv")


def show_documents(state: ExplorerState) -> TemplateVariables:
    usage, row_count = state.require_usage(), get_row_count(_DOCUMENT_COUNT)
    if not get_text("q"):
        return {}
    rows = usage.search(get_text("q"), row_count + 1, ranker=get_text("ranker") or "hybrid")
    return {"rows": rows, "row_count": row_count}


def _find_sentences(state: ExplorerState, max_count: int) -> list[Any]:
    form: Any = get_text("form") or "literal"
    where = {get_text("by"): get_text("group")} if get_text("by") else None
    return state.require_usage().examples(
        get_text("q"), max_count, form=form, where=where, width=get_number("width")
    )
