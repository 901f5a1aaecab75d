"""The classical forecast from any period of a series, and the signs by which a network may better it.

Each is worked out from a window that ends at its origin, so nothing later can reach it, apart from what is known ahead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.series.drivers import LAGS, Driver, effects, recent
from noron.models.series.seasons import TINY, Season, carried_forward, fading, mean_of
from noron.models.series.smoothing import Smoothed
from noron.networks.threads import check_abandoned

_CYCLES, _SHORTEST_WINDOW, _LONGEST_WINDOW, _FEWEST_CYCLES = 8, 40, 1000, 3
_WINDOW_FOR_DRIVERS = 150
_CELLS_AT_ONCE = 2**18
_TOO_FEW, _GUESSED_MISS = 2, 0.2  # Values that show no usual miss, and the share of their size that stands for one.
_NOISE_POWER = 0.75  # Between that of counts, a half, and that of a steady percentage, 1.
_LATEST = 6  # Periods that are each a sign.
_FARTHEST = 5.0  # Usual misses, towards which a sign flattens.


@dataclass(frozen=True)
class Series:
    """Series end to end, with a place for every period of the calendar and NaN for a gap.

    For each place, ``firsts`` and ``lasts`` have the first and last places of its series.
    """

    values: Floats
    firsts: Integers
    lasts: Integers
    drivers: Sequence[Driver] = ()

    def around(self, values: Floats, origins: Integers, start: int, stop: int) -> Floats:
        """Return a row for each origin, with the values from ``start`` periods after it to just before ``stop``."""
        places = origins[:, None] + np.arange(start, stop)
        is_own = (places >= self.firsts[origins, None]) & (places <= self.lasts[origins, None])
        return np.where(is_own, values.take(places, mode="clip"), np.nan)


@dataclass(frozen=True)
class Outlook:
    """Each array has a row for each origin and a column for each step.

    The classical forecast is the ``expected`` value plus the other columns' ``effects``. ``miss`` is how far off such
    a forecast tends to be. The ``signs`` have no units, so that all series can learn from one another.
    """

    expected: Floats
    miss: Floats
    effects: dict[str, Floats]
    signs: dict[str, Floats]

    @classmethod
    def of(cls, series: Series, origins: Integers, ahead: int, seasons: Sequence[int]) -> "Outlook":
        """``seasons`` has their lengths, shortest first."""
        width = window_for(seasons, bool(series.drivers))
        size = max(_CELLS_AT_ONCE // (width * (1 + len(series.drivers))), 1)
        parts = [_look(series, origins[at : at + size], ahead, seasons, width) for at in range(0, len(origins), size)]
        return cls(
            np.vstack([part.expected for part in parts]),
            np.vstack([part.miss for part in parts]),
            {name: np.vstack([part.effects[name] for part in parts]) for name in parts[0].effects},
            {name: np.vstack([part.signs[name] for part in parts]) for name in parts[0].signs},
        )

    @property
    def forecast(self) -> Floats:
        return sum(self.effects.values(), self.expected)


def window_for(seasons: Sequence[int], has_drivers: bool = False) -> int:
    """Return how many periods a forecast looks back."""
    longest = max(seasons, default=1)
    least = _WINDOW_FOR_DRIVERS if has_drivers else _SHORTEST_WINDOW
    return max(min(_CYCLES * longest, _LONGEST_WINDOW), _FEWEST_CYCLES * longest, least)


def _look(series: Series, origins: Integers, ahead: int, lengths: Sequence[int], width: int) -> Outlook:
    check_abandoned()
    windows, steps = series.around(series.values, origins, 1 - width, 1), np.arange(1, ahead + 1)
    units = np.nan_to_num(np.fmax.reduce(np.abs(windows), axis=1, keepdims=True))  # Or squares could overflow.
    windows /= np.where(units > 0, units, 1)
    drivers = [
        replace(each, values=series.around(each.values, origins, 1 - width - LAGS, 1 + ahead))
        for each in series.drivers
    ]
    added = effects(windows, drivers, min(lengths, default=1)) if drivers else {}
    adjusted: Floats = windows - sum(each[:, :width] for each in added.values())
    windows = adjusted
    seasons: list[Season] = []
    for length in lengths:
        seasons.append(Season.of(adjusted, length))
        adjusted = seasons[-1].removed(adjusted)

    def in_season(values: Floats) -> Floats:
        by_step = np.broadcast_to(values.reshape(len(origins), -1), (len(origins), ahead))
        return reduce(lambda values, season: season.restored(values), reversed(seasons), by_step)

    smoothed, length = Smoothed.of(adjusted, ahead), max(lengths, default=1)
    level = smoothed.blend
    expected, miss = in_season(level), _usual_miss(windows, smoothed, length, steps)
    for season in seasons:  # Where the season multiplies, a busy period also misses by more.
        miss = miss * season.factors[:, (steps - 1) % season.factors.shape[1]] ** _NOISE_POWER
    rivals = {"drift": smoothed.drift, "damped": smoothed.damped, **_levels(adjusted, max(min(lengths, default=1), 4))}
    rivals = {name: in_season(values) for name, values in rivals.items()}
    if seasons:
        earlier = width - length + (steps - 1) % length
        rivals |= {"seasonless": level, "season-1": windows[:, earlier], "season-2": windows[:, earlier - length]}
    signs: dict[str, Floats] = {
        name: _FARTHEST * np.tanh((each - expected) / miss / _FARTHEST) for name, each in rivals.items()
    }
    signs["unsteadiness"] = np.log(np.clip(miss / (np.abs(expected) + TINY), 1e-3, 3))
    signs["gain"] = smoothed.gain[:, None].repeat(ahead, axis=1)
    signs |= {f"driver-{lag}-{name}": values for (lag, name), values in recent(drivers, width).items()}
    return Outlook(
        expected * units,
        miss * units,
        {name: each[:, width:] * units for name, each in added.items()},
        {name: np.nan_to_num(each).astype(float).round(4) for name, each in signs.items()},
    )


def _usual_miss(windows: Floats, smoothed: Smoothed, season: int, steps: Integers) -> Floats:
    """Blend what smoothing's own misses would grow to by each step with the recent changes over a whole season."""
    changes = np.abs(windows[:, season:] - windows[:, :-season])
    change = mean_of(changes, fading(changes.shape[1], 1 - 1 / (4 * max(season, 4))))[:, None]
    grown = smoothed.miss[:, None] * np.sqrt(1 + (steps - 1) * smoothed.gain[:, None] ** 2)
    counts = (~np.isnan(windows)).sum(axis=1, keepdims=True)
    least = np.where(counts <= _TOO_FEW, _GUESSED_MISS * np.sqrt(steps) / np.maximum(counts, 1), 1e-9)
    return np.asarray(np.maximum((2 * grown + change * np.sqrt(np.maximum(steps / season, 1))) / 3, least))


def _levels(adjusted: Floats, span: int) -> dict[str, Floats]:
    """Return the latest values, and the means of the last few stretches of ``span`` periods and of the whole window."""
    filled = carried_forward(adjusted)
    filled = np.where(np.isnan(filled), (mean := mean_of(adjusted))[:, None], filled)
    latest = {f"latest-{back}": filled[:, -back] for back in range(1, _LATEST + 1)}
    stretches = {f"stretch-{back}": filled[:, -back * span :][:, :span].mean(axis=1) for back in (1, 2, 3)}
    return latest | stretches | {"mean": mean}
