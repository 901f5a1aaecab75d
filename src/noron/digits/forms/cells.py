"""Straightening a table, and cutting a picture of each cell in which the writing has about one size.

Rules and the neighbours' strokes stay in the picture. Erasing them would take the points and bars that cross them, so
the network is shown where the cell ends instead.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from noron.arrays import Floats, Integers
from noron.digits.forms.mesh import Mesh
from noron.digits.preprocess.images import Grey

HEIGHT, FRAME = 32, 4  # In pixels: of a cell's picture, and of the steps by which its width goes.
FULL_INK = 160  # The level, in such a picture, of the cell's darkest writing.
_ROW_PIXELS = (36, 56)  # A straightened table's usual row is at least and at most this high.
_DARK = np.float32(8)  # Added to grey levels, so that the noise in black is no ink.
_LONGEST = 1200  # Pixels of a picture's width.

# In usual rows' heights.
_BORDER = 0.6  # Kept round a straightened table.
_WIDEST_STROKE = 0.4
_INSET_DOWN, _INSET_ACROSS = 0.13, 0.1  # The band along a cell's edges that may hold a rule.
_OVERHANG = 0.3  # How far writing may run into the next cell.
_LOWEST_WRITING = 0.22

# Ink, as the share of the paper's light that it takes.
_BLANK, _FAINT = 0.06, 0.3
_INK_LEVEL = 0.45  # Of a cell's darkest.
_RULE_COVER = 0.9  # Of a line of pixels along a cell's edge.
_STRAY_INK = 0.02  # The share that may lie above the writing, and below.

# In the writing's heights.
_WINDOW, _SIDE_MARGIN = 1.4, 0.5
_LEAST_BESIDE_OTHERS = 0.85  # A dash is not enlarged to the size of its column's digits.


@dataclass(frozen=True)
class Straightened:
    """A table laid flat: its ``grey`` picture, its ``ink``, and the cells' ``boxes`` (left, top, right, bottom)."""

    grey: Grey
    ink: Floats
    boxes: Integers
    row: float
    """The height of the usual row, or the width of the usual column if that is less."""

    @classmethod
    def of(cls, page: Grey, mesh: Mesh) -> "Straightened":
        native = min(np.median(mesh.heights), 1.5 * np.median(mesh.widths))
        row = float(np.clip(native, *_ROW_PIXELS))
        nodes, shrink = mesh.nodes, int(native / row + 0.3)
        if shrink > 1:  # Or sampling would skip thin strokes.
            page = np.asarray(cv2.resize(page, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA))
            nodes = (nodes + 0.5) / shrink - 0.5
        (ys, down), (xs, across) = (_spread(sizes * row / native, row) for sizes in (mesh.heights, mesh.widths))
        x, y = (down @ nodes[..., axis].astype(np.float32) @ across.T for axis in range(2))
        grey = np.asarray(cv2.remap(page, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), np.uint8)
        top, left, bottom, right = mesh.spans.T
        return cls(grey, _ink_of(grey, row), np.column_stack([xs[left], ys[top], xs[right], ys[bottom]]), row)

    @cached_property
    def writing(self) -> dict[int, "_Writing"]:
        """Where it is in each cell that is not plainly blank."""
        smooth = np.asarray(cv2.blur(self.ink, (3, 3)), np.float32)
        return {cell: each for cell, box in enumerate(self.boxes) if (each := _find_writing(smooth, box, self.row))}

    def picture(self, cell: int) -> Grey:
        """Return a cell as a person would want to see it, with a little of what is round it."""
        (left, top, right, bottom), margin = self.boxes[cell], round(_INSET_DOWN * self.row)
        return self.grey[top - margin : bottom + margin, left - margin : right + margin]


def _spread(sizes: Floats, row: float) -> tuple[Integers, Floats]:
    """Lay rules so far apart. Return their places, and each pixel's weight on each, which go on past the last."""
    border = round(_BORDER * row)
    places = border + np.cumsum([0, *np.maximum(sizes.round(), 1)]).astype(np.int64)
    pixels = np.arange(places[-1] + border)
    before = (np.searchsorted(places, pixels) - 1).clip(0, len(sizes) - 1)
    weights = np.zeros((len(pixels), len(places)), np.float32)
    weights[pixels, before + 1] = (pixels - places[before]) / np.diff(places)[before]
    weights[pixels, before] = 1 - weights[pixels, before + 1]
    return places, weights


def _ink_of(grey: Grey, row: float) -> Floats:
    """Divide by the bare paper, which is what is left when all strokes are wiped out."""
    side = round(_WIDEST_STROKE * row) | 1
    paper = cv2.morphologyEx(cv2.blur(grey, (3, 3)), cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    return np.asarray(np.maximum(1 - (grey + _DARK) / (paper + _DARK), 0), np.float32)


@dataclass(frozen=True)
class _Writing:
    left: int
    top: int
    right: int
    bottom: int
    darkest: float


def cut_cells(table: Straightened, columns: Integers) -> dict[int, Grey]:
    """Return, by its number, a picture of each cell that is not plainly blank. ``columns`` has each cell's.

    A picture is width by ``HEIGHT`` by two: the ink, and where the cell is not.
    """
    found = table.writing
    heights = np.array([each.bottom - each.top for each in found.values()])
    own = columns[list(found)]
    usual = {column: np.median(heights[own == column]) for column in set(own.tolist())}
    least = {column: max(_LEAST_BESIDE_OTHERS * each, _LOWEST_WRITING * table.row) for column, each in usual.items()}
    return {cell: _cut(table, table.boxes[cell], each, least[columns[cell]]) for cell, each in found.items()}


def _find_writing(ink: Floats, box: Integers, row: float) -> _Writing | None:
    down, across = round(_INSET_DOWN * row), round(_INSET_ACROSS * row)
    left, top, right, bottom = (box + np.array([across, down, -across, -down])).tolist()
    if right <= left or bottom <= top or (peak := (inner := ink[top:bottom, left:right]).max()) < _BLANK:
        return None
    marked = inner > _INK_LEVEL * min(peak, _FAINT)
    (upper, lower), (first, last) = (_within_rules(marked.mean(axis=axis), down) for axis in (1, 0))
    if (peak := (inner := inner[upper:lower, first:last]).max(initial=0)) < _BLANK:
        return None
    marked = inner > _INK_LEVEL * peak
    by_row, by_column = marked.sum(axis=1).cumsum(), np.flatnonzero(marked.any(axis=0))
    high, low = np.searchsorted(by_row, (_STRAY_INK * by_row[-1], (1 - _STRAY_INK) * by_row[-1])).tolist()
    # Writing that reaches the band along a rule goes on into it.
    high, low = high - down * (high <= 1), low + 1 + down * (low >= len(inner) - 2)
    left, top = left + first, top + upper
    return _Writing(left + by_column[0], top + high, left + by_column[-1] + 1, top + low, float(peak))


def _within_rules(cover: Floats, reach: int) -> tuple[int, int]:
    """Return the range of lines between any thick or misplaced rules at its ends."""
    first, last = (np.flatnonzero(end[:reach] > _RULE_COVER).max(initial=-2) + 2 for end in (cover, cover[::-1]))
    return int(first), len(cover) - int(last)


def _cut(table: Straightened, box: Integers, writing: _Writing, least_height: float) -> Grey:
    (left, top, right, bottom), overhang = box.tolist(), _OVERHANG * table.row
    height = max(writing.bottom - writing.top, least_height)
    window = min(_WINDOW * height, bottom - top + 1.5 * overhang)
    upper = round(min(max((writing.top + writing.bottom - window) / 2, top - overhang), bottom + overhang - window))
    first = round(max(writing.left - _SIDE_MARGIN * height, left - overhang))
    last = round(min(writing.right + _SIDE_MARGIN * height, right + overhang))
    ink = table.ink[upper : upper + round(window), first:last]
    both = np.full((*ink.shape, 2), FULL_INK, np.float32)
    both[..., 0] = ink * (FULL_INK / max(writing.darkest, _FAINT))
    both[max(top - upper, 0) : bottom - upper, max(left - first, 0) : right - first, 1] = 0
    width = FRAME * round(min(max(ink.shape[1] * HEIGHT / len(ink), 2 * FRAME), _LONGEST) / FRAME)
    scaled = cv2.resize(both, (width, HEIGHT), interpolation=cv2.INTER_AREA if len(ink) > HEIGHT else cv2.INTER_LINEAR)
    return np.minimum(scaled.transpose(1, 0, 2), 255).astype(np.uint8, order="C")
