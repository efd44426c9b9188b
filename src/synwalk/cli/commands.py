"""The registry of commands. A command's module is imported only when it is needed."""

from collections.abc import Callable
from pkgutil import resolve_name

COMMAND_GROUPS = {
    "Train": {"demo": "training", "train": "training", "info": "info", "clean": "cleaning"},
    "Query a model": {
        "similar": "queries",
        "similarity": "queries",
        "analogy": "queries",
        "phrases": "queries",
        "explain": "queries",
        "synonyms": "synonyms",
    },
    "Study the corpus": {
        "search": "search",
        "examples": "usage",
        "compare": "usage",
        "explore": "explorer",
        "pairs": "training",
    },
    "Evaluate and export": {"evaluate": "evaluation", "export": "export"},
    "Theory": {
        "simulate": "theory",
        "verify": "theory",
        "probes": "theory",
        "direction": "theory",
        "reproduce": "theory",
    },
}
"""For each heading of `--help`, each command's name and its module in this package."""

COMMAND_MODULES = {
    name: module for commands in COMMAND_GROUPS.values() for name, module in commands.items()
}


def load_command(name: str) -> Callable[..., None]:
    return resolve_name(f"synwalk.cli.{COMMAND_MODULES[name]}:{name}")
