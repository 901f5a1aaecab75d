"""A column of numbers summed up by knots at its quantiles, and the share of its values nearest to each."""

import math
from itertools import accumulate, chain
from typing import Any

import numpy as np

from noron.arrays import Floats, Integers
from noron.kernels.placing import place_among

_SEARCHED_AT_ONCE = 256
_QUARTILE = 0.6745  # Of a normal curve, in standard deviations.
_FALSE_ALARMS = 0.004  # The share of ordinary new rows that may be noted for a number out of range.
_ROWS_AT_AN_END = 1.5  # Of as many new rows as training had, about so many pass a number's first or last knot.
_TAILS = np.array([0.02, 0.06, 0.2])
_LEAST_MARGIN = 0.02  # Of the range.


def quantiles(distinct: Floats, counts: Integers, bins: int) -> Floats:
    if len(distinct) <= bins + 1:
        return distinct
    # A value that fills many bins, such as zero, gets one; and the thin ends get extra, lest one outlier rule them.
    levels = np.cumsum(np.minimum(counts, max(1, np.sort(counts)[:-3].sum() / bins)))
    cuts = np.concatenate([np.arange(1, bins), [0.1, 0.35, bins - 0.35, bins - 0.1]]) / bins
    return np.unique(distinct[np.searchsorted(levels, cuts * levels[-1])])


class Rulers:
    """The knots of several columns, end to end, as the kernel takes them."""

    def __init__(self, knots: list[list[float]]) -> None:
        self._knots = np.array([*chain(*knots)], float)
        self._starts = np.array([0, *accumulate(map(len, knots))], np.int64)

    def place(self, cells: Floats) -> None:
        """Overwrite a row of cells for each column with their places. Those of a column with no knots stay."""
        below: Any = np.empty(_SEARCHED_AT_ONCE, np.uint32)
        place_among(cells, self._knots, self._starts, below)


def places_along(values: Floats, knots: list[float]) -> Floats:
    """Return where each value lies along the knots, counted from 0. A blank gets the place after the last."""
    places = np.array(values, float, order="C")
    Rulers([knots]).place(places.reshape(1, -1))
    return places


def quartile_cuts(mean: float, spread: float, least: float, greatest: float) -> list[float]:
    """Return the edges of up to four ranges, which would be equally common on a normal curve."""
    cuts = (mean + steps * _QUARTILE * spread for steps in (-1, 0, 1))
    return [least, *(cut for cut in cuts if least < cut < greatest), greatest]


def usual_range(knots: Floats, shares: Floats, values: float, numbers: int) -> tuple[float, float]:
    """Reach beyond the knots as far as ordinary new values do, given so many ``values`` and columns of ``numbers``."""
    beyond = _ROWS_AT_AN_END / max(values, 1)
    thinning = max(1.0, math.log(2 * numbers * beyond / _FALSE_ALARMS))
    with np.errstate(over="ignore"):
        least = _LEAST_MARGIN * knots[-1] - _LEAST_MARGIN * knots[0]
        below = max(least, thinning * _tail_scale(knots - knots[0], shares, beyond))
        above = max(least, thinning * _tail_scale(knots[-1] - knots[::-1], shares[::-1], beyond))
        return float(knots[0] - below), float(knots[-1] + above)


def _tail_scale(depths: Floats, shares: Floats, beyond: float) -> float:
    """Return the distance over which a tail thins by a factor of e, going by its slowest stretch.

    ``depths`` are the knots' distances from the end, past which lies the share ``beyond``.
    """
    if len(depths) < 2:
        return 0.0
    reached = np.cumsum(shares) - shares / 2
    places = np.clip(np.searchsorted(reached, _TAILS + beyond), 1, len(depths) - 1)
    return float((depths[places] / np.log(np.maximum(reached[places] / beyond, math.e))).max())


def lead(knots: list[float], shares: list[float], values: Floats) -> float:
    """Return the largest gap between the values' and training's shares up to a knot: Kolmogorov's distance, signed."""
    nearest = np.rint(np.interp(values, knots, range(len(knots))))
    counts = np.bincount(nearest.clip(0, len(knots) - 1).astype(np.intp), minlength=len(knots))
    gaps = np.cumsum(counts / len(values) - shares)
    return float(gaps[np.abs(gaps).argmax()])
