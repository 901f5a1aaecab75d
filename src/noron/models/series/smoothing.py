"""Exponential smoothing of many windows at once, with every setting of a small grid.

No setting is chosen. Their forecasts are averaged by how well each foretold the window, one period at a time.
"""

from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats
from noron.models.series.seasons import TINY, mean_of

_GAINS = np.array([0.03, 0.1, 0.2, 0.35, 0.55, 0.8, 1.0], np.float32)
_TRENDS = np.array([(0.03, 0.98), (0.1, 0.95), (0.3, 0.85)], np.float32)
"""The slope's gain, as a share of the level's, and what is left of the slope after a period."""
_TEMPER = 0.7
_SHARES, _TILT = np.array([0.2, 0.45, 0.35]), 8
"""Of the level, the drift and the damped trend. One that fits worse than another loses some of its share."""


@dataclass(frozen=True)
class Smoothed:
    """For each window and step: the ``blend`` of a level forecast, one with a steady ``drift`` and a ``damped`` one.

    ``gain`` is the share of a surprise that lasts, and ``miss`` the usual size of one.
    """

    blend: Floats
    drift: Floats
    damped: Floats
    gain: Floats
    miss: Floats

    @classmethod
    def of(cls, windows: Floats, ahead: int) -> "Smoothed":
        steps, slope = np.arange(1, ahead + 1), _slope(windows)
        centres = mean_of(windows)[:, None]  # Taken out first, since the recursion is in single precision.
        windows = windows - centres
        gains, none = _GAINS[:, None], np.zeros((len(_GAINS), 1), np.float32)
        levels, _, weights, misses = _filter(windows, 0 * slope, gains, none, none)
        level, gain = (weights * levels).sum(axis=0)[:, None], (weights * gains).sum(axis=0)
        fits = [(weights * misses).sum(axis=0)]
        levels, _, weights, misses = _filter(windows, slope, gains, none, none + 1)
        drift = (weights * levels).sum(axis=0)[:, None] + slope[:, None] * steps
        fits.append((weights * misses).sum(axis=0))
        shares, dampings = np.tile(_TRENDS, (len(_GAINS), 1)).T[:, :, None]
        gains = gains.repeat(len(_TRENDS), axis=0)
        levels, slopes, weights, misses = _filter(windows, slope, gains, gains * shares, dampings)
        damped = (weights * levels).sum(axis=0)[:, None] + (weights * slopes).T @ np.cumsum(dampings**steps, axis=1)
        fits.append((weights * misses).sum(axis=0))
        parts = (_SHARES[:, None] * (np.min(fits, axis=0) / fits) ** _TILT)[..., None]
        blend = (parts[0] * level + parts[1] * drift + parts[2] * damped) / parts.sum(axis=0)
        return cls(centres + blend, centres + drift, centres + damped, gain, fits[-1])


def _slope(windows: Floats) -> Floats:
    """Return the slope of each window's least-squares line."""
    times = np.where(np.isnan(windows), np.nan, np.arange(windows.shape[1], dtype=float))
    times -= mean_of(times)[:, None]
    return mean_of(times * windows) / np.maximum(mean_of(times**2), TINY)


def _filter(
    windows: Floats, slope: Floats, gains: Floats, slope_gains: Floats, dampings: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Run Holt's damped recursion. Return the last level and slope, the weight and the mean miss, a row a setting."""
    known = np.ascontiguousarray(~np.isnan(windows).T, np.float32)
    values, seen = np.ascontiguousarray(np.nan_to_num(windows).T, np.float32), known.cumsum(axis=0)
    levels, slopes, misses = np.zeros((3, len(gains), len(windows)), np.float32)
    for value, is_known, count in zip(values, known, seen, strict=True):
        slopes *= dampings
        levels += slopes
        errors = (value - levels) * is_known
        levels += errors * np.maximum(gains, 1 / np.maximum(count, 1))  # At first, the level is the mean so far.
        errors *= count > 1
        slopes += errors * slope_gains + (slope * is_known * (count == 1)).astype(np.float32)
        misses += np.abs(errors)
    misses = misses / np.maximum(seen[-1] - 1, 1) + TINY
    weights = (misses.min(axis=0) / misses) ** (_TEMPER * seen[-1])  # Laplace's likelihood, tempered.
    return levels, slopes, weights / weights.sum(axis=0), misses
