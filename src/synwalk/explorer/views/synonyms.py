"""Review synonym candidates into the CSV file that `export(pairs=)` reads."""

from typing import Any

from flask import Response, request

from synwalk.explorer.parameters import TemplateVariables, create_csv_download, get_row_count
from synwalk.explorer.state import ExplorerState
from synwalk.synonyms.records import Synonym

_CANDIDATE_COUNT = 100


def show_synonyms(state: ExplorerState) -> TemplateVariables:
    row_count = get_row_count(_CANDIDATE_COUNT)
    return {"rows": _apply_review(state.model.synonyms(row_count + 1)), "row_count": row_count}


def download_synonyms(state: ExplorerState) -> Response:
    rows = _apply_review(state.model.synonyms(max(_get_reviewed_count(), 1)))
    return create_csv_download(rows, "reviewed.csv")


def _get_reviewed_count() -> int:
    return request.form.get("reviewed", 0, int)


def _apply_review(candidates: list[Synonym]) -> list[dict[str, Any]]:
    """Add `accept`: the submitted check box in the rows that the form had, else `confident`."""
    accepted_indices = set(request.form.getlist("accept", int))
    reviewed_count = _get_reviewed_count()
    return [
        row._asdict()
        | {"accept": index in accepted_indices if index < reviewed_count else row.confident}
        for index, row in enumerate(candidates)
    ]
