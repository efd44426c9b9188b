"""The tokenized corpus: shards of token ids that preserve case and punctuation."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from synwalk.utils.arrays import Array, compute_offsets, unpack_strings


@dataclass(frozen=True)
class Shard:
    """A few million consecutive tokens. A type is a distinct token string.

    Attributes:
        tokens: The int32 type id of each token.
        packed_types: This shard's types, from `pack_strings`.
        packed_spaces: One bit for each token: whether white space follows it.
        sentences: The int64 offset of each sentence, followed by `len(tokens)`.
        documents: The same for documents.
        continues: Whether the first document began in the previous shard.
        sources: The file name of each document.
        packed_metadata: Each document's metadata as a JSON line, if any document has some.
        relations: From CoNLL-U trees, each token's int8 relation index, or `NO_RELATION`.
        heads: From CoNLL-U trees, the int32 position of each token's head.
    """

    tokens: Array
    packed_types: Array
    packed_spaces: Array
    sentences: Array
    documents: Array
    continues: bool
    sources: list[str]
    packed_metadata: Array | None = None
    relations: Array | None = None
    heads: Array | None = None

    def unpack_types(self) -> list[str]:
        return unpack_strings(self.packed_types)

    def parse_metadata(self) -> list[dict[str, Any]]:
        """Return the metadata of each document."""
        if self.packed_metadata is None:
            return [{} for _ in self.sources]
        return [json.loads(line or "{}") for line in unpack_strings(self.packed_metadata)]

    def unpack_spaces(self) -> Array:
        """Return, for each token, whether white space follows it."""
        return np.unpackbits(self.packed_spaces, count=len(self.tokens)).astype(bool)

    @property
    def new_document_count(self) -> int:
        """The number of documents that begin in this shard."""
        return len(self.documents) - 1 - self.continues


def compute_first_document_ids(shards: Sequence[Shard]) -> Array:
    """Return the corpus-wide index of each shard's first document."""
    preceding_counts = compute_offsets([shard.new_document_count for shard in shards])[:-1]
    return preceding_counts - [shard.continues for shard in shards]
