"""Choosing the seasons and the drivers of some series, by trying which of them better the classical forecast."""

from dataclasses import replace

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.series.outlook import Outlook, Series, window_for
from noron.models.series.seasons import TINY, mean_of

_COMMON = 4, 7, 12, 24, 52
_LONGER = {7: 364, 24: 168, 48: 336, 96: 672}  # A year of days, and a week of hours or their parts.
_LONGEST, _PEAKS, _MOST_SERIES = 400, 2, 200
_CYCLES = 2.4  # Of a season, before it can be both learned and tried.
_MOST_ORIGINS, _MOST_CELLS, _STEPS = 600, 100_000, 4
_WARM_UP, _MOST_OTHERS = 20, 6  # For drivers.
_UNCOMMON = 3  # Standard errors by which a length must win if it was only picked from the data.
_GAIN = 0.97  # A longer season, or a driver, must bring the misses down to this share.


def find_seasons(series: Series, calendar: int | None) -> tuple[int, ...]:
    """Return the seasons' lengths, shortest first. That of the ``calendar`` is kept unless another is far better.

    It costs nothing where it is not there, since a season counts only as far as it stands clear of the noise.
    """
    series = replace(series, drivers=())
    best: tuple[int, ...] = (calendar,) if calendar and calendar > 1 else ()
    lengths = {*_peaks(series), *(best or _COMMON)}
    nested = {(length, _LONGER[length]) for length in lengths & _LONGER.keys()}
    for tried in sorted(nested | {(length,) for length in lengths} - {best}, key=lambda each: (each[-1], -len(each))):
        if _is_better(series, tried, best, _GAIN**5 if calendar in best and calendar not in tried else _GAIN):
            best = tried
    return best


def find_drivers(series: Series, seasons: tuple[int, ...], ahead: int) -> list[int]:
    """Return the places of the drivers that are known ahead, and of those others whose past betters the forecast."""
    known = [place for place, each in enumerate(series.drivers) if each.is_known]
    origins, steps = _origins(series, _WARM_UP, window_for(seasons, True)), min(ahead, 2)
    if len(known) == len(series.drivers) or not len(origins):
        return known
    used, others = [series.drivers[place] for place in known], list[int]()
    held = Outlook.of(replace(series, drivers=used), origins, steps, seasons)
    for place, driver in enumerate(series.drivers):
        # One that matters only by how far it is from its usual value is for the networks to learn.
        bent = replace(driver, values=np.abs(driver.values - mean_of(driver.values, axis=0)))
        for each in [] if driver.is_known or others[_MOST_OTHERS - 1 :] else [driver, bent]:
            tried = Outlook.of(replace(series, drivers=[*used, each]), origins, steps, seasons)
            if _wins(series, origins, tried, held, _GAIN, 2):
                used, others, held = [*used, each], [*others, place], tried
                break
    return known + others


def _is_better(series: Series, tried: tuple[int, ...], held: tuple[int, ...], share: float) -> bool:
    longest = max(tried + held)
    origins = _origins(series, 2 * longest, window_for([longest]))
    origins = origins[(series.lasts - series.firsts)[origins] >= _CYCLES * longest]
    if not len(origins):
        return False
    new, old = (Outlook.of(series, origins, _STEPS, seasons) for seasons in (tried, held))
    return _wins(series, origins, new, old, share, 1 if tried[0] in _COMMON else _UNCOMMON)


def _origins(series: Series, warm_up: int, window: int) -> Integers:
    """Draw some periods that have a value, and a past of at least ``warm_up`` periods."""
    places = np.arange(len(series.values))
    origins = places[(places - series.firsts >= warm_up - 1) & (places < series.lasts) & ~np.isnan(series.values)]
    return np.random.default_rng(0).permutation(origins)[: min(_MOST_ORIGINS, _MOST_CELLS // window)]


def _wins(series: Series, origins: Integers, new: Outlook, old: Outlook, share: float, errors: float) -> bool:
    """Say whether the new forecasts' misses are under a ``share`` of the old ones', by so many standard ``errors``."""
    truth, units = (
        series.around(series.values, origins, 1, 1 + new.miss.shape[1]),
        np.maximum(new.miss + old.miss, 1e-300),
    )
    ours, theirs = (mean_of(np.minimum(np.abs(truth - each.forecast) / units, 3)) for each in (new, old))
    return bool(ours.mean() + errors * (ours - theirs).std() / np.sqrt(len(origins)) < share * theirs.mean())


def _peaks(series: Series) -> list[int]:
    """Return the lags at which the series' changes, and their swings about a line, are most like themselves."""
    lasts = np.unique(series.lasts)
    lasts = lasts[:: 1 + len(lasts) // _MOST_SERIES]
    width = min(int((lasts - series.firsts[lasts]).max()) + 1, 10 * _LONGEST)
    windows = series.around(series.values, lasts, 1 - width, 1)
    windows /= np.maximum(mean_of(np.abs(windows)), 1e-300)[:, None]
    changes = np.diff(windows)
    swings = windows - mean_of(changes)[:, None] * np.arange(width)
    found = []
    for values in changes, swings:
        likeness = _autocorrelation(values)[: min(int(width / _CYCLES), _LONGEST) + 2]
        lags = np.arange(2, len(likeness) - 1)
        lags = lags[likeness[lags] > np.maximum(np.maximum(likeness[lags - 1], likeness[lags + 1]), 0.1)]
        found += lags[np.argsort(-likeness[lags])[:_PEAKS]].tolist()
    return found


def _autocorrelation(windows: Floats) -> Floats:
    centred = np.nan_to_num(windows - mean_of(windows)[:, None])
    products = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * centred.shape[1])) ** 2)
    return np.asarray((products / (products[:, :1] + TINY)).mean(axis=0))
