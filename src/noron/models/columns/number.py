"""A number or a date as an input: a piecewise-linear embedding, with knots at its quantiles."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Flags, Floats, Integers
from noron.messages import Message
from noron.models.columns.inputs import Cycle, Input
from noron.models.columns.knots import lead, places_along, quantiles, quartile_cuts, usual_range
from noron.models.privacy import Ends, blurred
from noron.networks.network import Basis
from noron.tables import Column, ColumnStyle, Table
from noron.tables.inference.per_cent import Scale, on_scale, scale_of

_FEWEST_BINS, _MOST_BINS = 16, 128
_ROWS_FOR_QUANTILES = 200_000
_REACH = 4  # In widths of the range. Much further, and float32 would blur the positions just beyond it.

_FEW_KNOTS = 4  # A number with no more is explained value by value, and not in ranges.
_SOFT_LIMIT = 3.0  # Standard deviations, at which a number's line has flattened.
_REGULAR = 6  # Usual steps, within which the last three periods of a time must lie.

CYCLE_DAYS: dict[Cycle, float] = {"day": 1.0, "week": 7.0, "year": 365.2425}
_FEWEST_FOR_CYCLES = 50

_PLAIN_NUMBER = r"^ *[-+]?[0-9]*\.?[0-9]*([eE][-+]?[0-9]{1,2})? *$"
_PLAIN_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9.]+)?)?$"


class NumberInput(Input, msgspec.Struct, frozen=True, tag="number"):
    """A number lies between two ``knots``, which are quantiles. Beyond the ends it counts as the nearer end.

    A knot that is not a value of several people is a round figure, and the ends are rounded outwards.
    ``shares`` says how many of the training values were nearest to each knot. A date is a number of days since 1970,
    and gives further inputs of the same name, each of which sees only its place in one ``cycle``.
    """

    name: str
    style: ColumnStyle
    knots: list[float]
    shares: list[float]
    mean: float
    spread: float
    missing_share: float
    cycle: Cycle | None = None
    reach: float = 0.0  # How far beyond each end its embedding table goes on, for a linear model to carry its line.
    bends: list[float] = []  # If any, the few of its knots that have rows in its embedding table.
    is_plain: bool = False  # Whether training had it typed, or written as a database would write it.

    is_continuous = True
    blank_cell = math.nan

    @classmethod
    def takes(cls, column: Column) -> bool:
        return column.kind in ("number", "date")

    @classmethod
    def of(cls, column: Column, people: Integers, most_states: int = 0) -> Self:
        values = column.values
        known, people = values.drop_nulls().to_numpy(), people[values.is_not_null().to_numpy()]
        ends, sample = Ends(known, people), known
        if len(known) > _ROWS_FOR_QUANTILES:
            drawn = np.random.default_rng(0).choice(len(known), _ROWS_FOR_QUANTILES)
            sample, people = known[drawn], people[drawn]
        order = np.argsort(sample)
        distinct, counts = np.unique(sample, return_counts=True)
        knots = quantiles(distinct, counts, int(np.clip(math.sqrt(len(values)), _FEWEST_BINS, _MOST_BINS)))
        gaps = np.diff(knots / 4, prepend=-np.inf, append=np.inf)  # Rounding by less would hide little, for no gain.
        inside = (ends.inner[0] <= knots) & (knots <= ends.inner[1])
        knots = blurred(knots[inside], sample[order], people[order], np.minimum(gaps[:-1], gaps[1:])[inside])
        knots = np.unique([ends.low, *knots[(ends.low < knots) & (knots < ends.high)], ends.high]).tolist()
        nearest = np.rint(places_along(distinct, knots)).astype(int)
        nearest[[0, -1]] = 0, len(knots) - 1  # However far the ends were rounded, they stand for the extremes.
        shares = np.bincount(nearest, counts, len(knots)) / len(sample)
        mean, spread = mean_and_spread(ends.tamed(known))
        blanks = values.null_count() / len(values)
        reach = _REACH * (knots[-1] - knots[0]) if len(knots) > 2 and max(map(abs, knots)) < 1e300 else 0.0
        return cls(
            column.name,
            column.style,
            knots,
            shares.tolist(),
            mean,
            spread,
            blanks,
            reach=reach,
            is_plain=_is_plain(column),
        )

    @property
    def grid(self) -> Floats:
        return np.array(self.knots)

    @property
    def range_edges(self) -> list[float]:
        is_few = len(self.knots) <= _FEW_KNOTS
        return [] if is_few else quartile_cuts(self.mean, self.spread, self.knots[0], self.knots[-1])

    @property
    def table_knots(self) -> list[float]:
        if self.bends:
            return self.bends
        return [self.knots[0] - self.reach, *self.knots, self.knots[-1] + self.reach] if self.reach else self.knots

    @property
    def scale(self) -> Scale | None:
        return scale_of(self.style, max(-self.knots[0], self.knots[-1]))

    @property
    def oddity(self) -> Message:
        return Message("cells.outside", low=self.show(self.knots[0]), high=self.show(self.knots[-1]))

    def is_blank(self, cells: Floats) -> Flags:
        return np.isnan(cells)

    def read(self, column: Column) -> Floats:
        return column.values.to_numpy()

    def positions(self, cells: Floats) -> Floats:
        return places_along(_in_cycle(cells, self.cycle), self.table_knots)

    @property
    def ruler(self) -> list[float]:
        return self.table_knots

    def measures(self, cells: Floats) -> Floats:
        return _in_cycle(cells, self.cycle) if self.ruler else self.positions(cells)

    def spelled_out(self, cells: Floats) -> list[Any]:
        """The value in standard deviations, with a blank as the mean; and a flag for blanks if training had any."""
        standard = np.nan_to_num(np.clip((_in_cycle(cells, self.cycle) - self.mean) / (self.spread or 1.0), -1e6, 1e6))
        return [standard, np.isnan(cells)] if self.had_blanks else [standard]

    def show(self, value: float) -> str:
        return str(np.datetime64(math.floor(value), "D")) if self.style.kind == "date" else f"{value:.10g}"

    @property
    def blanks(self) -> float:
        return self.missing_share

    @property
    def typical_cell(self) -> float:
        """The median."""
        return self.knots[int(np.searchsorted(np.cumsum(self.shares), sum(self.shares) / 2))]

    def with_blanks(self) -> Input:
        return msgspec.structs.replace(self, missing_share=0.5)

    def rescaled(self, column: Column) -> Column:
        return on_scale(column, self.scale)

    def further_inputs(self, table: Table, rows: pl.Series, people: Integers) -> Iterator[Input]:
        """Yield a date's time of day, weekday and time of year, as far as the marked ``rows`` go round them."""
        column = table.column(self.name).filter(rows) if self.style.kind == "date" else None
        if column is None or column.values.count() < _FEWEST_FOR_CYCLES:
            return
        for cycle, length in CYCLE_DAYS.items():
            places = pl.Series(_in_cycle(column.values.to_numpy(), cycle), nan_to_null=True)
            if self.knots[-1] - self.knots[0] > 1.2 * length and places.drop_nulls().n_unique() > 1:
                known = replace(column, values=places).filter(places.is_not_null())
                yield msgspec.structs.replace(self.of(known, people[places.is_not_null().to_numpy()]), cycle=cycle)

    def as_time(self, table: Table, rows: pl.Series) -> Input:
        """End its embedding at the last period, where its trend takes over, unless that is one person's far date."""
        if len(self.knots) < 3:
            return self
        periods = table.column(self.name).values.filter(rows).drop_nulls().unique().sort().to_numpy()
        is_regular = len(periods) > 2 and periods[-1] - periods[-3] <= _REGULAR * np.median(np.diff(periods))
        end = float(periods[-1]) if is_regular and periods[-1] > self.knots[-2] else self.knots[-1]
        return msgspec.structs.replace(self, knots=[*self.knots[:-1], end], reach=0.0)

    def thinned(self, bends: list[int]) -> Input:
        return msgspec.structs.replace(self, bends=np.unique(self.grid[[0, *bends, -1]]).tolist(), reach=0.0)

    @property
    def unthinned(self) -> Input:
        return msgspec.structs.replace(self, bends=[]) if self.bends else self

    def basis(self, steps: float, spikes: float) -> Basis | None:
        shares, grid = np.array(self.shares), np.array(self.bends or self.knots)
        if self.bends:
            shares = np.bincount(np.rint(places_along(self.grid, self.bends)).astype(int), shares, len(grid))
        line = (grid - self.mean) / (self.spread or 1.0)
        onwards = np.cumsum(shares[::-1])[::-1]
        if len(line) <= 2:
            return Basis(line, onwards)
        line /= np.hypot(1, line / _SOFT_LIMIT)
        line -= shares @ line
        line /= math.sqrt(shares @ line**2)
        step = steps / math.sqrt(max(len(line), 16))
        if self.reach:  # Beyond the ends, these networks stay level.
            line, onwards = np.pad(line, 1, "edge"), np.concatenate([onwards[:1], onwards, [0]])
        return Basis(line, onwards, step, spikes)

    def line(self, *, carried_on: bool = True) -> Floats:
        """Return the number, in standard deviations, at each row of its embedding table. A blank is the mean."""
        knots = np.array(self.table_knots)
        if not carried_on:
            knots = knots.clip(self.knots[0], self.knots[-1])
        return np.append(((knots / 2 - self.mean / 2) / (self.spread / 2 or 1.0)).clip(-1e6, 1e6), 0)

    def usual_range(self, rows: int, numbers: int) -> tuple[float, float]:
        return usual_range(self.grid, np.array(self.shares), rows * (1 - self.missing_share), numbers)

    def is_odd(self, column: Column, usual: tuple[float, float]) -> pl.Series:
        return ~column.values.is_between(*usual)

    def drift(self, cells: Floats, usual: tuple[float, float], rows: int, least: float) -> Message | None:
        if (share := ((cells < usual[0]) | (cells > usual[1])).mean()) > least:
            low, high = self.show(self.knots[0]), self.show(self.knots[-1])
            return Message("drift.outside", name=self.name, low=low, high=high, share=share)
        values = cells[~self.is_blank(cells)]
        if len(values) < len(cells) / 2 or len(self.knots) < 3:  # All of one sex or shift is an ordinary table.
            return None
        if abs(gap := lead(self.knots, self.shares, values)) > least:
            return Message("drift.lower" if gap > 0 else "drift.higher", name=self.name)
        return None


def moment(days: float) -> str:
    """Write days since 1970 as a date, with its time of day if it has one."""
    return str(np.datetime64(round(days * 86_400), "s")).replace("T", " ").removesuffix(":00").removesuffix(" 00:00")


def _in_cycle(days: Floats, cycle: Cycle | None) -> Floats:
    if cycle is None:
        return days
    return np.floor(days) % CYCLE_DAYS[cycle] if cycle == "week" else np.mod(days, CYCLE_DAYS[cycle]).round(6)


def mean_and_spread(values: Floats) -> tuple[float, float]:
    scale = float(np.abs(values).max()) or 1.0  # Taken out first, or the squares could overflow.
    scaled = values / scale
    return float(scaled.mean()) * scale, float(scaled.std()) * scale


def _is_plain(column: Column) -> bool:
    cells, style = column.cells, column.style
    if style.unit or style.decimal == ",":
        return False
    if cells.dtype != pl.String:
        return cells.dtype.is_temporal() if style.kind == "date" else cells.dtype.is_numeric()
    read = cells.filter(column.values.is_not_null())
    return bool(read.str.contains(_PLAIN_DATE if style.kind == "date" else _PLAIN_NUMBER).all())
