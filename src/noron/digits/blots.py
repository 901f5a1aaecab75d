"""Blots: patches of ink, kept as lists of pixels so that they are cheap to join, cut and turn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from noron.digits.filters import spread
from noron.digits.images import Grey
from noron.digits.paper import SMALL, Sheet
from noron.errors import NoronError

Ink = NDArray[np.float32]
Box = tuple[int, int, int, int]

MOST_BLOTS = 5000
LOWEST_DIGIT = 7  # Pixels.
TOUCHING = np.ones((3, 3), dtype=bool)
_FAINTEST = 14  # In 255ths of the paper's light.
_PALE = 32  # Paler marks are as often shadows, grain or writing on the back.
_LARGEST_INK = 96  # The recogniser sees far less, so more would only cost time.


@dataclass(frozen=True, eq=False)
class Blot:
    """Pixels of ink. Its sides are measured in a frame turned clockwise by ``angle``, in radians."""

    x: NDArray[np.intp]
    y: NDArray[np.intp]
    strength: Ink
    stray: bool = False  # It is at an edge, pale or like a rule, so it may be no writing at all.
    angle: float = 0.0

    @classmethod
    def joining(cls, blots: Sequence[Self]) -> Self:
        if len(blots) == 1:
            return blots[0]
        x, y, strength = (np.concatenate([getattr(blot, name) for blot in blots]) for name in ("x", "y", "strength"))
        return cls(x, y, strength, max(blots, key=len).stray, blots[0].angle)

    def __len__(self) -> int:
        return len(self.x)

    def part(self, chosen: NDArray[np.bool_]) -> Self:
        return replace(self, x=self.x[chosen], y=self.y[chosen], strength=self.strength[chosen])

    def patches(self) -> NDArray[np.int32]:
        """Number each pixel by the connected patch that it is in, from 1."""
        labels: NDArray[np.int32] = ndimage.label(self._drawn(), TOUCHING)[0]
        return labels[self._places]

    def without_slivers(self) -> Self:
        """Drop the small loose parts, such as a cut takes from the digit next door."""
        owners = self.patches()
        areas = np.bincount(owners)
        return self if len(areas) == 2 else self.part(areas[owners] > 0.2 * areas.max())

    def shrunk(self, factor: int) -> Self:
        """Keep one pixel in each square of that side."""
        kept = self.part((self.x % factor == 0) & (self.y % factor == 0))
        return replace(kept, x=kept.x // factor, y=kept.y // factor)

    def turned(self, angle: float) -> Self:
        return self if angle == self.angle else replace(self, angle=angle)

    @cached_property
    def along(self) -> NDArray[np.float64]:
        return self.x * math.cos(self.angle) + self.y * math.sin(self.angle)

    @cached_property
    def down(self) -> NDArray[np.float64]:
        return self.y * math.cos(self.angle) - self.x * math.sin(self.angle)

    @cached_property
    def left(self) -> float:
        return float(self.along.min())

    @cached_property
    def right(self) -> float:
        return float(self.along.max()) + 1

    @cached_property
    def top(self) -> float:
        return float(self.down.min())

    @cached_property
    def bottom(self) -> float:
        return float(self.down.max()) + 1

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @cached_property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @cached_property
    def box(self) -> Box:
        """Left, top, right and bottom on the page, whatever the angle."""
        return int(self.x.min()), int(self.y.min()), int(self.x.max()) + 1, int(self.y.max()) + 1

    @cached_property
    def pen(self) -> float:
        """The width of its strokes: twice the area over the outline."""
        mask = self._drawn() > 0
        outline = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
        return 2.5 * len(self) / int(outline)  # Steps of pixels make an outline a quarter longer.

    def depths(self) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return each pixel's distance from the paper, and whether it is on the middle line of a stroke."""
        depths = ndimage.distance_transform_edt(self._drawn() > 0.5)
        middle = (depths > 0) & (depths == ndimage.maximum_filter(depths, 3))
        return depths[self._places], middle[self._places]

    def gap(self, other: Self) -> float:
        """Return the shortest distance to another blot, from a sample of their pixels."""
        return float(abs(self._sample[:, None] - other._sample).min())

    @cached_property
    def _sample(self) -> NDArray[np.complex64]:
        return (self.x + 1j * self.y)[:: 1 + len(self) // 120].astype(np.complex64)

    def ink(self) -> Ink:
        """Draw it upright, for the recogniser."""
        ink = self._drawn()
        factor = math.ceil(max(ink.shape) / _LARGEST_INK)
        if factor == 1 and not self.angle:
            return ink
        image = Image.fromarray(ink).reduce(factor)
        return np.asarray(image.rotate(math.degrees(self.angle), Image.Resampling.BILINEAR, expand=True))

    @property
    def _places(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return self.y - (self.box[1] - 1), self.x - (self.box[0] - 1)

    def _drawn(self) -> Ink:
        left, top, right, bottom = self.box
        ink = np.zeros((bottom - top + 2, right - left + 2), dtype=np.float32)
        ink[self._places] = self.strength
        return ink


def find_blots(sheet: Sheet) -> list[Blot]:
    """Return the connected patches of ink, without the paper's grain or what shows through from its back."""
    contrast = sheet.contrast
    grain = _grain(sheet)
    nearby = spread(contrast, np.maximum, 2 + min(*contrast.shape, 1200) // 150)
    inked = (contrast > np.uint8(min(grain, 255))) & (contrast > nearby // 3)
    blots, peaks = _patches(inked, contrast, faintest_ink(sheet), sheet.paper)
    wanted = [not _is_scenery(blot, peak, inked.shape) for blot, peak in zip(blots, peaks, strict=True)]
    blots, peaks = list(compress(blots, wanted)), peaks[wanted]
    blots = [
        replace(blot, stray=True) if peak < _PALE or (peak < 1.15 * sheet.rules and _is_hairline(blot)) else blot
        for blot, peak in zip(blots, peaks, strict=True)
    ]
    if not blots:
        return []
    usual = typical(peaks, np.array([trust(blot) for blot in blots]) * peaks**3)
    kept = [blot for blot, peak in zip(blots, peaks, strict=True) if peak > 0.38 * usual]
    if len(kept) > MOST_BLOTS:
        if np.median([blot.height for blot in kept]) < LOWEST_DIGIT and not in_rows(kept):  # Noise.
            return []
        raise NoronError(f"The picture has more than {MOST_BLOTS:,} separate marks. Crop it to the numbers.")
    return kept


def faintest_ink(sheet: Sheet) -> float:
    return max(1.7 * _grain(sheet), _FAINTEST)


def _grain(sheet: Sheet) -> float:
    return max(4 * sheet.grain, _FAINTEST / 2)


def in_rows(blots: list[Blot]) -> bool:
    """Tell writing from dirt, however small: most marks have a close neighbour in line, or have run together."""
    from scipy import spatial  # Few pages need it.

    boxes = np.array([blot.box for blot in blots if not blot.stray]).reshape(-1, 4)
    centres, (widths, heights) = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]).T
    lined = widths > 1.5 * heights
    if len(boxes) > 1:
        nearest = spatial.KDTree(centres).query(centres, [2])[1][:, 0]
        across, along = np.sort(abs(centres[nearest] - centres)).T
        lined |= (across < np.minimum(0.5 * heights, 0.25 * along)) & (along < 4 * heights)
    return bool(np.count_nonzero(lined) > 0.7 * len(boxes))


def _is_hairline(blot: Blot) -> bool:
    """Say whether a blot is as straight and thin as a piece of a printed rule."""
    places = blot.x + 1j * blot.y
    offsets = places - places.mean()
    narrowest = (np.mean(abs(offsets) ** 2) - abs(np.mean(offsets**2))) / 2  # The variance across its length.
    return bool(narrowest < 1.5)


def _is_scenery(blot: Blot, peak: float, shape: tuple[int, ...]) -> bool:
    """Say whether a blot at an edge is pale, hugs the frame, or is a long streak."""
    if not blot.stray:
        return False
    on_frame = np.count_nonzero((blot.x % (shape[1] - 1) == 0) | (blot.y % (shape[0] - 1) == 0))
    return bool(peak < _PALE or on_frame > 0.6 * max(blot.width, blot.height) or blot.width > 4 * blot.height)


def trust(blot: Blot) -> float:
    """Return a blot's say in what the page's writing is like: its height, and little if it may be no writing."""
    return blot.height * (0.02 if blot.stray else 1)


def typical(values: Sequence[float] | NDArray[np.float64], weights: Sequence[float] | NDArray[np.float64]) -> float:
    """Return the weighted median."""
    order = np.argsort(values)
    running = np.take(weights, order).cumsum()  # NumPy's own quantile takes several times as long on so few.
    return float(values[order[running.searchsorted(running[-1] / 2)]])


def _patches(
    inked: NDArray[np.bool_], contrast: Grey, faintest: float, paper: Grey
) -> tuple[list[Blot], NDArray[np.float64]]:
    """Return the patches that are somewhere darker than ``faintest``, and each one's full strength."""
    labels, count = ndimage.label(inked, TOUCHING)
    places = np.flatnonzero(inked)
    owners, levels = labels.ravel()[places], contrast.ravel()[places]
    order = np.argsort(owners.astype(np.int64) * 256 + levels)
    areas = np.bincount(owners, minlength=count + 1)[1:]
    ends = areas.cumsum()
    levels, (y, x) = levels[order], np.divmod(places[order], inked.shape[1])
    peaks = levels[ends - 1 - areas // 5].astype(np.float64)
    chosen = np.flatnonzero((peaks > faintest) & (areas >= (2 if min(inked.shape) <= SMALL else 4)))
    chosen = chosen[np.argsort(-areas[chosen] * peaks[chosen])[: 2 * MOST_BLOTS]]
    outside = _surroundings(paper)[y, x]
    blots = []
    for index in chosen:
        own = slice(ends[index] - areas[index], ends[index])
        strength = np.minimum(levels[own] / np.float32(peaks[index]), 1)
        blots.append(Blot(x[own], y[own], strength, stray=bool(outside[own].any())))
    return blots, peaks[chosen]


def _surroundings(paper: Grey) -> NDArray[np.bool_]:
    """Mark the frame, the sheet's edges, and what is far darker than the sheet."""
    if min(paper.shape) <= SMALL:
        return np.zeros(paper.shape, dtype=bool)
    lightest, darkest = spread(paper, np.maximum, 3), spread(paper, np.minimum, 3)
    outside: NDArray[np.bool_] = (lightest - darkest > lightest // 4) | (paper < paper.max() // 3)
    outside[:2] = outside[-2:] = outside[:, :2] = outside[:, -2:] = True
    return outside


def huddles(blots: Sequence[Blot], gap: float) -> list[list[Blot]]:
    """Group the blots that come within about ``gap`` of one another."""
    cell = max(int(gap / 2), 1)
    bottom, right = (max(blot.box[side] for blot in blots) // cell + 1 for side in (3, 2))
    grid = np.zeros((bottom, right), dtype=np.uint8)
    for blot in blots:
        grid[blot.y // cell, blot.x // cell] = 1
    labels, count = ndimage.label(spread(grid, np.maximum, 1))
    groups: list[list[Blot]] = [[] for _ in range(count)]
    for blot in blots:
        groups[labels[blot.y[0] // cell, blot.x[0] // cell] - 1].append(blot)
    return [group for group in groups if group]
