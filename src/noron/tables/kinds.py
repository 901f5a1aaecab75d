"""Deciding a column's kind from all its cells, and reading a column as a given kind."""

import math
from dataclasses import replace
from typing import cast

import polars as pl

from noron.errors import ColumnError
from noron.tables import identifiers
from noron.tables.column import Column, ColumnStyle
from noron.tables.conventions import Conventions, may_hold
from noron.tables.dates import days_since_1970, from_serials, looks_like_date, order_shown, read_dates
from noron.tables.numbers import looks_like_number, mark_shown, read_numbers
from noron.tables.spelling import (
    MISSING,
    NO,
    SPREADSHEET_ERRORS,
    YES,
    by_distinct,
    category_keys,
    is_missing,
)

_LARGEST_EXACT = 2.0**53
_TRUTH = dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0)


def read_as(cells: pl.Series, like: ColumnStyle, conventions: Conventions, reason: str) -> Column:
    """Read a column as the kind of ``like``, whatever its cells look like."""
    cells = _simplified(cells)
    kind = like.made_from or like.kind
    if kind == "number":
        column = _settle_numbers(_numbers(cells, like, conventions), like, conventions)
        if column.unreadable.count():  # A column of 1 and 0 may come back as TRUE and FALSE.
            truths = by_distinct(column.unreadable, category_keys).replace_strict(_TRUTH, default=None)
            column = _column(cells, column.style, column.values.fill_null(truths))
    elif kind == "date":
        column = _settle_dates(_dates(cells, like, conventions), like, conventions)
    else:
        column = _categories(cells, like)
    return replace(column.as_category() if like.made_from else column, reason=reason)


def infer(cells: pl.Series, conventions: Conventions) -> Column:
    """Read a column as the first kind that its cells bear out: numbers, dates, or else words."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return read_as(cells, ColumnStyle("identifier"), conventions, "its cells are not single numbers or words")
    if cells.dtype in (pl.Categorical, pl.Enum) and cells.count():
        return read_as(cells, ColumnStyle("category"), conventions, "it is stored as a category")
    cells = _simplified(cells)
    is_text = cells.dtype == pl.String
    if cells.dtype.is_numeric() or (is_text and may_hold(cells, looks_like_number)):
        column = _numbers(cells, ColumnStyle("number"), conventions)
        if _bears_out(column):
            return _refine_numbers(_settle_numbers(column, column.style, conventions), conventions)
    if cells.dtype.is_temporal() or (is_text and may_hold(cells, looks_like_date)):
        column = _dates(cells, ColumnStyle("date"), conventions)
        if _bears_out(column):
            return replace(_settle_dates(column, column.style, conventions), reason="it holds dates")
    return _words(cells, "its values repeat")


def _simplified(cells: pl.Series) -> pl.Series:
    """Reduce every native type to numbers, moments or text."""
    if cells.dtype == pl.Duration:
        return cells.dt.total_seconds(fractional=True)
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    if cells.dtype.is_numeric() or cells.dtype in (pl.Date, pl.Datetime):
        return cells
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return pl.Series(cells.name, [None if cell is None else str(cell) for cell in cells.to_list()], pl.String)
    return cells.cast(pl.String)


def _column(cells: pl.Series, style: ColumnStyle, values: pl.Series) -> Column:
    """Put a column together. Cells that gave no value and do not stand for a missing one are unreadable."""
    unreadable = pl.Series(dtype=pl.String).clear(len(cells))
    if style.kind in ("number", "date") and values.null_count() > cells.null_count():
        text = cells.cast(pl.String).set(values.is_not_null(), None)
        unreadable = text.set(text.str.contains(MISSING), None)
    return Column(cells.name, style, "", values.alias(cells.name), unreadable.alias(cells.name), cells)


def _bears_out(column: Column) -> bool:
    """Say whether the cells left unread are few enough to be strays, such as "absent" among marks."""
    read = column.values.count()
    if not column.unreadable.count():
        return read > 0
    strays = column.unreadable.drop_nulls()
    strays = strays.filter(~strays.is_in(list(SPREADSHEET_ERRORS)))
    if column.values.drop_nulls().n_unique() <= 5:  # In 0, 1, 2, "3+" the odd one out is a class like the others.
        tolerated = 0.05
    elif strays.n_unique() <= 3 and not strays.str.contains("[0-9]").any():
        tolerated = 0.5
    else:
        tolerated = 0.2
    return read > len(strays) and len(strays) <= max(1, tolerated * (read + len(strays)))


def _numbers(cells: pl.Series, like: ColumnStyle, conventions: Conventions) -> Column:
    """Read numbers, taking for now the point as the decimal mark if the cells prove none."""
    if cells.dtype.is_numeric():
        return _column(cells, ColumnStyle("number"), cells.cast(pl.Float64))
    text = cells.cast(pl.String)
    mark = conventions.decimal or mark_shown(text)
    values, unit = read_numbers(text, mark or ".", like.unit)
    return _column(text, ColumnStyle("number", decimal=mark, unit=unit), values)


def _settle_numbers(column: Column, like: ColumnStyle, conventions: Conventions) -> Column:
    """Finish a column that is now known to hold numbers: settle its decimal mark, and refuse infinities."""
    cells, style, values = column.cells, column.style, column.values
    if cells.dtype == pl.String and not style.decimal:
        style = replace(style, decimal=conventions.settle_decimal(cells, like))
        if style.decimal == ",":
            values, _ = read_numbers(cells, ",", style.unit)
    largest = cast(float, values.abs().max() or 0)
    if math.isinf(largest):
        raise ColumnError(
            f"{conventions.describe(cells, cells.filter(values.is_infinite())[0])}, and nothing can be learnt from "
            "an infinite number. Correct that cell, or leave it empty to have it treated as missing."
        )
    if _are_whole(values) == (largest >= 1000):
        style = replace(style, lone_mark="thousands" if largest >= 1000 else "decimal")
    return replace(column, style=style, values=values)


def _are_whole(values: pl.Series) -> bool:
    return all((part == part.floor()).all() for part in (values.head(100), values))


def _refine_numbers(column: Column, conventions: Conventions) -> Column:
    """Pick out the numbers that are not quantities: serial dates, codes and row numbers."""
    cells, values = column.cells, column.values
    if identifiers.names_a_date(column.name) and (days := from_serials(values)).count() == values.count():
        return replace(_column(cells, ColumnStyle("date"), days), reason="it holds dates written as numbers")
    if _are_whole(values):
        if identifiers.names_a_code(column.name):
            return _words(cells, "its heading says that its numbers are codes")
        if cells.dtype == pl.String and identifiers.has_code_digits(cells):
            return _words(cells, "its numbers are written like codes")
        if reason := identifiers.why_numbers_identify(values, is_sole_input=conventions.cells.width <= 2):
            return replace(_categories(cells, ColumnStyle("identifier")), reason=reason)
    return replace(column, reason="it holds numbers")


def _dates(cells: pl.Series, like: ColumnStyle, conventions: Conventions) -> Column:
    """Read dates, taking for now the day to come first if the cells prove no order."""
    if cells.dtype.is_temporal():
        return _column(cells, ColumnStyle("date"), days_since_1970(cells))
    text = cells.cast(pl.String)
    order = conventions.date_order or order_shown(text)
    return _column(text, ColumnStyle("date", date_order=order), read_dates(text, order or "dmy"))


def _settle_dates(column: Column, like: ColumnStyle, conventions: Conventions) -> Column:
    if column.cells.dtype != pl.String or column.style.date_order:
        return column
    order = conventions.settle_order(column.cells, like)
    values = read_dates(column.cells, order) if order == "mdy" else column.values
    return _column(column.cells, replace(column.style, date_order=order), values)


def _categories(cells: pl.Series, like: ColumnStyle) -> Column:
    def keys_of(text: pl.Series) -> pl.Series:
        keys = category_keys(text)
        if like.yes and like.no:
            keys = keys.replace(dict.fromkeys([*YES, "1"], like.yes) | dict.fromkeys([*NO, "0"], like.no))
            return keys.set(keys.str.contains(MISSING), None)
        return keys

    return _column(cells, like, by_distinct(cells.cast(pl.String), keys_of))


def _words(cells: pl.Series, reason: str) -> Column:
    """Read a column as keys, and see whether they are nothing, yes and no, identifiers or a category."""
    column = _categories(cells, ColumnStyle("category"))
    distinct = column.values.unique().drop_nulls()
    if len(distinct) <= len(YES):
        said = {key for key in distinct if not is_missing(key)}
        if not said:
            nothing = pl.Series(dtype=pl.String).clear(len(cells))
            return replace(_column(cells, ColumnStyle("empty"), nothing), reason="it is empty")
        if said & YES and said & NO and said <= YES | NO:
            yes, no = (max(said & words, key=lambda key: (len(key), key)) for words in (YES, NO))
            return replace(_categories(cells, ColumnStyle("category", yes=yes, no=no)), reason="it holds yes and no")
    if why := identifiers.why_keys_identify(column.values):
        return replace(column, style=ColumnStyle("identifier"), reason=why)
    return replace(column, reason=reason)
