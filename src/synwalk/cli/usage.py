"""The commands that read a model together with its corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from typer import Argument, Option

import synwalk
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
from synwalk.errors import check_choice
from synwalk.utils.table import format_cell

if TYPE_CHECKING:
    from synwalk.analysis.examples import Example
    from synwalk.analysis.results import Comparison

_TABLE_NAMES = ("groups", "effects", "anchors")
_MAX_PRINTED_GROUP_COUNT = 12  # with more, the effects of single groups are printed on request
_MAX_CITATION_LENGTH = 80

Width = Annotated[float | None, declare_option("X", "The bin width of a numeric field.")]


def examples(
    model: ModelPath,
    text: Annotated[str, Argument(help="Any sequence of words.")],
    k: Annotated[int, Option("-k", metavar="N", help="The number of sentences.")] = 10,
    form: Annotated[
        str, declare_option("literal|gapped|inflected|all", "Which occurrences to show.")
    ] = "literal",
    where: Annotated[
        list[str] | None, declare_option("FIELD=GROUP", "Only documents in this group; repeatable.")
    ] = None,
    width: Width = None,
    work: Work = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Count a word or phrase in the corpus, and show its sentences."""
    from synwalk.analysis.examples import Example
    from synwalk.analysis.matching import FORMS

    usage = synwalk.Usage(model, work)
    requested_form: Any = form
    rows = usage.examples(
        text, k, form=requested_form, where=_parse_where(where or []), width=width
    )
    if json or csv:
        records = [row._asdict() if json else _flatten_example(row, usage.fields) for row in rows]
        print_records(records, json=json, csv=csv, columns=Example._fields[:-1])
        return
    for row in rows:
        label = "" if row.form == "literal" else f" ({row.form})"
        print_table([(f"{row.before}[{row.match}]{row.after}{label}",)])
        print_table([(f"    document {row.document}{_format_citation(row)}",)])
    counts = ", ".join(f"{usage.count(text, form=name):,} {name}" for name in FORMS)
    print_message(f"Occurrences of {text!r} in the corpus: {counts}.")


def compare(
    model: ModelPath,
    by: Annotated[str, declare_option("FIELD", "A field of the documents, `folder` or `file`.")],
    text: Annotated[
        str | None, Argument(help="Any sequence of words. Omit it to rank the frequent terms.")
    ] = None,
    width: Width = None,
    only: Annotated[
        list[str] | None, declare_option("GROUP", "Compare this group; repeatable.")
    ] = None,
    control: Annotated[
        list[str] | None, declare_option("FIELD", "Adjust for this field; repeatable.")
    ] = None,
    cluster: Annotated[
        str | None, declare_option("FIELD", "Documents that share this field are dependent.")
    ] = None,
    anchor: Annotated[
        list[str] | None, declare_option("TEXT", "Give each group's cosine to it; repeatable.")
    ] = None,
    keep_style: Annotated[
        bool, Option("--keep-style", help="Leave in the groups' general style.")
    ] = False,
    figure: Annotated[Path | None, declare_option("FILE", "Draw a .pdf, .svg or .png.")] = None,
    force: Force = False,
    table: Annotated[
        str | None, declare_option("|".join(_TABLE_NAMES), "Print this table only.")
    ] = None,
    k: Annotated[
        int | None, Option("-k", metavar="N", help="The number of distinctive words, or of terms.")
    ] = None,
    work: Work = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Estimate how groups of documents differ in their use of a word or phrase."""
    options: dict[str, Any] = {"width": width, "only": only or (), "control": control or ()}
    options |= {"cluster": cluster, "keep_style": keep_style} | ({} if k is None else {"k": k})
    if text is None:
        if anchor or figure or table:
            raise synwalk.OptionError("`anchor`, `figure` and `table` need a word or phrase.")
        _print_rows(synwalk.Usage(model, work).differences(by, **options), json=json, csv=csv)
        return
    if table is not None:
        check_choice("table", table, _TABLE_NAMES)
    if table == "anchors" and not anchor:
        raise synwalk.OptionError("The table of anchors needs an `anchor`.")
    comparison = synwalk.Usage(model, work).compare(text, by, anchor=anchor or (), **options)
    if figure:
        comparison.draw(figure, force=force)
    table_names = ["groups", *["effects"] * bool(control), *["anchors"] * bool(anchor)]
    if table or csv or (json and len(table_names) == 1):
        _print_rows(_get_table(comparison, table or "groups"), json=json, csv=csv)
        if not table and len(table_names) > 1:
            print_message(f"For the other tables, add --table {' or '.join(table_names[1:])}.")
    elif json:
        for name in table_names:
            records = ({"table": name} | row._asdict() for row in _get_table(comparison, name))
            print_records(records, json=json, csv=csv)
    else:
        _print_comparison(comparison, has_controls=bool(control))
    if comparison.duplicate_occurrences:
        count = comparison.duplicate_occurrences
        print_message(f"Left out: {count:,} occurrence(s) in duplicate documents.")
    if comparison.incomplete_occurrences:
        count = comparison.incomplete_occurrences
        print_message(f"Left out: {count:,} occurrence(s) in documents that lack a field.")


def _parse_where(conditions: Sequence[str]) -> dict[str, str]:
    groups = dict(condition.partition("=")[::2] for condition in conditions)
    if len(groups) < len(conditions) or not all(groups.values()):
        raise synwalk.OptionError("Each `where` must be FIELD=GROUP, and name a different field.")
    return groups


def _flatten_example(example: "Example", field_names: Sequence[str]) -> dict[str, Any]:
    """Return a CSV row with a column `fields.NAME` for each field."""
    record = example._asdict()
    fields = record.pop("fields")
    return record | {f"fields.{name}": fields.get(name) for name in field_names}


def _format_citation(example: "Example") -> str:
    values = (f"{name}: {value}" for name, value in example.fields.items() if name != "folder")
    return "".join(
        f"; {value}" if len(value) <= _MAX_CITATION_LENGTH else f"; {value[:_MAX_CITATION_LENGTH]}…"
        for value in values
    )


def _get_table(comparison: "Comparison", name: str) -> Sequence[Any]:
    return comparison if name == "groups" else getattr(comparison, name)


def _print_rows(rows: Sequence[Any], *, json: bool = False, csv: bool = False) -> None:
    if json or csv:
        print_records((row._asdict() for row in rows), json=json, csv=csv)
    else:
        cells = (["" if value is None else value for value in row] for row in rows)
        print_table([rows[0]._fields, *cells])


def _print_comparison(comparison: "Comparison", *, has_controls: bool) -> None:
    rows = [
        (row.group, row.occurrences, row.documents, row.distinctive if row.tested else "(too few)")
        for row in comparison
    ]
    print_table([("group", "occurrences", "documents", "distinctive"), *rows])
    summary = comparison[0]
    effect, low, high, p_value = map(
        format_cell, (summary.effect, summary.low, summary.high, summary.p)
    )
    print(f"\nEffect {effect}, 95% interval {low} to {high}, p = {p_value}.")
    if summary.percentile is not None:
        effects = [row.effect for row in comparison.references]
        print(
            f"It exceeds the effect of {summary.percentile:.0f}% of {len(effects)} words of "
            f"similar frequency, whose median is {np.median(effects):.3f}."
        )
    if has_controls or 2 < len(comparison.vectors) <= _MAX_PRINTED_GROUP_COUNT:
        print()
        _print_rows(comparison.effects)
    if comparison.anchors:
        print()
        _print_rows(comparison.anchors)
