"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import synwalk
from synwalk.cli.output import Csv, Json, ModelPath, declare_option, print_records, print_table
from synwalk.query.vector_index import ANALOGY_METHODS
from synwalk.utils.files import DEFAULT_ENCODING

AnalogyRule = Annotated[str, declare_option("3cosadd|3cosmul", "The analogy rule.")]


def evaluate(
    model: ModelPath,
    datasets: Annotated[
        list[Path], Argument(help="Data set files, BEIR directories, or directories of those.")
    ],
    method: Annotated[
        str | None, declare_option("NAME", "The composition method. Default: the model's.")
    ] = None,
    unknown: Annotated[
        str | None,
        declare_option(
            "infer|skip|zero|error",
            "Score all items, with this policy for unknown words. Default: leave out analogies "
            "and term pairs that have one.",
        ),
    ] = None,
    rule: AnalogyRule = ANALOGY_METHODS[0],
    ranker: Annotated[
        str | None, declare_option("hybrid|vector|bm25", "For BEIR directories. Default: all.")
    ] = None,
    encoding: Annotated[str, declare_option("NAME", "The data sets' encoding.")] = DEFAULT_ENCODING,
    protocol: Annotated[
        str | None, declare_option("paper", "Compare composition methods as Frandsen and Ge do.")
    ] = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Score a model on analogies, rated pairs, labelled texts or retrieval collections."""
    scores = synwalk.evaluate(
        model,
        *datasets,
        method=method,
        unknown=unknown,
        rule=rule,
        ranker=ranker,
        encoding=encoding,
        protocol=protocol,
    )
    if json or csv:
        records = ({**score._asdict(), "coverage": score.coverage} for score in scores)
        print_records(records, json=json, csv=csv)
    else:
        print_table([_format_score(score) for score in scores])


def _format_score(score: "synwalk.Score") -> tuple[object, ...]:
    interval = "" if score.low is None else f"({score.low:.3f} to {score.high:.3f})"
    coverage = f"coverage {score.coverage:.0%} ({score.covered:,} of {score.total:,})"
    return score.dataset, score.measure, score.score, interval, coverage
