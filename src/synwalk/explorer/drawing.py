"""Coordinates for the map of neighbours and for loss curves."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from synwalk.utils.arrays import Array
from synwalk.utils.linalg import normalize_rows

MAP_SIZES = {"wide": (720, 420), "narrow": (340, 480)}
"""Width and height in CSS pixels. The style sheet shows the one that fits without shrinking."""

_CHARACTER_WIDTH = 7.6
_LINE_HEIGHT = 16
_MARGIN = 24
_LABEL_GAP = 7
_MAX_LABEL_LENGTH = 32
_CURVE_WIDTH, _CURVE_HEIGHT, _CURVE_MARGIN = 200, 60, 5


class MapPoint(NamedTuple):
    text: str
    label: str
    role: str
    x: float
    y: float
    label_x: float
    label_y: float


class MapLayout(NamedTuple):
    width: int
    height: int
    points: list[MapPoint]


class _Box(NamedTuple):
    """One line of occupied space."""

    left: float
    right: float
    baseline: float

    def overlaps_box(self, other: "_Box") -> bool:
        is_same_line = abs(self.baseline - other.baseline) < _LINE_HEIGHT - 2
        return is_same_line and self.left < other.right and other.left < self.right


def lay_out_map(roles: Mapping[str, str], vectors: Array, size: tuple[int, int]) -> MapLayout:
    """Plot texts on their first two principal components, each label in the nearest free space.

    Args:
        roles: Each text's CSS class.
        vectors: (len(roles), dim).
        size: The map's width and height.
    """
    unit_vectors = normalize_rows(vectors)
    left_vectors, values, _ = np.linalg.svd(
        unit_vectors - unit_vectors.mean(0), full_matrices=False
    )
    plane = np.pad(left_vectors * values, ((0, 0), (0, 2)))[:, :2]
    plane = (plane - plane.min(0)) / np.maximum(np.ptp(plane, axis=0), 1e-6)
    positions = (plane * (np.array(size) - 2 * _MARGIN) + _MARGIN).round(1).tolist()
    occupied = [_Box(x - 4, x + 4, y + 4) for x, y in positions]
    points = []
    for (text, role), (x, y) in zip(roles.items(), positions, strict=True):
        label = text if len(text) <= _MAX_LABEL_LENGTH else f"{text[: _MAX_LABEL_LENGTH - 1]}…"
        candidates = list(_iter_label_boxes(x, y, _CHARACTER_WIDTH * len(label), size))
        free_boxes = (box for box in candidates if not any(map(box.overlaps_box, occupied)))
        box = next(free_boxes, candidates[0])
        occupied.append(box._replace(left=box.left - 2, right=box.right + 2))
        points.append(MapPoint(text, label, role, x, y, box.left, box.baseline))
    return MapLayout(*size, points)


def format_curve(losses: Sequence[float]) -> str:
    """Return an SVG polyline's points. The axis starts at 0, so a small change looks small."""
    lowest = min(0, *losses)
    value_range = max(losses) - lowest or 1
    x_step = (_CURVE_WIDTH - 2 * _CURVE_MARGIN) / max(len(losses) - 1, 1)
    y_scale = (_CURVE_HEIGHT - 2 * _CURVE_MARGIN) / value_range
    bottom = _CURVE_HEIGHT - _CURVE_MARGIN
    return " ".join(
        f"{_CURVE_MARGIN + x_step * index:.1f},{bottom - y_scale * (loss - lowest):.1f}"
        for index, loss in enumerate(losses)
    )


def _iter_label_boxes(x: float, y: float, width: float, size: tuple[int, int]) -> Iterator[_Box]:
    """Yield the positions of a label inside the map, the closest to (x, y) first."""
    map_width, map_height = size
    for y_offset in sorted(range(-map_height, map_height, _LINE_HEIGHT // 2), key=abs):
        baseline = y + 4 + y_offset
        if _LINE_HEIGHT <= baseline <= map_height - 6:
            for left in (x + _LABEL_GAP, x - _LABEL_GAP - width):
                left = min(max(left, 2), map_width - width - 2)
                yield _Box(left, left + width, baseline)
