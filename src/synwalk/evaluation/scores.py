"""`synwalk.evaluate`: read data sets, and dispatch each to its scoring function."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from synwalk.composition.registry import METHODS
from synwalk.errors import InputError, OptionError, check_choice
from synwalk.evaluation.analogies import pool_accuracies, score_analogies
from synwalk.evaluation.classification import score_classification
from synwalk.evaluation.datasets import read_dataset
from synwalk.evaluation.datasets.beir import is_beir_directory
from synwalk.evaluation.datasets.records import (
    Analogies,
    Dataset,
    LabelledTexts,
    LiteralnessRatings,
    Ratings,
    RetrievalCollection,
)
from synwalk.evaluation.options import EmbeddingOptions
from synwalk.evaluation.protocol import score_paper_protocol
from synwalk.evaluation.results import Score
from synwalk.evaluation.retrieval import score_retrieval
from synwalk.evaluation.similarity import score_literalness, score_ratings
from synwalk.query.batch import UNKNOWN_POLICIES
from synwalk.query.model import Model, resolve_model
from synwalk.query.vector_index import ANALOGY_METHODS
from synwalk.retrieval.ranking import RANKER_NAMES
from synwalk.utils.files import DEFAULT_ENCODING, PathLike, normalize_encoding
from synwalk.utils.output import list_entries
from synwalk.utils.table import Table

__all__ = ["Score", "evaluate"]


def evaluate(
    model: Model | PathLike,
    *datasets: PathLike,
    method: str | None = None,
    unknown: str | None = None,
    rule: str = ANALOGY_METHODS[0],
    ranker: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    protocol: str | None = None,
) -> Table[Score]:
    """Score a model on analogies, rated pairs, labelled texts or retrieval collections.

    Args:
        model: A model, its directory, or a vector file.
        *datasets: Files, BEIR directories, or directories of those.
        method: The composition method. Default: the model's.
        unknown: As in `Model.embed`. If it is set, all items are scored, and a text with no vector
            counts as a zero vector. By default, analogies and term pairs with an unknown word are
            left out.
        rule: The analogy rule, "3cosadd" or "3cosmul".
        ranker: For BEIR directories, "hybrid", "vector" or "bm25". Default: a row for each.
        encoding: The text encoding of the data sets.
        protocol: "paper" compares composition methods as Frandsen and Ge do, on Mitchell and
            Lapata's ratings and on labelled texts.

    Returns:
        One row per data set, part and measure. Analogies in several parts also get a total.

    Raises:
        InputError: A data set is unreadable, malformed or ambiguous.
        ModelError: `model` cannot be opened.
        OptionError: An option is invalid, or applies to none of the data sets.
    """
    rule = rule.lower() if isinstance(rule, str) else rule
    check_choice("rule", rule, ANALOGY_METHODS)
    for parameter, value, choices in [
        ("method", method, tuple(METHODS)),
        ("unknown", unknown, UNKNOWN_POLICIES),
        ("ranker", ranker, RANKER_NAMES),
        ("protocol", protocol, ("paper",)),
    ]:
        if value is not None:
            check_choice(parameter, value, choices)
    if protocol and (method or unknown):
        raise OptionError(
            '`protocol="paper"` compares its own methods on the covered items. '
            "Omit `method` and `unknown`."
        )
    encoding = normalize_encoding(encoding)
    evaluator = _Evaluator(
        resolve_model(model), EmbeddingOptions(method, unknown), rule, ranker, bool(protocol)
    )
    nodes = [_read_tree(Path(path), encoding) for path in datasets]
    evaluator.check_applicability([dataset for node in nodes for dataset in node.iter_datasets()])
    return Table(score for node in nodes for score in evaluator.score_tree(node))


class _DatasetNode(NamedTuple):
    """A data set, or a directory of them."""

    name: str
    dataset: Dataset | None
    children: list["_DatasetNode"]

    def iter_datasets(self) -> Iterator[Dataset]:
        if self.dataset is not None:
            yield self.dataset
        for child in self.children:
            yield from child.iter_datasets()


def _read_tree(path: Path, encoding: str) -> _DatasetNode:
    """Read all data sets under `path`, so that a malformed one is reported before any scoring."""
    name = path.resolve().name if path.is_dir() else path.name
    if not path.is_dir() or is_beir_directory(path):
        return _DatasetNode(name, read_dataset(path, encoding), [])
    entries = sorted(entry for entry in list_entries(path) if not entry.name.startswith("."))
    if not entries:
        raise InputError(f"{path}: the directory has no data sets.")
    return _DatasetNode(name, None, [_read_tree(entry, encoding) for entry in entries])


@dataclass(frozen=True)
class _Evaluator:
    """The model and the validated options of one `evaluate` call."""

    model: Model
    options: EmbeddingOptions
    rule: str
    ranker: str | None
    uses_paper_protocol: bool

    def check_applicability(self, datasets: list[Dataset]) -> None:
        """Raise OptionError for an option that would affect none of `datasets`."""
        has_embedded_texts = any(
            isinstance(dataset, Analogies | list | LabelledTexts) for dataset in datasets
        )
        has_analogies = any(isinstance(dataset, Analogies) for dataset in datasets)
        has_collection = any(isinstance(dataset, RetrievalCollection) for dataset in datasets)
        has_paper_dataset = any(
            isinstance(dataset, LabelledTexts) or (isinstance(dataset, list) and dataset[0].raters)
            for dataset in datasets
        )
        embedded_scope = "analogies, rated pairs and labelled texts"
        paper_scope = "Mitchell and Lapata's ratings and labelled texts"
        for parameter, is_set, is_applicable, scope in [
            ("method", self.options.method, has_embedded_texts, embedded_scope),
            ("unknown", self.options.unknown, has_embedded_texts, embedded_scope),
            ("rule", self.rule != ANALOGY_METHODS[0], has_analogies, "analogies"),
            ("ranker", self.ranker, has_collection, "BEIR directories"),
            ("protocol", self.uses_paper_protocol, has_paper_dataset, paper_scope),
        ]:
            if datasets and is_set and not is_applicable:
                raise OptionError(f"`{parameter}` applies only to {scope}, and none was named.")

    def score_tree(self, node: _DatasetNode) -> list[Score]:
        """Return the node's rows. A directory of one-section analogy files also gets a total."""
        if node.dataset is not None:
            return self._score_dataset(node.name, node.dataset)
        scores = [score for child in node.children for score in self.score_tree(child)]
        has_only_analogies = all(isinstance(child.dataset, Analogies) for child in node.children)
        if has_only_analogies and len(scores) == len(node.children) > 1:
            scores.append(pool_accuracies(node.name, scores))
        return scores

    def _score_dataset(self, name: str, dataset: Dataset) -> list[Score]:
        match dataset:
            case Analogies():
                return self._score_sections(name, dataset)
            case LiteralnessRatings():
                return [score_literalness(self.model, name, dataset)]
            case LabelledTexts():
                return self._score_labelled_texts(name, dataset)
            case RetrievalCollection():
                rankers = [self.ranker] if self.ranker else RANKER_NAMES
                return list(score_retrieval(self.model, name, dataset, rankers))
            case _:
                return [score for part in dataset for score in self._score_ratings(name, part)]

    def _score_sections(self, name: str, analogies: Analogies) -> list[Score]:
        has_total = len(analogies.sections) > 1
        scores = []
        for section, questions in analogies.sections.items():
            label = f"{name}: {section}" if has_total else name
            scores.append(score_analogies(self.model, label, questions, self.options, self.rule))
        return [*scores, pool_accuracies(name, scores)] if has_total else scores

    def _score_ratings(self, name: str, ratings: Ratings) -> Iterator[Score]:
        label = f"{name}: {ratings.relation}" if ratings.relation else name
        if self.uses_paper_protocol and ratings.raters:
            return score_paper_protocol(self.model, label, ratings)
        return score_ratings(self.model, label, ratings, self.options)

    def _score_labelled_texts(self, name: str, dataset: LabelledTexts) -> list[Score]:
        options_by_label = {name: self.options}
        if self.uses_paper_protocol:
            options_by_label = {f"{name}: additive": EmbeddingOptions("additive")}
            if "adjective-noun" in self.model.relations:
                options_by_label[f"{name}: tensor"] = EmbeddingOptions(
                    "tensor", relation="adjective-noun", weight=1
                )
        return [
            score_classification(self.model, label, dataset, options)
            for label, options in options_by_label.items()
        ]
