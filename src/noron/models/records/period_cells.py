"""Reducing the rows of each key and period to one value."""

from collections.abc import Mapping
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.tables import Column


class Measure(NamedTuple):
    """With no ``column``, it is whether a row has the ``label``; with no label either, it counts the rows."""

    column: str | None
    label_column: str | None = None
    label: str | None = None


class PeriodCells:
    """The rows of each key and period. Counting into numbered cells is several times quicker than a pivot."""

    def __init__(
        self, keys: pl.Series, periods: pl.Series, columns: Mapping[str, Column], measures: list[Measure]
    ) -> None:
        times = periods.unique().drop_nulls().sort()
        codes = keys.fill_null(0).to_numpy() * len(times) + 1
        codes += np.searchsorted(times.to_numpy(), periods.to_numpy()) if len(times) > 1 else 0
        codes[(keys.is_null() | periods.is_null()).arg_true().to_numpy()] = 0
        if codes.max(initial=0) < 4 * len(codes):
            is_used = np.bincount(codes, minlength=1) > 0
            is_used[0] = True
            used, self._cell = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[codes]
        else:
            used, self._cell = (found := np.unique(np.append(codes, 0), return_inverse=True))[0], found[1][:-1]
        # Cell 0 takes the rows that have no key or period, and is dropped.
        self._size, self._columns, first = len(used), columns, np.zeros(len(used), np.uint32)
        first[self._cell[::-1]] = np.arange(len(codes) - 1, -1, -1, dtype=np.uint32)
        key, time = np.divmod(used[1:] - 1, max(len(times), 1))
        self.keys, self.periods, self.first_rows = key, times.gather(time), first[1:]
        self._measures = measures
        self._labelled, self._tallies = cache(self._label_places), cache(self._tally)

    def tally(self, measure: Measure, part: Literal["sum", "count"]) -> Floats:
        column, label_column, label = measure
        tallies = self._tallies(column, label_column, part)
        if label_column and not column and part == "count":  # A label's share is of the rows that have any.
            return tallies[:-1, 1:].sum(axis=0)  # type: ignore[no-any-return]
        return tallies[self._labelled(label_column)[0].index(label or "") if label_column else 0, 1:]

    def extreme(self, name: str, choose: np.ufunc) -> Floats:
        extremes = np.full(self._size, np.nan)
        choose.at(extremes, self._cell, self._columns[name].values.to_numpy())
        return extremes[1:]

    def word_rows(self, name: str, *, commonest: bool) -> Floats:
        """Return the row with each cell's last word, or its commonest. It is NaN if there is none."""
        values = self._columns[name].values
        rows = values.is_not_null().arg_true().to_numpy()
        if commonest and len(self._cell) >= self._size:
            votes = pl.DataFrame({"row": rows, "cell": self._cell[rows], "key": values.drop_nulls()})
            rows = votes.sort(pl.len().over("cell", "key"), "key")["row"].to_numpy()
        last = np.full(self._size, np.nan)
        last[self._cell[rows]] = rows
        return last[1:]

    def _tally(self, column: str | None, label_column: str | None, part: str) -> Floats:
        """Sum or count a column, or with none the rows, for each label (down) and cell (across)."""
        labels, cells = self._labelled(label_column) if label_column else ([], self._cell)
        values = self._columns[column].values if column else None
        weights = None
        if values is not None and (part == "sum" or values.has_nulls()):
            weights = (values.fill_null(0) if part == "sum" else values.is_not_null()).to_numpy()
        rows = len(labels) + 2 if label_column else 1
        return np.bincount(cells, weights, rows * self._size).astype(float, copy=False).reshape(rows, -1)

    def _label_places(self, name: str) -> tuple[list[str], Integers]:
        """After the labels that are measured come all the others, and last the blanks."""
        labels = sorted({each.label or "" for each in self._measures if each.label_column == name})
        values = self._columns[name].values
        places = values.cast(pl.Enum(labels), strict=False).to_physical().cast(pl.Int16).fill_null(len(labels))
        cells = np.multiply((places + values.is_null()).to_numpy(), self._size, dtype=np.int64)
        return labels, np.add(cells, self._cell, out=cells)
