"""Which rows a model misses by more: a few columns each multiply the size of the miss by a smooth factor.

The factors are boosted one at a time under Laplace's likelihood. Each must predict the misses of rows that it was not
fitted to, by a clear margin, so where the noise is even there are none.
"""

from dataclasses import dataclass

import msgspec
import numpy as np

from noron.arrays import Flags, Floats, Integers
from noron.models.columns.inputs import Cycle, Input

_FOLDS, _FEWEST_ROWS = 5, 60
_MOST_STEPS, _CANDIDATES, _ROWS_SCREENED = 8, 6, 4000
_BANDWIDTHS = np.array([0.02, 0.05, 0.12, 0.3])  # As shares of the rows.
_PRIOR_ROWS, _SMOOTH_PRIOR_ROWS = 15.0, 1.0  # Imagined rows with the usual miss, added to every estimate.
_LARGEST_MISS = 8.0  # Times the usual one. A wild row should not widen its neighbours' intervals.
_STANDARD_ERRORS = 2.0


class NoiseFactor(msgspec.Struct, frozen=True):
    """The ``logs`` of how many times as large a miss is, for each row of one input's embedding table."""

    column: str
    cycle: Cycle | None
    logs: list[float]
    view: int = 0

    def place(self, inputs: list[Input]) -> int:
        return [(each.name, each.cycle, each.view) for each in inputs].index((self.column, self.cycle, self.view))


@dataclass(frozen=True)
class Covariates:
    """Held-out rows' ``positions`` in the embeddings of the ``inputs``. Rows are alike within ``groups``."""

    inputs: list[Input]
    positions: Floats
    groups: Integers

    def only(self, rows: Integers | Flags | slice) -> "Covariates":
        return Covariates(self.inputs, self.positions[rows], self.groups[rows])


def fit_noise(rows: Covariates, sizes: Floats) -> tuple[tuple[NoiseFactor, ...], Floats]:
    """Return the factors that the misses' ``sizes`` bear out, and each row's scale as the other folds would have it."""
    groups, logs = np.unique(rows.groups, return_inverse=True)[1], np.zeros(len(sizes))
    if len(sizes) < _FEWEST_ROWS or not sizes.any():
        return (), np.exp(logs)
    folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % _FOLDS

    def smooth(place: int, ratios: Floats, some: slice = slice(None)) -> "_Step":
        return _Step.of(rows.inputs[place], rows.positions[some, place], folds[some], ratios[some])

    ratios, some = _ratios(sizes), slice(None, None, 1 + len(sizes) // _ROWS_SCREENED)
    places = list(range(len(rows.inputs)))
    if len(places) > _CANDIDATES:
        places = sorted(places, key=lambda place: -smooth(place, ratios, some).gain)[:_CANDIDATES]
    tables: dict[int, Floats] = {}
    for _ in range(_MOST_STEPS if places else 0):
        place, step = max(((place, smooth(place, ratios)) for place in places), key=lambda pair: pair[1].gain)
        change = step.by_fold[folds, step.levels]
        gains = np.bincount(groups, ratios * (1 - np.exp(-change)) - change)
        if gains.sum() <= _STANDARD_ERRORS * gains.std() * np.sqrt(len(gains)):
            break
        tables[place] = tables.get(place, 0) + step.table
        logs += change
        ratios = _ratios(sizes / np.exp(logs))
    factors = tuple(_factor(rows.inputs[place], rows.positions[:, place], table) for place, table in tables.items())
    return factors, np.exp(logs)


def _ratios(sizes: Floats) -> Floats:
    capped = np.minimum(sizes / sizes.mean(), _LARGEST_MISS)
    return capped / capped.mean()  # type: ignore[no-any-return]


@dataclass(frozen=True)
class _Step:
    """A log factor for each row of an embedding: from all the rows, and ``by_fold`` from all but each fold's."""

    levels: Integers
    table: Floats
    by_fold: Floats
    gain: float

    @classmethod
    def of(cls, source: Input, positions: Floats, folds: Integers, ratios: Floats) -> "_Step":
        levels, size = np.rint(positions).astype(np.intp), source.rows
        counts, sums = (
            np.bincount(folds * size + levels, weights, _FOLDS * size).reshape(_FOLDS, size)
            for weights in (None, ratios)
        )
        kernels = _kernels(counts.sum(axis=0)) if source.is_continuous else None

        def pooled(totals: Floats | Integers) -> Floats:
            others = totals.sum(axis=0) - np.vstack([totals, np.zeros(size)])
            return np.asarray(others[None] + _PRIOR_ROWS if kernels is None else others @ kernels + _SMOOTH_PRIOR_ROWS)

        tables = np.log(pooled(sums) / pooled(counts))
        gains = (sums * (1 - np.exp(-tables[:, :-1])) - counts * tables[:, :-1]).sum(axis=(1, 2))
        best = int(gains.argmax())
        return cls(levels, tables[best, -1], tables[best, :-1], float(gains[best]))


def _kernels(counts: Floats) -> Floats:
    """For each bandwidth, weigh a number's knots by how near in rank they are. Blanks, which come last, stand alone."""
    ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
    ranks[-1] = 3
    weights: Floats = np.exp(-0.5 * np.minimum(((ranks[:, None] - ranks) / _BANDWIDTHS[:, None, None]) ** 2, 100))
    return weights


def _factor(source: Input, positions: Floats, table: Floats) -> NoiseFactor:
    """A blank or unseen value that no row had could stand for any other, so it gets their root mean square."""
    counts, blank = np.bincount(np.rint(positions).astype(np.intp), minlength=source.rows), source.blank
    table[blank:][counts[blank:] == 0] = np.log(np.average(np.exp(2 * table), weights=counts)) / 2
    return NoiseFactor(source.name, source.cycle, table.round(3).tolist(), source.view)
