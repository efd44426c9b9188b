"""The documents, covariates and clusters of a comparison, and its design matrices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from synwalk.analysis.contexts import Sample
from synwalk.analysis.covariates import MAX_GROUP_COUNT, Covariate, encode_control, encode_groups
from synwalk.analysis.documents import DocumentStore
from synwalk.analysis.examples import sample_evenly
from synwalk.analysis.matching import DocumentMatches
from synwalk.analysis.regression import CLUSTER_LIMIT, Regression
from synwalk.errors import QueryError
from synwalk.utils.arrays import Array, find_run_offsets

MIN_OCCURRENCE_COUNT, MIN_CLUSTER_COUNT = 5, 2  # for a group to be tested
_MIN_SAMPLE_SIZE = 10  # documents of a group


class Hypothesis(NamedTuple):
    """That one covariate, or some of its levels, has no effect.

    Attributes:
        groups: The groups whose documents enter the regression.
        covariate: An index into `Design.covariates`; 0 is the grouping field.
        levels: The levels that are compared, the reference first; empty for a numeric covariate.
    """

    groups: tuple[int, ...]
    covariate: int
    levels: tuple[int, ...]


@dataclass(frozen=True)
class Design:
    """What a comparison knows of each document, before any term is chosen.

    Attributes:
        covariates: The groups, then the controls.
        clusters: (documents,) cluster ids, or -1 where the cluster field is missing.
        is_included: (documents,) whether the document takes part in the comparison.
        is_duplicate: (documents,) whether it is left out as a copy of an included one.
        is_incomplete: (documents,) whether it is left out because it lacks a field.
        requires_all_groups: Whether the user named the groups, so that none may go untested.
    """

    covariates: tuple[Covariate, ...]
    clusters: Array
    is_included: Array
    is_duplicate: Array
    is_incomplete: Array
    requires_all_groups: bool

    @property
    def groups(self) -> Covariate:
        """The covariate whose levels are compared."""
        return self.covariates[0]

    def merge_clusters(self, priority_documents: Array) -> Self:
        """Return the design with cluster ids below `CLUSTER_LIMIT`.

        Ids are assigned in rotation, group by group and `priority_documents` first, so that the
        clusters of a small group remain separate.
        """
        parts = [priority_documents, np.flatnonzero(self.is_included)]
        ordered = [part[np.argsort(self.groups.values[part], kind="stable")] for part in parts]
        cluster_ids, first_rows = np.unique(self.clusters[np.concatenate(ordered)], True)
        merged_ids = np.full(self.clusters.max() + 2, -1)
        merged_ids[cluster_ids[np.argsort(first_rows)]] = (
            np.arange(len(cluster_ids)) % CLUSTER_LIMIT
        )
        return replace(self, clusters=merged_ids[self.clusters])

    def count_clusters(self, documents: Array, covariate: Covariate) -> Array:
        """Return, for each level, the number of merged clusters among `documents`."""
        is_present = np.zeros((len(covariate.levels), CLUSTER_LIMIT), bool)
        is_present[covariate.values[documents], self.clusters[documents]] = True
        return np.asarray(is_present.sum(1))

    def count_by_group(self, documents: Array, weights: Array | None = None) -> Array:
        """Return each group's number of `documents`, or its sum of their integer `weights`."""
        totals = np.bincount(self.groups.values[documents], weights, len(self.groups.levels))
        return totals.astype(np.int64)

    def sample_documents(self, documents: Array, size_limit: int) -> Array:
        """Return indices into `documents`: all, or an equal share of the limit for each group."""
        if len(documents) <= size_limit:
            return np.arange(len(documents))
        labels = self.groups.values[documents].astype(np.int16)
        sizes = np.bincount(labels)
        quota = max(size_limit // int(np.count_nonzero(sizes)), _MIN_SAMPLE_SIZE)
        rows_by_group = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])
        samples = [rows[sample_evenly(len(rows), quota)] for rows in rows_by_group]
        return np.sort(np.concatenate(samples))

    def find_testable_groups(self, term: DocumentMatches, sample: Sample) -> tuple[int, ...]:
        """Return the groups with enough occurrences in `term` and enough clusters in `sample`."""
        is_testable = self.count_by_group(term.documents, term.counts) >= MIN_OCCURRENCE_COUNT
        is_testable &= self.count_clusters(sample.documents, self.groups) >= MIN_CLUSTER_COUNT
        return tuple(np.flatnonzero(is_testable).tolist())

    def select_groups(self, sample: Sample, groups: Sequence[int]) -> Sample:
        """Return the rows of `sample` that belong to one of `groups`."""
        is_selected = np.zeros(len(self.groups.levels), bool)
        is_selected[list(groups)] = True
        mask = is_selected[self.groups.values[sample.documents]]
        return sample if mask.all() else sample.select_rows(mask)

    def build_regression(self, sample: Sample, hypothesis: Hypothesis) -> Regression:
        """Return the regression that tests `hypothesis`; all other columns are nuisance columns.

        Raises:
            NotIdentifiedError: The tested columns are collinear with the others.
        """
        nuisance = [np.ones((len(sample.documents), 1))]
        for index, covariate in enumerate(self.covariates):
            values = covariate.values[sample.documents, None]
            if index == hypothesis.covariate:
                tested = values == hypothesis.levels[1:] if covariate.levels else values
                if covariate.levels:
                    other_levels = set(values.ravel().tolist()).difference(hypothesis.levels)
                    nuisance.append(values == sorted(other_levels))
            else:
                nuisance.append(values == np.unique(values)[1:] if covariate.levels else values)
        clusters = self.clusters[sample.documents]
        return Regression(tested.astype(np.float32), np.hstack(nuisance), sample.weights, clusters)

    def compute_contrast(self, sample: Sample, hypothesis: Hypothesis) -> Array:
        """Return the (t, t) matrix C for which |C @ coefficients|^2 is the reported effect.

        That is the mean squared distance between two different levels' vectors, each pair weighted
        by the product of its levels' weights. For two levels, or a numeric covariate, C is 1.
        """
        if len(hypothesis.levels) <= 2:
            return np.ones((1, 1), np.float32)
        values = self.covariates[hypothesis.covariate].values[sample.documents]
        fractions = np.bincount(values, sample.weights)[list(hypothesis.levels)]
        fractions /= fractions.sum()
        covariance = np.diag(fractions[1:]) - np.outer(fractions[1:], fractions[1:])
        metric = 2 * covariance / (1 - fractions @ fractions)
        return np.linalg.cholesky(metric).T.astype(np.float32)


def build_design(
    documents: DocumentStore,
    document_hashes: Array,
    *,
    by: str,
    width: float | None,
    only: Sequence[str],
    control: Sequence[str],
    cluster: str | None,
) -> Design:
    """Return the design for the options of `Usage.compare`.

    Raises:
        QueryError: A field is missing or repeated, or `by` gives too few or too many groups.
    """
    if by in control:
        raise QueryError(f"{by!r} cannot be both `by` and `control`.")
    if cluster == by:
        raise QueryError(f"{by!r} cannot be both `by` and `cluster`: a group needs 2 clusters.")
    groups = encode_groups(by, documents.get_column(by), width, only)
    if not 2 <= len(groups.levels) <= MAX_GROUP_COUNT:
        raise QueryError(
            f"{by!r} gives {len(groups.levels):,} group(s), and a comparison takes 2 to "
            f"{MAX_GROUP_COUNT}. Choose another field or `width`, or name the groups with `only`."
        )
    covariates = (groups, *(encode_control(name, documents.get_column(name)) for name in control))
    clusters = np.arange(len(documents)) if cluster is None else documents.get_column(cluster).codes
    present_masks = [clusters >= 0, *(covariate.find_present() for covariate in covariates)]
    is_complete, is_included = np.all(present_masks, 0), np.zeros(len(documents), bool)
    is_included[select_distinct_documents(np.flatnonzero(is_complete), document_hashes)] = True
    return Design(
        covariates=covariates,
        clusters=clusters,
        is_included=is_included,
        is_duplicate=is_complete & ~is_included,
        is_incomplete=~is_complete & groups.find_present() if only else ~is_complete,
        requires_all_groups=bool(only),
    )


def select_distinct_documents(documents: Array, document_hashes: Array) -> Array:
    """Return one of each set of identical `documents`, in ascending order.

    The hash selects the copy, so that copies in different groups favour no group.
    """
    documents = documents[np.argsort(document_hashes[documents], kind="stable")]
    hashes = document_hashes[documents]
    offsets = find_run_offsets(hashes)
    choices = hashes[offsets[:-1]] % np.diff(offsets).astype(np.uint64)
    return np.sort(documents[offsets[:-1] + choices.astype(np.int64)])
