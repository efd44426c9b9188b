"""The `synonyms` command."""

from typing import Annotated

from typer import Option

import synwalk
from synwalk.cli.output import (
    Csv,
    Json,
    ModelPath,
    declare_option,
    print_message,
    print_records,
    print_table,
)
from synwalk.synonyms.records import KINDS, Synonym

_KIND_HELP = f"Only one kind: {', '.join(KINDS)}."


def synonyms(
    model: ModelPath,
    k: Annotated[int, Option("-k", metavar="N", help="The maximum number of pairs.")] = 1000,
    kind: Annotated[str | None, declare_option("NAME", _KIND_HELP)] = None,
    min_count: Annotated[
        int | None, declare_option("N", "The minimum corpus count of both terms.")
    ] = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """List acronyms, spelling variants and synonyms to review, best first."""
    rows = synwalk.load(model).synonyms(k, kind=kind, min_count=min_count)
    if json or csv:
        print_records((row._asdict() for row in rows), json=json, csv=csv, columns=Synonym._fields)
    elif rows:
        print_table([Synonym._fields, *rows])
    else:
        print_message("The model has no such pairs.")
