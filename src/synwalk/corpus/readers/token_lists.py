"""Documents that arrive as lists of tokens, which are kept as they are."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from synwalk.corpus.documents import DocumentChunk
from synwalk.corpus.interner import StringInterner
from synwalk.corpus.plaintext import compute_sentence_offsets
from synwalk.corpus.shards import Shard
from synwalk.errors import InputError
from synwalk.text.tokenizer import SENTENCE_TERMINATORS, UNSPACED_TERMINATORS, normalize_text
from synwalk.utils.arrays import Array, compute_offsets, pack_strings, unpack_strings

_CHUNK_TOKENS = 200_000
_TERMINATORS = frozenset(SENTENCE_TERMINATORS + UNSPACED_TERMINATORS)
_SEPARATOR = re.compile("[\x01-\n]")  # each ends a string for the interner
_NON_SEPARATOR_BYTES = bytes(range(ord("\n") + 1, 256))


def is_token_list(item: object) -> bool:
    return isinstance(item, Iterable) and not isinstance(item, str | bytes | Mapping)


def check_not_table_rows(items: Sequence[object]) -> None:
    """Raise InputError if a sample of token lists has running text where tokens should be."""
    cells = [cell for item in items if isinstance(item, Sequence | np.ndarray) for cell in item]
    texts = [cell for cell in cells if isinstance(cell, str) and len(cell.split(None, 3)) > 2]
    widths = {len(item) for item in items if isinstance(item, Sequence | np.ndarray)}
    is_table = len(widths) == 1 and len(texts) > len(items) / 2
    if len(texts) > 1 and (is_table or len(texts) > len(cells) / 2):
        raise InputError(
            f"Each list is read as the tokens of a document, but {texts[0][:40]!r} is running "
            "text. Pass strings, or a table's rows as dicts."
        )


def join_tokens(item: Iterable[object], location: str) -> Iterator[DocumentChunk]:
    """Yield a document's chunks, whose text has a line feed after each token."""
    tokens: list[str] = list(item)  # type: ignore[arg-type]  # the join checks the type
    for start in range(0, max(1, len(tokens)), _CHUNK_TOKENS):
        chunk_tokens = tokens[start : start + _CHUNK_TOKENS]
        try:
            text = "\n".join([*chunk_tokens, ""])
        except TypeError:
            raise InputError(f"{location} has a token that is not a string.") from None
        separators = text.encode(errors="replace").translate(None, _NON_SEPARATOR_BYTES)
        if len(separators) != len(chunk_tokens):
            text = "".join(_SEPARATOR.sub(" ", token) + "\n" for token in chunk_tokens)
        yield DocumentChunk(text, start == 0, "")


def normalize_types(types: list[str]) -> Array:
    """Pack pre-tokenized forms in normal form, with single spaces inside them."""
    return pack_strings([" ".join(normalize_text(form).split()) or "_" for form in types])


def build_token_list_shard(chunks: list[DocumentChunk]) -> Shard:
    """Build a shard from the chunks of `join_tokens`. Sentences end at terminators."""
    encoded = [chunk.text.encode() for chunk in chunks]
    data = np.frombuffer(b"".join(encoded), np.uint8)
    interner = StringInterner("\n", len(data) // 64)
    tokens, chunk_offsets = interner.intern_segments(data, compute_offsets(list(map(len, encoded))))
    types = unpack_strings(interner.packed)
    first_chunks = [
        index for index, chunk in enumerate(chunks) if chunk.starts_document or not index
    ]
    documents = chunk_offsets[[*first_chunks, len(chunks)]]
    ends_sentence = np.array([form in _TERMINATORS for form in types], bool)[tokens]
    ends_sentence[documents[documents > 0] - 1] = True
    return Shard(
        tokens=tokens,
        packed_types=normalize_types(types),
        packed_spaces=np.packbits(np.ones(len(tokens), bool)),
        sentences=compute_sentence_offsets(np.flatnonzero(ends_sentence) + 1),
        documents=documents,
        continues=not chunks[0].starts_document,
        sources=[""] * len(first_chunks),
    )
