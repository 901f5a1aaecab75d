"""Pen strokes, drawn as ink."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Floats
from noron.errors import NoronError
from noron.kernels.images import draw_line

Strokes = Sequence[ArrayLike]

FINE_PEN = 0.06
BROAD_PEN = 0.13  # A finer line falls between the cells of the classic recogniser's grid.
_SMALLEST_IMAGE = 16  # Pixels a side. Bytes in pairs, so many each way, are grey levels with their opacity.


def draw(strokes: Iterable[ArrayLike], *, size: int = 64, pen: float = FINE_PEN) -> Floats:
    """Draw pen strokes in the middle of a square, keeping their proportions.

    Parameters
    ----------
    strokes : iterable of array-like
        Each a sequence of (x, y), with y down.
    size : int, default 64
        The square's side, in pixels.
    pen : float, default 0.06
        The width of the line, as a share of the drawing's longer side.

    Returns
    -------
    ndarray of shape (size, size)
        From 0 for paper to 1 for ink.

    Examples
    --------
    >>> draw([[(0, 0), (6, 0), (2, 9)]], size=28).shape
    (28, 28)
    """
    lines = lines_of(strokes)
    ink = np.zeros((size, size), np.float32)
    if not lines:
        return ink
    points = np.concatenate(lines)
    least, most = points.min(axis=0), points.max(axis=0)
    length = (size - 4) / (1 + pen)  # The outermost pixels stay blank.
    scale = length / ((most - least).max() or 1)
    for line in lines:
        trace((line - (least + most) / 2) * scale + (size - 1) / 2, pen * length, ink)
    return ink


def trace(path: Floats, width: float, ink: Floats) -> None:
    """Add to ``ink`` the line of a round pen, or its dot if the path is one point."""
    draw_line(path if len(path) > 1 else path.repeat(2, axis=0), width / 2, ink)


def lines_of(strokes: Iterable[ArrayLike]) -> list[Floats]:
    """Check some strokes, and return the points of each that has any."""
    return [line for line in map(_points_of, strokes) if len(line)]


def _points_of(stroke: ArrayLike) -> Floats:
    try:
        points = np.ascontiguousarray(stroke, np.float64)
    except (TypeError, ValueError):
        raise NoronError("digits.bad-stroke") from None
    if len(points) and (points.shape[1:] != (2,) or not np.isfinite(points).all()):
        raise NoronError("digits.bad-stroke")
    return points


def is_drawing(source: Any) -> bool:
    """Tell strokes from an image: the first stroke is a list of pairs, and no image is only two pixels wide."""
    if isinstance(source, np.ndarray):
        has_opacity = source.dtype == np.uint8 and min(source.shape[:2], default=0) >= _SMALLEST_IMAGE
        return source.ndim == 3 and source.shape[2] == 2 and not has_opacity
    if not isinstance(source, list | tuple):
        return False
    strokes = (stroke for stroke in source if not is_list(stroke) or len(stroke))
    first = next(strokes, [(0, 0)])
    return is_list(first) and is_list(first[0]) and len(first[0]) == 2 and np.isscalar(first[0][0])


def is_list(thing: Any) -> bool:
    return isinstance(thing, list | tuple) or (isinstance(thing, np.ndarray) and thing.ndim > 0)
