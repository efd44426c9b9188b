"""A large corpus from the Wikipedia sample: its documents resampled, with some words changed.

A changed word gets a two-letter suffix, drawn by Zipf's law, so that the vocabulary and the pairs
grow as they would with new text.
"""

import lzma
from pathlib import Path

import numpy as np

_CHANGED_FRACTION = 0.02
_LETTER_COUNT = 26


def write_synthetic_corpus(shards: list[Path], directory: Path, file_count: int) -> None:
    """Write `file_count` files, each with as many documents as a shard."""
    texts = (lzma.decompress(shard.read_bytes()) for shard in shards)
    documents = [document for text in texts for document in text.split(b"\n\n")]
    rng = np.random.default_rng(0)
    for file_index in range(file_count):
        indices = rng.integers(len(documents), size=len(documents) // len(shards))
        text = np.frombuffer(b"\n\n".join([documents[index] for index in indices]), np.uint8)
        is_letter = text[:-1] - np.uint8(ord("a")) < _LETTER_COUNT
        word_ends = 1 + np.flatnonzero(is_letter & (text[1:] == ord(" ")))
        word_ends = word_ends[rng.random(len(word_ends)) < _CHANGED_FRACTION]
        suffix_ranks = (_LETTER_COUNT ** (2 * rng.random(len(word_ends)))).astype(int) - 1
        letters = np.stack(np.divmod(suffix_ranks, _LETTER_COUNT), 1).ravel() + ord("a")
        np.insert(text, word_ends.repeat(2), letters).tofile(directory / f"{file_index:04}.txt")
