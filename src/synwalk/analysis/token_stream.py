"""The corpus as one array of token ids, rare words, stop words and punctuation included."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from xxhash import xxh3_64, xxh3_64_intdigest

from synwalk.corpus.shards import Shard
from synwalk.pipeline.corpus_cache import CorpusCache
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.arrays import (
    Array,
    compute_offsets,
    compute_string_offsets,
    pack_strings,
    select_strings,
)

BOUNDARY_ID = -1
_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐‑", "''\"\"--")


@dataclass(frozen=True)
class TokenStream:
    """The corpus's tokens, with `BOUNDARY_ID` around each sentence.

    A *position* is an index into `token_ids`. Ids below the vocabulary size are word ids; the
    *extra* tokens, which the vocabulary lacks, follow them.

    Attributes:
        token_ids: (positions,) int32.
        token_offsets: (ids + 1,) int64 cumulative occurrence counts of the ids.
        packed_extra_tokens: The normalized text of each extra token, as packed strings.
        extra_hashes: (extra tokens,) the sorted uint64 hashes of that text.
        extra_ids: (extra tokens,) the id that belongs to each of `extra_hashes`.
        boundaries: The positions of `BOUNDARY_ID`.
        shard_offsets: (shards + 1,) the first position of each shard.
        first_documents: (shards + 1,) the number of documents that start before each shard.
        document_offsets: (documents + 1,) the first position of each document.
        document_hashes: (documents,) uint64, equal for documents with the same token ids.
    """

    token_ids: Array
    token_offsets: Array
    packed_extra_tokens: Array
    extra_hashes: Array
    extra_ids: Array
    boundaries: Array
    shard_offsets: Array
    first_documents: Array
    document_offsets: Array
    document_hashes: Array


def normalize_keys(tokens: Sequence[str], normalizer: TokenNormalizer) -> list[str]:
    """Return each token's normalized word or, for punctuation, its text with plain quotes."""
    words = normalizer.normalize_tokens(tokens)
    return [
        word or token.translate(_PLAIN_PUNCTUATION)
        for token, word in zip(tokens, words, strict=True)
    ]


def hash_keys(keys: Iterable[str]) -> Array:
    """Return the uint64 hash of each string."""
    return np.fromiter((xxh3_64_intdigest(key.encode(errors="replace")) for key in keys), np.uint64)


def build_token_stream(corpus: CorpusCache, normalizer: TokenNormalizer) -> TokenStream:
    """Convert the corpus's shards, which each have their own token types, into one stream."""
    shards = corpus.shards
    shard_offsets = compute_offsets([len(shard.tokens) + len(shard.sentences) for shard in shards])
    id_maps, extra_tokens = _assign_token_ids(corpus, normalizer)
    token_ids = np.empty(shard_offsets[-1], np.int32)
    token_counts = np.zeros(len(corpus.vocabulary) + len(extra_tokens), np.int64)
    boundaries, document_starts, digests = [], [], list[xxh3_64]()
    for shard, id_by_type, start in zip(shards, id_maps, shard_offsets, strict=False):
        shard_ids = id_by_type[shard.tokens]
        _update_digests(digests, shard, shard_ids)
        np.add.at(token_counts, id_by_type, np.bincount(shard.tokens, minlength=len(id_by_type)))
        bounded_ids = np.insert(shard_ids, shard.sentences, BOUNDARY_ID)
        token_ids[start : start + len(bounded_ids)] = bounded_ids
        boundaries.append(start + shard.sentences + np.arange(len(shard.sentences)))
        starts = start + shard.documents + np.searchsorted(shard.sentences, shard.documents)
        document_starts.append(starts[shard.continues : -1])

    position_dtype = np.int32 if len(token_ids) < 2**31 - 2**16 else np.int64
    extra_hashes = hash_keys(extra_tokens)
    hash_order = np.argsort(extra_hashes)
    return TokenStream(
        token_ids=token_ids,
        token_offsets=compute_offsets(token_counts),
        packed_extra_tokens=pack_strings(extra_tokens),
        extra_hashes=extra_hashes[hash_order],
        extra_ids=(len(corpus.vocabulary) + hash_order).astype(np.int32),
        boundaries=np.concatenate(boundaries, dtype=position_dtype),
        shard_offsets=shard_offsets,
        first_documents=compute_offsets([len(starts) for starts in document_starts]),
        document_offsets=np.concatenate([*document_starts, [len(token_ids)]], dtype=position_dtype),
        document_hashes=np.array([digest.intdigest() for digest in digests], np.uint64),
    )


def _assign_token_ids(
    corpus: CorpusCache, normalizer: TokenNormalizer
) -> tuple[list[Array], list[str]]:
    """Return each shard's map from token type to id, and the extra tokens in order of their ids."""
    vocabulary_size, id_maps = len(corpus.vocabulary), []
    rank_by_key: dict[str, int] = {}
    for shard_index, shard in enumerate(corpus.shards):
        id_by_type = np.array(corpus.vocabulary.get_type_word_ids(shard_index), np.int32)
        extra_types = np.flatnonzero(id_by_type == vocabulary_size)
        type_offsets = compute_string_offsets(shard.packed_types)
        keys = normalize_keys(
            select_strings(shard.packed_types, type_offsets, extra_types), normalizer
        )
        ranks = [rank_by_key.setdefault(key, len(rank_by_key)) for key in keys]
        id_by_type[extra_types] += np.array(ranks, np.int32)
        id_maps.append(id_by_type)
    return id_maps, list(rank_by_key)


def _update_digests(digests: list[xxh3_64], shard: Shard, token_ids: Array) -> None:
    """Hash each document's token ids. A document that spans shards continues its digest."""
    for row, (start, end) in enumerate(pairwise(shard.documents.tolist())):
        if row or not shard.continues:
            digests.append(xxh3_64())
        digests[-1].update(token_ids[start:end].data)
