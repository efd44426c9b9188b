"""The result of `synwalk.verify`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synwalk.theory.figure import Scatter, save_figure
from synwalk.utils.arrays import Array
from synwalk.utils.files import PathLike


class Finding(NamedTuple):
    """The outcome of one check.

    Attributes:
        check: The check's name.
        verdict: "holds", "fails", "does not apply" or "not checked".
        text: A description of the measurements.
        figures: The measurements by name.
    """

    check: str
    verdict: str
    text: str
    figures: dict[str, float]


@dataclass
class Report:
    """The findings of `synwalk.verify`, and the data of its figure.

    Attributes:
        findings: One per check.
        partitions: For each sampled noun, and "" for single words, the (2, samples) partition
            functions divided by their mean: in learnt units, then in the theory's units.
        scatters: The points of each linear prediction.
        spectrum: The singular values of the word vectors, divided by their root mean square.
    """

    findings: list[Finding] = field(default_factory=list)
    partitions: dict[str, Array] = field(default_factory=dict)
    scatters: list[Scatter] = field(default_factory=list)
    spectrum: Array = field(default_factory=lambda: np.zeros(0))

    def draw(self, path: PathLike, *, force: bool = False) -> None:
        """Save the figure.

        Args:
            path: A `.png`, `.pdf` or `.svg` file.
            force: Replace a file that synwalk did not write.

        Raises:
            OptionError: `path` has another suffix, or the "plots" extra is not installed.
            OutputError: The file cannot be written or replaced.
        """
        save_figure(Path(path), self.partitions, self.scatters, self.spectrum, force=force)
