"""The rows and tables that `Usage` returns."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from synwalk.utils.arrays import Array
from synwalk.utils.files import PathLike
from synwalk.utils.table import Table


class Group(NamedTuple):
    """One group's use of a term. The fields from `p` on describe all groups, and repeat.

    Attributes:
        group: The group's name.
        occurrences: The term's literal occurrences in the group's distinct documents.
        documents: The number of those documents that contain the term.
        distinctive: Words of the term's contexts that set the group apart.
        p: The p-value of the hypothesis that all tested groups use the term alike.
        effect: The debiased mean squared distance between two groups' vectors.
        low: The lower bound of the 95% interval of `effect`.
        high: Its upper bound.
        percentile: The percentage of words of similar frequency with a smaller effect.
        tested: Whether this group has enough occurrences to enter the regression.
    """

    group: str
    occurrences: int
    documents: int
    distinctive: list[str]
    p: float
    effect: float
    low: float
    high: float
    percentile: float | None
    tested: bool


class Effect(NamedTuple):
    """A covariate's effect. The last four fields are None if the data do not identify it.

    Attributes:
        covariate: The field.
        group: The group that is compared with `reference`; None for the covariate as a whole.
        reference: The first tested group, or None.
        effect: The debiased squared norm of the coefficient vector. For a numeric covariate, the
            coefficient is per standard deviation.
        low: The lower bound of its 95% interval.
        high: The upper bound.
        p: The p-value of the hypothesis that the coefficient is zero.
    """

    covariate: str
    group: str | None
    reference: str | None
    effect: float | None
    low: float | None
    high: float | None
    p: float | None


class AnchorSimilarity(NamedTuple):
    """The cosine between a group's vector for the term and an anchor, with its 95% interval."""

    anchor: str
    group: str
    similarity: float
    low: float
    high: float


class ReferenceWord(NamedTuple):
    """A word of about the term's frequency, and its effect under the same design."""

    text: str
    effect: float
    occurrences: int


class Difference(NamedTuple):
    """A term in the ranking of `Usage.differences`. `p` is corrected for all terms tested."""

    text: str
    effect: float
    p: float
    occurrences: int
    low: float
    high: float


class Confidence(NamedTuple):
    """A neighbour's cosine with its 95% interval.

    Attributes:
        text: The neighbour.
        score: Its cosine to the query.
        low: The lower bound of the interval.
        high: The upper bound.
        share: The fraction of bootstrap replicates in which the neighbour is among the top k.
        query_occurrences: The query's literal occurrences in the corpus.
    """

    text: str
    score: float
    low: float
    high: float
    share: float
    query_occurrences: int


class Comparison(Table[Group]):
    """The result of `Usage.compare`: a row for each group, with further tables as attributes.

    Attributes:
        text: The term.
        by: The grouping field.
        is_trend: Whether the groups are ordered values of a numeric field.
        anchors: Each tested group's similarity to each anchor.
        references: The words among which `Group.percentile` ranks the term.
        vectors: Each tested group's (dim,) vector for the term, adjusted for controls and style.
        duplicate_occurrences: Occurrences left out because their documents are duplicates.
        incomplete_occurrences: Occurrences left out because their documents lack a field.
    """

    def __init__(
        self,
        rows: Iterable[Group],
        *,
        text: str,
        by: str,
        is_trend: bool,
        estimate_effects: Callable[[], Table[Effect]],
        anchors: Table[AnchorSimilarity],
        references: Table[ReferenceWord],
        vectors: dict[str, Array],
        duplicate_occurrences: int,
        incomplete_occurrences: int,
    ) -> None:
        super().__init__(rows)
        self.text, self.by, self.is_trend = text, by, is_trend
        self._estimate_effects = estimate_effects
        self.anchors, self.references, self.vectors = anchors, references, vectors
        self.duplicate_occurrences = duplicate_occurrences
        self.incomplete_occurrences = incomplete_occurrences

    @cached_property
    def effects(self) -> Table[Effect]:
        """The effect of `by`, of each group against the first, and of each control."""
        return self._estimate_effects()

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the effects themselves, in place of the regression that computes them."""
        return {**vars(self), "effects": self.effects, "_estimate_effects": None}

    def draw(self, path: PathLike, *, force: bool = False) -> None:
        """Save a figure of the effects, the reference words and the anchors.

        Args:
            path: A .pdf, .svg or .png file.
            force: Replace an existing file that synwalk did not write.

        Raises:
            OptionError: The suffix is another, or matplotlib is not installed.
            OutputError: The file cannot be written or replaced.
        """
        from synwalk.analysis.figure import save_figure

        save_figure(self, Path(path), force=force)

    def render_svg(self) -> str:
        """Return the figure of `draw` as an SVG document.

        Raises:
            OptionError: matplotlib is not installed.
        """
        from synwalk.analysis.figure import render_figure

        return render_figure(self, "svg").decode()
