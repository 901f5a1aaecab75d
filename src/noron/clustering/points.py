"""Rows of a table as points, such that rows which are alike lie near each other."""

from dataclasses import dataclass

import numpy as np

from noron.arrays import Flags, Floats, Integers
from noron.errors import NoronError
from noron.models.columns.inputs import Input
from noron.models.columns.number import mean_and_spread
from noron.tables import Column

MOST_COORDINATES = 5_000
_MOST_MARKED = 20  # Categories of a column that get a coordinate. The rarer ones all count as none of these.
_FARTHEST = 4.0  # Standard deviations.


@dataclass(frozen=True, eq=False)
class NumberAxis:
    """A column's ``values``, and the same as standard ``scores``, in which a blank is average."""

    column: Column
    values: Floats
    scores: Floats
    width = 1

    @classmethod
    def of(cls, column: Column) -> "NumberAxis":
        values = column.values.to_numpy()
        # One slipped decimal point must not flatten all the other values, so far ones are drawn in first.
        low, high = np.nanquantile(values, 0.02, method="higher"), np.nanquantile(values, 0.98, method="lower")
        with np.errstate(over="ignore"):
            tamed = values.clip(low - (high - low), high + (high - low)) if high > low else values
        mean, spread = mean_and_spread(tamed[~np.isnan(values)])
        scores = np.nan_to_num(tamed / spread - mean / spread) if spread else np.zeros(len(values))
        return cls(column, values, scores.clip(-_FARTHEST, _FARTHEST).astype(np.float32))

    @property
    def known(self) -> Flags:
        return ~np.isnan(self.values)

    def coordinates(self, rows: Integers) -> Floats:
        return self.scores[rows, None]


@dataclass(frozen=True, eq=False)
class CategoryAxes:
    """A coordinate for each common category, 1 in its rows and 0 in others. A blank has a share of each.

    ``codes`` count along ``labels``; the next code is for blanks, and the one after for values too rare for a label.
    """

    column: Column
    labels: list[str]
    codes: Integers
    corners: Floats

    @classmethod
    def of(cls, column: Column, source: Input) -> "CategoryAxes":
        blank, width = len(source.labels), min(len(source.labels), _MOST_MARKED)
        corners = np.eye(blank + 2, width, dtype=np.float32)
        corners[blank:] = np.divide(source.shares[:width], sum(source.shares)), np.zeros(width)
        if blank == 1:  # A column of ticks and blanks, where the blank is the other answer.
            corners = np.eye(3, 2, dtype=np.float32)
        return cls(column, [*source.labels], source.read(column).astype(np.int64), corners)

    @property
    def width(self) -> int:
        return int(self.corners.shape[1])

    @property
    def known(self) -> Flags:
        return np.asarray(self.codes != len(self.labels))

    def coordinates(self, rows: Integers) -> Floats:
        return self.corners[self.codes[rows]]


Axes = NumberAxis | CategoryAxes


def make_axes(inputs: list[Input], columns: list[Column]) -> list[Axes]:
    axes: list[Axes] = [
        NumberAxis.of(column) if source.is_continuous else CategoryAxes.of(column, source)
        for source, column in zip(inputs, columns, strict=True)
    ]
    if (width := sum(each.width for each in axes)) > MOST_COORDINATES:
        raise NoronError("clustering.too-wide", width=width, most=MOST_COORDINATES)
    return axes


def points(axes: list[Axes], rows: Integers) -> Floats:
    return np.hstack([each.coordinates(rows) for each in axes])
