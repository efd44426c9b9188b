"""The words that set one group's use of a term apart."""

from collections.abc import Sequence

import numpy as np

from synwalk.analysis.contexts import ContextWords
from synwalk.query.model import Model
from synwalk.text.languages.en import ENGLISH
from synwalk.utils.arrays import Array, find_run_offsets

_MIN_DOCUMENT_COUNT = 2
_MIN_SCORE = 1.0


def find_distinctive_words(
    model: Model,
    contexts: ContextWords,
    background: ContextWords | None,
    labels: Array,
    groups: Sequence[int],
    word_count: int,
) -> dict[int, list[str]]:
    """Return up to `word_count` words for each of `groups`, the most distinctive first.

    A word must occur near the term in at least two of the group's documents. Its score is the
    smaller of two z-scores of its frequency there: against the term's contexts in the other groups,
    and against the group's general text. The second excludes words that are merely its style.

    Args:
        model: Supplies the words and their lemmas.
        contexts: The words around the term.
        background: A sample of the documents' other words, or None to leave style in.
        labels: (documents,) each document's group.
        groups: The groups to compare.
        word_count: The maximum number of words for a group.
    """
    size = contexts.weights.shape[1]
    rows = np.repeat(np.arange(len(contexts.documents)), np.diff(contexts.weights.indptr))
    keys = np.sort(rows * size + contexts.weights.indices)
    rows, word_ids = np.divmod(keys[find_run_offsets(keys)[:-1]], size)  # once for each document
    word_labels = labels[contexts.documents].astype(np.int8)[rows]
    all_counts = np.bincount(word_ids[np.isin(word_labels, groups)], minlength=size)
    if background is not None:
        background_labels = np.repeat(
            labels[background.documents].astype(np.int8), np.diff(background.weights.indptr)
        )
    words_by_group = {}
    for group in groups:
        counts = np.bincount(word_ids[word_labels == group], minlength=size)
        candidates = np.flatnonzero(counts >= _MIN_DOCUMENT_COUNT)
        scores = _compute_z_scores(counts, all_counts - counts, candidates)
        if background is not None:
            general_ids = background.weights.indices[background_labels == group]
            if len(general_ids):
                general_counts = np.bincount(general_ids, minlength=size)
                scores = np.minimum(scores, _compute_z_scores(counts, general_counts, candidates))
        order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= _MIN_SCORE)]
        words_by_group[group] = _select_content_words(model, candidates[order], word_count)
    return words_by_group


def _compute_z_scores(counts: Array, other_counts: Array, word_ids: Array) -> Array:
    """Return the signed root of the log-likelihood ratio of `word_ids`' counts in two samples."""
    fraction = counts.sum() / (counts.sum() + other_counts.sum())
    observed = np.stack([counts[word_ids], other_counts[word_ids]])
    expected = np.outer([fraction, 1 - fraction], observed.sum(0))
    ratio = 2 * np.sum(observed * np.log(np.maximum(observed, 1) / np.maximum(expected, 1e-9)), 0)
    return np.asarray(np.sign(observed[0] - expected[0]) * np.sqrt(np.maximum(ratio, 0)))


def _select_content_words(model: Model, word_ids: Array, word_count: int) -> list[str]:
    """Return the first `word_count` words, without numbers, stop words or repeated lemmas."""
    word_by_lemma: dict[int, str] = {}
    for word_id in word_ids.tolist():
        if _is_content_word(word := model.words[word_id]):
            word_by_lemma.setdefault(model.families.item(word_id), word)
        if len(word_by_lemma) == word_count:
            break
    return list(word_by_lemma.values())


def _is_content_word(word: str) -> bool:
    """Return whether a word is neither a number nor an English stop word."""
    return word.lower() not in ENGLISH.stop_words and not all(
        char.isdigit() or char in ".,:" for char in word
    )
