"""Between a column's cells and the values and ranges that people write."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from noron.arrays import Floats
from noron.errors import ColumnError, NoronError
from noron.messages import decimals_for, digits, say, suggest
from noron.models.columns.category import CategoryInput
from noron.models.columns.number import NumberInput, moment
from noron.models.explain.population import FEW_KNOTS, quartile_cuts
from noron.models.explain.subject import Setting, Subject
from noron.tables import ColumnStyle, Source, read_table

RowsOrDict: TypeAlias = Source | Mapping[str, Any]

BLANK = "(blank)"
MOST_VALUES = 100


def as_source(rows: RowsOrDict) -> Source:
    """Make a table of a dict, which has a cell or a list of cells for each column."""
    if not isinstance(rows, Mapping):
        return rows
    try:
        return pl.DataFrame({str(name): cells for name, cells in rows.items()}, strict=False)
    except (pl.exceptions.PolarsError, TypeError) as error:
        raise NoronError("A dict must have one value for each column, or lists of the same length.") from error


def read_cell(subject: Subject, place: int, value: object) -> float:
    """Read one value as a table's cell would be read. Unlike there, an unknown one is a mistake."""
    source = subject.columns[place]
    if isinstance(source, CategoryInput) and source.grouping and value in source.labels:
        return source.labels.index(str(value))
    table = read_table(as_source({source.name: [None if value == BLANK else value]}))
    column = table.column(source.name, source.style)
    cell = float(source.read(column)[0])
    if isinstance(source, CategoryInput) and (cell > len(source.keys) or column.unreadable.count()):
        raise ColumnError(f"Column {source.name!r} had no {value!r} in training. {suggest(str(value), source.labels)}")
    if column.unreadable.count():
        raise ColumnError(f"Column {source.name!r} takes a {source.style.kind}, not {value!r}.")
    return cell


def rounded(value: float, scale: float) -> str:
    """Write a number to the precision that gives ``scale`` three digits, without trailing zeros."""
    return digits(round(value, decimals_for(scale)) + 0, ",.15g" if scale >= 1e4 else ".15g")


def edge(value: float, spread: float, style: ColumnStyle) -> str:
    """Write the end of a range of numbers as the column would."""
    return f"{rounded(100 * value, 100 * spread)}%" if style.unit == "%" else rounded(value, spread)


def values_of(subject: Subject, place: int) -> list[tuple[Any, Setting]]:
    """Return a column's commonest categories, its quantiles, or their days; then None if training had blanks."""
    source = subject.columns[place]
    if isinstance(source, CategoryInput):
        codes = np.arange(min(MOST_VALUES, len(source.keys)))
        found = list(zip(source.labels, _grouped(subject, place, codes.astype(float), codes).values(), strict=False))
    else:
        knots = np.array(source.knots)
        keys = np.floor(knots).astype(np.int64) if source.style.kind == "date" else knots
        found = list(_grouped(subject, place, knots, keys).items())
    return [*found, *((None, setting) for setting in _blanks(subject, place))]


def ranges_of(subject: Subject, place: int) -> list[tuple[str, Setting]]:
    """Return a column's commonest categories, or its numbers in up to four ranges; then its blanks if it had any."""
    source = subject.columns[place]
    if isinstance(source, CategoryInput):
        return [
            (say("charts.blank") if label is None else label, setting) for label, setting in values_of(subject, place)
        ]
    knots = np.array(source.knots)
    if len(knots) <= FEW_KNOTS:
        found = [(_written(source, knot), setting) for knot, setting in _grouped(subject, place, knots, knots).items()]
    else:
        edges = quartile_cuts(source.mean, source.spread, source.knots[0], source.knots[-1])
        labels = _range_labels(source, edges)
        groups = _grouped(subject, place, knots, np.searchsorted(edges[1:-1], knots, side="right"))
        found = [(labels[group], setting) for group, setting in groups.items()]
    return [*found, *((say("charts.blank"), setting) for setting in _blanks(subject, place))]


def _grouped(subject: Subject, place: int, cells: Floats, keys: Any) -> dict[Any, Setting]:
    source = subject.columns[place]
    shares = np.array(source.shares[: len(cells)])
    if isinstance(source, NumberInput):  # Its shares are of the cells that were not blank.
        shares *= 1 - subject.population.habits[place].blanks
    return {key: Setting(place, cells[keys == key], shares[keys == key]) for key in np.unique(keys).tolist()}


def _blanks(subject: Subject, place: int) -> list[Setting]:
    source, share = subject.columns[place], subject.population.habits[place].blanks
    return [Setting(place, np.array([source.blank_cell], float), np.array([share]))] if share else []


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
