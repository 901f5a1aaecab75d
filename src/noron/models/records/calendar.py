"""Counting a table's periods, so that "the next one" and "a year before" have a meaning."""

import re
from typing import Literal, cast

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Floats
from noron.models.records.when import are_years, in_time_order, moment_of
from noron.tables import Column
from noron.tables.inference.dates import moments_of

_DAY = 86_400
_SEASONS = {900: 96, 1800: 48, 3600: 24, _DAY: 7, 7 * _DAY: 52}  # By the step in seconds.
_WORDS = {("month", 1): "month", ("month", 3): "quarter", ("month", 12): "year", ("weekday", 1): "day"}
_WORDS |= {("second", 3600): "hour", ("second", _DAY): "day", ("second", 7 * _DAY): "week"}
_ON_THE_GRID, _OFF_THE_GRID = 0.98, 0.1  # A share of the periods, and of a step.


class Calendar(msgspec.Struct, frozen=True):
    """Periods are a ``step`` of some ``unit`` apart, counting from the ``start``, and repeat each ``season``.

    For the unit "part", each year has the same ``parts``, such as its terms, and each is given by one year's example.
    For "month", ``day`` is the day on which a period is dated, or 31 for the last. With "none", there is only an order.
    """

    unit: Literal["month", "weekday", "second", "number", "part", "none"]
    start: float = 0.0
    step: float = 1.0
    season: int = 1
    parts: tuple[str, ...] = ()
    day: int = 1

    @classmethod
    def of(cls, column: Column) -> "Calendar":
        if column.values.dtype == pl.String or are_years(column) > 1:
            return cls._of_parts(column)
        times = column.values.drop_nulls().unique().sort()
        if len(times) < 2:
            return cls("none")
        if column.kind != "date":
            return cls._on_a_grid("number", times.to_numpy())
        moments = moments_of(times, to_the="second")
        months = _months(moments)
        if months.n_unique() == len(times) and (moments.dt.day().std() or 0) < 3:  # type: ignore[operator]
            day = 31 if (moments == moments.dt.month_end()).all() else cast(int, moments.dt.day().mode().min())
            found = cls._on_a_grid("month", months.to_numpy())
            return msgspec.structs.replace(found, season=int(12 // found.step) if 12 % found.step == 0 else 1, day=day)
        found = cls._on_a_grid("second", np.rint(times.to_numpy() * _DAY))
        if found.step == _DAY and len(times) > 10 and cast(int, moments.dt.weekday().max()) <= 5:
            return cls("weekday", season=5)
        return msgspec.structs.replace(found, season=_SEASONS.get(int(found.step), 1))

    @classmethod
    def _on_a_grid(cls, unit: Literal["month", "second", "number"], times: Floats) -> "Calendar":
        """Take the usual gap for the step, if nearly all the times are a whole number of those apart."""
        gaps = np.diff(times)
        for gap in np.quantile(gaps, [0.5, 0], method="lower"):
            step = float((times[-1] - times[0]) / np.rint(gaps / gap).sum())  # 1949.083 is a rounded twelfth.
            places = (times - times[0]) / step
            if (np.abs(places - np.rint(places)) < _OFF_THE_GRID).mean() >= _ON_THE_GRID and (gaps > step / 2).all():
                return cls(unit, float(times[0]), step)
        return cls("none")

    @classmethod
    def _of_parts(cls, column: Column) -> "Calendar":
        in_time_order(column)
        labels = column.spellings().values() if column.values.dtype == pl.String else _distinct(column)
        examples = {_split(label)[1]: label for label in sorted(labels, key=_split)}
        return cls("part", season=len(examples), parts=tuple(examples[part] for part in sorted(examples)))

    @property
    def word(self) -> str | None:
        """What one period is called, if the dates show it."""
        return _WORDS.get((self.unit, round(self.step)))

    @property
    def span(self) -> str:
        """What a whole season is."""
        if self.unit in ("month", "part") or self.season == 52:
            return "year"
        return "week" if self.season in (5, 7) else "day"

    def within_season(self, counts: pl.Series, like: Column) -> pl.Series:
        """Name each period's place in its season: its term, month, weekday or hour."""
        if self.unit == "part":
            names = ["-".join(map(str, _split(example)[1])) for example in self.parts]
            return pl.Series(names).gather((counts.floor() % self.season).cast(pl.Int64))
        moments = self.times(counts, like).cast(pl.Datetime)
        return moments.dt.to_string({"year": "%m", "week": "%a", "day": "%H:00"}[self.span])

    def count(self, column: Column) -> pl.Series:
        """Number each row's period. Two that follow one another differ by 1, unless there is only an order."""
        times = column.values
        if self.unit == "none":
            return times
        if self.unit == "part":
            labels = times.unique().drop_nulls().to_list() if times.dtype == pl.String else _distinct(column)
            keys = labels if times.dtype == pl.String else [float(label) for label in labels]
            return times.replace_strict(keys, [*map(self._count_label, labels)], default=None, return_dtype=pl.Float64)
        if self.unit == "weekday":
            days = times.floor() + 3  # From a Monday.
            return 5 * (days // 7) + (days % 7).clip(0, 4)
        units = _months(moments_of(times)) if self.unit == "month" else times * (_DAY if self.unit == "second" else 1)
        return ((units - self.start) / self.step).round()

    def _count_label(self, label: str) -> float:
        year, part = _split(label)
        known = [_split(example)[1] for example in self.parts]
        place = known.index(part) if part in known else sum(each < part for each in known) - 0.5  # A new summer term.
        return year * self.season + place

    def times(self, counts: pl.Series, like: Column) -> pl.Series:
        """Undo ``count``, writing the periods as a column does."""
        if self.unit == "part":
            distinct = counts.unique().drop_nulls()
            written = [_moved(self.parts[int(each) % self.season], int(each) // self.season) for each in distinct]
            labels = counts.replace_strict(distinct, written, default=None, return_dtype=pl.String)
            return labels if like.values.dtype == pl.String else labels.cast(pl.Int64)
        units = counts * self.step + self.start
        if self.unit == "number":
            return (
                units.round().cast(pl.Int64) if self.step.is_integer() and self.start.is_integer() else units.round(6)
            )
        if self.unit == "month":
            first = pl.date(pl.lit(units.round() // 12), pl.lit(units.round() % 12 + 1), 1)
            return pl.select(
                pl.min_horizontal(first + pl.duration(days=self.day - 1), first.dt.month_end())
            ).to_series()
        days = units / _DAY if self.unit == "second" else 7 * (counts // 5) + counts % 5 - 3
        moments = moments_of(days, to_the="second")
        return moments.dt.date() if (days == days.floor()).all() else moments


def _months(moments: pl.Series) -> pl.Series:
    return (moments.dt.year() * 12 + moments.dt.month() - 1).cast(pl.Float64)


def _distinct(column: Column) -> list[str]:
    return [str(int(value)) for value in column.values.unique().drop_nulls()]


def _split(label: str) -> tuple[int, tuple[int, ...]]:
    """Return the number that counts a label's years, and those that give its part of the year."""
    if label.isdigit() and len(label) > 4:
        return int(label[:4]), (int(label[4:]),)
    years, others = moment_of(label)
    if not years:
        return others[0] if others else 0, others[1:]
    if others[1:]:  # In "2023-24 term 1", the 24 belongs to the year.
        others = moment_of(re.sub(rf"(?<={years[0]})\D{{1,3}}{(years[0] + 1) % 100:02}\b", "", label))[1]
    return years[0], others


def _moved(example: str, year: int) -> str:
    """Rewrite a label for another year."""
    own, part = _split(example)
    if example.isdigit() and len(example) > 4:
        return f"{year}{example[4:]}"
    if not moment_of(example)[0]:
        return re.sub(r"[0-9]+|(?:\b|(?<=hk))(?:i{1,3}|iv)\b", str(year), example, count=1, flags=re.IGNORECASE)
    if len(moment_of(example)[1]) > len(part):
        example = re.sub(rf"({own}\D{{1,3}})[0-9]{{2}}\b", rf"\g<1>{(year + 1) % 100:02}", example)
    return re.sub(r"(?<![0-9])[0-9]{4}(?![0-9])", lambda found: str(int(found[0]) + year - own), example)
