"""Draw the samples of a comparison: a term's, its reference words' and the background."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synwalk.analysis.contexts import ContextReader, ContextWords, Sample
from synwalk.analysis.design import Design, Hypothesis
from synwalk.analysis.examples import sample_evenly
from synwalk.analysis.matching import DocumentMatches, Matcher, Query
from synwalk.analysis.regression import NotIdentifiedError
from synwalk.analysis.style import AdjustedFit, StyleModel
from synwalk.query.model import Model
from synwalk.runtime.executor import Executor
from synwalk.utils.arrays import Array

_REFERENCE_WORD_COUNT = 50
_REFERENCE_GROUP_MATCH_COUNT = 500
_BACKGROUND_DOCUMENT_COUNT = 2000


class SampleLimits(NamedTuple):
    """The approximate maximum size of a term's sample."""

    document_count: int
    occurrence_count: int


TERM_LIMITS = SampleLimits(4000, 20_000)
RANKING_LIMITS = SampleLimits(1000, 1000)
_REFERENCE_LIMITS = SampleLimits(300, 500)


class TermSample(NamedTuple):
    """What a comparison reads of one term.

    Attributes:
        matches: Its matches in the design's included documents.
        contexts: The context words in a sample of those documents.
        sample: The observed vectors of the sampled documents that belong to `groups`.
        groups: The groups that have enough occurrences to be tested.
    """

    matches: DocumentMatches
    contexts: ContextWords
    sample: Sample
    groups: tuple[int, ...]

    @property
    def hypothesis(self) -> Hypothesis:
        """That the tested groups do not differ."""
        return Hypothesis(self.groups, 0, self.groups)

    def fit_groups(self, style: StyleModel) -> AdjustedFit | None:
        """Return the regression that tests `hypothesis`, or None if the sample cannot test it."""
        if len(self.groups) >= 2:
            with suppress(NotIdentifiedError):
                return style.fit_term(self.sample, self.hypothesis)
        return None


@dataclass(frozen=True)
class Sampler:
    """Reads samples from one model's corpus. Each `design` argument has merged clusters."""

    model: Model
    matcher: Matcher
    reader: ContextReader
    executor: Executor

    def read_term(
        self, matches: DocumentMatches, design: Design, limits: SampleLimits
    ) -> TermSample:
        """Return a sample of the documents of `matches` that the design includes."""
        matches = matches.select_rows(design.is_included[matches.documents])
        sampled = matches.select_rows(
            design.sample_documents(matches.documents, limits.document_count)
        )
        contexts = self.reader.read_term_contexts(sampled, limits.occurrence_count)
        sample = self.reader.embed_contexts(contexts)
        groups = design.find_testable_groups(matches, sample)
        return TermSample(matches, contexts, design.select_groups(sample, groups), groups)

    def read_references(
        self, design: Design, count: int, excluded_ids: Sequence[int]
    ) -> dict[int, TermSample]:
        """Return samples, by word id, of the words whose frequency is nearest to `count`.

        Forms of the token ids in `excluded_ids` are left out.
        """
        model = self.model
        word_ids = np.flatnonzero(model.counts[: self.matcher.vocabulary_size])
        excluded_lemmas = model.families[word_ids[np.isin(word_ids, excluded_ids)]]
        word_ids = word_ids[~np.isin(model.families[word_ids], excluded_lemmas)]
        distances = np.abs(np.log(model.counts[word_ids] / max(count, 1)))
        nearest = word_ids[np.argsort(distances, kind="stable")[:_REFERENCE_WORD_COUNT]].tolist()

        # Frequent words are thinned first, leaving enough occurrences for the smallest group.
        group_sizes = design.count_by_group(np.flatnonzero(design.is_included))
        smallest_fraction = max(group_sizes.min(), 1) / len(design.is_included)
        match_limit = int(_REFERENCE_GROUP_MATCH_COUNT / smallest_fraction)

        def read_word(word_id: int) -> TermSample:
            matches = self.matcher.find_matches(Query(model.words[word_id], [word_id], [True]))
            matches = matches.select_rows(sample_evenly(len(matches.first), match_limit))
            return self.read_term(
                self.matcher.group_by_document(matches), design, _REFERENCE_LIMITS
            )

        return dict(zip(nearest, self.executor.map_items(read_word, nearest), strict=True))

    def read_background(self, design: Design, excluded_positions: Array) -> ContextWords:
        """Return a sample of the included documents' words, outside the given contexts."""
        documents = np.flatnonzero(design.is_included)
        documents = documents[design.sample_documents(documents, _BACKGROUND_DOCUMENT_COUNT)]
        return self.reader.read_background(documents, excluded_positions)

    def create_style_model(
        self, design: Design, background: ContextWords | None, references: dict[int, TermSample]
    ) -> StyleModel:
        """Return the model that removes the style of `background`, or none if that is None."""
        sample = None if background is None else self.reader.embed_contexts(background)
        reference_samples = [word.sample for word in references.values() if len(word.groups) >= 2]
        return StyleModel(design, sample, reference_samples)
