"""Compare how groups of documents use one term, by embedding regression."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from synwalk.analysis.design import MIN_CLUSTER_COUNT, MIN_OCCURRENCE_COUNT, Design, Hypothesis
from synwalk.analysis.distinctive import find_distinctive_words
from synwalk.analysis.matching import Query
from synwalk.analysis.regression import (
    CLUSTER_LIMIT,
    Estimate,
    NotIdentifiedError,
    compute_critical_value,
    compute_effect,
    compute_effect_interval,
    compute_p_value,
)
from synwalk.analysis.results import AnchorSimilarity, Comparison, Effect, Group, ReferenceWord
from synwalk.analysis.sampling import TERM_LIMITS, Sampler, TermSample
from synwalk.analysis.style import StyleModel
from synwalk.errors import QueryError
from synwalk.runtime.blas import limit_blas_threads
from synwalk.utils.arrays import Array
from synwalk.utils.linalg import normalize_rows
from synwalk.utils.table import Table

_LISTED_GROUP_COUNT = 20


def compare_term(
    sampler: Sampler,
    query: Query,
    design: Design,
    *,
    word_count: int,
    anchors: Sequence[str],
    keep_style: bool,
) -> Comparison:
    """Implement `Usage.compare`."""
    anchor_vectors = [sampler.model.embed(anchor, unknown="error") for anchor in anchors]
    matches = sampler.matcher.group_by_document(sampler.matcher.find_matches(query))
    design = design.merge_clusters(matches.documents[design.is_included[matches.documents]])
    term = sampler.read_term(matches, design, TERM_LIMITS)
    _check_testable(query.text, term, design)
    references = sampler.read_references(design, int(matches.counts.sum()), query.token_ids)
    background = None if keep_style else sampler.read_background(design, matches.matches.first)
    style = sampler.create_style_model(design, background, references)
    try:
        fit = style.fit_term(term.sample, term.hypothesis)
        means = fit.estimate_level_means()
    except NotIdentifiedError:
        raise QueryError(
            f"The effect of {design.groups.name!r} on {query.text!r} cannot be estimated: in "
            "the documents that contain the term, the `control` fields determine the group, "
            "or the group varies within one `cluster` only."
        ) from None

    interval = compute_effect_interval(fit.estimate)
    reference_rows = _estimate_reference_effects(sampler, references, style)
    is_smaller = [row.effect < interval.estimate for row in reference_rows]
    percentile = 100 * sum(is_smaller) / len(is_smaller) if is_smaller else None
    p_value = compute_p_value(fit.compute_null_statistics())
    words = find_distinctive_words(
        sampler.model, term.contexts, background, design.groups.values, term.groups, word_count
    )
    occurrence_counts = design.count_by_group(term.matches.documents, term.matches.counts)
    document_counts = design.count_by_group(term.matches.documents)
    rows = (
        Group(
            group=name,
            occurrences=occurrence_counts.item(group),
            documents=document_counts.item(group),
            distinctive=words.get(group, []),
            p=p_value,
            effect=interval.estimate,
            low=interval.low,
            high=interval.high,
            percentile=percentile,
            tested=group in term.groups,
        )
        for group, name in enumerate(design.groups.levels)
    )
    tested_names = [design.groups.levels[group] for group in term.groups]
    return Comparison(
        rows,
        text=query.text,
        by=design.groups.name,
        is_trend=design.groups.is_ordered,
        estimate_effects=partial(_estimate_effects, term, design, style),
        anchors=Table(
            row
            for anchor, vector in zip(anchors, anchor_vectors, strict=True)
            for row in _estimate_similarities(means, tested_names, anchor, vector)
        ),
        references=reference_rows,
        vectors=dict(zip(tested_names, means.value, strict=True)),
        duplicate_occurrences=int(matches.counts[design.is_duplicate[matches.documents]].sum()),
        incomplete_occurrences=int(matches.counts[design.is_incomplete[matches.documents]].sum()),
    )


def _check_testable(text: str, term: TermSample, design: Design) -> None:
    """Raise QueryError unless two groups, and every group that the user named, can be tested."""
    groups = design.groups
    if len(term.groups) >= (len(groups.levels) if design.requires_all_groups else 2):
        return
    documents = term.matches.documents
    counts = design.count_by_group(documents, term.matches.counts), design.count_by_group(documents)
    sizes = map("{}: {} in {}".format, groups.levels[:_LISTED_GROUP_COUNT], *counts)
    raise QueryError(
        f"{text!r} has too few occurrences: a group needs {MIN_OCCURRENCE_COUNT}, in "
        f"{MIN_CLUSTER_COUNT} distinct documents (from {MIN_CLUSTER_COUNT} clusters, with "
        f"`cluster`). Occurrences in documents: {'; '.join(sizes)}."
    )


def _estimate_reference_effects(
    sampler: Sampler, references: dict[int, TermSample], style: StyleModel
) -> Table[ReferenceWord]:
    """Return a row for each reference word that can be tested."""
    model = sampler.model

    def estimate_word(word_id: int) -> ReferenceWord | None:
        if (fit := references[word_id].fit_groups(style)) is None:
            return None
        return ReferenceWord(
            model.words[word_id], compute_effect(fit.estimate), model.counts.item(word_id)
        )

    return Table(filter(None, sampler.executor.map_items(estimate_word, list(references))))


@limit_blas_threads()
def _estimate_effects(term: TermSample, design: Design, style: StyleModel) -> Table[Effect]:
    """Test the groups jointly if there are over two, each against the first, and each control."""
    reference, *others = term.groups
    hypotheses = [term.hypothesis] if len(others) > 1 else []
    hypotheses += [Hypothesis(term.groups, 0, (reference, group)) for group in others]
    for index, control in enumerate(design.covariates[1:], 1):
        levels: tuple[int, ...] = ()
        if control.levels:
            cluster_counts = design.count_clusters(term.sample.documents, control)
            levels = tuple(np.flatnonzero(cluster_counts >= MIN_CLUSTER_COUNT).tolist())
        hypotheses.append(Hypothesis(term.groups, index, levels))

    rows = Table[Effect]()
    for hypothesis in hypotheses:
        covariate = design.covariates[hypothesis.covariate]
        row = Effect(covariate.name, None, None, None, None, None, None)
        if len(hypothesis.levels) == 2:
            reference_name, name = (covariate.levels[level] for level in hypothesis.levels)
            row = row._replace(group=name, reference=reference_name)
        if len(hypothesis.levels) >= 2 or not covariate.levels:
            with suppress(NotIdentifiedError):
                fit = style.fit_term(term.sample, hypothesis)
                effect, low, high = compute_effect_interval(fit.estimate)
                p_value = compute_p_value(fit.compute_null_statistics())
                row = row._replace(effect=effect, low=low, high=high, p=p_value)
        rows.append(row)
    return rows


def _estimate_similarities(
    means: Estimate, group_names: Sequence[str], anchor: str, anchor_vector: Array
) -> Iterator[AnchorSimilarity]:
    """Yield each group's cosine to an anchor, with a delta-method interval.

    Sampling error lengthens a mean vector, which would lower the cosines of small groups, so the
    squared length is debiased as an effect is, by at most three quarters.
    """
    unit_anchor = normalize_rows(anchor_vector[None])[0]
    scores = means.scores.reshape(CLUSTER_LIMIT, *means.value.shape)
    for row, (name, vector) in enumerate(zip(group_names, means.value, strict=True)):
        squared_length = vector @ vector
        length = np.sqrt(max(squared_length - np.square(scores[:, row]).sum(), squared_length / 4))
        cosine = vector @ unit_anchor / length
        gradient = (unit_anchor - cosine * vector / length) / length
        standard_error = np.linalg.norm(scores[:, row] @ gradient)
        margin = compute_critical_value(means.degrees_of_freedom[row]) * standard_error
        bounded = np.clip([cosine, cosine - margin, cosine + margin], -1, 1).tolist()
        yield AnchorSimilarity(anchor, name, *bounded)
