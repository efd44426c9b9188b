"""Declare an option once: its default, valid values and help text, on a dataclass field."""

import os
from collections.abc import Callable, Collection
from dataclasses import Field, dataclass, field
from typing import Any

from synwalk.errors import OptionError, check_choice, check_number

type Validator = Callable[[str, Any], Any]
"""Takes a parameter's name and value. Returns the normalized value, or raises OptionError."""


@dataclass(frozen=True)
class OptionSpec:
    """What the Python API and the command line need to know about one option.

    Attributes:
        help_text: One or two sentences, in Markdown.
        group: The heading under which `--help` lists it.
        value_type: The type to which the command line converts its argument.
        metavar: The argument's placeholder in `--help`.
        validate: Checks and normalizes a value.
    """

    help_text: str
    group: str
    value_type: type
    metavar: str
    validate: Validator


def get_option_spec(option_field: Field[Any]) -> OptionSpec:
    return option_field.metadata["spec"]


def declare_text(
    default: str | None, group: str, help_text: str, validate: Validator, metavar: str = "NAME"
) -> Any:
    """Declare an option that is a string on the command line, with its own check."""
    return _declare_field(default, OptionSpec(help_text, group, str, metavar, validate))


def declare_choice(
    default: str | None, group: str, help_text: str, choices: Collection[str]
) -> Any:
    def validate_choice(name: str, value: Any) -> Any:
        check_choice(name, value, choices)
        return value

    help_text += f" One of: {', '.join(choices)}."
    return declare_text(default, group, help_text, validate_choice)


def declare_number(
    default: float | None, group: str, help_text: str, minimum: float, maximum: float
) -> Any:
    """Declare an integer option or, if `minimum` is a float, a real one."""

    def validate_number(name: str, value: Any) -> Any:
        return check_number(name, value, minimum, maximum)

    metavar = "N" if isinstance(minimum, int) else "X"
    spec = OptionSpec(help_text, group, type(minimum), metavar, validate_number)
    return _declare_field(default, spec)


def declare_flag(default: bool, group: str, help_text: str) -> Any:
    return _declare_field(default, OptionSpec(help_text, group, bool, "", _validate_flag))


def declare_path(group: str, help_text: str, metavar: str = "FILE") -> Any:
    return declare_text(None, group, help_text, _validate_path, metavar)


def _declare_field(default: object, spec: OptionSpec) -> Any:
    return field(default=default, metadata={"spec": spec})


def _validate_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise OptionError(f"`{name}` must be True or False; got {value!r}.")
    return value


def _validate_path(name: str, value: Any) -> Any:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise OptionError(f"`{name}` must be a path; got {value!r}.")
    return value
