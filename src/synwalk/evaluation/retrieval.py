"""nDCG of the document rankers on a judged collection."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from synwalk.evaluation.datasets.records import JudgedQuery, RetrievalCollection
from synwalk.evaluation.results import Score
from synwalk.evaluation.statistics import estimate_mean
from synwalk.query.model import Model
from synwalk.retrieval.ranking import rank_texts

_CUTOFF = 10


def score_retrieval(
    model: Model, name: str, collection: RetrievalCollection, rankers: Sequence[str]
) -> Iterator[Score]:
    """Yield each ranker's mean nDCG@10 over all judged queries."""
    document_ids, queries = list(collection.documents), collection.queries
    rankings_by_ranker = rank_texts(
        model,
        list(collection.documents.values()),
        [query.text for query in queries],
        k=_CUTOFF + 1,
        rankers=rankers,
    )
    for ranker, rankings in rankings_by_ranker.items():
        query_scores = []
        for query, ranking in zip(queries, rankings, strict=True):
            ranked_ids = [document_ids[index] for index in ranking]
            if _is_query_in_corpus(query, collection) and query.query_id in ranked_ids:
                ranked_ids.remove(query.query_id)
            query_scores.append(compute_ndcg(ranked_ids, query.gains))
        value, low, high = estimate_mean(np.array(query_scores))
        measure = f"ndcg@{_CUTOFF}"
        yield Score(f"{name}: {ranker}", measure, value, len(queries), len(queries), low, high)


def compute_ndcg(ranked_ids: Sequence[str], gains: Mapping[str, float]) -> float:
    """Return nDCG@10 with linear gains.

    Args:
        ranked_ids: Document ids, best first.
        gains: The positive relevance score of each relevant document. It must not be empty.
    """
    ranked_gains = (gains.get(document_id, 0) for document_id in ranked_ids[:_CUTOFF])
    ideal_gains = sorted(gains.values(), reverse=True)[:_CUTOFF]
    return _compute_dcg(ranked_gains) / _compute_dcg(ideal_gains)


def _compute_dcg(gains: Iterable[float]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))


def _is_query_in_corpus(query: JudgedQuery, collection: RetrievalCollection) -> bool:
    """Return whether the query is itself an unjudged document, as in duplicate-question tasks."""
    document = collection.documents.get(query.query_id)
    is_judged = query.query_id in query.gains
    return document is not None and not is_judged and document.endswith(query.text)
