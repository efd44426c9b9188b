"""`synwalk.probes`: the co-occurrence ratios that distinguish two words, as in the GloVe paper."""

from numbers import Integral
from typing import NamedTuple

import numpy as np

from synwalk.cooccurrence.sparse import count_context_rows
from synwalk.corpus.stream import build_word_ids
from synwalk.errors import QueryError
from synwalk.pipeline.corpus_cache import CorpusCache
from synwalk.query.model import Model, resolve_model
from synwalk.runtime.runtime import open_runtime
from synwalk.utils.arrays import Array, compute_offsets
from synwalk.utils.files import PathLike
from synwalk.utils.table import Table

_PSEUDOCOUNT = 0.5
_Z_SCORE = 1.96  # of a 95% interval


class Probe(NamedTuple):
    """A context word that is more probable near one of two words.

    Attributes:
        text: The context word.
        favours: The word near which it is more probable.
        ratio: P(text | first) / P(text | second), with 1/2 added to each count.
        near_first: Its count in the windows of the first word.
        near_second: Its count in the windows of the second word.
    """

    text: str
    favours: str
    ratio: float
    near_first: int
    near_second: int


def probes(
    model: Model | PathLike, first: str, second: str, k: int = 10, *, work: PathLike | None = None
) -> Table[Probe]:
    """List the context words whose probability differs most between two words.

    Words are ranked by the 95% confidence bound of their ratio that is nearer to 1, so that low
    counts do not rank first by chance.

    Args:
        model: A trained model, or its directory.
        first: A word of the corpus.
        second: A different word of the corpus.
        k: The maximum number of rows for each of the two.
        work: The model's work directory. Default: MODEL.work.

    Returns:
        The rows that favour `first`, then those that favour `second`.

    Raises:
        ModelError: The work directory does not hold the model's corpus.
        QueryError: A word is unknown, the two are the same, or `k` is not a positive integer.
    """
    model = resolve_model(model)
    if not isinstance(k, Integral) or k < 1:
        raise QueryError(f"`k` must be a positive integer; got {k!r}.")
    word_ids = [model.word_id(first), model.word_id(second)]
    if word_ids[0] == word_ids[1]:
        raise QueryError(f"Probes need two different words; got {first!r} and {second!r}.")
    corpus = CorpusCache(model.path, model.metadata, work)
    for word_id in word_ids:
        if word_id >= len(corpus.vocabulary) or not model.counts[word_id]:
            raise QueryError(f"{model.words[word_id]!r} is not in the corpus's vocabulary.")

    counts = _count_contexts(corpus, word_ids, model.metadata.window)
    totals = np.maximum(counts.sum(1, keepdims=True), 1)
    first_logs, second_logs = np.log((counts + _PSEUDOCOUNT) / totals)
    log_ratios = first_logs - second_logs
    margins = _Z_SCORE * np.sqrt((1 / (counts + _PSEUDOCOUNT)).sum(0))
    margins[word_ids] = np.inf  # excludes the two words themselves
    rows = Table[Probe]()
    for word_id, sign in zip(word_ids, (1, -1), strict=True):
        lower_bounds = sign * log_ratios - margins
        row_count = min(k, np.count_nonzero(lower_bounds > 0))
        for probe_id in np.argsort(-lower_bounds, kind="stable")[:row_count]:
            ratio = float(np.exp(log_ratios[probe_id]))
            probe_counts = counts[:, probe_id].astype(int).tolist()
            rows.append(Probe(model.words[probe_id], model.words[word_id], ratio, *probe_counts))
    return rows


def _count_contexts(corpus: CorpusCache, centre_ids: list[int], window: int) -> Array:
    """Return the (centres, words) counts of each word within `window` of each centre word."""
    vocabulary_size = len(corpus.vocabulary)
    with open_runtime() as runtime:
        word_ids = build_word_ids(corpus.shards, corpus.vocabulary, runtime)
    positions = [np.flatnonzero(word_ids == centre_id) for centre_id in centre_ids]
    centres = np.concatenate(positions)
    row_offsets = compute_offsets([len(row) for row in positions])
    row_lengths, columns, values = count_context_rows(
        word_ids, centres, centres, row_offsets, np.ones(window), vocabulary_size, vocabulary_size
    )
    counts = np.zeros((len(centre_ids), vocabulary_size))
    counts[np.repeat(np.arange(len(centre_ids)), row_lengths), columns] = values
    return counts
