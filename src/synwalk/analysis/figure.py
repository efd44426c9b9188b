"""The figure of a comparison: effects, the term among reference words, and anchor similarities."""

from io import BytesIO
from itertools import cycle
from pathlib import Path
from typing import Any

from synwalk.analysis.results import Comparison, Effect
from synwalk.errors import check_choice, make_missing_extra_error
from synwalk.utils.escaping import escape_controls
from synwalk.utils.provenance import check_replaceable, write_output

_WIDTH_INCHES = 6.5  # the text width of a journal page
_MAX_LABEL_LENGTH = 24
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito
_MARKERS = "osD^vP*"
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "synwalk",
}
_METADATA_BY_FORMAT: dict[str, dict[str, Any]] = {  # without dates, so that output is reproducible
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}


def check_figure_path(path: Path, *, force: bool) -> None:
    """Raise OptionError or OutputError if a figure cannot be saved at `path`."""
    check_choice("figure", path.suffix.lower(), [f".{name}" for name in _METADATA_BY_FORMAT])
    check_replaceable(path, force=force)


def save_figure(comparison: Comparison, path: Path, *, force: bool) -> None:
    """Write the figure in the format of the suffix of `path`."""
    check_figure_path(path, force=force)
    content = render_figure(comparison, path.suffix.lower().removeprefix("."))
    with write_output(path, force=force) as file:
        file.write(content)


def render_figure(comparison: Comparison, file_format: str) -> bytes:
    """Return the figure as "pdf", "svg" or "png"."""
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError:
        raise make_missing_extra_error("A figure needs matplotlib", "plots") from None

    panels = [(_draw_effects, 0.9 + 0.27 * len(comparison.effects))]
    if comparison.references:
        panels.append((_draw_references, 1.2))
    if comparison.anchors:
        panels.append((_draw_anchors, 3.0))
    heights = [height for _, height in panels]
    with rc_context(_STYLE):
        figure = Figure((_WIDTH_INCHES, sum(heights) + 0.3), layout="constrained")
        title = f"“{_shorten_label(comparison.text, 48)}” by {_shorten_label(comparison.by)}"
        figure.suptitle(title, fontsize=11, fontweight="bold")
        subfigures = figure.subfigures(len(panels), squeeze=False, height_ratios=heights)
        for (draw_panel, _), subfigure in zip(panels, subfigures.flat, strict=True):
            draw_panel(subfigure.subplots(), comparison)
        output = BytesIO()
        figure.savefig(
            output, format=file_format, dpi=300, metadata=_METADATA_BY_FORMAT[file_format]
        )
    return output.getvalue()


def _draw_effects(axes: Any, comparison: Comparison) -> None:
    for index, row in enumerate(comparison.effects):
        color = _COLORS[0] if row.covariate == comparison.by else "0.35"
        if row.effect is not None:
            axes.plot([row.low, row.high], [index, index], color=color, linewidth=1.3)
            axes.plot(row.effect, index, "o", color=color, markersize=4.5)
        note = "not identified" if row.p is None else f"p = {row.p:.3f}"
        axes.text(1.02, index, note, transform=axes.get_yaxis_transform(), va="center")
    labels = [_label_effect(row, comparison) for row in comparison.effects]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.axvline(0, color="0.6", linewidth=0.8, linestyle="--", zorder=0)
    axes.set_xlabel("Debiased squared distance, with 95% interval")


def _draw_references(axes: Any, comparison: Comparison) -> None:
    effects = [row.effect for row in comparison.references]
    label = f"{len(effects)} words of similar frequency"
    axes.plot(effects, [0] * len(effects), "|", color="0.45", markersize=12, label=label)
    label = f"{_shorten_label(comparison.text)} (percentile {comparison[0].percentile:.0f})"
    axes.plot(comparison[0].effect, 0, "D", color=_COLORS[0], markersize=6, label=f" {label}")
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.set_xlabel(f"Effect of {_shorten_label(comparison.by)}")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 0.9), ncols=2, frameon=False)


def _draw_anchors(axes: Any, comparison: Comparison) -> None:
    anchors = list(dict.fromkeys(row.anchor for row in comparison.anchors))
    groups = list(comparison.vectors)
    if comparison.is_trend:  # intermediate periods with too few occurrences keep their position
        periods = [row.group for row in comparison]
        groups = periods[periods.index(groups[0]) : periods.index(groups[-1]) + 1]
    styles, handles = zip(anchors, cycle(_COLORS), cycle(_MARKERS), strict=False), []
    for index, (anchor, color, marker) in enumerate(styles):
        rows = [row for row in comparison.anchors if row.anchor == anchor]
        shift = 0.3 * ((index + 0.5) / len(anchors) - 0.5)
        positions = [groups.index(row.group) + shift for row in rows]
        axes.vlines(positions, [row.low for row in rows], [row.high for row in rows], color, lw=1.1)
        line_style = "-" if comparison.is_trend else "none"
        similarities = [row.similarity for row in rows]
        handles += axes.plot(
            positions, similarities, color=color, marker=marker, ms=4.5, lw=1, ls=line_style
        )
    labels = [_label_group(group, comparison) for group in groups]
    is_crowded = len(labels) * max(map(len, labels)) > 70
    rotation = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(range(len(groups)), labels, **rotation)
    axes.set_xlim(-0.5, len(groups) - 0.5)
    axes.set_xlabel(_shorten_label(comparison.by))
    axes.set_ylabel("Cosine to anchor, with 95% interval")
    anchor_labels = [_shorten_label(anchor) for anchor in anchors]
    axes.legend(
        handles, anchor_labels, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False
    )


def _label_effect(row: Effect, comparison: Comparison) -> str:
    if row.group is None or row.reference is None:
        suffix = "all groups" if row.covariate == comparison.by else "control"
        return f"{_shorten_label(row.covariate)} ({suffix})"
    label = f"{_label_group(row.group, comparison)} vs {_label_group(row.reference, comparison)}"
    return label if row.covariate == comparison.by else f"{_shorten_label(row.covariate)}:\n{label}"


def _label_group(group: str, comparison: Comparison) -> str:
    return _shorten_label(group.replace(" to under ", "–") if comparison.is_trend else group)


def _shorten_label(text: str, max_length: int = _MAX_LABEL_LENGTH) -> str:
    text = escape_controls(text)
    return text if len(text) <= max_length else text[: max_length - 1] + "…"
