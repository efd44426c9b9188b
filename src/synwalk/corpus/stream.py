"""The corpus as the word models read it: one array of word ids."""

import hashlib
from collections.abc import Sequence

import numpy as np

from synwalk.corpus.shards import Shard
from synwalk.corpus.vocabulary import Vocabulary
from synwalk.runtime.compilation import compile_kernel
from synwalk.runtime.runtime import Runtime
from synwalk.utils.arrays import Array

BOUNDARY_ID = -1
"""In an array of word ids, a boundary that no context window crosses."""


def build_word_ids(shards: Sequence[Shard], vocabulary: Vocabulary, runtime: Runtime) -> Array:
    """Return the int32 ids of all vocabulary words, with `BOUNDARY_ID` around each document."""

    def encode_shard(shard_index: int) -> list[Array]:
        if shard_index == len(shards):
            return [np.array([BOUNDARY_ID], np.int32)]
        shard = shards[shard_index]
        word_ids = np.empty(len(shard.tokens) + len(shard.documents), np.int32)
        type_word_ids = vocabulary.get_type_word_ids(shard_index)
        length = _encode_documents(
            shard.tokens, shard.documents, type_word_ids, len(vocabulary), word_ids
        )
        return [word_ids[shard.continues : length]]

    encoded_shards = runtime.executor.map_lazy(encode_shard, range(len(shards) + 1))
    return runtime.memory.concatenate_chunks(encoded_shards)[0]


def compute_fingerprint(word_ids: Array, vocabulary: Vocabulary) -> str:
    """Identify the corpus as the model saw it, however its files were named, split or compressed.

    The digest is saved in the model, so it covers no token that the model must not reveal.
    """
    digest = hashlib.sha256()
    for array in (vocabulary.packed_words, vocabulary.rare_hashes, word_ids):
        digest.update(array.data)
    return digest.hexdigest()[:32]


@compile_kernel
def _encode_documents(
    tokens: Array, document_offsets: Array, type_word_ids: Array, dropped_id: int, word_ids: Array
) -> int:
    """Write a boundary and the word ids of each document to `word_ids`; return their number."""
    length = 0
    for document in range(len(document_offsets) - 1):
        word_ids[length] = BOUNDARY_ID
        length += 1
        for type_id in tokens[document_offsets[document] : document_offsets[document + 1]]:
            word_ids[length] = type_word_ids[type_id]
            length += type_word_ids[type_id] != dropped_id
    return length
