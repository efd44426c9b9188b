"""Concordance rows: the sentence around an occurrence, with its document's fields."""

from typing import Any, NamedTuple

import numpy as np

from synwalk.analysis.documents import DocumentStore
from synwalk.analysis.matching import Form, Matches
from synwalk.analysis.occurrence_index import OccurrenceIndex
from synwalk.utils.arrays import Array

_CONTEXT_TOKEN_COUNT = 30  # on each side of the match


class Example(NamedTuple):
    """An occurrence in its sentence.

    Attributes:
        document: The document's index, from 0 in corpus order.
        source: The document's file.
        before: The sentence up to the match.
        match: The matched text, in its original case.
        after: The rest of the sentence.
        form: "literal", "gapped" or "inflected".
        fields: The document's fields, for citation.
    """

    document: int
    source: str
    before: str
    match: str
    after: str
    form: str
    fields: dict[str, Any]


def sample_evenly(length: int, sample_size: int) -> Array:
    """Return up to `sample_size` evenly spaced indices below `length`."""
    sample_size = min(sample_size, length)
    return (2 * np.arange(sample_size) + 1) * length // max(2 * sample_size, 1)


def build_examples(
    index: OccurrenceIndex, documents: DocumentStore, matches: Matches, form: Form
) -> list[Example]:
    """Return a row for each of `matches`, labelled with `form`."""
    columns = (
        index.get_documents(matches.first),
        index.stream.boundaries[index.get_sentences(matches.first)] + 1,
        matches.first,
        matches.last + 1,
        index.stream.boundaries[index.get_sentences(matches.last) + 1],
    )
    examples = []
    for document, sentence_start, start, end, sentence_end in np.column_stack(columns).tolist():
        context_start = max(start - _CONTEXT_TOKEN_COUNT, sentence_start)
        context_end = min(end + _CONTEXT_TOKEN_COUNT, sentence_end)
        before = documents.detokenize_span(context_start, start)
        match = documents.detokenize_span(start, end)
        after = " " * match.endswith(" ") + documents.detokenize_span(end, context_end)
        examples.append(
            Example(
                document=document,
                source=documents.get_source(document),
                before="… " * (context_start > sentence_start) + before,
                match=match.rstrip(),
                after=(after + "…" * (context_end < sentence_end)).rstrip(),
                form=form,
                fields=documents.get_fields(document),
            )
        )
    return examples
