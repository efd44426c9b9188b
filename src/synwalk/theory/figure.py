"""The figure of `synwalk.verify`. Its first row corresponds to the paper's Figure 2."""

import importlib.util
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from synwalk.errors import OptionError, make_missing_extra_error
from synwalk.utils.arrays import Array
from synwalk.utils.provenance import check_replaceable, write_output

_SUFFIXES = (".png", ".pdf", ".svg")
_DATA_COLOUR, _THEORY_COLOUR = "#2a6fb0", "#c0392b"
_MAX_PLOTTED_POINT_COUNT = 5000


class Scatter(NamedTuple):
    """Points for which the theory predicts a line of slope `predicted_slope`."""

    x_name: str
    y_name: str
    x: Array
    y: Array
    predicted_slope: float


def is_plotting_available() -> bool:
    """Return whether matplotlib is installed."""
    return importlib.util.find_spec("matplotlib") is not None


def check_figure_path(path: Path, *, force: bool = False) -> None:
    """Raise the errors of `save_figure` that can be detected before any long computation."""
    if path.suffix.lower() not in _SUFFIXES:
        raise OptionError(f"{path}: a figure's suffix must be one of {', '.join(_SUFFIXES)}.")
    if not is_plotting_available():
        raise make_missing_extra_error("A figure needs matplotlib", "plots")
    check_replaceable(path, force=force)


def save_figure(
    path: Path,
    partitions: Mapping[str, Array],
    scatters: Sequence[Scatter],
    spectrum: Array,
    *,
    force: bool,
) -> None:
    """Plot two rows of partition functions, then a row of `scatters` and the `spectrum`."""
    check_figure_path(path, force=force)
    from matplotlib.figure import Figure

    last_row_length = len(scatters) + bool(len(spectrum))
    column_count = max(len(partitions), last_row_length)
    row_count = 3 if last_row_length else 2
    figure = Figure((3.2 * column_count, 2.8 * row_count), layout="constrained")

    def add_panel(row: int, column: int, title: str) -> Any:
        axes = figure.add_subplot(row_count, column_count, row * column_count + column + 1)
        axes.set_title(title, fontsize=11, parse_math=False)  # a title may hold a corpus word
        axes.spines[["top", "right"]].set_visible(False)
        return axes

    for column, (word, (learnt_ratios, theory_ratios)) in enumerate(partitions.items()):
        symbol, title = ("$Z_{c,a}$", f"a = {word}") if word else ("$Z_c$", "Single words")
        _plot_learnt_partitions(add_panel(0, column, title), symbol, learnt_ratios)
        _plot_theory_partitions(add_panel(1, column, title), symbol, theory_ratios)
    for column, scatter in enumerate(scatters):
        correlation = np.corrcoef(scatter.x, scatter.y)[0, 1]
        _plot_scatter(add_panel(2, column, f"r = {correlation:.2f}; red: predicted slope"), scatter)
    if len(spectrum):
        _plot_spectrum(add_panel(2, len(scatters), "Isotropy"), spectrum)
    with write_output(path, force=force) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=100)


def _plot_learnt_partitions(axes: Any, symbol: str, ratios: Array) -> None:
    axes.set(xlabel=f"{symbol} / mean, learnt units", ylabel="discourse vectors")
    axes.hist(ratios, 40, color=_DATA_COLOUR)
    axes.locator_params("x", nbins=4)
    axes.ticklabel_format(useOffset=False)


def _plot_theory_partitions(axes: Any, symbol: str, ratios: Array) -> None:
    axes.set(xlabel=f"{symbol} / mean, theory's units", ylabel="discourse vectors")
    ratios = np.maximum(ratios, 1e-12)
    bins = np.geomspace(min(ratios.min(), 0.1), max(ratios.max(), 10), 60)
    axes.hist(ratios, bins, color=_DATA_COLOUR)
    axes.axvspan(0.9, 1.1, color=_THEORY_COLOUR, alpha=0.3, linewidth=0)
    axes.set_xscale("log")


def _plot_scatter(axes: Any, scatter: Scatter) -> None:
    axes.set(xlabel=scatter.x_name, ylabel=scatter.y_name)
    x, y = scatter.x, scatter.y
    step = len(x) // _MAX_PLOTTED_POINT_COUNT + 1
    alpha = min(1, max(300 / len(x), 0.15))
    axes.scatter(x[::step], y[::step], 5, _DATA_COLOUR, alpha=alpha, linewidths=0, rasterized=True)
    axes.axline((x.mean(), y.mean()), slope=scatter.predicted_slope, color=_THEORY_COLOUR)


def _plot_spectrum(axes: Any, spectrum: Array) -> None:
    axes.set(xlabel="rank", ylabel="singular value / RMS")
    axes.plot(np.arange(len(spectrum)) + 1, spectrum, color=_DATA_COLOUR)
    axes.axhline(1, color=_THEORY_COLOUR, linestyle=":")
    axes.set_ylim(0)
