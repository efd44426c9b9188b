"""Tokenize plain text into a shard.

The text's whitespace-delimited chunks are interned first. The tokenizer runs once on each distinct
chunk, and a kernel copies the result to every occurrence.
"""

import re
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from synwalk.corpus.documents import DocumentChunk
from synwalk.corpus.interner import StringInterner
from synwalk.corpus.shards import Shard
from synwalk.runtime.compilation import compile_kernel
from synwalk.text.segmentation import WORD_BREAK, insert_word_breaks
from synwalk.text.tokenizer import (
    CLOSING_MARKS,
    SENTENCE_BREAK,
    SENTENCE_TERMINATORS,
    UNSPACED_TERMINATORS,
    find_token_ends,
    normalize_text,
)
from synwalk.utils.arrays import (
    Array,
    compute_offsets,
    compute_string_offsets,
    pack_strings,
    select_strings,
)

MAX_SENTENCE_TOKENS = 1000
"""Longer sentences, as in text without punctuation, are split at this length."""

_HAS_SPACE, _ENDS_SENTENCE = 1, 2  # token flags
_UNICODE_SPACE_PATTERN = re.compile("[\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]")


class _TokenizedChunks(NamedTuple):
    """The tokens of a text's distinct chunks."""

    packed_types: Array
    offsets: Array  # (chunk count + 1,): each chunk's range in the next two arrays
    type_ids: Array  # int32
    flags: Array  # uint8


def build_text_shard(document_chunks: Sequence[DocumentChunk]) -> Shard:
    """Tokenize consecutive parts of documents, and find their sentences."""
    segments_by_part = [part.text.split(SENTENCE_BREAK) for part in document_chunks]
    encoded = [segment.encode() for segments in segments_by_part for segment in segments]
    text = np.frombuffer(b"\n".join([*encoded, b""]), np.uint8)
    byte_offsets = compute_offsets([len(segment) + 1 for segment in encoded])
    chunks = StringInterner(" ", expected_count=len(text) // 64)
    chunk_ids, segment_chunk_offsets = chunks.intern_segments(text, byte_offsets)
    tokenized = _tokenize_chunks(chunks, np.bincount(chunk_ids))

    chunk_token_offsets = compute_offsets(np.diff(tokenized.offsets)[chunk_ids])
    tokens = np.empty(chunk_token_offsets[-1], np.int32)
    flags = np.empty(chunk_token_offsets[-1], np.uint8)
    _expand_chunks(chunk_ids, tokenized.offsets, tokenized.type_ids, tokenized.flags, tokens, flags)

    # Every segment boundary ends a sentence, except where one document continues in a new part.
    segment_offsets = chunk_token_offsets[segment_chunk_offsets]
    part_segments = compute_offsets([len(segments) for segments in segments_by_part])
    starts_document = np.array([part.starts_document for part in document_chunks] + [True])
    starts_document[0] = True
    boundaries = np.delete(segment_offsets, part_segments[~starts_document])
    flags[boundaries[boundaries > 0] - 1] |= _ENDS_SENTENCE

    first_parts = list(compress(document_chunks, starts_document))
    metadata = [part.metadata_json for part in first_parts]
    return Shard(
        tokens=tokens,
        packed_types=tokenized.packed_types,
        packed_spaces=np.packbits(flags & _HAS_SPACE),
        sentences=compute_sentence_offsets(np.flatnonzero(flags & _ENDS_SENTENCE) + 1),
        documents=segment_offsets[part_segments[starts_document]],
        continues=not document_chunks[0].starts_document,
        sources=[part.source for part in first_parts],
        packed_metadata=pack_strings(metadata) if any(metadata) else None,
    )


def _tokenize_chunks(chunks: StringInterner, chunk_counts: Array) -> _TokenizedChunks:
    """Tokenize all the distinct chunks in one pass, as the lines of one string."""
    text = _normalize_chunks(chunks.packed, chunk_counts)
    lines = text.tobytes().decode()
    character_offsets = np.flatnonzero(text & 0xC0 != 0x80)  # skips UTF-8 continuation bytes
    token_ends = character_offsets[np.array(find_token_ends(lines), np.int64)]
    following_bytes = text[token_ends]
    has_space = (following_bytes <= ord(" ")) & (following_bytes != ord(WORD_BREAK))

    separated = np.insert(text, token_ends, ord(" "))
    types = StringInterner(" ", expected_count=len(chunks) // 2)
    type_ids, offsets = types.intern_segments(separated, compute_string_offsets(separated))
    ends_sentence = _find_sentence_ends(types.packed, type_ids, has_space)
    flags = has_space * np.uint8(_HAS_SPACE) | ends_sentence * np.uint8(_ENDS_SENTENCE)
    return _TokenizedChunks(types.packed, offsets, type_ids, flags)


def _normalize_chunks(packed_chunks: Array, chunk_counts: Array) -> Array:
    """Return the packed chunks after Unicode normalization and word segmentation.

    Those steps hold the interpreter lock, so they skip printable ASCII chunks, which never change.
    """
    offsets = compute_string_offsets(packed_chunks)
    lengths = np.diff(offsets)
    is_selected = np.logical_or.reduceat(packed_chunks > ord("~"), offsets[:-1])
    input_mask = is_selected.repeat(lengths)
    lines = normalize_text(packed_chunks[input_mask].tobytes().decode())
    lines = insert_word_breaks(_UNICODE_SPACE_PATTERN.sub(" ", lines), chunk_counts[is_selected])
    normalized = np.frombuffer(lines.encode(), np.uint8)

    lengths[is_selected] = np.diff(compute_string_offsets(normalized))
    output_mask = is_selected.repeat(lengths)
    output = np.empty(len(output_mask), np.uint8)
    output[output_mask], output[~output_mask] = normalized, packed_chunks[~input_mask]
    return output


def _find_sentence_ends(packed_types: Array, type_ids: Array, has_space: Array) -> Array:
    """Return, for each token, whether it is a terminator or the last closing mark after one."""
    type_offsets = compute_string_offsets(packed_types)
    is_closing_mark, is_terminator, is_unspaced_terminator = (
        _match_types(packed_types, type_offsets, characters)[type_ids]
        for characters in (CLOSING_MARKS, SENTENCE_TERMINATORS, UNSPACED_TERMINATORS)
    )
    is_attached_mark = is_closing_mark & ~np.roll(has_space, 1)
    positions = np.arange(len(type_ids))
    positions_before_marks = np.maximum.accumulate(np.where(is_attached_mark, 0, positions))
    ends_before_space = is_terminator[positions_before_marks] & has_space
    precedes_mark = np.roll(is_attached_mark, -1)
    return ends_before_space | (is_unspaced_terminator[positions_before_marks] & ~precedes_mark)


def _match_types(packed_types: Array, type_offsets: Array, characters: str) -> Array:
    """Return, for each type, whether it consists only of `characters`."""
    leading_bytes = [character.encode()[0] for character in characters]
    candidate_ids = np.flatnonzero(np.isin(packed_types[type_offsets[:-1]], leading_bytes))
    candidates = select_strings(packed_types, type_offsets, candidate_ids)
    is_match = np.zeros(len(type_offsets) - 1, bool)
    is_match[candidate_ids] = [not candidate.strip(characters) for candidate in candidates]
    return is_match


def compute_sentence_offsets(sentence_ends: Array) -> Array:
    """Return 0 and the ascending `sentence_ends`, with long sentences split."""
    offsets = np.concatenate([[0], sentence_ends])
    split_offsets = [
        np.arange(offsets[sentence], offsets[sentence + 1], MAX_SENTENCE_TOKENS)[1:]
        for sentence in np.flatnonzero(np.diff(offsets) > MAX_SENTENCE_TOKENS)
    ]
    return np.sort(np.concatenate([offsets, *split_offsets]))


@compile_kernel
def _expand_chunks(
    chunk_ids: Array,
    chunk_offsets: Array,
    chunk_type_ids: Array,
    chunk_flags: Array,
    tokens: Array,
    flags: Array,
) -> None:
    """Concatenate the type ids and flags of each chunk occurrence into `tokens` and `flags`."""
    position = 0
    for chunk_id in chunk_ids:
        for index in range(chunk_offsets[chunk_id], chunk_offsets[chunk_id + 1]):
            tokens[position] = chunk_type_ids[index]
            flags[position] = chunk_flags[index]
            position += 1
