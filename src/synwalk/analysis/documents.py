"""The text and fields of the corpus's documents, read from the token shards."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from synwalk.analysis.occurrence_index import OccurrenceIndex
from synwalk.analysis.token_stream import BOUNDARY_ID
from synwalk.errors import QueryError
from synwalk.pipeline.corpus_cache import CorpusCache
from synwalk.utils.arrays import Array, compute_string_offsets, select_strings

_LISTED_FIELD_COUNT = 20


@dataclass(frozen=True)
class FieldColumn:
    """One field of all documents.

    Attributes:
        values: The distinct non-empty values, as text.
        codes: (documents,) int32 indices into `values`, or -1 where the value is missing.
    """

    values: list[str]
    codes: Array


@dataclass(frozen=True)
class _FieldNames:
    names: list[str]


class DocumentStore:
    """Random access to documents, which are numbered from 0 in corpus order."""

    def __init__(self, corpus: CorpusCache, index: OccurrenceIndex) -> None:
        self._corpus, self._index = corpus, index
        self._type_offsets: dict[int, Array] = {}  # by shard
        self._field_offsets: dict[int, Array] = {}
        self._columns: dict[str, FieldColumn] = {}

    def __len__(self) -> int:
        return len(self._index.stream.document_hashes)

    @cached_property
    def field_names(self) -> list[str]:
        """The names of all fields, in order of first appearance."""

        def read_names() -> _FieldNames:
            names = dict.fromkeys(name for fields in self._iterate_fields() for name in fields)
            return _FieldNames(list(names))

        return self._corpus.open_index("field-names", None, _FieldNames, read_names).names

    def get_column(self, name: str) -> FieldColumn:
        """Return a field's value for every document.

        Raises:
            QueryError: No document has the field.
        """
        if name not in self.field_names:
            known_names = ", ".join(self.field_names[:_LISTED_FIELD_COUNT]) or "none"
            raise QueryError(
                f"The documents have no field {name!r}. They have: {known_names}. "
                "Fields come from a table's other columns, and from subdirectories."
            )
        if name not in self._columns:
            build = partial(self._read_column, name)
            self._columns[name] = self._corpus.open_index("field", name, FieldColumn, build)
        return self._columns[name]

    def get_source(self, document: int) -> str:
        """Return the name of the document's file, or "" for text that was passed in Python."""
        shard_index, row = self._locate_document(document)
        return self._corpus.shards[shard_index].sources[row]

    def get_fields(self, document: int) -> dict[str, Any]:
        """Return the document's own fields, with its `file` and top `folder` if it has those."""
        shard_index, row = self._locate_document(document)
        shard = self._corpus.shards[shard_index]
        line = ""
        if shard.packed_metadata is not None:
            if shard_index not in self._field_offsets:
                self._field_offsets[shard_index] = compute_string_offsets(shard.packed_metadata)
            offsets = self._field_offsets[shard_index]
            line = select_strings(shard.packed_metadata, offsets, np.array([row]))[0]
        return _add_location_fields(json.loads(line or "{}"), shard.sources[row])

    def get_word_ids(self, document: int) -> Array:
        """Return the id of each of the document's tokens, as in `TokenStream.token_ids`."""
        start, end = self._index.stream.document_offsets[document : document + 2]
        token_ids = self._index.stream.token_ids[start:end]
        return np.asarray(token_ids[token_ids != BOUNDARY_ID])

    def get_text(self, document: int, start: int = 0, end: int | None = None) -> str:
        """Return the text of the document's tokens `start:end`, in their original case."""
        offset, next_offset = self._index.stream.document_offsets[document : document + 2]
        is_token = self._index.stream.token_ids[offset:next_offset] != BOUNDARY_ID
        positions = offset + np.flatnonzero(is_token)[start:end]
        if not len(positions):
            return ""
        return self.detokenize_span(positions.item(0), positions.item(-1) + 1).rstrip()

    def detokenize_span(self, start: int, end: int) -> str:
        """Return the text at positions `start:end`, including any space after the last token."""
        offsets, parts = self._index.stream.shard_offsets, []
        first_shard, last_shard = np.searchsorted(offsets, [start, end - 1], "right") - 1
        for shard_index in range(first_shard, last_shard + 1):
            shard_start, shard_end = offsets[shard_index : shard_index + 2]
            bounds = np.array([shard_start, max(start, shard_start), min(end, shard_end)])
            tokens_before = bounds - self._index.get_sentences(bounds - 1)
            first_token, end_token = (tokens_before[1:] - tokens_before[0]).tolist()
            parts.append(self._detokenize_shard(shard_index, first_token, end_token))
        return "".join(parts)

    def _detokenize_shard(self, shard_index: int, start: int, end: int) -> str:
        shard = self._corpus.shards[shard_index]
        if shard_index not in self._type_offsets:
            self._type_offsets[shard_index] = compute_string_offsets(shard.packed_types)
        offsets = self._type_offsets[shard_index]
        tokens = select_strings(shard.packed_types, offsets, shard.tokens[start:end])
        spaces = np.unpackbits(shard.packed_spaces[start // 8 : end // 8 + 1])[start % 8 :].tolist()
        return "".join(token + " " * space for token, space in zip(tokens, spaces, strict=False))

    def _locate_document(self, document: int) -> tuple[int, int]:
        """Return the shard in which a document starts, and its row there."""
        first_documents = self._index.stream.first_documents
        shard_index = int(np.searchsorted(first_documents, document, "right")) - 1
        row = document - int(first_documents[shard_index])
        return shard_index, row + self._corpus.shards[shard_index].continues

    def _iterate_fields(self) -> Iterator[dict[str, Any]]:
        for shard in self._corpus.shards:
            documents = zip(shard.parse_metadata(), shard.sources, strict=True)
            for fields, source in islice(documents, shard.continues, None):
                yield _add_location_fields(fields, source)

    def _read_column(self, name: str) -> FieldColumn:
        code_by_value, codes = {"": -1}, []
        for fields in self._iterate_fields():
            value = "" if fields.get(name) is None else str(fields[name]).strip()
            codes.append(code_by_value.setdefault(value, len(code_by_value) - 1))
        return FieldColumn(list(code_by_value)[1:], np.array(codes, np.int32))


def _add_location_fields(fields: dict[str, Any], source: str) -> dict[str, Any]:
    location = {"file": source, "folder": source.partition("/")[0] if "/" in source else ""}
    return {name: value for name, value in location.items() if value} | fields
