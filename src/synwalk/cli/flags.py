"""Rewrite the Python parameters that a message names as command-line flags."""

import inspect
import re

from synwalk.cli.commands import COMMAND_MODULES, load_command

_PARAMETER = re.compile(r"`(?P<name>[a-z][a-z0-9_]*)(?:=(?P<value>[^`]+))?`")
_IRREGULAR_FLAGS = {"`lowercase=False`": "--keep-case"}


def format_flag(parameter: str) -> str:
    return "-k" if parameter == "k" else "--" + parameter.replace("_", "-")


def format_message(message: object) -> str:
    """Turn `min_count` into --min-count, `force=True` into --force, and `a="b"` into --a b.

    A name that is no parameter of any command is left as it is.
    """
    return _PARAMETER.sub(_rewrite_parameter, str(message))


def _rewrite_parameter(match: re.Match[str]) -> str:
    if match[0] in _IRREGULAR_FLAGS:
        return _IRREGULAR_FLAGS[match[0]]
    signatures = (inspect.signature(load_command(name)) for name in COMMAND_MODULES)
    if not any(match["name"] in signature.parameters for signature in signatures):
        return match[0]
    flag = format_flag(match["name"])
    if match["value"] in (None, "True"):
        return flag
    return f"{flag} {match['value'].strip('"')}"
