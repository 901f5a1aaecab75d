"""Finding the column that says when each row is from, and putting the rows in its order."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.errors import ColumnError
from noron.messages import listed
from noron.models.records.sample import Sample
from noron.tables import Column, ColumnStyle, Table
from noron.tables.inference.vocabulary import Topic, says

_FEWEST_PERIODS = 3
_IN_ORDER = 0.97  # The share of steps from one row to the next that must go the same way.
_MOST_LABELS = 2000
_SEASONS = {"spring": 1, "summer": 2, "autumn": 3, "fall": 3}


@dataclass(frozen=True)
class When:
    """``is_harder`` says whether later rows are harder to predict than random ones; None until that is tried."""

    name: str
    is_told: bool = False
    is_harder: bool | None = None
    is_input: bool = True
    """Whether a model may learn from it. The period that a history predicts is not always known beforehand."""


def time_like(sample: Sample) -> list[str]:
    """Return the columns that could say when: dates, years, and whatever is called a term or the like."""
    found = []
    for name, column in sample.columns.items():
        if column.kind == "empty" or says(name, Topic.BIRTH):
            continue
        if column.kind == "date" or are_years(column) or says(name, Topic.PERIOD):
            found.append(name)
    return found


def find_when(sample: Sample, who: str | None, others: Collection[str]) -> When | None:
    """Take the finest of the columns in which the rows run, all through or for each person.

    In a shuffled table, take a plain date, or a period for which each person has one row.
    """
    ranked = []
    for name in time_like(sample):
        times = _times(sample, name)
        if name in others or name == who or times is None or len(np.unique(times)) < _FEWEST_PERIODS:
            continue
        if who and not np.diff(times[np.array(sample.neighbours(who))], axis=0).any():
            continue  # It is a fact about the person, such as the year of entry.
        runs = any(_runs_in_order(times, *sample.neighbours(within)) for within in {None, who})
        is_calendar = sample.columns[name].kind == "date" or (
            says(name, Topic.PERIOD) and are_years(sample.columns[name]) > 0
        )
        if runs or is_calendar or (who and says(name, Topic.PERIOD) and sample.is_once_each(who, name)):
            ranked.append((runs, is_calendar, len(np.unique(times)), name))
    return When(max(ranked, key=lambda entry: entry[:3])[-1]) if ranked else None


def times_of(table: Table, name: str) -> tuple[pl.Series, Column]:
    """Return a number for each row that rises with time, null where it has none; and the column as it was read."""
    column = table.column(name)
    if column.kind == "identifier" and not table.column(name, ColumnStyle("number")).unreadable.count():
        column = table.column(name, ColumnStyle("number"))
    return in_time_order(column)[0], column


def in_time_order(*columns: Column) -> list[pl.Series]:
    """Return each column as numbers that rise with time. Labels are ranked among those of all the columns."""
    if columns[0].values.dtype != pl.String:
        return [column.values for column in columns]
    keys = pl.concat([column.values.unique().drop_nulls() for column in columns]).unique().sort()
    order = _sorted_labels(columns[0], keys)
    return [each.values.cast(pl.Enum(order)).to_physical().cast(pl.Float64) for each in columns]


def moment_of(label: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the years in a label such as "Term II, 2024", and its other numbers."""
    runs = re.findall(r"[0-9]{1,9}", _in_digits(label.casefold()))
    return tuple(int(run) for run in runs if len(run) == 4), tuple(int(run) for run in runs if len(run) != 4)


def shows_a_trend(time: Column, target: Column) -> bool:
    """Say whether a quantity's mean moves one way as the periods go by."""
    if not time.kind == target.kind == "number" or target.values.n_unique() <= 2:
        return False
    means = pl.DataFrame({"time": time.values, "mean": target.values}).drop_nulls().group_by("time").mean()
    together = means.select(pl.corr("time", "mean", method="spearman")).item() if means.height > 3 else 0
    return bool(abs(together or 0) > min(3 / math.sqrt(means.height or 1), 0.9))


def _times(sample: Sample, name: str) -> Floats | None:
    """Return the times with each blank as the one before, unless there are many blanks or the labels have no order."""
    if sample.columns[name].values.dtype != pl.String or sample.distinct(name) <= _MOST_LABELS:
        with suppress(ColumnError):
            if (times := times_of(sample.table, name)[0]).null_count() <= 0.1 * len(times):
                return times.fill_null(strategy="forward").fill_null(strategy="backward").to_numpy()
    return None


def _runs_in_order(times: Floats, later: Integers, earlier: Integers) -> bool:
    steps = np.sign(times[later] - times[earlier])
    moves = np.count_nonzero(steps)
    return bool(moves >= _FEWEST_PERIODS - 1 and abs(steps.sum()) >= (2 * _IN_ORDER - 1) * moves)


def are_years(column: Column) -> int:
    """Return 1 for years, 10 or 100 if they have the term or month after them, as 20241 and 202401 do; or else 0."""
    values = column.values
    if column.kind != "number" or not values.count() or not (values == values.floor()).all():
        return 0
    low, high = cast(float, values.min()), cast(float, values.max())
    fitting = (unit for unit in (1, 10, 100) if low >= 1800 * unit and high < 2101 * unit and high - low < 200 * unit)
    return next(fitting, 0)


def _in_digits(key: str) -> str:
    """Write Roman numerals as digits, and so too the season of one calendar year. That of a school year may wrap."""
    if re.fullmatch(r"\D*[0-9]{4}\D*", key):
        key = re.sub("|".join(_SEASONS), lambda season: f" {_SEASONS[season[0]]} ", key)
    return re.sub(r"(?:\b|(?<=hk))(?:i{1,3}|iv)\b", lambda roman: str(4 if "v" in roman[0] else len(roman[0])), key)


def _sorted_labels(column: Column, keys: pl.Series) -> list[str]:
    """Order labels by their years, then by their other numbers."""
    moments, wordings = {key: moment_of(key) for key in keys}, {re.sub(r"[0-9]+", "", _in_digits(key)) for key in keys}
    if len(wordings) > 1 and not all(years for years, _ in moments.values()):
        spellings = column.spellings()
        odd_first = sorted(spellings, key=lambda key: bool(moment_of(key)[0]))
        raise ColumnError("records.no-order", column=column.name, labels=listed(map(spellings.get, odd_first)))
    seen: dict[object, str] = {}
    for key in keys:
        if (twin := seen.setdefault(moment_of(_with_full_years(key)), key)) != key:
            labels = listed(column.spellings().get(each, each) for each in (twin, key))
            raise ColumnError("records.same-time", column=column.name, labels=labels)
    return sorted(keys, key=moments.__getitem__)


def _with_full_years(key: str) -> str:
    """Write the school year 2023-24 as 2023-2024."""

    def in_full(span: re.Match[str]) -> str:
        following = int(span[1]) + 1
        return f"{span[1]}-{following}" if following % 100 == int(span[2]) else span[0]

    return re.sub(r"([0-9]{4}) ?[-–/] ?([0-9]{2})(?![0-9])", in_full, key)
