"""The `synwalk` command."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections import Counter
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import synwalk
from synwalk.cli.commands import COMMAND_GROUPS, COMMAND_MODULES, load_command
from synwalk.cli.flags import format_message
from synwalk.cli.output import print_message

_USER_ERROR_STATUS = 2
_GC_THRESHOLD = 200_000


class _StrictCommand(TyperCommand):
    """Refuses a repeated single-valued option, of which the parser would keep only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, parsed_options = self.make_parser(ctx).parse_args(args=list(args))
        for option, count in Counter(parsed_options).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                raise synwalk.OptionError(f"{option.opts[0]} can be given only once.")
        return super().parse_args(ctx, args)


def _create_app(command_name: str | None) -> typer.Typer:
    """Return the application with only the named command or, for None, with all."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
    )
    app.callback()(_declare_root_options)
    for group, commands in COMMAND_GROUPS.items():
        for name in commands:
            if command_name in (None, name):
                app.command(name, cls=_StrictCommand, rich_help_panel=group)(load_command(name))
    return app


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"synwalk {synwalk.__version__}")
        raise typer.Exit


def _declare_root_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Word and phrase vectors, in one space, from your own text."""


def run_program() -> None:
    """The console entry point.

    Importing the libraries creates many objects and little garbage. Collecting at the default
    threshold, and again at exit, would take up to a third of a short command's time.
    """
    gc.set_threshold(_GC_THRESHOLD)
    atexit.register(gc.freeze)
    main()


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A `synwalk.Error` becomes one line on standard error, and exit status 2."""
    arguments = sys.argv[1:] if arguments is None else arguments
    app = _create_app(arguments[0] if arguments and arguments[0] in COMMAND_MODULES else None)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    with warnings.catch_warnings():
        warnings.simplefilter("always", synwalk.Notice)
        warnings.showwarning = _print_warning
        try:
            try:
                app(arguments, prog_name="synwalk")
            finally:
                sys.stdout.flush()
        except synwalk.Error as error:
            print_message(f"Error: {format_message(error)}")
            sys.exit(_USER_ERROR_STATUS)
        except BrokenPipeError:  # the reader, such as `head`, has all that it needs
            _discard_standard_output()
            sys.exit(1)
        except OSError as error:
            if error.filename is None:
                _discard_standard_output()
            print_message(f"Error: {error.filename or 'output'}: {error.strerror or error}.")
            sys.exit(_USER_ERROR_STATUS)


def _print_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print_message(f"Note: {format_message(message)}")


def _discard_standard_output() -> None:
    """Keep the interpreter's final flush from failing again."""
    if sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())
