"""The `info` command, and the self-check's table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TextIO

import synwalk
from synwalk.cli.flags import format_message
from synwalk.cli.output import Csv, Json, ModelPath, print_records, print_table
from synwalk.model.metadata import ModelMetadata, RelationMetadata
from synwalk.model.verdict import assess_model


def info(model: ModelPath, json: Json = False, csv: Csv = False) -> None:
    """Show a model's sizes, settings, training losses and self-check."""
    loaded_model = synwalk.load(model)
    if json or csv:
        details = loaded_model.info()
        print_records([details] if json else _flatten_mapping(details), json=json, csv=csv)
    elif loaded_model.metadata.corpus is None:
        print(f"A vector file: {len(loaded_model):,} words of dimension {loaded_model.dim}")
    else:
        print_table(_format_summary(loaded_model))
        print_assessment(loaded_model)


def print_assessment(model: synwalk.Model, file: TextIO | None = None) -> None:
    """Print the verdict, then the self-check behind it."""
    verdict = assess_model(model.data)
    print(f"Verdict: {verdict.grade}. {verdict.reason}", file=file)
    print_table(_format_self_check(model.metadata), file)


def _format_self_check(metadata: ModelMetadata) -> list[list[str]]:
    """Return a table with a column for each validated relation; it is empty if there is none."""
    validations = {
        name: relation.validation
        for name, relation in metadata.relations.items()
        if relation.validation
    }
    if not validations:
        return []
    columns = list(validations.values())
    rows = [["Self-check: reciprocal rank (cosine)", *validations]]
    for method in columns[0].scores:
        label = f"  {method} (default)" if method == metadata.default_method else f"  {method}"
        scores = (column.scores.get(method) for column in columns)
        cells = ("{mrr:.3f} ({cosine:.3f})".format(**score) if score else "" for score in scores)
        rows.append([label, *cells])
    return [
        *rows,
        ["  held-out phrases", *(f"{column.held_out_count:,}" for column in columns)],
        ["  tensor's weight", *(f"{column.weights['posterior']:g}" for column in columns)],
        ["  posterior's k", *(f"{column.prior_weight:g}" for column in columns)],
    ]


def _format_summary(model: synwalk.Model) -> list[tuple[str, str]]:
    metadata, corpus = model.metadata, model.metadata.corpus
    assert corpus is not None
    corpus_sizes = (
        f"{corpus.document_count:,} documents, {corpus.sentence_count:,} sentences, "
        f"{corpus.token_count:,} tokens, {corpus.word_count:,} words"
    )
    settings = (f"{name} {value}" for name, value in metadata.settings.items() if value is not None)
    return [
        ("Vocabulary", f"{len(model):,} words of dimension {model.dim}"),
        ("Corpus", corpus_sizes),
        ("Fingerprint", corpus.fingerprint),
        ("Settings", ", ".join(settings)),
        ("Word loss", _format_losses(metadata.losses)),
        ("Methods", f"{', '.join(model.methods)} (default: {metadata.default_method})"),
        *((name, _format_relation(relation)) for name, relation in metadata.relations.items()),
        *(("Note", format_message(notice)) for notice in metadata.notices),
        ("Format", f"version {metadata.format_version}"),
    ]


def _format_relation(relation: RelationMetadata) -> str:
    counts = {
        "pairs": relation.pair_count,
        "triples": relation.triple_count,
        "observed": relation.observed_count,
    }
    parts = [f"{count:,} {name}" for name, count in counts.items() if count is not None]
    if relation.fit is None:
        return ", ".join([*parts, "no tensor"])
    losses = _format_losses(relation.fit.losses)
    return ", ".join([*parts, f"rank {relation.fit.rank}", f"loss {losses}"])


def _format_losses(losses: Sequence[float]) -> str:
    if len(losses) > 1:
        return f"{losses[0]:.4f} to {losses[-1]:.4f}"
    return f"{losses[0]:.4f}" if losses else "none"


def _flatten_mapping(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[dict[str, Any]]:
    """Yield a record for each leaf, with a dotted name such as "corpus.words"."""
    for name, value in mapping.items():
        if isinstance(value, Mapping):
            yield from _flatten_mapping(value, f"{prefix}{name}.")
        else:
            yield {"name": f"{prefix}{name}", "value": value}
