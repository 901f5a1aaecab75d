"""Between a column's cells and the values and ranges that people write."""

import math
from collections.abc import Iterable, Mapping
from functools import singledispatch
from itertools import groupby, pairwise
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from noron.errors import ColumnError, NoronError
from noron.messages import decimals_for, digits, in_each_language, say, suggest
from noron.models.columns.inputs import Input
from noron.models.columns.number import NumberInput, moment
from noron.models.explain.subject import Setting, Subject
from noron.tables import ColumnStyle, Source, read_table

RowsOrDict: TypeAlias = Source | Mapping[str, Any]

MOST_VALUES = 100


def as_source(rows: RowsOrDict) -> Source:
    """Make a table of a dict, which has a cell or a list of cells for each column."""
    if not isinstance(rows, Mapping):
        return rows
    try:
        return pl.DataFrame({str(name): _plain(cells) for name, cells in rows.items()}, strict=False)
    except (pl.exceptions.PolarsError, TypeError) as error:
        raise NoronError("explain.ragged-dict") from error


def is_one_row(rows: RowsOrDict) -> bool:
    """Say whether this is a dict with a single cell for each column."""
    return isinstance(rows, Mapping) and all(
        isinstance(cell, str) or not isinstance(cell, Iterable) for cell in rows.values()
    )


def _plain(cell: Any) -> Any:
    """A row of a pandas frame has blanks and numbers of types that Polars does not know."""
    if type(cell).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return np.array([cell])
    return cell.item() if isinstance(cell, np.generic) else cell


def read_cell(subject: Subject, place: int, value: object) -> float:
    """Read one value as a table's cell would be read. Unlike there, an unknown one is a mistake."""
    source = subject.columns[place]
    if (source.grouping or source.style.kind == "text") and value in source.labels:
        return source.labels.index(str(value))
    table = read_table(as_source({source.name: [None if value in in_each_language("charts.blank") else value]}))
    column = table.column(source.name, source.style)
    cell = float(source.read(column)[0])
    if not source.is_continuous and (cell == source.blank + 1 or column.unreadable.count()):
        raise ColumnError(
            "explain.unseen-value", column=source.name, value=value, advice=suggest(str(value), source.labels)
        )
    if column.unreadable.count():
        raise ColumnError(f"explain.takes.{source.style.kind}", column=source.name, value=value)
    return cell


def rounded(value: float, scale: float) -> str:
    """Write a number to the precision that gives ``scale`` three digits, without trailing zeros."""
    return digits(round(value, decimals_for(scale)) + 0, ",.15g" if scale >= 1e4 else ".15g")


def edge(value: float, spread: float, style: ColumnStyle) -> str:
    """Write the end of a range of numbers as the column would."""
    return f"{rounded(100 * value, 100 * spread)}%" if style.unit == "%" else rounded(value, spread)


@singledispatch
def value_names(source: Input) -> pl.Series:
    """Return the user's value for each cell of an input's grid, or for the first of them."""
    return pl.Series(source.labels[:MOST_VALUES], dtype=pl.String)


@value_names.register
def _number_values(source: NumberInput) -> pl.Series:
    is_date = source.style.kind == "date"
    return pl.Series(np.floor(source.grid).astype(np.int64)).cast(pl.Date) if is_date else pl.Series(source.grid)


@singledispatch
def range_names(source: Input) -> list[str]:
    """Like ``value_names``, but as text, and a number's cells fall into up to four ranges."""
    return value_names(source).to_list()


@range_names.register
def _number_ranges(source: NumberInput) -> list[str]:
    if not (edges := source.range_edges):
        return [_written(source, knot) for knot in source.knots]
    labels = _range_labels(source, edges)
    return [labels[group] for group in np.searchsorted(edges[1:-1], source.knots, side="right")]


def ranges_of(subject: Subject, place: int) -> list[tuple[str, Setting]]:
    """Return a column's commonest categories, or its numbers in up to four ranges; then its blanks if it had any."""
    return settings_of(subject, place, range_names(subject.columns[place]), say("charts.blank"))


def settings_of(subject: Subject, place: int, names: list[Any], blank: Any) -> list[tuple[Any, Setting]]:
    """Gather the cells of a column's grid by their ``names``. If training had blanks, those follow as ``blank``."""
    source, blanks = subject.columns[place], subject.population.habits[place].blanks
    # A continuous input's shares are of the cells that were not blank.
    cells, shares = source.grid, np.array(source.shares) * (1 - blanks if source.is_continuous else 1)
    runs = ((name, [*run]) for name, run in groupby(range(len(names)), names.__getitem__))
    found = [(name, Setting(place, cells[run], shares[run])) for name, run in runs]
    return found + [(blank, Setting(place, np.array([source.blank_cell], float), np.array([blanks])))] * bool(blanks)


def _range_labels(source: NumberInput, edges: list[float]) -> list[str]:
    """Ranges of days or small whole numbers do not overlap: 0 to 2, then 3 to 5."""
    is_date = source.style.kind == "date"
    if all(knot.is_integer() for knot in source.knots) and (is_date or source.spread < 1000):
        starts = [float(math.ceil(cut)) for cut in edges[:-1]]
        ends = [(_written(source, low), _written(source, high - 1)) for low, high in pairwise([*starts, edges[-1] + 1])]
    elif is_date:
        ends = list(pairwise(_written(source, cut) for cut in edges))
    else:
        ends = list(pairwise(edge(cut, source.spread, source.style) for cut in edges))
    return [low if low == high else say("charts.range", low=low, high=high) for low, high in ends]


def _written(source: NumberInput, value: float) -> str:
    if source.style.kind == "date" and not value.is_integer():
        return moment(round(value * 24 * 60) / (24 * 60))
    if source.style.unit == "%":
        return digits(100 * value, ".10g") + "%"
    return source.show(value) if source.style.kind == "date" else digits(value, ".10g")
