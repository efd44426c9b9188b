"""The bag-of-words table that embeds sentences and documents."""

from dataclasses import dataclass

from synwalk.utils.arrays import Array

NO_ROW = -1


@dataclass(frozen=True)
class DocumentTable:
    """One row for each stem. A text's vector is the sum over its rows of sqrt(count) * row.

    The table may be wider than the word vectors. Its first `dim` columns are in their space, and
    only search uses the others.

    Attributes:
        row_ids: (vocabulary size,) int32: each word's row, or `NO_ROW`.
        codes: (rows, width) int8.
        steps: (rows,) float32: a row is its codes times its step.
        fallback_map: (dim + 1, width) float32 affine map from a unit word vector to the direction
            of its row, for inferred words and words with `NO_ROW`.
        fallback_norm: (1,) float32: the length of such a row.
    """

    row_ids: Array
    codes: Array
    steps: Array
    fallback_map: Array
    fallback_norm: Array
