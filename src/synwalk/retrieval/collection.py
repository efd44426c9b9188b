"""Documents as token ids: the input from which both search indexes are built."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from synwalk.utils.arrays import Array, compute_offsets, split_by_offsets

_BATCH_TOKENS = 1 << 20


@dataclass(frozen=True)
class Collection:
    """Document i is `token_ids[offsets[i] : offsets[i + 1]]`. Negative ids are ignored.

    Attributes:
        tokens: The normalized text of each id. The list starts with the model's words, or with the
            first `word_count` of them.
        word_count: The number of ids that are also word ids of the model.
        token_ids: int32.
        offsets: (documents + 1,).
    """

    tokens: Sequence[str]
    word_count: int
    token_ids: Array
    offsets: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @classmethod
    def from_texts(
        cls, texts: Sequence[str], words: Sequence[str], split_text: Callable[[str], list[str]]
    ) -> "Collection":
        """Tokenize `texts` with `split_text`, for a model whose vocabulary is `words`."""
        id_by_token = {word: word_id for word_id, word in enumerate(words)}
        documents = [
            [id_by_token.setdefault(token, len(id_by_token)) for token in split_text(text)]
            for text in texts
        ]
        token_ids = np.fromiter(chain.from_iterable(documents), np.int32)
        offsets = compute_offsets([len(document) for document in documents])
        return cls(list(id_by_token), len(words), token_ids, offsets)

    def split_batches(self) -> list[slice]:
        """Return consecutive ranges of documents, each of about a million tokens."""
        return [slice(*bounds) for bounds in split_by_offsets(self.offsets, _BATCH_TOKENS)]

    def map_tokens(self, id_map: Array, documents: slice) -> tuple[Array, Array]:
        """Return the non-negative `id_map` values of some documents' tokens, and their offsets."""
        offsets = self.offsets[documents.start : documents.stop + 1]
        token_ids = self.token_ids[offsets[0] : offsets[-1]]
        mapped_ids = id_map[token_ids]
        is_kept = (token_ids >= 0) & (mapped_ids >= 0)
        return mapped_ids[is_kept], compute_offsets(is_kept)[offsets - offsets[0]]
