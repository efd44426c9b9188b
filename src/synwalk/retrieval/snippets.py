"""Choose the window of a document that best shows why it matches a query."""

from collections.abc import Iterable

import numpy as np

from synwalk.utils.arrays import Array

WINDOW_LENGTH = 36  # tokens
_WINDOW_STRIDE = 18  # inside a long sentence
_POSITION_WEIGHTS = np.linspace(1, 0.6, WINDOW_LENGTH)  # a match near the start is better


def select_window(token_ids: Array, token_scores: Iterable[Array]) -> int:
    """Return the start of the best window. Windows start with a sentence where they can.

    Args:
        token_ids: (tokens,) a non-empty document, with a negative id between sentences.
        token_scores: For each aspect of the query, (tokens,) non-negative scores. A window gets the
            sum over aspects of its best score, so covering two query words beats repeating one.
    """
    positions = np.arange(len(token_ids))
    last_boundaries = np.maximum.accumulate(np.where(token_ids < 0, positions, -1))
    is_start = ((positions - last_boundaries) % _WINDOW_STRIDE == 1) & (token_ids >= 0)
    starts = positions[is_start]
    windows = starts[:, None] + np.arange(WINDOW_LENGTH)
    window_scores = np.zeros(len(starts))
    for scores in token_scores:
        padded_scores = np.append(scores, np.zeros(WINDOW_LENGTH))
        window_scores += (padded_scores[windows] * _POSITION_WEIGHTS).max(axis=1)
    return int(starts[window_scores.argmax()])
