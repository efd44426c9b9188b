"""The pair type: one integer that encodes a word pair's relation and the position of its root.

    pair type = 2 * relation id + (1 if the root is the first word in reading order, else 0)

The relations are the syntactic ones, then `adjacent`: two consecutive words with no syntactic
relation, whose root is the second word.
"""

import numpy as np

from synwalk.text.relations import RELATION_NAMES, RELATIONS
from synwalk.utils.arrays import Array

NO_PAIR = -1
"""The pair type of two unrelated words, and of a term of three or more words."""
PAIR_TYPE_COUNT = 2 * len(RELATIONS)
"""The number of syntactic pair types."""

ADJACENT = "adjacent"
ADJACENT_RELATION = len(RELATIONS)
ADJACENT_PAIR_TYPE = 2 * ADJACENT_RELATION
TENSOR_RELATIONS = (*RELATION_NAMES, ADJACENT)
"""The name of each relation that can have a tensor, by relation id."""

ROOT_IS_HEAD = np.array([relation.root_is_head for relation in RELATIONS])
"""Whether the root is the syntactic head, by syntactic relation id."""

GROUP_OF_PAIR_TYPE = np.repeat(np.where(ROOT_IS_HEAD, 0, np.arange(len(RELATIONS))), 2)
"""The relation group of each syntactic pair type. Occurrences are pooled within a group.

Parsers confuse adjective-noun with noun-noun for the same two words, so those share group 0.
"Water plants" as verb-object is in another group, and has its own vector.
"""
_GROUPS = np.array([*GROUP_OF_PAIR_TYPE, ADJACENT_RELATION, NO_PAIR])  # NO_PAIR indexes the last
_FIRST_WORD_SHIFT, _SECOND_WORD_SHIFT = 33, 3


def encode_pair_types(relation_ids: Array, root_first_flags: Array) -> Array:
    """Return the pair types, shape (n,), for relation ids (n,) and root positions (n,) bool."""
    pair_types: Array = 2 * relation_ids + root_first_flags
    return pair_types


def get_relation_ids(pair_types: Array) -> Array:
    """Return each pair type's index in `TENSOR_RELATIONS`, or -1 for `NO_PAIR`."""
    return pair_types // 2


def get_relation_slice(relation_id: int) -> slice:
    """Return the range of the two pair types of a relation."""
    return slice(2 * relation_id, 2 * relation_id + 2)


def is_root_first(pair_types: Array) -> Array:
    """Return whether each pair's root precedes its other word."""
    root_first_flags: Array = pair_types % 2 == 1
    return root_first_flags


def get_pair_groups(pair_types: Array) -> Array:
    """Return each pair type's relation group, or -1 for `NO_PAIR`."""
    return _GROUPS[pair_types]


def order_by_role(first: Array, second: Array, pair_types: Array) -> tuple[Array, Array]:
    """Convert word ids in reading order to (root ids, other ids). The arrays broadcast."""
    root_first_flags = is_root_first(pair_types)
    return np.where(root_first_flags, first, second), np.where(root_first_flags, second, first)


def pack_pair_keys(first: Array, second: Array, pair_types: Array) -> Array:
    """Return int64 keys that sort by first word id, second word id and relation group."""
    keys: Array = first.astype(np.int64) << _FIRST_WORD_SHIFT
    return keys + (second.astype(np.int64) << _SECOND_WORD_SHIFT) + get_pair_groups(pair_types)


def pack_pair_key(first: int, second: int, pair_type: int) -> int:
    """Return `pack_pair_keys` of one pair."""
    return (first << _FIRST_WORD_SHIFT) + (second << _SECOND_WORD_SHIFT) + int(_GROUPS[pair_type])


def decode_pair(first: int, second: int, pair_type: int) -> tuple[int, int, str]:
    """Return the root id, the other word's id and the relation of one pair in reading order."""
    relation_id, root_first_flag = divmod(pair_type, 2)
    root, other = (first, second) if root_first_flag else (second, first)
    return root, other, TENSOR_RELATIONS[relation_id]
