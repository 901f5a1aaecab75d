"""Reading each piece by its own decimal mark and order of day and month.

The stack's cells stay as they were written. Where the pieces' habits differ, each column of numbers or dates is also
restated in one way, and it is that text which is typed.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import cast

import polars as pl

from noron.errors import ColumnError
from noron.messages import Message
from noron.tables.column import ColumnStyle
from noron.tables.inference.conventions import Conventions
from noron.tables.inference.dates import DateOrder, looks_like_date, moments_of, read_dates
from noron.tables.inference.numbers import looks_like_number, read_numbers
from noron.tables.spelling import by_distinct
from noron.tables.stacking.cells import as_text


@dataclass(frozen=True)
class Part:
    """One piece's share of a column. The ``cells`` have the piece's own name for it, or none if it lacks it."""

    label: str
    conventions: Conventions
    cells: pl.Series

    @property
    def name(self) -> str:
        return self.cells.name

    @property
    def text(self) -> pl.Series:
        return self.conventions.provenance.restated.get(self.name, as_text(self.cells))


@dataclass(frozen=True)
class _Habit:
    """How one habit is found in a part, is settled where nothing shows it, and is undone."""

    applies: Callable[[str], bool]
    shown: Callable[[Part], str | None]
    settle: Callable[[Part, str | None], str | None]
    restate: Callable[[Part, pl.Series, str], pl.Series]


def restated_columns(columns: Mapping[str, list[Part]]) -> tuple[dict[str, pl.Series], dict[str, Message]]:
    """Restate the ``columns`` that are text in the stack, if need be. Also return the doubt about any that cannot."""
    pieces = {id(part.conventions): part.conventions for parts in columns.values() for part in parts}
    doubts = {
        name: part.conventions.provenance.doubts[part.name]
        for name, parts in columns.items()
        for part in parts
        if part.name in part.conventions.provenance.doubts
    }
    texts = {
        name: [part.text for part in parts]
        for name, parts in columns.items()
        if any(part.name in part.conventions.provenance.restated for part in parts)
    }
    for habit in _ORDER, _MARK:
        concerned = {key: set(piece.columns_of(habit.applies)) for key, piece in pieces.items()}
        shown = {
            name: {
                at: habit.shown(part) for at, part in enumerate(parts) if part.name in concerned[id(part.conventions)]
            }
            for name, parts in columns.items()
        }
        seen = {found for parts in shown.values() for found in parts.values() if found}
        if habit is _MARK and any(_has_stored_numbers(part) for parts in columns.values() for part in parts):
            seen.add(".")
        # A column that is restated at all is then read with decimal points.
        for name in [*filter(shown.get, columns if len(seen) > 1 else texts if habit is _MARK else ())]:
            usual = _agreed(shown[name].values()) or _agreed(
                found for each in shown.values() for found in each.values()
            )
            text = texts.setdefault(name, [part.text for part in columns[name]])
            for at, found in shown[name].items():
                part = columns[name][at]
                try:
                    if settled := found or habit.settle(part, usual):
                        text[at] = habit.restate(part, text[at], settled)
                except ColumnError as error:
                    doubts.setdefault(name, Message("stack.within", pieces=repr(part.label), said=error))
    return {name: pl.concat([each.alias(name) for each in text], rechunk=True) for name, text in texts.items()}, doubts


def _agreed(habits: Iterable[str | None]) -> str | None:
    shown = set(filter(None, habits))
    return shown.pop() if len(shown) == 1 else None


def _has_stored_numbers(part: Part) -> bool:
    return part.cells.dtype.is_numeric() or part.name in part.conventions.originals.cells


def _mark(part: Part) -> str | None:
    own = part.conventions
    return own.mark_of(part.name) or own.table_decimal or ("." if own.separator == "," else None)


def _with_points(part: Part, text: pl.Series, mark: str) -> pl.Series:
    if mark == ".":
        return text
    is_typed = read_numbers(text, mark, part.conventions.unit_of(part.name)).is_not_null()
    if (stored := part.conventions.stored_numbers(part.name)) is not None:
        is_typed &= stored.is_null()
    return text.str.replace_many([",", "."], [".", ","]).zip_with(is_typed, text)


def _in_iso(part: Part, text: pl.Series, order: str) -> pl.Series:
    def convert(cells: pl.Series) -> pl.Series:
        moments = as_text(moments_of(read_dates(cells, cast(DateOrder, order))))
        return moments.str.strip_suffix(" 00:00:00").fill_null(cells)

    return by_distinct(text, convert)


_MARK = _Habit(
    looks_like_number,
    _mark,
    lambda part, usual: part.conventions.settle_decimal(part.name, ColumnStyle("number", decimal=usual)),
    _with_points,
)
_ORDER = _Habit(
    looks_like_date,
    lambda part: part.conventions.order_of(part.name) or part.conventions.table_order,
    lambda part, usual: part.conventions.settle_order(
        part.name, ColumnStyle("date", date_order=cast(DateOrder, usual))
    ),
    _in_iso,
)
