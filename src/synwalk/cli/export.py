"""The `export` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import synwalk
from synwalk.cli.output import Force, ModelPath, declare_option, print_message
from synwalk.exporters.registry import EXPORTERS
from synwalk.synonyms.records import DEFAULT_THRESHOLD

_FORMAT_HELP = f"One of: {', '.join(EXPORTERS)}. Default: by suffix, else word2vec."
_THRESHOLD_HELP = f"A synonym rule's minimum score. Default: {DEFAULT_THRESHOLD}."
_PAIRS_HELP = "Write the rows of this reviewed `synonyms --csv` table as the synonym rules."
_STOP_WORDS_HELP = "Keep stop words in synonym rules, if no stop filter precedes their filter."


def export(
    model: ModelPath,
    file: Annotated[
        Path, Argument(metavar="FILE", help="The output; a directory for projector and model2vec.")
    ],
    format: Annotated[str | None, declare_option("NAME", _FORMAT_HELP)] = None,
    rows: Annotated[str | None, declare_option("words|phrases|both", "Default: both.")] = None,
    min_count: Annotated[int | None, declare_option("N", "A row's minimum corpus count.")] = None,
    limit: Annotated[int | None, declare_option("N", "At most N rows or rules.")] = None,
    threshold: Annotated[float | None, declare_option("X", _THRESHOLD_HELP)] = None,
    pairs: Annotated[Path | None, declare_option("FILE", _PAIRS_HELP)] = None,
    encoding: Annotated[str | None, declare_option("NAME", "The encoding of --pairs.")] = None,
    keep_stop_words: Annotated[bool, Option("--keep-stop-words", help=_STOP_WORDS_HELP)] = False,
    force: Force = False,
) -> None:
    """Write a model's words and phrases in another tool's format."""
    row_count = synwalk.export(
        model,
        file,
        format,
        rows=rows,
        min_count=min_count,
        limit=limit,
        threshold=threshold,
        pairs=pairs,
        encoding=encoding,
        keep_stop_words=keep_stop_words,
        force=force,
    )
    print_message(f"Saved {row_count:,} rows in {file}")
