"""Comparisons between groups of documents."""

import importlib.util
import threading
from base64 import b64encode
from contextlib import suppress
from typing import Any

from flask import Response, request

from synwalk.analysis.covariates import MAX_GROUP_COUNT
from synwalk.analysis.results import Comparison
from synwalk.analysis.usage import Usage
from synwalk.errors import QueryError, check_choice
from synwalk.explorer.parameters import (
    TemplateVariables,
    create_csv_download,
    create_download,
    get_number,
    get_row_count,
    get_text,
)
from synwalk.explorer.state import ExplorerState

_RANKED_TERM_COUNT = 50
_FIGURE_LOCK = threading.Lock()  # matplotlib's settings are global


def describe_comparison_form(state: ExplorerState) -> TemplateVariables:
    """Return the form's field and groups, which the page shows even if the comparison fails."""
    if state.usage is None or not (by := _select_field(state.usage)):
        return {}
    groups = {}
    with suppress(QueryError):
        groups = state.usage.count_groups(by, width=get_number("width"))
    return {
        "by": by,
        "groups": groups if len(groups) <= MAX_GROUP_COUNT else {},
        "grouping": _identify_grouping(by),
        "selected_groups": _select_groups(by),
    }


def show_comparison(state: ExplorerState) -> TemplateVariables:
    usage = state.require_usage()
    if get_text("refresh"):
        return {}
    if get_text("q"):
        comparison = _compare_term(usage)
        has_matplotlib = importlib.util.find_spec("matplotlib")
        figure = has_matplotlib and b64encode(_render_figure(comparison).encode()).decode()
        return {"comparison": comparison, "figure": figure}
    if get_text("by"):
        row_count = get_row_count(_RANKED_TERM_COUNT)
        return {
            "ranking": usage.differences(k=row_count + 1, **_read_design(usage)),
            "row_count": row_count,
        }
    return {}


def download_table(state: ExplorerState) -> Response:
    usage, table_name = state.require_usage(), get_text("table") or "groups"
    check_choice("table", table_name, ("groups", "effects", "anchors", "ranking"))
    rows: list[Any]
    if table_name == "ranking":
        rows = usage.differences(k=10**9, **_read_design(usage))
    else:
        comparison = _compare_term(usage)
        rows = comparison if table_name == "groups" else getattr(comparison, table_name)
    return create_csv_download((row._asdict() for row in rows), f"{table_name}.csv")


def download_figure(state: ExplorerState) -> Response:
    figure = _render_figure(_compare_term(state.require_usage()))
    return create_download(figure, "comparison.svg", "image/svg+xml")


def _compare_term(usage: Usage) -> Comparison:
    anchors = [anchor.strip() for anchor in get_text("anchor").split(",") if anchor.strip()]
    return usage.compare(get_text("q"), anchor=anchors, **_read_design(usage))


def _render_figure(comparison: Comparison) -> str:
    with _FIGURE_LOCK:
        return comparison.render_svg()


def _read_design(usage: Usage) -> dict[str, Any]:
    by = _select_field(usage)
    return {
        "by": by,
        "width": get_number("width"),
        "only": _select_groups(by),
        "control": request.args.getlist("control"),
        "cluster": get_text("cluster") or None,
    }


def _select_field(usage: Usage) -> str:
    """Return the chosen field or else the first with two groups of several documents."""
    if by := get_text("by"):
        return by
    for name in usage.fields:
        with suppress(QueryError):
            document_counts = usage.count_groups(name).values()
            usable_count = sum(count > 1 for count in document_counts)
            if usable_count >= 2 and len(document_counts) <= MAX_GROUP_COUNT:
                return name
    return next(iter(usage.fields), "")


def _identify_grouping(by: str) -> str:
    return f"{by} {get_text('width')}"


def _select_groups(by: str) -> list[str]:
    """Return the checked groups, unless they belong to the field that was shown before."""
    is_stale = request.args.get("grouping", _identify_grouping(by)) != _identify_grouping(by)
    return [] if is_stale else request.args.getlist("only")
