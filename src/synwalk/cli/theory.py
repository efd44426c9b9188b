"""The commands that simulate the theory and test it on a model."""

import textwrap
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import synwalk
from synwalk.cli.config_options import add_config_options
from synwalk.cli.output import (
    Csv,
    Force,
    Json,
    ModelPath,
    Work,
    declare_option,
    print_message,
    print_records,
    print_table,
)
from synwalk.cli.training import Corpus
from synwalk.errors import OptionError, emit_warning

_TEXT_COLUMN_WIDTH = 60
_REPRODUCE_OPTIONS = (
    *("text_field", "format", "encoding", "documents", "parser", "min_count", "dim", "rank"),
    *("epochs", "seed", "threads", "memory", "device"),
)


def simulate(
    output: Annotated[Path, Option("--output", "-o", metavar="CORPUS", help="A .conllu file.")],
    tokens: Annotated[int | None, declare_option("N", "The expected number of tokens.")] = None,
    words: Annotated[int | None, declare_option("N", "The vocabulary size.")] = None,
    dim: Annotated[int | None, declare_option("N", "The dimension of the vectors.")] = None,
    rank: Annotated[int | None, declare_option("N", "The CP rank of the tensor.")] = None,
    p_syn: Annotated[
        float | None, declare_option("X", "The probability that a step emits a pair.")
    ] = None,
    scale: Annotated[
        float | None, declare_option("X", "The mean standard deviation of a vector's entries.")
    ] = None,
    strength: Annotated[
        float | None, declare_option("X", "The norm of each rank-one term of the tensor.")
    ] = None,
    drift: Annotated[
        float | None, declare_option("X", "The discourse vector's step length, times sqrt(dim).")
    ] = None,
    steps: Annotated[int | None, declare_option("N", "The number of steps per document.")] = None,
    seed: Annotated[int | None, declare_option("N", "The same seed gives the same text.")] = None,
    force: Force = False,
) -> None:
    """Generate text from the syntactic RAND-WALK process, and save its true parameters."""
    arguments = dict(locals())
    del arguments["output"], arguments["force"]
    overrides = {name: value for name, value in arguments.items() if value is not None}
    truth_path = synwalk.simulate(**overrides).save(output, force=force)
    print_message(f"Saved {output}, and the true parameters in {truth_path}")


def verify(
    model: ModelPath,
    figure: Annotated[
        Path | None, declare_option("FILE", "A .png, .pdf or .svg file. Default: MODEL.verify.png.")
    ] = None,
    work: Work = None,
    force: Force = False,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Check which of the theory's assumptions and predictions hold for a model."""
    from synwalk.theory.figure import check_figure_path, is_plotting_available

    if figure is None and is_plotting_available():
        figure = Path(f"{model.resolve()}.verify.png")
    if figure is not None:
        check_figure_path(figure, force=force)
    report = synwalk.verify(model, work=work)
    if json or csv:
        print_records((finding._asdict() for finding in report.findings), json=json, csv=csv)
    else:
        rows = []
        for finding in report.findings:
            first_line, *other_lines = textwrap.wrap(finding.text, _TEXT_COLUMN_WIDTH)
            rows.append((finding.check, finding.verdict, first_line))
            rows.extend(("", "", line) for line in other_lines)
        print_table(rows)
    if figure is None:
        emit_warning('No figure was saved: it needs the "plots" extra.')
    else:
        report.draw(figure, force=force)
        print_message(f"Saved the figure in {figure}")


def probes(
    model: ModelPath,
    first: Annotated[str, Argument(help="A word of the corpus.")],
    second: Annotated[str, Argument(help="A different word of the corpus.")],
    k: Annotated[int, Option("-k", metavar="N", help="The number of rows for each word.")] = 10,
    work: Work = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """List the context words that best distinguish two words, by co-occurrence ratio."""
    rows = synwalk.probes(model, first, second, k, work=work)
    columns = synwalk.Probe._fields
    if json or csv:
        print_records((row._asdict() for row in rows), json=json, csv=csv, columns=columns)
    else:
        print_table([columns, *rows])


def direction(
    model: ModelPath,
    pairs: Annotated[list[str], Argument(help="Pairs of terms, such as man:woman king:queen.")],
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Measure how well the differences of some pairs share one direction."""
    term_pairs = [_parse_pair(pair) for pair in pairs]
    result = synwalk.direction(model, term_pairs)
    summary = {"mean": result.mean, "share": result.share, "chance": result.chance}
    if json:
        print_records([{"pairs": term_pairs, **result._asdict()}], json=json, csv=csv)
    elif csv:
        records = (
            {"first": first, "second": second, "cosine": cosine, **summary}
            for (first, second), cosine in zip(term_pairs, result.cosines, strict=True)
        )
        print_records(records, json=json, csv=csv)
    else:
        labels = [*pairs, "mean", "share of one direction", "by chance"]
        print_table(list(zip(labels, [*result.cosines, *summary.values()], strict=True)))


def _parse_pair(text: str) -> tuple[str, str]:
    first, _, second = text.partition(":")
    if not first or not second:
        raise OptionError(f"A pair is two terms and a colon, such as man:woman; got {text!r}.")
    return first, second


@add_config_options(_REPRODUCE_OPTIONS)
def reproduce(
    corpus: Corpus,
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="For the models, tables and figure.")
    ],
    ratings: Annotated[Path, declare_option("FILE", "Mitchell and Lapata's ratings.")],
    sentiment: Annotated[
        list[Path] | None, declare_option("FILE", "Labelled texts. May be repeated.")
    ] = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Rerun the paper's experiments on a corpus: Tables 1 to 9 and Figure 2.

    The default sizes are the paper's: minimum count 1,000, dimension 300 and rank 1,000.
    """
    from synwalk.cli.progress import show_progress

    with show_progress() as callback:
        tables_path = synwalk.reproduce(
            corpus,
            output,
            ratings=ratings,
            sentiment=sentiment or [],
            force=force,
            progress=callback,
            **options,
        )
    print_message(f"Saved {tables_path}")
