"""Carrying a quantity on past the last time in training, where the networks would hold it level."""

import math

import msgspec
import numpy as np
from numpy.typing import NDArray

from noron.arrays import Floats, Integers

INTERVAL_REACH = 1.645  # Standard deviations of a normal curve, to each side of its middle 90%.
FARTHEST = 1e6  # Periods.

_BLOCKS, _FEWEST_BLOCKS = 12, 3
_RECENCIES = 0.9, 0.6, 0.3  # What a step from one block to the next may weigh, beside the one after it.
_LARGEST = 1e100  # Squares must not overflow.
_FEWEST_FOR_SWINGS, _CLEAR = 24, 2.5  # Rows, and standard errors.
_BEND = 0.1  # The share of itself by which a slope is likely to change, however steady it has been.


class Trend(msgspec.Struct, frozen=True):
    """A level that moves as a random walk with drift. Unlike a fitted line, that takes no mere wandering for a trend.

    Past the ``end`` of a time ``column``, a prediction changes by ``slope`` for each unit of time, give or take
    ``slope_error``, and the level gains a variance of ``wander``. Over the first ``period`` it also makes up the
    ``offset`` by which the networks had fallen behind. Each has a second part, for every unit by which the prediction
    is above the ``centre``: where sales grow, so do their seasons.
    """

    column: str
    end: float
    period: float
    centre: float
    offset: tuple[float, float]
    slope: tuple[float, float]
    slope_error: float
    wander: float

    @classmethod
    def of(cls, column: str, times: Floats, truth: Floats, at_the_end: Floats, end: float) -> "Trend | None":
        """``at_the_end`` is what the networks would say of each row, were it of the time ``end``."""
        known = np.isfinite(times) & (np.abs(truth) < _LARGEST)
        times, levels, at_the_end = times[known], (truth - at_the_end)[known], at_the_end[known]
        periods, period_of, sizes = np.unique(times, return_inverse=True, return_counts=True)
        if len(periods) < _FEWEST_BLOCKS or not 1 / _LARGEST < np.ptp(periods) < _LARGEST:
            return None
        block_of = (np.arange(len(periods)) * min(_BLOCKS, len(periods)) // len(periods))[period_of]
        at, heights = _means(block_of, times), _means(block_of, levels)
        swings = at_the_end - (centre := float(at_the_end.mean()))
        gain, growth = _growth_of_swings(times - end, swings, levels - np.interp(times, at, heights))
        levels = levels - swings * (gain + growth * (times - end))
        heights, gap, period = _means(block_of, levels), float(np.diff(at).mean()), float(np.median(np.diff(periods)))
        slope, error, variance = _slope(np.diff(heights) / np.diff(at), np.diff(at))
        # The noise of single rows also moves a block's mean, but it does not pile up as the level's own steps do.
        noise = float((np.diff(levels[np.argsort(times, kind="stable")]) ** 2).mean()) / 2
        wander = max(variance * gap - 2 * noise * len(at) / len(times) / gap, 0)
        offset = _last_level(_means(period_of, levels) + slope * (end - periods), sizes, wander * period)
        return cls(column, end, period, centre, (offset, gain), (slope, growth), error, wander)

    def carried(self, values: Floats, times: Floats) -> Floats:
        """Return the networks' predictions as they would have become by their ``times``."""
        if not np.count_nonzero(beyond := self._beyond(times)):
            return values
        begun = np.minimum(beyond / self.period, 1.0)
        rise, gain = self.slope[0] * beyond + self.offset[0] * begun, self.slope[1] * beyond + self.offset[1] * begun
        return values + rise + np.maximum(gain, -1.0) * (values - self.centre)  # type: ignore[no-any-return]

    def margin(self, times: Floats) -> Floats:
        """Return how much further a 90% interval reaches, either way, than it would within training."""
        if not np.count_nonzero(beyond := self._beyond(times)):
            return beyond
        margin: Floats = INTERVAL_REACH * np.sqrt(self.wander * beyond + (self.slope_error * beyond) ** 2)
        return margin

    def wander_to_cover(self, times: Floats, misses: Floats, noise: float) -> float:
        """Return the wander with which intervals would have held nine in ten of some misses past the end."""
        beyond = self._beyond(times)
        tried = (beyond > 0) & np.isfinite(misses)
        excess = (
            np.maximum(np.abs(misses[tried]) / INTERVAL_REACH - noise, 0) ** 2 - (self.slope_error * beyond[tried]) ** 2
        )
        return float(np.quantile(excess / beyond[tried], 0.9)) if tried.any() else 0.0

    def _beyond(self, times: Floats) -> Floats:
        beyond: Floats = np.minimum(np.fmax(times - self.end, 0.0), FARTHEST * self.period)  # A blank is not beyond.
        return beyond


def _means(groups: Integers, values: Floats) -> Floats:
    return np.bincount(groups, values) / np.bincount(groups)


def _shrunk(estimate: float, variance: float) -> float:
    """Keep an estimate as far as it stands clear of its own error (James and Stein, 1961)."""
    return float(estimate * (1 - variance / estimate**2)) if estimate**2 > variance else 0.0


def _growth_of_swings(times: Floats, swings: Floats, misses: Floats) -> tuple[float, float]:
    """Return by what share the networks' swings are too small at time 0, and how fast that share grows."""
    span = float(np.ptp(times))
    terms = np.column_stack([swings, swings * times / span])
    if len(times) < _FEWEST_FOR_SWINGS or np.linalg.cond(gram := terms.T @ terms) > 1e8:
        return 0.0, 0.0
    fitted = np.linalg.solve(gram, terms.T @ misses)
    variances = np.diag(np.linalg.inv(gram)) * (misses - terms @ fitted).var() * _CLEAR**2
    return _shrunk(float(fitted[0]), variances[0]), _shrunk(float(fitted[1]), variances[1]) / span


def _slope(slopes: Floats, gaps: Floats) -> tuple[float, float, float]:
    """Return the slope to go on with, its error, and the variance of one block's, from those between the blocks."""

    def weights(recency: float, count: int) -> Floats:
        each = gaps[:count] * recency ** np.arange(count)[::-1]
        return each / each.sum()  # type: ignore[no-any-return]

    def misses(recency: float) -> Floats:
        """Foretell each slope from those before it."""
        return np.array([slopes[count] - weights(recency, count) @ slopes[:count] for count in range(1, len(slopes))])

    # To forget the past sooner must pay well, since the last blocks may be only a pause.
    recency = min(_RECENCIES, key=lambda recency: float((misses(recency) ** 2).sum()) / math.sqrt(recency))
    final = weights(recency, len(slopes))
    mean, share = float(final @ slopes), float(final @ final)
    variance = float(weights(_RECENCIES[0], len(slopes) - 1) @ misses(recency) ** 2) / (1 + share)
    slope = _shrunk(mean, 2 * share * variance)
    bend = _shrunk(float(misses(recency).mean()), variance / len(slopes))  # If each block was steeper, so is the next.
    overall = float(np.average(slopes, weights=gaps))
    return slope, math.hypot(math.sqrt(share * variance), overall - slope, 2 * bend, _BEND * slope), variance


def _last_level(levels: Floats, sizes: NDArray[np.intp], wander: float) -> float:
    """Average the last periods: more of them if they are noisy, and fewer if the level wanders from one to the next."""
    noise = max(float((np.diff(levels) ** 2).mean()) - wander, 0) / 2
    count = int(np.clip(math.sqrt(3 * noise / wander) if wander else math.inf, 1, max(1, len(levels) // 4)))
    return _shrunk(float(np.average(levels[-count:], weights=sizes[-count:])), noise / count)
