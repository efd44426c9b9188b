"""Read a request's parameters, build links that keep them, and word messages for the page."""

import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

from flask import Response, request, url_for

from synwalk.errors import QueryError
from synwalk.utils.csv_output import write_csv

type TemplateVariables = dict[str, Any]

MAX_ROW_COUNT = 5000
_MAX_PARAMETER_LENGTH = 2000
_SHARED_PARAMETERS = ("hide", "infer")  # these survive a link to any other page
_PARAMETER_NAME = re.compile(r"`([a-z_]+)(?:=[^`]+)?`")
CONTROL_LABELS = {
    "by": "Field",
    "only": "Groups",
    "control": "Controls",
    "cluster": "Cluster",
    "width": "Bin width",
    "anchor": "Anchors",
    "unknown": "Infer unknown words",
    "ranker": "Ranker",
    "relation": "Relation",
    "length": "Length",
    "answers": "Answers",
    "form": "Form",
}
"""The label of the control that sets each Python parameter."""


def get_text(name: str) -> str:
    """Return a parameter's value without surrounding white space; "" if it is absent."""
    text = request.args.get(name, "").strip()
    if len(text) > _MAX_PARAMETER_LENGTH:
        raise QueryError(f"A text box takes up to {_MAX_PARAMETER_LENGTH:,} characters.")
    return text


def get_number(name: str) -> float | None:
    try:
        return float(get_text(name)) if get_text(name) else None
    except ValueError:
        raise QueryError(f"`{name}` must be a number.") from None


def get_row_count(default: int) -> int:
    """Return how many rows of a list to show."""
    return min(max(request.values.get("rows", default, int), 1), MAX_ROW_COUNT)


def build_link(endpoint: str, **parameters: Any) -> str:
    """Return the URL of another query, with the options that all pages share."""
    shared: dict[str, Any] = {name: request.args.get(name) for name in _SHARED_PARAMETERS}
    return url_for(endpoint, **(shared | parameters))


def update_link(endpoint: str | None = None, **changes: Any) -> str:
    """Return the current URL with some parameters changed, or at another `endpoint`."""
    current: dict[str, Any] = {
        name: values for name, values in request.args.lists() if name.isalpha()
    }
    current.pop("endpoint", None)
    return url_for(endpoint or request.endpoint or "neighbours", **(current | changes))


def format_page_message(message: object) -> str:
    """Return a library message with its Python parameters as the labels of the page's controls."""
    return _PARAMETER_NAME.sub(
        lambda match: f"“{CONTROL_LABELS.get(match[1], match[1].replace('_', ' '))}”", str(message)
    )


def create_download(content: str, file_name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return Response(content, mimetype=media_type, headers=headers)


def create_csv_download(records: Iterable[Mapping[str, Any]], file_name: str) -> Response:
    """The byte order mark makes spreadsheets read the file as UTF-8."""
    write_csv(content := io.StringIO(), records)
    return create_download(f"\ufeff{content.getvalue()}", file_name, "text/csv")
