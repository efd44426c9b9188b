"""Syntactic pairs, and the interface of their extractors."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from synwalk.corpus.shards import Shard
from synwalk.runtime.runtime import Runtime
from synwalk.text.relations import NO_RELATION
from synwalk.utils.arrays import Array


@dataclass(frozen=True)
class ShardPairs:
    """One shard's pairs, ordered by the position of the dependent.

    Attributes:
        relations: The int8 index of each pair's relation in `RELATIONS`.
        heads: The int32 position of its head in the shard.
        dependents: The int32 position of its dependent.
        foreign_token_count: The tokens in sentences that are not in the parser's language.
    """

    relations: Array
    heads: Array
    dependents: Array
    foreign_token_count: int = 0

    @classmethod
    def from_arcs(cls, relations: Array, heads: Array, foreign_token_count: int = 0) -> Self:
        """Collect the pairs from each token's relation (or `NO_RELATION`) and head position."""
        dependents = np.flatnonzero(relations != NO_RELATION).astype(np.int32)
        return cls(relations[dependents], heads[dependents], dependents, foreign_token_count)

    @classmethod
    def create_empty(cls) -> Self:
        return cls.from_arcs(np.zeros(0, np.int8), np.zeros(0, np.int32))


class PairExtractor(Protocol):
    """A source of syntactic pairs."""

    key: str
    """A cache key that changes whenever the extracted pairs might."""

    def extract_pairs(self, shard: Shard, runtime: Runtime) -> ShardPairs:
        """Return the shard's pairs, and report its number of tokens as progress."""
        ...


class TreePairExtractor:
    """Reads the trees that came with a CoNLL-U file."""

    key = "trees"

    def extract_pairs(self, shard: Shard, runtime: Runtime) -> ShardPairs:
        assert shard.relations is not None and shard.heads is not None
        runtime.progress.report_progress(len(shard.tokens))
        return ShardPairs.from_arcs(shard.relations, shard.heads)
