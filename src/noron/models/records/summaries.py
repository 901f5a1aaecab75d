"""Many rows for each key, summed up as they stood after each period.

A *measure* is a column, perhaps only in the rows with some label: "Mark where Subject is Maths". It is first reduced
to one value for each key and period, and a *statistic* then runs over the key's periods so far. Nothing looks ahead.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.messages import Message
from noron.models.records.period_cells import Measure, PeriodCells
from noron.tables import Column, Kind
from noron.tables.inference.dates import moments_of

KEY, PERIOD, ROW = "noron key", "noron period", "noron row"
_DIGITS = 12
_SMOOTHING = 0.4  # The weight of the latest period.

Statistic = Literal[
    "now", "last", "second", "third", "change", "mean", "total", "least", "most", "smoothed", "spread",
    "periods", "gap", "since",
]  # fmt: skip


class Derived(msgspec.Struct, frozen=True):
    """A column of the finished table. If noron made its name up, ``words`` says that in any language."""

    name: str
    measure: Measure
    statistic: Statistic
    kind: Kind = "number"
    words: Message | None = None

    @classmethod
    def called(cls, words: Message, measure: Measure, statistic: Statistic, kind: Kind = "number") -> "Derived":
        return cls(str(words), measure, statistic, kind, words)

    @property
    def sources(self) -> list[str]:
        return [*filter(None, self.measure[:2])]

    @property
    def is_words(self) -> bool:
        return self.kind not in ("number", "date")


def summarise(
    columns: Mapping[str, Column], keys: pl.Series, periods: pl.Series, derived: Sequence[Derived]
) -> pl.DataFrame:
    """Return the ``derived`` columns for each ``KEY`` and ``PERIOD``, in that order, with its first ``ROW``.

    Rows that lack a key or a period are dropped.
    """
    cells = PeriodCells(keys, periods, columns, [each.measure for each in derived])
    past, voted = _Past(cells.keys), {each.measure for each in derived if each.statistic == "now"}
    made = [pl.Series(KEY, cells.keys), cells.periods.alias(PERIOD), pl.Series(ROW, cells.first_rows)]
    for measure, own in groupby(derived, lambda each: each.measure):
        running = _Running(cells, past, measure)
        for each in own:
            if each.is_words and measure.column:
                running.now = cells.word_rows(measure.column, commonest=measure in voted)
            values = pl.Series(each.name, getattr(running, each.statistic), nan_to_null=True)
            if each.is_words and measure.column:  # They go on as the user wrote them, not as the keys that match.
                values = columns[measure.column].cells.gather(values.cast(pl.UInt32)).alias(each.name)
            made.append(values)
    return pl.DataFrame(made)


def as_cells(values: pl.Series, kind: Kind) -> pl.Series:
    """Return a derived column as a table would hold it."""
    if kind != "date":  # Rounding errors would make equal values differ, by the order of the rows.
        return values.round_sig_figs(_DIGITS) if kind == "number" and values.dtype == pl.Float64 else values
    moments = moments_of(values, to_the="second")
    return moments.dt.date() if (values == values.floor()).all() else moments


class _Past:
    """Looks back over each key's periods, which stand together in order. A result never depends on another key."""

    def __init__(self, keys: Integers) -> None:
        self._rows = np.arange(len(keys))
        self.places = self._rows - np.maximum.accumulate(np.where(np.diff(keys, prepend=-1), self._rows, 0))
        self._reaches = [
            (2**power, self.places[2**power :] >= 2**power)
            for power in range(int(self.places.max(initial=0)).bit_length())
        ]

    def before(self, values: Floats, periods: int = 1) -> Floats:
        return np.where(self.places >= periods, np.roll(values, periods), np.nan)

    def latest(self, values: Floats) -> Floats:
        """Return the last value that is not NaN."""
        known = np.where(np.isnan(values) & (self.places > 0), 0, self._rows)
        return values[np.maximum.accumulate(known)]

    def scan(self, values: Floats, combine: np.ufunc = np.add) -> Floats:
        """Accumulate over each key's periods, reaching twice as far back at each pass (Hillis and Steele, 1986)."""
        values = values.astype(float)
        for reach, is_within in self._reaches:
            combine(values[reach:], values[:-reach].copy(), out=values[reach:], where=is_within)
        return values

    def decayed(self, values: Floats, decays: Floats) -> Floats:
        """Accumulate, multiplying what came before by each period's decay."""
        values, decays = values.astype(float), decays.copy()
        for reach, is_within in self._reaches:
            values[reach:] += np.where(is_within, decays[reach:] * values[:-reach], 0)
            decays[reach:] *= np.where(is_within, decays[:-reach], 1)
        return values


@dataclass
class _Running:
    """One measure's statistics, each under its name. NaN is a blank."""

    cells: PeriodCells
    past: _Past
    measure: Measure

    @cached_property
    def now(self) -> Floats:
        return _ratio(self.cells.tally(self.measure, "sum"), self.cells.tally(self.measure, "count"))

    @cached_property
    def last(self) -> Floats:
        return self.past.latest(self.now)

    @property
    def second(self) -> Floats:
        return self.past.before(self.last)

    @property
    def third(self) -> Floats:
        return self.past.before(self.last, 2)

    @property
    def change(self) -> Floats:
        change = self.now - self.second
        return np.where(np.abs(change) < np.abs(self.now) / 10**_DIGITS, 0, change)

    @cached_property
    def total(self) -> Floats:
        return self.past.scan(self.cells.tally(self.measure, "sum"))

    @property
    def mean(self) -> Floats:
        return _ratio(self.total, self.past.scan(self.cells.tally(self.measure, "count")))

    @property
    def least(self) -> Floats:
        return self.past.scan(self.cells.extreme(self.measure.column or "", np.fmin), np.fmin)

    @property
    def most(self) -> Floats:
        return self.past.scan(self.cells.extreme(self.measure.column or "", np.fmax), np.fmax)

    @property
    def smoothed(self) -> Floats:
        is_known = ~np.isnan(self.now)
        decays = 1 - _SMOOTHING * is_known
        return _ratio(self.past.decayed(np.nan_to_num(self.now), decays), self.past.decayed(is_known * 1.0, decays))

    @property
    def spread(self) -> Floats:
        known, values = self.past.scan(1.0 - np.isnan(self.now)), np.nan_to_num(self.now)
        variance = _ratio(self.past.scan(values**2), known) - _ratio(self.past.scan(values), known) ** 2
        return np.where(known > 1, np.sqrt(variance.clip(0)).round(6), np.nan)

    @property
    def periods(self) -> Floats:
        return self.past.places + 1.0

    @property
    def since(self) -> Floats:
        """The period itself, since whoever reads this knows the time to take it from."""
        return self.cells.periods.to_numpy()

    @property
    def gap(self) -> Floats:
        return self.since - self.past.before(self.since)


def _ratio(totals: Floats, counts: Floats) -> Floats:
    return np.divide(totals, counts, out=np.full(len(totals), np.nan), where=counts > 0)  # type: ignore[no-any-return]
