"""The commands that query a model."""

import json as json_module
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

import synwalk
from synwalk.cli.output import (
    Csv,
    Json,
    ModelPath,
    Work,
    declare_option,
    print_records,
    print_table,
)
from synwalk.composition.registry import METHODS
from synwalk.errors import emit_warning
from synwalk.model.pair_types import TENSOR_RELATIONS
from synwalk.query.encoder import CompositionOptions
from synwalk.query.searcher import ANSWER_TYPES, SearchFilters, SearchOptions
from synwalk.query.term_rankings import RANKING_NAMES
from synwalk.query.vector_index import ANALOGY_METHODS
from synwalk.utils.arrays import Array
from synwalk.utils.files import DEFAULT_ENCODING, read_lines

_MAX_BUFFERED_ROWS = 100_000

type Record = dict[str, Any]

Method = Annotated[str | None, declare_option("NAME", f"Composition method: {', '.join(METHODS)}.")]
Relation = Annotated[
    str | None,
    declare_option(
        "NAME", f"Relation of each pair: {', '.join(TENSOR_RELATIONS)}. Default: inferred."
    ),
]
Weight = Annotated[
    float | None,
    declare_option("X", "Scale of the method's correction term. Default: tuned during training."),
]
Unknown = Annotated[
    str | None,
    declare_option(
        "error|skip|infer",
        "Policy for a word without a vector. Default: error in one or two words, infer in more.",
    ),
]
ResultCountOption = Annotated[int, Option("-k", metavar="N", help="Number of results.")]
MinCount = Annotated[int | None, declare_option("N", "Minimum corpus count of a result.")]
MaxCount = Annotated[int | None, declare_option("N", "Maximum corpus count of a result.")]
Among = Annotated[Path | None, declare_option("FILE", "The only possible answers, one per line.")]
HideShared = Annotated[
    bool, Option("--hide-shared", help="Exclude answers that contain a word of the query.")
]
Rule = Annotated[str, declare_option("NAME", f"Analogy rule: {' or '.join(ANALOGY_METHODS)}.")]


def similar(
    model: ModelPath,
    text: Annotated[str | None, Argument(help="A word or a phrase, in quotes.")] = None,
    queries: Annotated[Path | None, declare_option("FILE", "Many queries, one per line.")] = None,
    positive: Annotated[
        list[str] | None, declare_option("TEXT", "Add this text to the query. Repeatable.")
    ] = None,
    negative: Annotated[
        list[str] | None, declare_option("TEXT", "Subtract this text from the query. Repeatable.")
    ] = None,
    vector: Annotated[
        Path | None,
        declare_option("FILE", "Add this vector to the query: a JSON array or a .npy file."),
    ] = None,
    k: ResultCountOption = 10,
    answers: Annotated[
        str | None,
        declare_option(
            "|".join(ANSWER_TYPES), "Default: words and terms that do not repeat the query."
        ),
    ] = None,
    hide_shared: HideShared = False,
    min_count: MinCount = None,
    max_count: MaxCount = None,
    among: Among = None,
    method: Method = None,
    relation: Relation = None,
    weight: Weight = None,
    unknown: Unknown = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each answer's relation and evidence.")
    ] = False,
    confidence: Annotated[
        bool, Option("--confidence", help="Add intervals from resampling the query's documents.")
    ] = False,
    work: Work = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """List the words and terms that are closest to a text."""
    is_signed_sum = bool(positive or negative or vector)
    if (text is not None or is_signed_sum) == (queries is not None):
        raise synwalk.OptionError("Give either one text, in quotes, or `queries`.")
    composition = CompositionOptions(
        method=method, relation=relation, weight=weight, unknown=unknown
    )
    if confidence and (is_signed_sum or any(value is not None for value in composition.values())):
        raise synwalk.OptionError("`confidence` takes one term, with no composition options.")
    if work and not confidence:
        raise synwalk.OptionError("`work` applies only to `confidence`.")
    filters = _collect_filters(answers, hide_shared, min_count, max_count, among)
    loaded_model = synwalk.load(model)
    usage = synwalk.Usage(loaded_model, work) if confidence else None
    search = _Search(loaded_model, k, filters, composition, usage)

    results: Iterable[tuple[Record, Sequence[Any]]]
    if queries:
        results = search.answer_lines(queries)
    elif is_signed_sum:
        added: list[str | Array] = [*(positive or ()), *([_read_vector(vector)] if vector else ())]
        options: SearchOptions = {**filters, **composition}
        results = [
            ({}, loaded_model.similar(text, k, positive=added, negative=negative, **options))
        ]
    else:
        results = [({}, search.answer_text(text or ""))]
    records = (
        fields | answer._asdict() | (_explain_answer(loaded_model, answer.text) if explain else {})
        for fields, table in results
        for answer in table
    )
    _print_answers(records, json, csv, has_header=confidence or explain)
    if search.failure_count and (unknown != "skip" or search.failure_count == search.line_count):
        raise synwalk.QueryError(
            f"{queries}: {search.failure_count:,} of {search.line_count:,} queries failed."
        )


def analogy(
    model: ModelPath,
    a: str,
    b: str,
    c: str,
    k: ResultCountOption = 10,
    rule: Rule = ANALOGY_METHODS[0],
    answers: Annotated[
        str | None, declare_option("|".join(ANSWER_TYPES), "Default: words.")
    ] = None,
    hide_shared: HideShared = False,
    min_count: MinCount = None,
    max_count: MaxCount = None,
    among: Among = None,
    method: Method = None,
    relation: Relation = None,
    weight: Weight = None,
    unknown: Unknown = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Answer "A is to B as C is to what?". Any of them may be a phrase, in quotes."""
    filters = _collect_filters(answers, hide_shared, min_count, max_count, among)
    neighbours = synwalk.load(model).analogy(
        a,
        b,
        c,
        k,
        rule=rule,
        method=method,
        relation=relation,
        weight=weight,
        unknown=unknown,
        **filters,
    )
    _print_answers((neighbour._asdict() for neighbour in neighbours), json, csv)


def similarity(
    model: ModelPath,
    first: str,
    second: str,
    method: Method = None,
    relation: Relation = None,
    weight: Weight = None,
    unknown: Unknown = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Print the cosine between two texts."""
    score = synwalk.load(model).similarity(
        first, second, method=method, relation=relation, weight=weight, unknown=unknown
    )
    if json or csv:
        print_records([{"first": first, "second": second, "score": score}], json=json, csv=csv)
    else:
        print_table([[score]])


def explain(
    model: ModelPath,
    text: str,
    method: Method = None,
    relation: Relation = None,
    unknown: Unknown = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """List the parts of a text's vector, with the source of each."""
    parts = synwalk.load(model).explain(text, method=method, relation=relation, unknown=unknown)
    _print_phrases(parts, json, csv)


def phrases(
    model: ModelPath,
    k: ResultCountOption = 20,
    by: Annotated[str, declare_option("|".join(RANKING_NAMES), "Sort order.")] = "association",
    word: Annotated[
        str | None, declare_option("WORD", "Only terms with this word, in any inflected form.")
    ] = None,
    relation: Annotated[
        str | None, declare_option("NAME", "Only terms with this relation.")
    ] = None,
    length: Annotated[int | None, declare_option("N", "Only terms of N words, 2 to 6.")] = None,
    min_count: MinCount = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """List the corpus's multi-word terms, or its idioms."""
    terms = synwalk.load(model).phrases(
        k, by=by, word=word, relation=relation, min_count=min_count, length=length
    )
    _print_phrases(terms, json, csv, hidden_columns=("source", "derived_from"))


class _Search:
    """One `similar` command's options, and the count of its queries that failed."""

    def __init__(
        self,
        model: synwalk.Model,
        k: int,
        filters: SearchFilters,
        composition: CompositionOptions,
        usage: "synwalk.Usage | None",
    ) -> None:
        self._model, self._k, self._usage = model, k, usage
        self._filters, self._composition = filters, composition
        self._options: SearchOptions = {**filters, **composition}
        self.line_count = self.failure_count = 0

    def answer_text(self, text: str) -> Sequence[Any]:
        if self._usage:
            return self._usage.confidence(text, self._k, **self._filters)
        return self._model.similar(text, self._k, **self._options)

    def answer_lines(self, path: Path) -> Iterator[tuple[Record, Sequence[Any]]]:
        """Yield each line's answers in batches of bounded size, and report the lines that fail."""
        with warnings.catch_warnings(action="ignore", category=synwalk.Notice):
            self._model.similar([], self._k, **self._options)  # a bad option fails only once
        lines = list(_read_entries(path))
        self.line_count = len(lines)
        for batch in batched(lines, max(_MAX_BUFFERED_ROWS // self._k, 1), strict=False):
            valid_texts = []
            for line_number, text in batch:
                try:
                    if self._usage:
                        yield {"query": text}, self.answer_text(text)
                    else:
                        with warnings.catch_warnings(action="ignore", category=synwalk.Notice):
                            self._model.embed(text, **self._composition)
                        valid_texts.append(text)
                except synwalk.QueryError as error:
                    self.failure_count += 1
                    emit_warning(f"{path}, line {line_number}: {error}")
            if valid_texts:
                tables = self._model.similar(valid_texts, self._k, **self._options)
                yield from zip(({"query": text} for text in valid_texts), tables, strict=True)


def _collect_filters(
    answers: str | None,
    hide_shared: bool,
    min_count: int | None,
    max_count: int | None,
    among: Path | None,
) -> SearchFilters:
    entries = [entry for _, entry in _read_entries(among)] if among else None
    return SearchFilters(
        answers=answers,
        hide_shared=hide_shared,
        min_count=min_count,
        max_count=max_count,
        among=entries,
    )


def _read_entries(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line that is not blank."""
    for line_number, line in read_lines(path, DEFAULT_ENCODING):
        if line.strip():
            yield line_number, line.strip()


def _read_vector(path: Path) -> Array:
    try:
        values = np.load(path) if path.suffix == ".npy" else json_module.loads(path.read_bytes())
        return np.asarray(values, np.float64)
    except (ValueError, TypeError, EOFError):
        raise synwalk.InputError(
            f"{path}: expected numbers in a JSON array or a .npy file."
        ) from None


def _explain_answer(model: synwalk.Model, text: str) -> Record:
    """Return an answer's relation and evidence, which only a word, term or pair has."""
    parts = model.explain(text, unknown="infer")
    if parts and parts[0].text == text:
        return {"relation": parts[0].relation, "evidence": parts[0].evidence}
    return {"relation": None, "evidence": 0}


def _print_answers(
    records: Iterable[Record], json: bool, csv: bool, has_header: bool = False
) -> None:
    """Stream the records. The table leaves out `occurrences`, and is aligned in blocks."""
    if json or csv:
        print_records(records, json=json, csv=csv, columns=synwalk.Neighbour._fields)
        return
    for index, block in enumerate(batched(records, _MAX_BUFFERED_ROWS, strict=False)):
        columns = [column for column in block[0] if column != "occurrences"]
        header = [columns] if has_header and index == 0 else []
        print_table([*chain(header, ([record[column] for column in columns] for record in block))])


def _print_phrases(
    rows: Sequence[synwalk.Phrase], json: bool, csv: bool, hidden_columns: Sequence[str] = ()
) -> None:
    """Print the rows. The table has a dash for None, and leaves out `hidden_columns`."""
    if json or csv:
        records = (row._asdict() for row in rows)
        print_records(records, json=json, csv=csv, columns=synwalk.Phrase._fields)
        return
    columns = [column for column in synwalk.Phrase._fields if column not in hidden_columns]
    table: list[list[object]] = [[*columns]]
    for row in rows:
        record = row._asdict() | {"association": row.association and round(row.association)}
        table.append(["-" if record[column] is None else record[column] for column in columns])
    print_table(table)
