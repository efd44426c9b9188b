"""Rank a corpus's frequent terms by how much their use differs between groups."""

from bisect import insort
from collections.abc import Callable, Sequence

import numpy as np

from synwalk.analysis.design import MIN_CLUSTER_COUNT, MIN_OCCURRENCE_COUNT, Design
from synwalk.analysis.regression import compute_effect, compute_effect_interval, compute_p_value
from synwalk.analysis.results import Difference
from synwalk.analysis.sampling import RANKING_LIMITS, Sampler, TermSample
from synwalk.errors import QueryError
from synwalk.query.model import Model
from synwalk.utils.arrays import Array
from synwalk.utils.table import Table

_WORD_COUNT = 2000  # and as many multi-word terms
_MIN_WORD_COUNT = 4 * MIN_OCCURRENCE_COUNT
_REPLICATE_COUNT = 199
_SIGNIFICANCE_LEVEL = 0.05


def rank_terms(sampler: Sampler, design: Design, k: int, *, keep_style: bool) -> Table[Difference]:
    """Implement `Usage.differences`.

    A term's p-value is the fraction of bootstrap replicates in which any term's standardized
    statistic is as large as its own (Westfall and Young 1993).
    """
    no_rows, matcher = np.zeros(0, np.int32), sampler.matcher
    design = design.merge_clusters(no_rows)
    word_counts = sampler.model.counts[:_WORD_COUNT]
    references = sampler.read_references(design, word_counts.item(len(word_counts) // 4), [])
    background = None if keep_style else sampler.read_background(design, no_rows)
    style = sampler.create_style_model(design, background, references)

    def read_term(text: str) -> TermSample:
        matches = matcher.group_by_document(matcher.find_matches(matcher.encode_query(text)))
        return sampler.read_term(matches, design, RANKING_LIMITS)

    def test_term(text: str) -> tuple[Difference, Array] | None:
        term = read_term(text)
        if (fit := term.fit_groups(style)) is None:
            return None
        counts = design.count_by_group(term.matches.documents, term.matches.counts)
        effect, count = compute_effect(fit.estimate), int(counts[list(term.groups)].sum())
        statistics = fit.compute_null_statistics(_REPLICATE_COUNT)
        row = Difference(text, effect, p=1, occurrences=count, low=effect, high=effect)
        return row, statistics / (statistics[1:].std() + 1e-12)

    def add_interval(row: Difference) -> Difference:
        term = read_term(row.text)
        interval = compute_effect_interval(style.fit_term(term.sample, term.hypothesis).estimate)
        return row._replace(low=interval.low, high=interval.high)

    texts = _list_frequent_terms(sampler.model)
    tests = list(filter(None, sampler.executor.map_items(test_term, texts)))
    if not tests:
        raise QueryError(
            f"No frequent term has {MIN_OCCURRENCE_COUNT} occurrences, in {MIN_CLUSTER_COUNT} "
            "documents or clusters, in each of two groups that the controls do not determine."
        )
    maxima = np.max([statistics[1:] for _, statistics in tests], 0)
    rows = [
        row._replace(p=compute_p_value(np.append(statistics[0], maxima)))
        for row, statistics in tests
    ]
    return _select_top_rows(rows, k, add_interval)


def _list_frequent_terms(model: Model) -> list[str]:
    word_ids = np.flatnonzero(model.counts[:_WORD_COUNT] >= _MIN_WORD_COUNT)
    texts = [model.words[word_id] for word_id in word_ids]
    if model.has_phrases:
        texts += model.phrase_list()[0][:_WORD_COUNT]
    return list(dict.fromkeys(texts))


def _select_top_rows(
    rows: Sequence[Difference], k: int, add_interval: Callable[[Difference], Difference]
) -> Table[Difference]:
    """Return the first k rows, significant ones first and then by `low`.

    In `rows`, `low` is the effect, which bounds it from above. So an interval is computed only for
    a row that can still enter the first k.
    """

    def get_sort_key(row: Difference) -> tuple[bool, float]:
        return row.p > _SIGNIFICANCE_LEVEL, -row.low

    top_rows = Table[Difference]()
    for row in sorted(rows, key=get_sort_key):
        if len(top_rows) >= k and get_sort_key(row) >= get_sort_key(top_rows[k - 1]):
            break
        insort(top_rows, add_interval(row), key=get_sort_key)
    return top_rows[:k]
