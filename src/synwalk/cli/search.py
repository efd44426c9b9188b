"""The command that searches a model's corpus."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import synwalk
from synwalk.cli.output import Csv, Json, ModelPath, Work, declare_option, print_records
from synwalk.errors import emit_warning
from synwalk.utils.escaping import escape_controls
from synwalk.utils.files import DEFAULT_ENCODING, read_lines

if TYPE_CHECKING:
    from synwalk.retrieval.corpus_search import SearchResult

_MAX_PRINTED_FIELD_LENGTH = 60

type QueryResults = Iterator[tuple[str, Sequence["SearchResult"]]]


def search(
    model: ModelPath,
    text: Annotated[str | None, Argument(help="The query, in quotes.")] = None,
    queries: Annotated[Path | None, declare_option("FILE", "Many queries, one per line.")] = None,
    k: Annotated[int, Option("-k", metavar="N", help="Documents for each query.")] = 10,
    ranker: Annotated[
        str, declare_option("hybrid|vector|bm25", "Document vectors, BM25, or both.")
    ] = "hybrid",
    work: Work = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Find the corpus's documents that best match a query."""
    if (text is None) == (queries is None):
        raise synwalk.OptionError("Give either one text, in quotes, or `queries`.")
    usage = synwalk.Usage(model, work)

    def search_lines(path: Path) -> QueryResults:
        for line_number, line in read_lines(path, DEFAULT_ENCODING):
            query = line.strip()
            if usage.model.split(query):
                yield query, usage.search(query, k, ranker=ranker)
            elif query:
                emit_warning(f"{path}, line {line_number}: skipped a query that has no words.")

    if queries:
        results = search_lines(queries)
    else:
        results = iter([("", usage.search(text or "", k, ranker=ranker))])
    if not (json or csv):
        return _print_results(results)
    field_names = usage.fields if csv else None
    records = (
        ({"query": query} if queries else {}) | _make_record(row, field_names)
        for query, rows in results
        for row in rows
    )
    columns = [*(["query"] if queries else []), "document", "score", "snippet"]
    return print_records(records, json=json, csv=csv, columns=columns)


def _make_record(row: "SearchResult", field_names: Sequence[str] | None) -> dict[str, Any]:
    """With `field_names`, each field becomes a column `fields.NAME`."""
    record = row._asdict()
    if field_names is None:
        return record
    del record["fields"]
    return record | {f"fields.{name}": row.fields.get(name) for name in field_names}


def _print_results(results: QueryResults) -> None:
    for query, rows in results:
        if query:
            print(escape_controls(f"# {query}"))
        for row in rows:
            fields = (f"; {name}: {_shorten_value(value)}" for name, value in row.fields.items())
            print(escape_controls(f"{row.score:.3f}  document {row.document}{''.join(fields)}"))
            print(escape_controls(f"       {row.snippet}"))


def _shorten_value(value: object) -> str:
    text = str(value)
    return (
        text if len(text) <= _MAX_PRINTED_FIELD_LENGTH else f"{text[:_MAX_PRINTED_FIELD_LENGTH]}…"
    )
