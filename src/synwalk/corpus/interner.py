"""Assign ids to strings in order of first occurrence.

This does the work of a dict without the interpreter lock, in a fifth of the memory.
"""

import numpy as np

from synwalk.errors import InputError
from synwalk.runtime.compilation import compile_kernel
from synwalk.utils.arrays import Array

_LINE_FEED = 10
_MAX_PACKED_BYTES = 2**31 - 1
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
_STRING_COUNT, _BYTE_COUNT = 0, 1  # indices into `sizes`
_ID_PLUS_ONE, _BYTE_OFFSET = 0, 1  # the columns of the hash table; an empty slot is zero


class StringInterner:
    """A growing set of UTF-8 strings, each with an int32 id."""

    def __init__(self, separator: str = "\n", expected_count: int = 0) -> None:
        """Any byte up to `separator` ends a string. `expected_count` sizes the hash table."""
        self._separator = ord(separator)
        self._table = np.zeros((4 << (expected_count // 2).bit_length(), 2), np.int32)
        self._buffer = np.empty(0, np.uint8)
        self._sizes = np.zeros(2, np.int64)

    def __len__(self) -> int:
        return int(self._sizes[_STRING_COUNT])

    @property
    def packed(self) -> Array:
        """The distinct strings in id order, in the layout of `pack_strings`."""
        return self._buffer[: self._sizes[_BYTE_COUNT]]

    def intern_strings(self, text: Array) -> Array:
        """Return the id of each non-empty string in uint8 `text`, which ends in a separator."""
        return self.intern_segments(text, np.array([0, len(text)]))[0]

    def intern_segments(self, text: Array, byte_offsets: Array) -> tuple[Array, Array]:
        """Intern consecutive segments of `text` that each end in a separator.

        Returns:
            The int32 ids of the non-empty strings, and the offset of each segment among them.

        Raises:
            InputError: The distinct strings exceed 2 GB.
        """
        self._reserve_bytes(len(text))
        text = text.view()
        text.flags.writeable = False  # one array type, so that the kernel is compiled once
        ids = np.empty(len(text) // 2 + 1, np.int32)
        id_offsets = np.zeros(len(byte_offsets), np.int64)
        while not _intern_segments(
            text,
            byte_offsets,
            self._separator,
            self._table,
            self._buffer,
            self._sizes,
            ids,
            id_offsets,
        ):
            self._grow_table()
        return ids[: id_offsets[-1]], id_offsets

    def _reserve_bytes(self, byte_count: int) -> None:
        packed = self.packed
        required_bytes = len(packed) + byte_count
        if required_bytes > _MAX_PACKED_BYTES:
            raise InputError("The corpus's distinct tokens exceed 2 GB. Check that it is text.")
        if required_bytes > len(self._buffer):
            self._buffer = np.empty(required_bytes + len(packed), np.uint8)
            self._buffer[: len(packed)] = packed

    def _grow_table(self) -> None:
        packed = self.packed.copy()
        self._table = np.zeros((4 * len(self._table), 2), np.int32)
        self._sizes[:] = 0
        self.intern_strings(packed)


@compile_kernel
def _intern_segments(
    text: Array,
    byte_offsets: Array,
    separator: int,
    table: Array,
    buffer: Array,
    sizes: Array,
    ids: Array,
    id_offsets: Array,
) -> bool:
    """Fill `ids` and `id_offsets` by linear probing. Return False if `table` is 3/4 full."""
    slot_mask, id_count = len(table) - 1, 0
    for segment in range(len(byte_offsets) - 1):
        position = byte_offsets[segment]
        while position < byte_offsets[segment + 1]:
            start, hash_value = position, 0
            while text[position] > separator:
                hash_value = (hash_value ^ text[position]) * _HASH_MULTIPLIER
                position += 1
            length = position - start
            position += 1
            if length == 0:
                continue
            slot = (hash_value >> 32) & slot_mask
            while table[slot, _ID_PLUS_ONE]:
                offset, matched = table[slot, _BYTE_OFFSET], 0
                while matched < length and buffer[offset + matched] == text[start + matched]:
                    matched += 1
                if matched == length and buffer[offset + length] == _LINE_FEED:
                    break
                slot = (slot + 1) & slot_mask
            if not table[slot, _ID_PLUS_ONE]:
                if 4 * sizes[_STRING_COUNT] >= 3 * len(table):
                    return False
                offset = sizes[_BYTE_COUNT]
                for index in range(length):
                    buffer[offset + index] = text[start + index]
                buffer[offset + length] = _LINE_FEED
                sizes[_STRING_COUNT] += 1
                sizes[_BYTE_COUNT] += length + 1
                table[slot, _ID_PLUS_ONE] = sizes[_STRING_COUNT]
                table[slot, _BYTE_OFFSET] = offset
            ids[id_count] = table[slot, _ID_PLUS_ONE] - 1
            id_count += 1
        id_offsets[segment + 1] = id_count
    return True
