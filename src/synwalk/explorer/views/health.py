"""The model's verdict, self-check and losses, and the checks of the theory."""

import importlib.util
import tempfile
from base64 import b64encode
from functools import cache
from pathlib import Path

import synwalk
from synwalk.explorer.drawing import format_curve
from synwalk.explorer.parameters import TemplateVariables
from synwalk.explorer.state import ExplorerState
from synwalk.model.verdict import assess_model


def show_health(state: ExplorerState) -> TemplateVariables:
    metadata = state.model.metadata
    relations = metadata.relations
    losses = {"words": metadata.losses}
    losses |= {name: relation.fit.losses for name, relation in relations.items() if relation.fit}
    info = state.model.info()
    return {
        "verdict": assess_model(state.model.data),
        "validations": {
            name: relation.validation for name, relation in relations.items() if relation.validation
        },
        "curves": {
            name: (values, format_curve(values)) for name, values in losses.items() if values
        },
        "details": {"vocabulary": info["words"], **info.get("corpus", {}), **info["settings"]},
    }


@cache
def show_theory(state: ExplorerState) -> TemplateVariables:
    report = synwalk.verify(state.model, work=state.work)
    if not importlib.util.find_spec("matplotlib"):
        return {"findings": report.findings}
    with tempfile.TemporaryDirectory() as directory:
        report.draw(path := Path(directory, "figure.png"))
        return {"findings": report.findings, "figure": b64encode(path.read_bytes()).decode()}
