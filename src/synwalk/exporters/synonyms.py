"""Synonym rules for Solr, Elasticsearch and OpenSearch."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import BinaryIO

from synwalk.errors import InputError, OptionError, emit_warning
from synwalk.exporters.base import Exporter, ExportOptions
from synwalk.query.model import Model
from synwalk.synonyms.lucene import (
    format_rule,
    has_stop_word_edge,
    has_token,
    normalize_term,
    remove_stop_words,
)
from synwalk.synonyms.records import DEFAULT_THRESHOLD, ReviewedPair, Synonym

_FILTER_NAMES = (*Exporter.option_names, "threshold")
_HEADER = "# Solr synonym format: 'a, b' are equivalent, and 'a => a, b' expands only a.\n"


class SynonymExporter(Exporter):
    """One rule for each confident or reviewed pair."""

    option_names = (*_FILTER_NAMES, "pairs", "encoding", "keep_stop_words")

    def __init__(self, model: Model, options: ExportOptions) -> None:
        pairs: Sequence[Synonym | ReviewedPair]
        if options.pairs is None:
            pairs = _select_confident_pairs(model, options)
        else:
            pairs = _load_reviewed_pairs(options.pairs, options)
        rules: dict[Hashable, str] = {}
        for pair in pairs:
            term, synonym = pair.term, pair.synonym
            if not options.keep_stop_words:
                term, synonym = remove_stop_words(term), remove_stop_words(synonym)
            sides = normalize_term(term), normalize_term(synonym)
            key = sides if pair.one_way else frozenset(sides)
            rules.setdefault(key, format_rule(term, synonym, pair.one_way))
        self._rules = list(rules.values())[: options.limit]

    @property
    def row_count(self) -> int:
        return len(self._rules)

    def write_file(self, name: str, file: BinaryIO) -> None:
        file.write("".join([_HEADER, *self._rules]).encode())


def _select_confident_pairs(model: Model, options: ExportOptions) -> list[Synonym]:
    if options.encoding is not None:
        raise OptionError("`encoding` applies only to a `pairs` file.")
    threshold = DEFAULT_THRESHOLD if options.threshold is None else options.threshold
    pairs = [
        row
        for row in model.synonyms(None, min_count=options.min_count)
        if row.score >= threshold and options.rows in (None, "both", _classify_row(row))
    ]
    if not pairs:
        emit_warning(
            f"No selected pair has a score of {threshold:g} or more, so the file has no rules. "
            "Lower `threshold`, or review the candidates and pass them as `pairs`."
        )
    return pairs


def _classify_row(row: Synonym) -> str:
    return "phrases" if " " in row.term + row.synonym else "words"


def _load_reviewed_pairs(path: Path, options: ExportOptions) -> list[ReviewedPair]:
    from synwalk.synonyms.review import read_reviewed_pairs  # imports the corpus readers

    for name in _FILTER_NAMES:
        if getattr(options, name) is not None:
            raise OptionError(f"`{name}` does not apply with `pairs`, whose rows are all written.")
    rows = read_reviewed_pairs(path, options.encoding)
    shortened = []
    for row in rows:
        for text in (row.term, row.synonym):
            if not has_token(text):
                raise InputError(
                    f"{row.location}: {text!r} has no letter or digit, so Lucene would refuse "
                    "the file. Correct or delete the row."
                )
            if not options.keep_stop_words and not has_token(remove_stop_words(text)):
                raise InputError(
                    f"{row.location}: {text!r} has only stop words, so Lucene's English analyzer "
                    "would refuse the file. Delete the row, or pass `keep_stop_words=True`."
                )
            if not options.keep_stop_words and has_stop_word_edge(text):
                shortened.append(f"{row.location}: {text!r} became {remove_stop_words(text)!r}")
    if shortened:
        emit_warning(
            f"{len(shortened):,} term(s) lost a stop word at an edge, and now match more text "
            f"(first at {shortened[0]}). Delete such rows, or pass `keep_stop_words=True`."
        )
    return rows
