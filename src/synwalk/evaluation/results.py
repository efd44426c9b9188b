"""The result rows of `synwalk.evaluate`."""

from typing import NamedTuple


class Score(NamedTuple):
    """One measure on one data set.

    Attributes:
        dataset: The file or directory name, then any section, relation, method or ranker.
        measure: "accuracy", "spearman", "pearson" or "ndcg@10".
        score: The measure over the covered items, or None if there are too few.
        covered: The number of items that were scored.
        total: The number of items in the data set.
        low: The lower bound of the 95% confidence interval, or None.
        high: Its upper bound, or None.
    """

    dataset: str
    measure: str
    score: float | None
    covered: int
    total: int
    low: float | None = None
    high: float | None = None

    @property
    def coverage(self) -> float:
        """The fraction of the items that were scored."""
        return self.covered / self.total
