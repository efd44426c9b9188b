"""The `clean` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import synwalk
from synwalk.cli.output import Work, format_megabytes, print_message


def clean(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model, or its work directory.")],
    work: Work = None,
) -> None:
    """Delete a model's work directory, which holds the corpus's text. The model stays."""
    print_message(f"Freed {format_megabytes(synwalk.clean(model, work=work))}")
