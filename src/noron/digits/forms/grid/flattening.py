"""Finding where a picture has lines that cross, and undoing the angle and curl of each such place.

Whatever is said of horizontal lines is done for vertical ones on the transposed picture.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from noron.arrays import Floats, Integers
from noron.digits.preprocess.images import Grey

FAINTEST = 6  # The least ink that counts, of 255.

# In pixels of the shrunken page.
_THICKEST = 13
_STRAIGHT, _LONG = 15, 40  # A piece of a line is straight for the first, and goes on for the second.
_BREAK, _PIECE = 7, 120
_MARGIN = 60
_STEP = 8  # Between the places at which a flattening is worked out.

_DARK = 24  # Added to the paper's level, so that the noise in black is no ink.
_DESK = 0.27  # Of the brightest paper. What is darker is no paper, even in shadow.
_MOST_NOISE = 6  # Grey levels.
_MOST_PLACES, _SMALLEST_SHARE = 6, 0.1
_MOST_POINTS = 4000
_STIFFNESS = 5e-5
_BUMPS = np.linspace(-1, 1, 6)


def ink_of(page: Grey) -> Grey:
    """Return the share of the paper's light that thin marks take. Shadows and shaded cells are too wide to count."""
    paper = cv2.morphologyEx(cv2.blur(page, (3, 3)), cv2.MORPH_CLOSE, box(_THICKEST, _THICKEST))
    taken = cv2.subtract(paper, page)
    noise = min(1.5 * float(np.quantile(taken[::7, ::7], 0.4)), _MOST_NOISE)
    bright = float(np.quantile(paper[::7, ::7], 0.85))
    levels = np.arange(256)
    light = np.where(levels < _DESK * bright, 255, np.maximum(levels, bright / 2) + _DARK).clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.divide(cv2.subtract(taken, np.array([noise])), cv2.LUT(paper, light), scale=255))


def box(height: int, width: int) -> Grey:
    return np.ones((height, width), np.uint8)


def ridges_of(ink: Grey) -> Grey:
    """Return the ink that has paper both above and below it."""
    return np.asarray(cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, box(_THICKEST, 1)))


@dataclass(frozen=True)
class Flat:
    """A part of a page in which rules are nearly level or upright: its ``ink``, and ``places`` on the page."""

    ink: Grey
    places: Floats

    def on_page(self, points: Floats) -> Floats:
        inside = points.clip(0, np.array(self.ink.shape[::-1]) - 1).astype(np.float32)
        return np.asarray(cv2.remap(self.places, inside, None, cv2.INTER_LINEAR), np.float64)

    def along(self, across: Integers, down: Integers, ink: Grey) -> "Flat":
        """Lay the page's ``ink`` flatter, by points (along, across, line) that are known to be on rules."""
        return _laid(ink, self.on_page(_unbent(across, down, piece=max(self.ink.shape))))


def flatten(page: Grey, ink: Grey) -> Iterator[Flat]:
    """Yield each place where long lines cross, the largest first."""
    turn, size = _levelling(page, ink)
    level = np.asarray(cv2.warpAffine(ink, turn, size), np.uint8)
    across, down = _line_points(level), _line_points(np.asarray(cv2.transpose(level)))
    for own_across, own_down in _crossing_groups(across, down, level.shape):
        yield _laid(ink, _unbent(own_across, own_down, _PIECE) @ turn[:, :2] - turn[:, 2] @ turn[:, :2])


def _laid(ink: Grey, coarse: Floats) -> Flat:
    places = np.asarray(cv2.resize(coarse.astype(np.float32), None, fx=_STEP, fy=_STEP), np.float32)
    places = places[_STEP:-_STEP, _STEP:-_STEP]  # Resizing stands still at the edges.
    return Flat(np.asarray(cv2.remap(ink, places, None, cv2.INTER_LINEAR)), places)


def _levelling(page: Grey, ink: Grey) -> tuple[Floats, tuple[int, int]]:
    """Return the turn, of at most 45 degrees, that makes most lines level or upright, and the turned picture's size."""
    half = cv2.pyrDown(ink)
    dx, dy = (cv2.Scharr(half, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    size = (max(half.shape[1] // 4, 1), max(half.shape[0] // 4, 1))
    cos, sin, energy, light = (
        cv2.resize(each[: 4 * size[1], : 4 * size[0]], size, interpolation=cv2.INTER_AREA)
        for each in (dx * dx - dy * dy, 2 * dx * dy, dx * dx + dy * dy, np.ascontiguousarray(page[::2, ::2]))
    )
    strength = np.hypot(cos, sin)
    weights = np.sqrt(strength) * (strength / (energy + 1)) ** 4 * (light / 255) ** 2  # Paper outvotes a desk.
    votes = np.bincount((np.degrees(np.arctan2(sin, cos)) / 2).round().astype(int).ravel() % 180, weights.ravel(), 180)
    votes = np.sum([np.roll(votes, by) * (7 - abs(by)) for by in range(-6, 7)], axis=0)
    angle = (int(np.sqrt(votes).reshape(2, 90).sum(axis=0).argmax()) + 45) % 90 - 45
    turn = np.asarray(cv2.getRotationMatrix2D((0, 0), angle, 1), np.float64)
    corners = (np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * ink.shape[::-1]) @ turn[:, :2].T
    turn[:, 2] = 2 - corners.min(axis=0).round()
    width, height = np.ptp(corners, axis=0).astype(int) + 4
    return turn, (int(width), int(height))


def _line_points(ink: Grey) -> Integers:
    """Return (along, across, line) for points on the middles of long, nearly level lines."""
    ink = np.asarray(cv2.resize(ink[:, : ink.shape[1] // 2 * 2], None, fx=0.5, fy=1, interpolation=cv2.INTER_AREA))
    ridges = cv2.GaussianBlur(ridges_of(ink), (5, 3), 0)
    crests = (ridges >= cv2.dilate(ridges, box(5, 1))) & (ridges >= FAINTEST)
    pieces = cv2.morphologyEx(cv2.dilate(crests.view(np.uint8), box(3, 1)), cv2.MORPH_OPEN, box(1, _STRAIGHT // 2))
    count, lines = cv2.connectedComponents(cv2.dilate(pieces, box(1, _BREAK // 2 + 2)))
    y, x = np.divmod(np.flatnonzero(np.logical_and(crests, pieces)), ink.shape[1])
    line = lines[y, x].astype(np.int64)
    return np.column_stack([2 * x, y, line])[np.bincount(line, minlength=count)[line] >= _LONG // 2]


def _crossing_groups(across: Integers, down: Integers, shape: tuple[int, ...]) -> Iterator[tuple[Integers, Integers]]:
    """Group the lines that each meet two or more the other way. That leaves out grain, underlines and most writing."""
    coarse = 4
    drawn = np.zeros((2, shape[0] // coarse + 1, shape[1] // coarse + 1), np.float32)
    at_across, at_down = tuple(across[:, 1::-1].T // coarse), tuple(down[:, :2].T // coarse)
    drawn[0][at_across], drawn[1][at_down] = across[:, 2], down[:, 2]
    first, second = (cv2.dilate(each, box(3, 3)).astype(np.int64) for each in drawn)
    meet, many = (first > 0) & (second > 0), int(second.max()) + 1
    pairs = np.column_stack(np.divmod(np.unique(first[meet] * many + second[meet]), many))
    for _ in range(3):
        pairs = pairs[np.all([np.bincount(side)[side] >= 2 for side in pairs.T], axis=0)]
    kept = np.isin(across[:, 2], pairs[:, 0]), np.isin(down[:, 2], pairs[:, 1])
    at = [(rows[own], columns[own]) for (rows, columns), own in zip((at_across, at_down), kept, strict=True)]
    joined = np.zeros(drawn.shape[1:], np.uint8)
    joined[at[0]] = joined[at[1]] = 1
    count, groups = cv2.connectedComponents(cv2.dilate(joined, box(3, 3)))
    sizes = np.sqrt(np.bincount(groups[at[0]], minlength=count) * np.bincount(groups[at[1]], minlength=count))
    for group in np.argsort(-sizes)[:_MOST_PLACES]:
        own = across[kept[0]][groups[at[0]] == group], down[kept[1]][groups[at[1]] == group]
        is_frame = all(len(np.unique(points[:, 2])) <= 2 for points in own)
        if sizes[group] > max(_SMALLEST_SHARE * sizes.max(), _LONG) and not is_frame:
            yield own


def _unbent(across: Integers, down: Integers, piece: int) -> Floats:
    """Return a coarse lattice of places whose rows and columns follow the lines."""
    points = np.vstack([across[:, :2], down[:, 1::-1]])
    middle, reach = (points.max(axis=0) + points.min(axis=0)) / 2, np.ptp(points, axis=0) / 2 + 1
    rise, lean = _fit_bend(across, middle, reach, piece), _fit_bend(down, middle[::-1], reach[::-1], piece)

    def shift(places: Floats) -> Floats:
        x, y = (_basis(each) for each in ((places - middle) / reach).reshape(-1, 2).T)
        bends = [(((a - _basis(np.zeros(1))) @ bend) * b).sum(axis=1) for a, b, bend in ((y, x, lean), (x, y, rise))]
        return np.column_stack(bends).reshape(places.shape)

    some = points[:: len(points) // _MOST_POINTS + 1].astype(np.float64)
    flat = some - shift(some)
    low, high = flat.min(axis=0) - _MARGIN, flat.max(axis=0) + _MARGIN
    wanted = np.stack(
        np.meshgrid(*(np.arange(*ends, 2 * _STEP) for ends in zip(low, high + 2 * _STEP, strict=True))), 2
    )
    places = wanted
    for _ in range(4):
        places = wanted + shift(places)
    return np.asarray(cv2.resize(places, None, fx=2, fy=2)[1:-1, 1:-1])


def _basis(at: Floats) -> Floats:
    """A slope for the angle and perspective, and bumps for curl, which die away outside the table."""
    return np.column_stack([np.ones_like(at), at, 0.05 * np.exp(-(((at[:, None] - _BUMPS) / 0.45) ** 2))])


def _fit_bend(points: Integers, middle: Floats, reach: Floats, piece: int) -> Floats:
    """Fit how far a line through any place has risen since the middle. Points on writing lose their weight."""
    # Lines are cut into pieces, at staggered places, lest writing that joins two of them bend the whole table.
    pieces = points[:, 2] * 16 + (points[:, 0] + 37 * points[:, 2] % _PIECE) // piece % 16
    chosen = np.argsort(pieces, kind="stable")[:: len(points) // _MOST_POINTS + 1]
    points, pieces = points[chosen], pieces[chosen]
    along, across = (_basis(each) for each in ((points[:, :2] - middle) / reach).T)
    terms = ((along - _basis(np.zeros(1)))[:, :, None] * across[:, None]).reshape(len(points), -1)
    both = np.column_stack([terms, points[:, 1]])
    _, starts, line, counts = np.unique(pieces, return_index=True, return_inverse=True, return_counts=True)
    weights = trust = np.minimum(counts[line] / np.quantile(counts[line], 0.7), 1)
    for tolerance in (4, 2, 1, 1):
        means = np.add.reduceat(both * weights[:, None], starts) / np.add.reduceat(weights, starts)[:, None]
        centred = both - means[line]
        products = (centred.T * weights) @ centred
        bend = np.linalg.solve(products[:-1, :-1] + _STIFFNESS * np.eye(terms.shape[1]), products[:-1, -1])
        weights = trust / (1 + ((centred[:, -1] - centred[:, :-1] @ bend) / tolerance) ** 2)
    return np.asarray(bend.reshape(along.shape[1], -1))
