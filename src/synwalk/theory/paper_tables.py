"""Tables 1 to 9 of Frandsen and Ge (2019), as Markdown."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from synwalk.evaluation.results import Score
from synwalk.evaluation.scores import evaluate
from synwalk.query.model import Model
from synwalk.theory.report import Finding
from synwalk.utils.files import PathLike

_NEIGHBOUR_QUERIES = {  # by table number
    1: ("adjective-noun", ["civil war", "complex numbers", "national park"]),
    2: ("verb-object", ["took place", "took part", "took lead"]),
    5: ("verb-object", ["giving birth", "solve problem", "changing name"]),
    6: ("adjective-noun", ["united states", "soviet union", "european union"]),
    7: ("adjective-noun", ["expensive taste", "awful taste", "refined taste"]),
    8: ("adjective-noun", ["close friend", "best friend", "dear friend"]),
}
_SIMILARITY_RELATIONS = {3: "adjective-noun", 4: "verb-object"}
_SENTIMENT_TABLE_NUMBER = 9
_MARKDOWN_ESCAPES = str.maketrans({character: f"\\{character}" for character in "\\|<>[]*_`&"})


class _PaperTable(NamedTuple):
    title: str
    rows: list[list[str]]  # the header first


def format_paper_tables(
    models: Mapping[str, Model], ratings: PathLike, sentiment: Sequence[PathLike]
) -> str:
    """Evaluate the models, and return one Markdown section per table.

    Args:
        models: By word model. Neighbours and sentiment use "randwalk".
        ratings: Mitchell and Lapata's ratings.
        sentiment: Files of labelled texts.
    """
    scores = {name: evaluate(model, ratings, protocol="paper") for name, model in models.items()}
    tables = {
        number: _build_neighbour_table(models["randwalk"], relation, phrases)
        for number, (relation, phrases) in _NEIGHBOUR_QUERIES.items()
    }
    for number, relation in _SIMILARITY_RELATIONS.items():
        tables[number] = _build_similarity_table(scores, relation)
    tables[_SENTIMENT_TABLE_NUMBER] = _build_sentiment_table(models["randwalk"], sentiment)
    return "\n".join(
        f"## Table {number}: {table.title}\n\n{_format_markdown_table(table.rows)}"
        for number, table in sorted(tables.items())
    )


def format_findings(findings: Sequence[Finding], figure_name: str) -> str:
    """Return the Markdown section that corresponds to section 5.1 and Figure 2."""
    rows = [[finding.check, finding.verdict, finding.text] for finding in findings]
    table = _format_markdown_table([["check", "verdict", "figures"], *rows])
    return f"## Section 5.1 and Figure 2\n\n![Figure 2]({figure_name})\n\n{table}"


def _build_neighbour_table(model: Model, relation: str, phrases: Sequence[str]) -> _PaperTable:
    rows = [["phrase", "additive", "tensor"]]
    for phrase in phrases:
        if model.coverage(phrase) < 1 or relation not in model.relations:
            rows.append([phrase, "not in this model", ""])
            continue
        columns = [
            model.similar(phrase, answers="words", method="additive"),
            model.similar(phrase, answers="words", method="tensor", relation=relation, weight=1),
        ]
        cells = [", ".join(neighbour.text for neighbour in column) for column in columns]
        rows.append([phrase, *cells])
    return _PaperTable(f"nearest words to {relation} phrases", rows)


def _build_similarity_table(scores: Mapping[str, Sequence[Score]], relation: str) -> _PaperTable:
    """Return a row per word model and a column per composition method."""
    values: dict[tuple[str, str], list[str]] = {}  # by word model and method
    for word_model, model_scores in scores.items():
        for score in model_scores:
            if method := score.dataset.partition(f": {relation}: ")[2]:
                value = "none" if score.score is None else f"{score.score:.3f}"
                values.setdefault((word_model, method), []).append(value)
    methods = list(dict.fromkeys(method for _, method in values))
    rows = [
        [word_model, *(", ".join(values.get((word_model, method), [])) for method in methods)]
        for word_model in scores
    ]
    return _PaperTable(f"{relation} similarity (Spearman, Pearson)", [["vectors", *methods], *rows])


def _build_sentiment_table(model: Model, paths: Sequence[PathLike]) -> _PaperTable:
    rows = [
        [score.dataset, f"{score.score:.3f} ({score.low:.3f} to {score.high:.3f})"]
        for score in evaluate(model, *paths, protocol="paper")
    ]
    return _PaperTable("sentiment", [["data set and method", "accuracy (95% interval)"], *rows])


def _format_markdown_table(rows: list[list[str]]) -> str:
    """Cells are escaped, so that corpus words cannot become markup."""
    header, *body = (
        "| " + " | ".join(cell.translate(_MARKDOWN_ESCAPES) for cell in row) + " |\n"
        for row in rows
    )
    return "".join([header, "|---" * len(rows[0]) + "|\n", *body])
