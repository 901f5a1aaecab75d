"""Classical decomposition of many windows at once: what each period of a season adds, or multiplies by.

A window is a row of a matrix. It ends at the period from which a forecast is made, and is NaN where nothing is known.
"""

from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats

TINY = 1e-12
_MEMORY = 0.8  # What a cycle weighs, beside the one after it.
_LEAST_FACTOR = 0.05  # Dividing by less would magnify a quiet period's noise.


def mean_of(values: Floats, weights: Floats | float = 1.0, axis: int = 1) -> Floats:
    """Return the weighted mean of what is not NaN, or 0 if all is."""
    known = ~np.isnan(values)
    total = (np.where(known, values, 0) * weights).sum(axis=axis)
    return np.asarray(total / np.maximum((known * weights).sum(axis=axis), TINY))


def fading(count: int, memory: float) -> Floats:
    """Return weights that end at 1, each ``memory`` times the next."""
    return memory ** np.arange(count, dtype=float)[::-1]


def carried_forward(windows: Floats) -> Floats:
    """Fill each gap with the value before it."""
    latest = np.maximum.accumulate(np.where(np.isnan(windows), 0, np.arange(windows.shape[1])), axis=1)
    return np.take_along_axis(windows, latest, axis=1)


@dataclass(frozen=True)
class Season:
    """A value is its adjusted self times one of the ``factors``, plus one of the ``terms``.

    Both begin with the period after the window. ``strength`` is the share of the pattern that is more than chance.
    """

    factors: Floats
    terms: Floats
    strength: Floats

    @classmethod
    def of(cls, windows: Floats, length: int) -> "Season":
        """The season multiplies as far as that fits better than adding, which it can only where all is positive."""
        trend = _moving_average(windows, length)
        terms, added = _pattern(windows - trend, length)
        is_positive = np.asarray(~((windows < 0) | (trend <= 0)).any(axis=1))
        shares, multiplied = _pattern(windows / np.where(is_positive[:, None], trend, np.nan) - 1, length)
        is_positive &= shares.min(axis=1) > _LEAST_FACTOR - 1
        places = np.arange(-windows.shape[1], 0) % length
        misses = [mean_of(np.abs(windows - trend - fit)) for fit in (terms[:, places], trend * shares[:, places])]
        evidence = np.log((misses[0] + TINY) / (misses[1] + TINY)) * (~np.isnan(windows)).sum(axis=1)
        share = is_positive * (1 + np.tanh(evidence / 4 + 0.5)) / 2
        strength = share * multiplied + (1 - share) * added
        return cls(1 + shares * share[:, None], terms * (1 - share[:, None]), strength)

    def removed(self, windows: Floats) -> Floats:
        places = np.arange(-windows.shape[1], 0) % self.terms.shape[1]
        return (windows - self.terms[:, places]) / self.factors[:, places]

    def restored(self, forecasts: Floats) -> Floats:
        places = np.arange(forecasts.shape[1]) % self.terms.shape[1]
        return forecasts * self.factors[:, places] + self.terms[:, places]


def _moving_average(windows: Floats, length: int) -> Floats:
    """Average a whole season around each period. Near the ends, where there is none, go on at the overall slope."""
    filled, width = carried_forward(windows), windows.shape[1]
    sums = np.pad(np.nancumsum(filled, axis=1), ((0, 0), (1, 0)))
    means = (sums[:, length:] - sums[:, :-length]) / length
    if length % 2 == 0:
        means = (means[:, 1:] + means[:, :-1]) / 2
    half, last = length // 2, means.shape[1] - 1
    first = np.minimum(np.isnan(filled).sum(axis=1, keepdims=True), last)
    slope = (means[:, -1:] - np.take_along_axis(means, first, axis=1)) / np.maximum(last - first, length / 2)
    places = np.arange(width) - half
    nearest = np.clip(places, first, last)
    return np.asarray(np.take_along_axis(means, nearest, axis=1) + slope * (places - nearest))


def _pattern(swings: Floats, length: int) -> tuple[Floats, Floats]:
    """Return each period's mean swing, kept as far as it stands clear of the noise (James and Stein), and how far."""
    cycles = np.pad(swings, ((0, 0), (-swings.shape[1] % length, 0)), constant_values=np.nan)
    cycles = cycles.reshape(len(swings), -1, length)
    weights = ~np.isnan(cycles) * fading(cycles.shape[1], _MEMORY)[:, None]
    totals = weights.sum(axis=1)
    weights /= np.maximum(totals, TINY)[:, None]
    cycles = np.nan_to_num(cycles)
    means, sampling = (cycles * weights).sum(axis=1), (weights**2).sum(axis=1)
    freedom = ((1 - sampling) * (totals > 0)).sum(axis=1)
    noise = ((cycles - means[:, None]) ** 2 * weights).sum(axis=(1, 2)) / np.maximum(freedom, TINY)
    means -= means.mean(axis=1, keepdims=True)
    chance = noise * sampling.mean(axis=1)
    strength = np.clip(1 - chance / (means.var(axis=1, ddof=1) + TINY), 0, 1) * (freedom > length / 8)
    return means * strength[:, None], strength
