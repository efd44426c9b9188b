"""Bootstrap intervals for a term's nearest neighbours, from resampling its documents."""

import numpy as np

from synwalk.analysis.contexts import ContextReader, Sample
from synwalk.analysis.design import select_distinct_documents
from synwalk.analysis.examples import sample_evenly
from synwalk.analysis.matching import DocumentMatches
from synwalk.analysis.results import Confidence
from synwalk.analysis.sampling import TERM_LIMITS
from synwalk.errors import QueryError
from synwalk.query.model import Model
from synwalk.query.searcher import SearchFilters
from synwalk.runtime.blas import limit_blas_threads
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import normalize_rows
from synwalk.utils.table import Table

_REPLICATE_COUNT = 500


def estimate_neighbour_intervals(
    model: Model,
    reader: ContextReader,
    text: str,
    matches: DocumentMatches,
    document_hashes: Array,
    k: int,
    filters: SearchFilters,
) -> Table[Confidence]:
    """Implement `Usage.confidence`, given the literal `matches` of `text`.

    Each replicate moves the query's vector as it moves the observed vector, in proportion to that
    vector's share in the query's. All other vectors stay fixed.
    """
    occurrence_count = int(matches.counts.sum())
    distinct_documents = select_distinct_documents(matches.documents, document_hashes)
    rows = np.searchsorted(matches.documents, distinct_documents)
    sampled = matches.select_rows(rows[sample_evenly(len(rows), TERM_LIMITS.document_count)])
    sample = reader.embed_contexts(reader.read_term_contexts(sampled, TERM_LIMITS.occurrence_count))
    if len(sample.documents) < 2:
        raise QueryError(
            f"{text!r} has no documents to resample: it occurs {occurrence_count:,} time(s), and "
            f"has context words in {len(sample.documents)} distinct document(s); 2 are needed."
        )

    candidate_count = 5 * k + 100
    if observed_share := _get_observed_share(model, text):
        query = model.embed(text)
        neighbours = model.similar(text, candidate_count, **filters)
    else:
        observed_share, query = 1, sample.compute_mean()
        own_words, hide_shared = set(model.split(text)), filters.get("hide_shared", False)
        neighbours = Table(
            row
            for row in model.similar(query, candidate_count, **filters)
            if not _is_repeat(set(row.text.split()), own_words, hide_shared=hide_shared)
        )
    if not neighbours:
        return Table()
    candidates = normalize_rows(model.embed([row.text for row in neighbours]))
    unit_query = normalize_rows(query[None])[0]
    gradients = candidates - np.outer(candidates @ unit_query, unit_query)
    # The mean of a sample of the documents varies more than the mean of all of them.
    scale = observed_share * np.sqrt(len(sampled.documents) / len(rows))
    scores = np.array([row.score for row in neighbours]) + scale * _resample_means(
        sample, gradients
    )
    low, high = np.percentile(scores, [2.5, 97.5], 0).clip(-1, 1).tolist()
    shares = np.mean(np.argsort(np.argsort(-scores)) < k, 0).tolist()
    return Table(
        Confidence(row.text, row.score, low[rank], high[rank], shares[rank], occurrence_count)
        for rank, row in enumerate(neighbours[:k])
    )


def _is_repeat(words: set[str], query_words: set[str], *, hide_shared: bool) -> bool:
    """Return whether an answer merely repeats the query or, if `hide_shared`, shares a word."""
    if hide_shared:
        return not words.isdisjoint(query_words)
    return words <= query_words or query_words <= words


def _get_observed_share(model: Model, text: str) -> float:
    """Return the share of the model's vector for all of `text` that comes from its contexts."""
    words = model.split(text)
    if not all(word in model for word in words):
        return 0
    if len(words) == 1:
        return 1
    terms = model.explain(text)
    return terms[0].observed_share if len(terms) == 1 and terms[0].text.split() == words else 0


@limit_blas_threads()
def _resample_means(sample: Sample, directions: Array) -> Array:
    """Return (replicates, directions) bootstrap deviations of the mean along each direction."""
    deviations = (sample.vectors - sample.compute_mean()) @ directions.T
    generator, size = np.random.default_rng(0), len(sample.weights)
    weights = np.empty((_REPLICATE_COUNT, size), np.float32)
    for row in weights:
        row[:] = np.bincount(generator.integers(size, size=size), minlength=size) * sample.weights
    return np.asarray(weights @ deviations / weights.sum(1, keepdims=True))
