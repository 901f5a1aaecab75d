"""Pen strokes, drawn as ink."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from noron.errors import NoronError
from noron.kernels.layout import Floats
from noron.kernels.pictures import draw_line


def draw(strokes: Iterable[ArrayLike], *, size: int = 64, pen: float = 0.06) -> Floats:
    """Draw strokes, each a sequence of (x, y) with y down, in the middle of a square ``size`` pixels wide.

    They keep their proportions. ``pen`` is the width of the line as a share of their longer side.
    """
    lines = [line for line in map(points_of, strokes) if len(line)]
    ink = np.zeros((size, size), np.float32)
    if not lines:
        return ink
    points = np.concatenate(lines)
    least, most = points.min(axis=0), points.max(axis=0)
    length = (size - 4) / (1 + pen)  # The outermost pixels stay blank.
    scale = length / ((most - least).max() or 1)
    for line in lines:
        path = line if len(line) > 1 else line.repeat(2, axis=0)
        draw_line((path - (least + most) / 2) * scale + (size - 1) / 2, pen * length / 2, ink)
    return ink


def points_of(stroke: ArrayLike) -> Floats:
    problem = "A stroke must be a sequence of points, each two finite numbers (x, y)."
    try:
        points = np.ascontiguousarray(stroke, np.float64)
    except (TypeError, ValueError):
        raise NoronError(problem) from None
    if len(points) and (points.shape[1:] != (2,) or not np.isfinite(points).all()):
        raise NoronError(problem)
    return points
