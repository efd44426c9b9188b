"""CoNLL-U, which keeps its own tokens, sentences and dependency trees."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synwalk.corpus.interner import StringInterner
from synwalk.corpus.readers import conllu_scanner as scanner
from synwalk.corpus.readers.base import (
    MAX_RECORD_LENGTH,
    CorpusFile,
    CorpusReader,
    FileHead,
    FileKind,
    ReadContext,
    ReadOptions,
    ShardBuilder,
)
from synwalk.corpus.readers.token_lists import normalize_types
from synwalk.corpus.shards import Shard
from synwalk.errors import InputError
from synwalk.text.relations import get_relation_index
from synwalk.utils.arrays import Array, compute_offsets, unpack_strings
from synwalk.utils.files import MAX_LINE_LENGTH, make_line_length_error

SHARD_TOKENS = 1 << 20
_FIRST_ROW = re.compile(r"(?:#[^\n]*\n\s*)*+(?:1|1-\d+|0\.1)(?:\t[^\t\n]*){9}[\t ]*(?:\n|$)")
_HEADER_COMMENT = re.compile(r"# ?(?:newdoc\b|sent_id ?=|global\.columns)")


class Sentence(NamedTuple):
    forms: list[str]
    tags: list[str]
    labels: list[str]
    heads: list[int]  # from 0; a root or an unparsed word is its own head


@dataclass(frozen=True)
class _Block:
    """Consecutive sentences of one file. The three string columns are packed."""

    forms: Array
    tags: Array
    labels: Array
    head_distances: Array  # (tokens,) head position minus own position; 0 for no head
    spaces: Array  # (tokens,) bool
    sentence_lengths: Array
    starts_document: Array  # (sentences,) bool
    source: str


class ConlluReader(CorpusReader):
    kind = FileKind.TEXT
    suffixes = (".conllu", ".conll", ".conllx")

    def matches_content(self, head: FileHead, options: ReadOptions) -> bool:
        return bool(_FIRST_ROW.match(head.text) or _HEADER_COMMENT.match(head.text))

    def plan_shards(
        self, files: Sequence[CorpusFile], context: ReadContext
    ) -> Iterator[ShardBuilder]:
        blocks: list[_Block] = []
        token_count = 0
        for file in files:
            for block in _FileParser(file, context).parse_blocks():
                blocks.append(block)
                token_count += len(block.spaces)
                if token_count >= SHARD_TOKENS:
                    yield partial(_build_shard, blocks)
                    blocks, token_count = [], 0
        if blocks:
            yield partial(_build_shard, blocks)


def read_treebank(path: Path) -> Iterator[Sentence]:
    """Yield the sentences of a UTF-8 CoNLL-U file, without multiword ranges and empty nodes."""
    file = CorpusFile(path, path.name, 0, "conllu")
    for block in _FileParser(file, ReadContext()).parse_blocks():
        forms, tags, labels = map(unpack_strings, (block.forms, block.tags, block.labels))
        for start, end in pairwise(compute_offsets(block.sentence_lengths).tolist()):
            heads = (np.arange(end - start) + block.head_distances[start:end]).tolist()
            yield Sentence(forms[start:end], tags[start:end], labels[start:end], heads)


class _FileParser:
    """Parses one file, a block of whole sentences at a time."""

    def __init__(self, file: CorpusFile, context: ReadContext) -> None:
        self._file = file
        self._context = context
        self._line_number = 1  # of the next block's first line
        self._is_document_pending = True

    def parse_blocks(self) -> Iterator[_Block]:
        for text in self._read_whole_sentences():
            data = np.frombuffer(text.encode(), np.uint8)
            lines = scanner.scan_lines(data)
            self._check_line_lengths(data, lines)
            block = self._parse_block(data, lines)
            self._line_number += len(lines.ids)
            if len(block.spaces):
                yield block

    def _read_whole_sentences(self) -> Iterator[str]:
        remainder = ""
        for text in self._context.read_blocks(self._file):
            remainder += text
            cut = max(remainder.rfind("\n\n"), remainder.rfind("\n1\t")) + 1
            if cut:
                yield remainder[:cut]
                remainder = remainder[cut:]
            if len(remainder) - remainder.rfind("\n") - 1 > MAX_LINE_LENGTH:
                line_number = self._line_number + remainder.count("\n")
                raise make_line_length_error(self._file.path, line_number, MAX_LINE_LENGTH)
            if len(remainder) > MAX_RECORD_LENGTH // 8:
                raise InputError(
                    f"{self._file.path}, line {self._line_number}: the sentence is over "
                    f"{MAX_RECORD_LENGTH // 8:,} characters long."
                )
        yield remainder + "\n"

    def _check_line_lengths(self, data: Array, lines: scanner.ScannedLines) -> None:
        for index in np.flatnonzero(np.diff(lines.offsets) > MAX_LINE_LENGTH).tolist():
            if len(_decode_line(data, lines, index)) > MAX_LINE_LENGTH:
                line_number = self._line_number + index
                raise make_line_length_error(self._file.path, line_number, MAX_LINE_LENGTH)

    def _parse_block(self, data: Array, lines: scanner.ScannedLines) -> _Block:
        ids = lines.ids
        is_separator = (ids <= scanner.BLANK) & (ids >= scanner.NEW_DOCUMENT)
        rows = np.flatnonzero(~is_separator & (ids != scanner.NOT_A_WORD))
        follows_separator = np.diff(np.cumsum(is_separator)[rows], prepend=-1) > 0
        starts = np.flatnonzero(follows_separator | (ids[rows] == 1))
        lengths = np.diff(starts, append=len(rows))
        expected_ids = np.arange(1, len(rows) + 1) - np.repeat(starts, lengths)
        heads, max_heads = lines.heads[rows], np.repeat(lengths, lengths)

        invalid_rows = np.flatnonzero((ids[rows] != expected_ids) | (heads > max_heads))
        if len(invalid_rows):
            sentence_indices = np.searchsorted(starts, invalid_rows, "right") - 1
            invalid_sentences, first = np.unique(sentence_indices, return_index=True)
            for row in invalid_rows[first].tolist():
                line = _decode_line(data, lines, rows[row])
                cause = _describe_error(line, expected_ids[row], max_heads[row])
                location = f"{self._file.path}, line {self._line_number + rows[row]}"
                error = InputError(f"{location}: {cause}.")
                self._context.handle_invalid_record(error, "sentence", self._file.name)
            is_kept = np.ones(len(ids), bool)
            is_kept[rows] = np.repeat(~np.isin(np.arange(len(starts)), invalid_sentences), lengths)
            data = data[np.repeat(is_kept, np.diff(lines.offsets))]
            return self._parse_block(data, scanner.scan_lines(data))

        marker_counts = np.cumsum(ids == scanner.NEW_DOCUMENT) + self._is_document_pending
        counts_at_starts = marker_counts[rows[starts]]
        if len(ids):
            self._is_document_pending = bool(marker_counts[-1] > counts_at_starts.max(initial=0))
        return _Block(
            forms=lines.forms,
            tags=lines.tags,
            labels=lines.labels,
            head_distances=np.where(heads > 0, heads - expected_ids, 0),
            spaces=lines.spaces[rows],
            sentence_lengths=lengths,
            starts_document=np.diff(counts_at_starts, prepend=0) > 0,
            source=self._file.name,
        )


def _decode_line(data: Array, lines: scanner.ScannedLines, index: int) -> str:
    return data[lines.offsets[index] : lines.offsets[index + 1] - 1].tobytes().decode()


def _describe_error(line: str, expected_id: int, sentence_length: int) -> str:
    fields = line.rstrip("\t ").split("\t")
    if len(fields) != scanner.FIELD_COUNT:
        return f"CoNLL-U has {scanner.FIELD_COUNT} tab-separated fields; found {len(fields)}"
    if fields[0] != str(expected_id):
        return f"expected word ID {expected_id}; found {fields[0][:30]!r}"
    return f"HEAD is {fields[scanner.HEAD][:30]!r} in a sentence of {sentence_length} words"


def _intern_column(packed_columns: list[Array]) -> tuple[Array, list[str]]:
    interner = StringInterner()
    ids = interner.intern_strings(np.concatenate(packed_columns))
    return ids, unpack_strings(interner.packed)


def _build_shard(blocks: list[_Block]) -> Shard:
    tokens, types = _intern_column([block.forms for block in blocks])
    sentences = compute_offsets(np.concatenate([block.sentence_lengths for block in blocks]))
    heads = np.arange(len(tokens)) + np.concatenate([block.head_distances for block in blocks])
    starts_document = np.concatenate([block.starts_document for block in blocks])
    continues = not starts_document[0]
    starts_document[0] = True
    first_sentences = np.flatnonzero(starts_document)
    block_ends = np.cumsum([len(block.sentence_lengths) for block in blocks])
    block_indices = np.searchsorted(block_ends, first_sentences, "right")
    return Shard(
        tokens=tokens,
        packed_types=normalize_types(types),
        packed_spaces=np.packbits(np.concatenate([block.spaces for block in blocks])),
        sentences=sentences,
        documents=np.append(sentences[first_sentences], len(tokens)),
        continues=continues,
        sources=[blocks[index].source for index in block_indices.tolist()],
        relations=_classify_arcs(blocks, heads),
        heads=heads.astype(np.int32),
    )


def _classify_arcs(blocks: list[_Block], heads: Array) -> Array:
    """Return each token's relation index, or -1, as int8."""
    tag_ids, tags = _intern_column([block.tags for block in blocks])
    label_ids, labels = _intern_column([block.labels for block in blocks])
    shape = (len(labels), len(tags), len(tags))
    arc_keys = np.ravel_multi_index((label_ids, tag_ids[heads], tag_ids), shape)
    distinct_keys = np.sort(np.unique_values(arc_keys))
    distinct_relations = [
        get_relation_index(labels[label], tags[head_tag], tags[tag])
        for label, head_tag, tag in zip(*np.unravel_index(distinct_keys, shape), strict=True)
    ]
    relations = np.array(distinct_relations, np.int8)[np.searchsorted(distinct_keys, arc_keys)]
    relations[heads == np.arange(len(heads))] = -1
    return relations


READER = ConlluReader()
