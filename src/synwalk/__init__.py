"""Word and phrase vectors, in one space, from your own text."""

# These modules are imported on first use, so that queries never import Numba.
__lazy_modules__ = [
    "synwalk.analysis.usage",
    "synwalk.evaluation.scores",
    "synwalk.exporters.export",
    "synwalk.pipeline.cleaning",
    "synwalk.pipeline.stages.pairs",
    "synwalk.pipeline.training",
    "synwalk.theory.checks",
    "synwalk.theory.direction",
    "synwalk.theory.paper",
    "synwalk.theory.probes",
    "synwalk.theory.report",
    "synwalk.theory.simulation",
]

from synwalk.analysis.usage import Usage
from synwalk.errors import (
    Error,
    InputError,
    ModelError,
    Notice,
    OptionError,
    OutputError,
    QueryError,
    TrainingError,
    UnknownWordError,
)
from synwalk.evaluation.scores import Score, evaluate
from synwalk.exporters.export import export
from synwalk.pipeline.cleaning import clean
from synwalk.pipeline.stages.pairs import Pair, pairs
from synwalk.pipeline.training import train
from synwalk.query.model import Model, load
from synwalk.query.term_rankings import Phrase
from synwalk.query.vector_index import Neighbour
from synwalk.runtime.progress import Progress
from synwalk.synonyms.records import Synonym
from synwalk.theory.checks import verify
from synwalk.theory.direction import Direction, direction
from synwalk.theory.paper import reproduce
from synwalk.theory.probes import Probe, probes
from synwalk.theory.report import Finding, Report
from synwalk.theory.simulation import Simulation, simulate

__version__ = "0.3.0"
__all__ = [
    "Direction",
    "Error",
    "Finding",
    "InputError",
    "Model",
    "ModelError",
    "Neighbour",
    "Notice",
    "OptionError",
    "OutputError",
    "Pair",
    "Phrase",
    "Probe",
    "Progress",
    "QueryError",
    "Report",
    "Score",
    "Simulation",
    "Synonym",
    "TrainingError",
    "UnknownWordError",
    "Usage",
    "clean",
    "direction",
    "evaluate",
    "export",
    "load",
    "pairs",
    "probes",
    "reproduce",
    "simulate",
    "train",
    "verify",
]
