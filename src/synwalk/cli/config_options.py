"""Generate command-line options from the fields of `TrainingConfig`."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from typing import Annotated, Any

import typer

from synwalk.cli.flags import format_flag
from synwalk.config import TrainingConfig
from synwalk.utils.options import get_option_spec

_NEGATIVE_FLAGS = {"lowercase": "--keep-case"}


def add_config_options[F: Callable[..., None]](
    names: Collection[str] | None = None,
) -> Callable[[F], F]:
    """Return a decorator that replaces a command's `**options` with those in `names`, or all.

    An option that the user omits is passed as None.
    """

    def decorate_command(command: F) -> F:
        signature = inspect.signature(command)
        *parameters, _ = signature.parameters.values()
        parameters += [
            _make_parameter(field)
            for field in fields(TrainingConfig)
            if names is None or field.name in names
        ]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate_command


def _make_parameter(field: Field[Any]) -> inspect.Parameter:
    spec = get_option_spec(field)
    flag, help_text = format_flag(field.name), spec.help_text
    if field.name in _NEGATIVE_FLAGS:
        flag += f"/{_NEGATIVE_FLAGS[field.name]}"
    if field.default is not None and spec.value_type is not bool:
        help_text += f" Default: {field.default}."
    option = typer.Option(
        flag, metavar=spec.metavar or None, help=help_text, rich_help_panel=spec.group
    )
    annotation: Any = Annotated[spec.value_type | None, option]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
