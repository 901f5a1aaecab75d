"""A column as a field of a form: what it offers, and what is made of the text that a person types there."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import singledispatch
from typing import Literal

import numpy as np
import polars as pl

from noron.errors import ColumnError
from noron.messages import digits
from noron.models.columns.inputs import Input
from noron.models.columns.number import NumberInput, moment
from noron.models.columns.quantity import CALENDAR
from noron.tables import Column, table_of
from noron.tables.inference.numbers import OTHER_MARK, two_way_cells

_ONE_WAY = re.compile("-?[0-9]{1,15}(?:[.,](?![0-9]{3}$)[0-9]*)?")


@dataclass(frozen=True)
class FormField:
    """Values are text, as a person would type them. A ``moment`` is a date with a time of day.

    The ``values`` are a category's, commonest first, or quantiles from the least in training to the greatest.
    """

    name: str
    kind: Literal["category", "number", "date", "moment"]
    typical: str
    values: list[str]
    unit: str | None = None


@dataclass(frozen=True)
class Entry:
    """Typed text as the model takes it: as a ``cell``, written plainly, and as the ``nearest`` of its field's values.

    It may be ``unreadable``; a category ``unseen`` in training; ``outside`` the range in training; or ``blank`` where
    training had no blanks.
    """

    cell: float
    plainly: str | None = None
    nearest: int | None = None
    oddity: Literal["unreadable", "unseen", "outside", "blank"] | None = None


@singledispatch
def field_for(source: Input) -> FormField:
    return FormField(source.name, "category", source.labels[int(source.typical_cell)], [*source.labels])


@field_for.register
def _number_field(source: NumberInput) -> FormField:
    typical, values = _plainly(source, source.typical_cell), [_plainly(source, knot) for knot in source.knots]
    if source.style.kind != "date":
        return FormField(source.name, "number", typical, values, source.style.unit)
    return FormField(source.name, "date" if _is_whole(source) else "moment", typical, values)


@singledispatch
def read_entry(source: Input, text: str | None, decimal: str) -> Entry:
    """Read text as a table's cell is read. ``decimal`` is the mark that the person is used to."""
    if text is not None and text in source.labels:
        return Entry(place := source.labels.index(text), text, place)
    if isinstance(cell := _cell(source, (text or "").strip(), decimal), Entry):
        return cell
    place = int(source.positions(np.array([cell]))[0])
    return Entry(cell, source.labels[place], place) if place < source.blank else Entry(cell, oddity="unseen")


@read_entry.register
def _read_number(source: NumberInput, text: str | None, decimal: str) -> Entry:
    if (value := _at_sight(source, text := (text or "").strip())) is not None:
        return _blank(source) if value in source.style.missing_codes else _number_entry(source, value)
    if isinstance(cell := _cell(source, text, decimal), Entry):
        return cell
    if len(two_way_cells(pl.Series([text]))):  # Among incomes 1.200 is over a thousand; among grades, 7,250 is not.
        other = _column(source, text, OTHER_MARK[decimal]).values[0]
        cell = min(cell, other, key=lambda value: _strangeness(source, value))
    return _number_entry(source, cell)


def _cell(source: Input, text: str, decimal: str) -> float | Entry:
    """Return the text's cell, or the whole entry if that is blank or unreadable."""
    with suppress(ColumnError):  # An infinite number.
        if not (column := _column(source, text, decimal)).unreadable.count():
            return _blank(source) if column.values[0] is None else float(source.read(column)[0])
    return Entry(source.blank_cell, oddity="unreadable")


def _blank(source: Input) -> Entry:
    return Entry(source.blank_cell, oddity=None if source.had_blanks else "blank")


def _at_sight(source: NumberInput, text: str) -> float | None:
    """Read what is usually typed, or one of the field's own values. The table reader takes longer than a prediction."""
    if source.style.kind == "number" and _ONE_WAY.fullmatch(text):
        return float(text.replace(",", ".") + "e-2" * (source.style.unit == "%"))
    return next((knot for knot in source.knots if _plainly(source, knot) == text), None)


def _number_entry(source: NumberInput, value: float) -> Entry:
    within = min(max(value, source.knots[0]), source.knots[-1])
    plainly, nearest = _plainly(source, value), int(np.abs(np.array(source.knots) - within).argmin())
    inside = within == value or plainly == _plainly(source, source.knots[nearest])
    return Entry(value, plainly, nearest, None if inside else "outside")


def _strangeness(source: NumberInput, value: float) -> tuple[bool, float]:
    """Say whether a number is a fraction among whole ones, and how many times too large or too small it is."""
    sizes = [abs(knot) for knot in source.knots if knot] or [abs(value)]
    return _is_whole(source) and not value.is_integer(), max(1.0, abs(value) / max(sizes), min(sizes) / abs(value))


def _is_whole(source: NumberInput) -> bool:
    return all(knot.is_integer() for knot in source.knots)


def _column(source: Input, text: str, decimal: str) -> Column:
    if source.style.unit == "%" and text[-1:].isdigit():
        text += "%"
    cells = pl.Series("cell", [text or None], pl.String)
    column = table_of([cells], decimal=decimal, date_order=source.style.date_order or "dmy").column(
        "cell", source.style
    )
    return source.rescaled(column)


def _plainly(source: NumberInput, value: float) -> str:
    if source.style.kind == "date":
        return moment(float(np.clip(value, *CALENDAR)))
    value = value * (100 if source.style.unit == "%" else 1) + 0
    return digits(value, ".7g" if abs(value) < 1e4 else ",.12g")
