"""Looking between the rules that were found for one that was too faint, or too crowded by writing, to follow."""

from itertools import pairwise

import cv2
import numpy as np

from noron.arrays import Floats, Integers
from noron.digits.forms.grid.flattening import box
from noron.digits.forms.grid.lines import Lines
from noron.digits.preprocess.images import Grey

_NEARLY_ALL = 0.15  # The quantile of the ink along a line, which writing leaves low since it has gaps.
_REACH = 4  # Pixels from a rule to the paper beside it.
_ROUGH, _DISCOUNT = 2.5, 0.4  # Blurred writing can be unbroken too, but its ink is uneven.
_BROKEN = 0.2  # Of its usual ink, in the gaps of a column of 1s.

# In rows.
_NARROWEST, _EVEN = 0.6, 0.17

# How far a line must stand out, as a share of what the known rules do: anywhere, and where even rows would have one.
_CLEAR, _EXPECTED = 0.45, 0.12
_NEAR_MISS = (0.7, 1.3)  # Of that.


def with_faint_rules(lines: Lines, ink: Grey, ends: Floats, row: float) -> tuple[Lines, bool]:
    """Add the lines that have ink nearly all the way between ``ends``, and run as their neighbours do.

    Say too whether any was a near thing, either way.
    """
    x = np.arange(max(int(ends[0]), 0), min(int(ends[1]), ink.shape[1]))
    if len(x) < row or np.diff(lines.places).min() <= 0:
        return lines, False
    places = np.arange(lines.places[0] - _REACH, lines.places[-1] + _REACH + 1)
    y = _between(lines, places, x).astype(np.float32)
    sharp = cv2.remap(ink, np.broadcast_to(x, y.shape).astype(np.float32), y, cv2.INTER_LINEAR)
    strip = cv2.blur(sharp, (5, 1))
    least, usual = _quantiles(cv2.dilate(strip, box(3, 1)), _NEARLY_ALL, 0.7)
    heights = np.asarray(cv2.morphologyEx(least[None], cv2.MORPH_TOPHAT, box(1, 2 * _REACH + 1))[0], np.float64)
    known = (lines.places - places[0]).round().astype(int)
    heights *= (least >= lines.floor) / max(float(np.median(heights[known])), 1)
    heights[usual > _ROUGH * least] *= _DISCOUNT
    gaps, most = _quantiles(cv2.dilate(sharp, box(3, 1)), 0.08, 0.5)
    heights[gaps < _BROKEN * most] = 0
    found, is_doubtful = _peaks(heights, known, round(_NARROWEST * row))
    if not found:
        return lines, is_doubtful
    paths = _between(lines, places[found], every := np.arange(ink.shape[1]))
    along = cv2.dilate(ink, box(3, 1))[paths.round().astype(int).clip(0, len(ink) - 1), every].astype(np.float32)
    levels = np.r_[lines.levels, np.maximum(np.quantile(along[:, x], 0.35, axis=1), 1)]
    both = Lines(np.vstack([lines.paths, paths]), np.vstack([lines.ink, along]), levels, lines.floor)
    return both[np.argsort(both.places)], is_doubtful


def _quantiles(strip: cv2.typing.MatLike, *shares: float) -> Floats:
    ordered = np.sort(strip, axis=1, kind="stable")
    return np.asarray(ordered[:, [int(share * ordered.shape[1]) for share in shares]].T, np.float64)


def _between(lines: Lines, places: Floats, x: Integers) -> Floats:
    """Return the path at each of the places, as a blend of the rules on either side."""
    known, paths = lines.places, lines.paths[:, x]
    before = (np.searchsorted(known, places) - 1).clip(0, len(known) - 2)
    shares = (places - known[before]) / np.diff(known)[before]
    return np.asarray(paths[before] + shares[:, None] * np.diff(paths, axis=0)[before])


def _peaks(heights: Floats, known: Integers, nearest: int) -> tuple[list[int], bool]:
    """Cut each gap at its highest place for as long as that is high enough."""
    gaps = np.diff(known)
    pitch = max(float(np.median(gaps)), 1)
    is_even = len(gaps) > 4 and np.mean(abs(gaps / pitch - 1) < _EVEN) > 0.5
    found, waiting, is_doubtful = [], [*pairwise(known.tolist())], False
    while waiting:
        first, last = waiting.pop()
        if not len(within := np.arange(first + max(nearest, 1), last - max(nearest, 1) + 1)):
            continue
        rows = np.array([within - first, last - within]) / pitch
        is_expected = is_even & (abs(rows - np.maximum(rows.round(), 1)) < _EVEN).all(axis=0)
        scores = heights[within] / np.where(is_expected, _EXPECTED, _CLEAR)
        is_doubtful |= bool(_NEAR_MISS[0] < scores.max() < _NEAR_MISS[1])
        if scores.max() > 1:
            found.append(best := int(within[np.argmax(cv2.blur(scores, (1, 3)))]))
            waiting += [(first, best), (best, last)]
    return found, is_doubtful
