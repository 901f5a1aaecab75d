"""What other columns add to a quantity: a regression on their recent values, fitted afresh within each window.

It is fitted to the changes from period to period, less their seasonal means, so that two columns which merely share a
trend or a season are not taken to drive one another.
"""

from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats
from noron.models.series.seasons import TINY, carried_forward, mean_of

_DELAYS = (0,), (1,), (2,), (3,), (4,), (5, 6), (7, 8, 9, 10, 11)  # An effect that lingers gets fewer terms.
LAGS = _DELAYS[-1][-1]
_CYCLES, _FEWEST_SPARE = 4, 5
_RECENT = 1, 2, 3
_RIDGE = 0.02
_CLEAR_AT_ONCE, _CLEAR_LATER = 1.0, 2.2  # Standard errors. Of many delayed effects, some would pass by chance.


@dataclass(frozen=True)
class Driver:
    """A column with a value for each period. Several that are parts of one, as a category's flags are, share a name."""

    name: str
    values: Floats
    is_known: bool  # Whether its values are known ahead.


def effects(windows: Floats, drivers: list[Driver], season: int) -> dict[str, Floats]:
    """Return what each column adds, in the windows and then in the steps ahead.

    Here a driver's values have a row for each window, from ``LAGS`` periods before it to the last step.
    """
    width, terms, owners, clear = windows.shape[1], [], [], []
    for driver in drivers:
        values = _completed(driver, LAGS + width)
        for lags in _DELAYS[not driver.is_known :]:
            terms.append(np.mean([values[:, LAGS - lag : values.shape[1] - lag] for lag in lags], axis=0))
            owners.append(driver.name)
            clear.append(_CLEAR_LATER if lags[0] else _CLEAR_AT_ONCE)
    design, changes = np.stack(terms, axis=1), np.diff(windows)
    both = np.concatenate([changes[:, None], np.diff(design[..., :width]) + 0 * changes[:, None]], axis=1)
    counts = (~np.isnan(changes)).sum(axis=1)
    is_long = counts >= _CYCLES * season  # Otherwise the seasonal means would take most of the evidence.
    both = np.where(is_long[:, None, None], _surprises(both, season), _surprises(both, 1))
    slopes = _slopes(both[:, 1:], both[:, 0], counts - np.where(is_long, season, 1), np.array(clear))
    parts = design * slopes[..., None]
    return {name: parts[:, np.equal(owners, name)].sum(axis=1) for name in dict.fromkeys(owners)}


def recent(drivers: list[Driver], width: int) -> dict[tuple[int, str], Floats]:
    """Return each column's values shortly before each step, in standard deviations, by their lag and its name.

    From these a network can learn an effect that is not a straight line. Of a category, they are its first flag's.
    """
    found, past = dict[tuple[int, str], Floats](), LAGS + width
    for driver in drivers:
        values = _completed(driver, past)
        spread = np.sqrt(mean_of(np.where(np.isnan(driver.values), np.nan, values)[:, :past] ** 2))[:, None]
        for lag in _RECENT:
            found.setdefault((lag, driver.name), (values[:, past - lag : -lag] / (spread + 1e-9)).clip(-5, 5))
    return found


def _completed(driver: Driver, past: int) -> Floats:
    """Centre the values. One that is not known at the window's end fades from the last towards the mean."""
    sizes = mean_of(np.abs(driver.values[:, :past]))[:, None]
    values = driver.values / np.where(sizes > 0, sizes, 1)
    values -= mean_of(values[:, :past])[:, None]
    before, after = np.nan_to_num(carried_forward(values[:, :past])), values[:, past:]
    memory = (before[:, 1:] * before[:, :-1]).sum(axis=1) / ((before[:, :-1] ** 2).sum(axis=1) + TINY)
    guesses = before[:, -1:] * memory.clip(0, 1)[:, None] ** np.arange(1, after.shape[1] + 1)
    return np.hstack([before, np.where(np.isnan(after) | (not driver.is_known), guesses, after)])


def _surprises(changes: Floats, season: int) -> Floats:
    """Take from each change the mean of those at its place in the season. One that is not known becomes 0."""
    padded = np.pad(changes, ((0, 0), (0, 0), (-changes.shape[2] % season, 0)), constant_values=np.nan)
    cycles = padded.reshape(*changes.shape[:2], -1, season)
    apart = np.nan_to_num(cycles - mean_of(cycles, axis=2)[:, :, None])
    return np.asarray(apart.reshape(padded.shape)[..., -changes.shape[2] :])


def _slopes(design: Floats, wanted: Floats, freedom: Floats, clear: Floats) -> Floats:
    """Fit all the terms, and then again with each penalised by how little it stood ``clear`` of its error."""
    sizes = np.linalg.norm(design, axis=2)
    sizes[sizes < 1e-9] = np.inf
    design = design / sizes[..., None]
    gram, together, each = design @ design.mT, np.matvec(design, wanted), np.eye(design.shape[1])
    inverse = np.linalg.inv(gram + _RIDGE * each)
    slopes, spare = np.matvec(inverse, together), freedom - np.isfinite(sizes).sum(axis=1)
    noise = ((wanted - np.vecmat(slopes, design)) ** 2).sum(axis=1) / np.maximum(spare, 1)
    chance = clear**2 * noise[:, None] * np.diagonal(inverse, axis1=1, axis2=2)
    kept = np.clip(1 - chance / (slopes**2 + 1e-300), 1e-9, 1 - 1e-4)
    slopes = np.linalg.solve(gram + each * (1 / kept - 1)[:, None], together[..., None])[..., 0]
    return np.asarray(slopes / sizes * (spare >= _FEWEST_SPARE)[:, None])
