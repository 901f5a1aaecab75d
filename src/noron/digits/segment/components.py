"""Connected components of ink: thresholding a page into them, measuring them, and clustering them."""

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

from noron.arrays import Flags
from noron.digits.preprocess.background import CROP_SIDE, FlatPage
from noron.digits.preprocess.images import Grey
from noron.digits.preprocess.morphology import square_filter
from noron.errors import NoronError

Ink = NDArray[np.float32]
Box = tuple[int, int, int, int]

EIGHT_CONNECTED = np.ones((3, 3), dtype=bool)

# Sizes, in pixels.
MAX_COMPONENTS = 5000
MIN_DIGIT_HEIGHT = 7
_MAX_INK_SIDE = 96  # The recogniser sees far less, so more would only cost time.
_GAP_SAMPLE = 120
_HAIRLINE_VARIANCE = 1.5

# Contrast, in 255ths of the paper's light.
_MIN_CONTRAST = 14
_PALE = 32  # Paler marks are as often shadows, noise or writing on the back.
_NOISE_SIGMAS = 4  # A pixel is inked above so many standard deviations of the noise.
_PEAK_OVER_NOISE = 1.7  # A component must somewhere be this many times darker still.
_LIKE_A_RULE = 1.15  # Times the contrast of the printed rules.
_SHOW_THROUGH = 0.38  # Of the usual component's contrast.

# Shapes.
_WIDTH_FACTOR = 2.5  # 2, and a quarter more because steps of pixels lengthen a perimeter.
_SLIVER = 0.2  # Of the largest part's area.
_ON_FRAME, _STREAK_ASPECT = 0.6, 4
_STRAY_WEIGHT = 0.02

# Marks in rows. Lengths are in the mark's height.
_RUN_TOGETHER = 1.5
_ROW_OFFSET, _ROW_SLOPE, _ROW_REACH = 0.5, 0.25, 4  # Limits on the step to the nearest neighbour.
_SHARE_IN_ROWS = 0.7


@dataclass(frozen=True, eq=False)
class Component:
    """A connected component of ink, or a union or a part of some: a list of pixels, cheap to join, cut and rotate.

    ``left``, ``top``, ``width`` and the like are measured on the axes ``along`` and ``down``, which are x and y turned
    clockwise by ``angle``, in radians. ``strength`` is each pixel's ink, from 0 to 1. A ``stray`` component is at
    an edge, pale or like a printed rule, so it may be no writing at all. A ``symbol`` is the whole of one that
    a user has taught. It counts as at least as tall as it is wide, since writing is everywhere measured by its height.
    """

    x: NDArray[np.intp]
    y: NDArray[np.intp]
    strength: Ink
    stray: bool = False
    angle: float = 0.0
    symbol: bool = False

    @classmethod
    def union(cls, components: Sequence[Self]) -> Self:
        if len(components) == 1:
            return components[0]
        x, y, strength = (np.concatenate([getattr(c, name) for c in components]) for name in ("x", "y", "strength"))
        return cls(x, y, strength, max(components, key=len).stray, components[0].angle)

    def __len__(self) -> int:
        return len(self.x)

    def part(self, chosen: Flags) -> Self:
        return replace(self, x=self.x[chosen], y=self.y[chosen], strength=self.strength[chosen])

    def part_labels(self) -> NDArray[np.int32]:
        """Label each pixel with the connected part that it is in, from 1."""
        labels: NDArray[np.int32] = ndimage.label(self._raster(), EIGHT_CONNECTED)[0]
        return labels[self._places]

    def without_slivers(self) -> Self:
        """Drop the small loose parts, such as a cut takes from the digit next door."""
        owners = self.part_labels()
        areas = np.bincount(owners)
        return self if len(areas) == 2 else self.part(areas[owners] > _SLIVER * areas.max())

    def downsampled(self, factor: int) -> Self:
        """Keep one pixel in each square of that side."""
        kept = self.part((self.x % factor == 0) & (self.y % factor == 0))
        return replace(kept, x=kept.x // factor, y=kept.y // factor)

    def rotated(self, angle: float) -> Self:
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
        return float(self.down.min()) - self._headroom

    @cached_property
    def bottom(self) -> float:
        return float(self.down.max()) + 1 + self._headroom

    @property
    def _headroom(self) -> float:
        return max(self.width - float(np.ptp(self.down)) - 1, 0) / 2 if self.symbol else 0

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
    def stroke_width(self) -> float:
        """Twice the area over the perimeter."""
        mask = self._raster() > 0
        outline = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
        return _WIDTH_FACTOR * len(self) / int(outline)

    def depths(self) -> tuple[NDArray[np.float64], Flags]:
        """Return each pixel's distance from the paper, and whether it is on the middle line of a stroke."""
        depths = ndimage.distance_transform_edt(self._raster() > 0.5)
        middle = (depths > 0) & (depths == ndimage.maximum_filter(depths, 3))
        return depths[self._places], middle[self._places]

    def gap(self, other: Self) -> float:
        """Return the shortest distance to another component, from a sample of their pixels."""
        return float(abs(self._sample[:, None] - other._sample).min())

    @cached_property
    def _sample(self) -> NDArray[np.complex64]:
        return (self.x + 1j * self.y)[:: 1 + len(self) // _GAP_SAMPLE].astype(np.complex64)

    def ink(self, digits: int = 1) -> Ink:
        """Draw it upright, for the recogniser, with room for so many digits."""
        ink = self._raster()
        factor = math.ceil(max(ink.shape) / (digits * _MAX_INK_SIDE))
        if factor == 1 and not self.angle:
            return ink
        image = Image.fromarray(ink).reduce(factor)
        return np.asarray(image.rotate(math.degrees(self.angle), Image.Resampling.BILINEAR, expand=True))

    @property
    def _places(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return self.y - (self.box[1] - 1), self.x - (self.box[0] - 1)

    def _raster(self) -> Ink:
        left, top, right, bottom = self.box
        ink = np.zeros((bottom - top + 2, right - left + 2), dtype=np.float32)
        ink[self._places] = self.strength
        return ink


def find_components(page: FlatPage) -> list[Component]:
    """Threshold a page and return its components, without the paper's noise or what shows through from its back."""
    contrast = page.contrast
    noise = _noise_threshold(page)
    nearby = square_filter(contrast, np.maximum, 2 + min(*contrast.shape, 1200) // 150)
    inked = (contrast > np.uint8(min(noise, 255))) & (contrast > nearby // 3)
    components, peaks = _label_components(inked, contrast, faintest_ink(page), page.paper)
    wanted = [not _is_border_noise(c, peak, inked.shape) for c, peak in zip(components, peaks, strict=True)]
    components, peaks = list(compress(components, wanted)), peaks[wanted]
    components = [
        replace(c, stray=True) if peak < _PALE or (peak < _LIKE_A_RULE * page.rules and _is_hairline(c)) else c
        for c, peak in zip(components, peaks, strict=True)
    ]
    if not components:
        return []
    usual = weighted_median(peaks, np.array([vote_weight(c) for c in components]) * peaks**3)
    kept = [c for c, peak in zip(components, peaks, strict=True) if peak > _SHOW_THROUGH * usual]
    if len(kept) > MAX_COMPONENTS:
        if np.median([c.height for c in kept]) < MIN_DIGIT_HEIGHT and not in_rows(kept):  # Noise.
            return []
        raise NoronError("digits.too-many-marks", most=MAX_COMPONENTS)
    return kept


def faintest_ink(page: FlatPage) -> float:
    """Return the contrast that a component must reach to count as ink."""
    return max(_PEAK_OVER_NOISE * _noise_threshold(page), _MIN_CONTRAST)


def _noise_threshold(page: FlatPage) -> float:
    return max(_NOISE_SIGMAS * page.noise, _MIN_CONTRAST / 2)


def in_rows(components: list[Component]) -> bool:
    """Tell writing from dirt, however small: most marks have a close neighbour in line, or have run together."""
    from scipy import spatial  # Few pages need it.

    boxes = np.array([c.box for c in components if not c.stray]).reshape(-1, 4)
    centres, (widths, heights) = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]).T
    lined = widths > _RUN_TOGETHER * heights
    if len(boxes) > 1:
        nearest = spatial.KDTree(centres).query(centres, [2])[1][:, 0]
        across, along = np.sort(abs(centres[nearest] - centres)).T
        lined |= (across < np.minimum(_ROW_OFFSET * heights, _ROW_SLOPE * along)) & (along < _ROW_REACH * heights)
    return bool(np.count_nonzero(lined) > _SHARE_IN_ROWS * len(boxes))


def _is_hairline(component: Component) -> bool:
    """Say whether a component is as straight and thin as a piece of a printed rule."""
    places = component.x + 1j * component.y
    offsets = places - places.mean()
    narrowest = (np.mean(abs(offsets) ** 2) - abs(np.mean(offsets**2))) / 2  # The variance across its length.
    return bool(narrowest < _HAIRLINE_VARIANCE)


def _is_border_noise(component: Component, peak: float, shape: tuple[int, ...]) -> bool:
    """Say whether a component at an edge is pale, hugs the frame, or is a long streak."""
    if not component.stray:
        return False
    on_frame = np.count_nonzero((component.x % (shape[1] - 1) == 0) | (component.y % (shape[0] - 1) == 0))
    hugs_frame = on_frame > _ON_FRAME * max(component.width, component.height)
    return bool(peak < _PALE or hugs_frame or component.width > _STREAK_ASPECT * component.height)


def vote_weight(component: Component) -> float:
    """Return a component's weight in the page's statistics: its height, and little if it is stray."""
    return component.height * (_STRAY_WEIGHT if component.stray else 1)


def weighted_median(
    values: Sequence[float] | NDArray[np.float64], weights: Sequence[float] | NDArray[np.float64]
) -> float:
    """Return the value at which the running sum of the weights reaches half."""
    order = np.argsort(values)
    running = np.take(weights, order).cumsum()  # NumPy's own quantile takes several times as long on so few.
    return float(values[order[running.searchsorted(running[-1] / 2)]])


def _label_components(
    inked: Flags, contrast: Grey, faintest: float, paper: Grey
) -> tuple[list[Component], NDArray[np.float64]]:
    """Return the components that are somewhere darker than ``faintest``, and each one's peak contrast."""
    labels, count = ndimage.label(inked, EIGHT_CONNECTED)
    places = np.flatnonzero(inked)
    owners, levels = labels.ravel()[places], contrast.ravel()[places]
    order = np.argsort(owners.astype(np.int64) * 256 + levels)
    areas = np.bincount(owners, minlength=count + 1)[1:]
    ends = areas.cumsum()
    levels, (y, x) = levels[order], np.divmod(places[order], inked.shape[1])
    peaks = levels[ends - 1 - areas // 5].astype(np.float64)
    chosen = np.flatnonzero((peaks > faintest) & (areas >= (2 if min(inked.shape) <= CROP_SIDE else 4)))
    chosen = chosen[np.argsort(-areas[chosen] * peaks[chosen])[: 2 * MAX_COMPONENTS]]
    outside = _surroundings(paper)[y, x]
    components = []
    for index in chosen:
        own = slice(ends[index] - areas[index], ends[index])
        strength = np.minimum(levels[own] / np.float32(peaks[index]), 1)
        components.append(Component(x[own], y[own], strength, stray=bool(outside[own].any())))
    return components, peaks[chosen]


def _surroundings(paper: Grey) -> Flags:
    """Mark the frame, the sheet's edges, and what is far darker than the sheet."""
    if min(paper.shape) <= CROP_SIDE:
        return np.zeros(paper.shape, dtype=bool)
    lightest, darkest = square_filter(paper, np.maximum, 3), square_filter(paper, np.minimum, 3)
    outside: Flags = (lightest - darkest > lightest // 4) | (paper < paper.max() // 3)
    outside[:2] = outside[-2:] = outside[:, :2] = outside[:, -2:] = True
    return outside


def cluster_components(components: Sequence[Component], gap: float) -> list[list[Component]]:
    """Cluster the components that come within about ``gap`` of one another (single linkage, on a grid)."""
    cell = max(int(gap / 2), 1)
    bottom, right = (max(c.box[side] for c in components) // cell + 1 for side in (3, 2))
    grid = np.zeros((bottom, right), dtype=np.uint8)
    for component in components:
        grid[component.y // cell, component.x // cell] = 1
    labels, count = ndimage.label(square_filter(grid, np.maximum, 1))
    groups: list[list[Component]] = [[] for _ in range(count)]
    for component in components:
        groups[labels[component.y[0] // cell, component.x[0] // cell] - 1].append(component)
    return [group for group in groups if group]
