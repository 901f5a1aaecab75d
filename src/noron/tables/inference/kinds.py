"""Deciding a column's kind from all its cells, and reading a column as a given kind."""

import math
import re
from dataclasses import replace
from typing import NamedTuple, cast

import polars as pl

from noron.errors import ColumnError
from noron.messages import Message, verbatim
from noron.tables.column import Column, ColumnStyle, Kind
from noron.tables.inference import identifiers
from noron.tables.inference.conventions import Conventions, Quotation, may_be, remembered, sample_of
from noron.tables.inference.dates import (
    DateOrder,
    days_since_1970,
    from_serials,
    looks_like_date,
    read_dates,
    read_iso_dates,
)
from noron.tables.inference.missing_codes import Codes, suspects
from noron.tables.inference.numbers import CURRENCY, looks_like_number, read_integers, read_numbers
from noron.tables.inference.vocabulary import Topic, says
from noron.tables.io.frames import is_simple, simplified
from noron.tables.spelling import (
    MISSING,
    NO,
    SPREADSHEET_ERRORS,
    YES,
    by_distinct,
    category_keys,
    fill_gaps,
    fold,
    is_missing,
)

_QUERIED = r"^(?:[-+/:%.,0-9]+|\(\w+\))\?$"  # Such as 7.5? from a photo. However many, they make no column words.
_TRUTH = dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0)


class _Draft(NamedTuple):
    """A column read with a guess at its decimal mark or date order, so that text raises no question about either."""

    column: Column
    is_settled: bool


def read_as(cells: pl.Series, like: ColumnStyle, conventions: Conventions, reason: Message) -> Column:
    """Read a column as the kind of ``like``, whatever its cells look like."""
    cells = simplified(cells)
    kind = like.made_from or like.kind
    if kind == "number":
        if cells.dtype == pl.String:
            conventions.note_misdated(cells.name)
        column = _finish_numbers(_numbers(cells, like, conventions), like, conventions)
        if column.unreadable.count():  # A column of 1 and 0 may come back as TRUE and FALSE.
            truths = by_distinct(column.unreadable, category_keys).replace_strict(_TRUTH, default=None)
            column = _column(cells, column.style, column.values.fill_null(truths))
        column = _without_codes(column, like.missing_codes, conventions)
    elif kind == "date":
        column = _finish_dates(_dates(cells, conventions), like, conventions)
    else:
        if like.verbatim and conventions.separator:  # A text file has no other way to write a null.
            cells = cells.set(cells.str.strip_chars() == "", None)
        column = _categories(cells, like)
    return replace(column.as_category() if like.made_from else column, reason=reason)


def read_as_told(cells: pl.Series, kind: Kind, conventions: Conventions) -> Column:
    """Read a column as the kind that the user named. All else about it is still found from its cells."""
    column = read_as(cells, ColumnStyle(kind), conventions, Message("kinds.told"))
    return _without_codes(column, _find_codes(column, conventions), conventions) if kind == "number" else column


def infer(cells: pl.Series, conventions: Conventions) -> Column:
    """Read a column as the first kind that its cells bear out: numbers, dates, or else words."""
    if not is_simple(cells.dtype):
        return read_as(cells, ColumnStyle("identifier"), conventions, Message("kinds.nested"))
    if cells.dtype in (pl.Categorical, pl.Enum) and cells.count():
        return read_as(cells, ColumnStyle("category"), conventions, Message("kinds.stored"))
    cells = simplified(cells)
    said = sample_of(cells) if cells.dtype == pl.String else None
    if cells.dtype.is_numeric() or (said is not None and _may_be_numbers(cells.name, said, conventions)):
        draft = _numbers(cells, ColumnStyle("number"), conventions)
        if _bears_out(draft.column):
            column = _refine_numbers(_finish_numbers(draft, draft.column.style, conventions), conventions)
            if column.kind != "number":
                return column
            return _without_codes(column, _find_codes(column, conventions), conventions)
    if cells.dtype.is_temporal() or (said is not None and may_be(said, looks_like_date)):
        draft = _dates(cells, conventions)
        if _bears_out(draft.column):
            return replace(_finish_dates(draft, draft.column.style, conventions), reason=Message("kinds.dates"))
    return _words(cells, Message("kinds.labels"), conventions)


def _may_be_numbers(name: str, sample: list[str], conventions: Conventions) -> bool:
    has_digits = any(map(str.isdigit, "".join(sample)))
    plain = [text for text in sample if not re.search(_QUERIED, text)]
    return (has_digits and conventions.note_misdated(name)) or may_be(plain, looks_like_number)


def _column(cells: pl.Series, style: ColumnStyle, values: pl.Series) -> Column:
    """Put a column together. Cells that gave no value and do not stand for a missing one are unreadable."""
    unreadable = pl.Series(dtype=pl.String).clear(len(cells))
    if style.kind in ("number", "date") and values.null_count() > cells.null_count():
        text = cells.cast(pl.String).set(values.is_not_null(), None)
        unreadable = text.set(text.str.contains(MISSING), None)
    return Column(cells.name, style, verbatim(""), values.alias(cells.name), unreadable.alias(cells.name), cells)


def _bears_out(column: Column) -> bool:
    """Say whether the cells left unread are few enough to be strays, such as "absent" among marks."""
    read = column.values.count()
    if not column.unreadable.count():
        return read > 0
    strays = column.unreadable.drop_nulls()
    strays = strays.filter(~strays.is_in(list(SPREADSHEET_ERRORS)) & ~strays.str.contains(_QUERIED))
    if column.values.drop_nulls().n_unique() <= 5:  # In 0, 1, 2, "3+" the odd one out is a class like the others.
        tolerated = 0.05
    elif strays.n_unique() <= 3 and not strays.str.contains("[0-9]").any():
        tolerated = 0.5
    else:
        tolerated = 0.2
    return read > len(strays) and len(strays) <= max(1, tolerated * (read + len(strays)))


def _numbers(cells: pl.Series, like: ColumnStyle, conventions: Conventions) -> _Draft:
    if cells.dtype.is_numeric():
        return _Draft(_column(cells, ColumnStyle("number"), cells.cast(pl.Float64)), is_settled=True)
    text = cells.cast(pl.String)
    unit = like.unit or conventions.unit_of(text.name)
    if unit != "%" and (integers := read_integers(text)) is not None:
        return _Draft(_column(text, ColumnStyle("number"), integers.cast(pl.Float64)), is_settled=True)
    mark = conventions.mark_of(text.name)
    values = _read_numbers(text, mark or ".", unit, conventions)
    return _Draft(_column(text, ColumnStyle("number", decimal=mark, unit=unit), values), is_settled=bool(mark))


def _read_numbers(text: pl.Series, mark: str, unit: str | None, conventions: Conventions) -> pl.Series:
    values, stored = read_numbers(text, mark, unit), conventions.stored_numbers(text.name)
    if marks := conventions.misdated(text.name).marks:
        values = text.replace_strict(marks, default=None, return_dtype=pl.Float64).fill_null(values)
    return values if stored is None else stored.fill_null(values)


def _finish_numbers(draft: _Draft, like: ColumnStyle, conventions: Conventions) -> Column:
    """Settle the decimal mark, refuse infinities, and record what the sizes say about a lone mark."""
    column = draft.column
    cells, style, values = column.cells, column.style, column.values
    if not draft.is_settled:
        style = replace(style, decimal=conventions.settle_decimal(cells.name, like))
        if style.decimal == ",":
            values = _read_numbers(cells, ",", style.unit, conventions)
    largest = max(cast(float, values.max() or 0), -cast(float, values.min() or 0))
    if math.isinf(largest):
        infinite = cells.filter(values.is_infinite())[0]
        raise ColumnError("reading.infinite", cell=conventions.describe(cells.name, infinite))
    is_large = largest >= 1000
    if _are_whole(values) == is_large:
        style = replace(style, lone_mark="thousands" if is_large else "decimal")
    return replace(column, style=style, values=values)


def _are_whole(values: pl.Series) -> bool:
    return all(value.is_integer() for value in values.head(20).to_list() if value) and values.equals(values.floor())


def _refine_numbers(column: Column, conventions: Conventions) -> Column:
    """Pick out the numbers that are not quantities: serial dates, codes and row numbers."""
    cells, values = column.cells, column.values
    if column.style.unit:
        return replace(column, reason=Message("kinds.with-unit", unit=column.style.unit))
    is_date = says(column.name, Topic.DATE)
    days = _as_dates(values) if is_date or says(column.name, Topic.PERIOD) else None
    if days is not None and (is_date or _begin_months(days)):
        return replace(_column(cells, ColumnStyle("date"), days), reason=Message("kinds.serials"))
    if _are_whole(values):
        if identifiers.names_a_code(column.name):
            return _words(cells, Message("kinds.called-codes"), conventions)
        if identifiers.numbers_the_rows(values, conventions):
            return replace(_categories(cells, ColumnStyle("identifier")), reason=Message("kinds.counter"))
        if cells.dtype == pl.String and identifiers.has_code_digits(cells):
            return _words(cells, Message("kinds.written-as-codes"), conventions)
        if identifiers.are_long_ids(values, conventions):
            return replace(_categories(cells, ColumnStyle("identifier")), reason=Message("kinds.long-ids"))
    return replace(column, reason=Message("kinds.numbers"))


def _find_codes(column: Column, conventions: Conventions) -> Codes:
    """Return the numbers that surely stand for a missing value, and note any that only might."""
    name, unit = column.name, column.style.unit
    if unit == "%" or conventions.codes_given(name) is not None:  # -100% is a total loss.
        return ()

    def is_shared(code: float) -> bool:
        return any(code in _codes_apart(conventions, other) for other in conventions.rows.names if other != name)

    found: list[float] = []
    for suspect in suspects(column.values):
        if suspect.is_code(is_shared, is_money=bool(unit and unit in CURRENCY) or says(name, Topic.MONEY)):
            found += suspect.codes
        elif suspect.is_doubtful():
            code = suspect.codes[0]
            without = Message("kinds.maybe-code-least" if code < 0 else "kinds.maybe-code-greatest", name=name)
            conventions.quote(Message("kinds.maybe-code", code=code, name=name), Quotation(without, name, code))
    return tuple(sorted(found))


@remembered
def _codes_apart(conventions: Conventions, name: str) -> set[float]:
    """Return the code-like values that stand apart in a column, without raising any question about it."""
    dtype = conventions.rows.schema[name]
    if not (dtype.is_numeric() or dtype == pl.String):
        return set()
    cells = simplified(conventions.cells_of(name).whole())
    if dtype == pl.String and not may_be(sample_of(cells), looks_like_number):
        return set()
    values = _numbers(cells, ColumnStyle("number"), conventions).column.values
    return {code for suspect in suspects(values) if suspect.is_cut_off for code in suspect.codes}


def _without_codes(column: Column, codes: Codes, conventions: Conventions) -> Column:
    """Count a column's missing-value codes as blank. Those that the user gave take the place of any others."""
    given = conventions.codes_given(column.name)
    if not (codes := codes if given is None else given):
        return column
    is_code = column.values.is_in(codes).fill_null(False)
    if given is None:
        met = column.values.filter(is_code).unique()
        conventions.guesses.update(Message("kinds.took-code", code=code, name=column.name) for code in met)
    return replace(column, style=replace(column.style, missing_codes=codes), values=column.values.set(is_code, None))


def _as_dates(numbers: pl.Series) -> pl.Series | None:
    """Return numbers as dates if all would fall between 1927 and 2064; "Price at date" must stay a price."""
    days = from_serials(numbers)
    return days if days.is_between(-15_569, 34_431).sum() == numbers.count() else None


def _begin_months(days: pl.Series) -> bool:
    """Under a heading such as "Month", this tells serial days from codes such as 20241."""
    dates = days.drop_nulls().unique().cast(pl.Int32).cast(pl.Date)
    return len(dates) > 3 and bool((dates.dt.day() == 1).all())


def _dates(cells: pl.Series, conventions: Conventions, order: DateOrder | None = None) -> _Draft:
    if cells.dtype.is_temporal():
        return _Draft(_column(cells, ColumnStyle("date"), days_since_1970(cells)), is_settled=True)
    text = cells.cast(pl.String)
    plain = read_iso_dates(text, conventions.first_of(text.name))
    if plain.null_count() == cells.null_count():
        return _Draft(_column(cells, ColumnStyle("date"), plain), is_settled=True)
    order = order or conventions.order_of(text.name)
    days = fill_gaps(plain, text, lambda rest: read_dates(rest, order or "dmy"))
    return _Draft(_column(text, ColumnStyle("date", date_order=order), days), is_settled=bool(order))


def _finish_dates(draft: _Draft, like: ColumnStyle, conventions: Conventions) -> Column:
    column = draft.column
    if draft.is_settled:
        return column
    order = conventions.settle_order(column.name, like)
    if order == "mdy":
        return _dates(column.cells, conventions, order).column
    return replace(column, style=replace(column.style, date_order=order))


def _categories(cells: pl.Series, like: ColumnStyle) -> Column:
    def keys_of(text: pl.Series) -> pl.Series:
        keys = category_keys(text)
        if like.verbatim:
            return fill_gaps(keys, text, lambda marks: pl.Series(map(fold, marks), dtype=pl.String))
        if like.yes and like.no:
            keys = keys.replace(dict.fromkeys([*YES, "1"], like.yes) | dict.fromkeys([*NO, "0"], like.no))
            return keys.set(keys.str.contains(MISSING), None)
        return keys

    return _column(cells, like, by_distinct(cells.cast(pl.String), keys_of))


def _words(cells: pl.Series, reason: Message, conventions: Conventions) -> Column:
    """Read a column as keys, and see whether they are nothing, yes and no, identifiers or a category."""
    column = _categories(cells, ColumnStyle("category"))
    distinct = column.values.gather(column.values.hash().arg_unique()).drop_nulls()  # Quicker than comparing text.
    if len(distinct) <= len(YES):
        said = {key for key in distinct if not is_missing(key)}
        if not said:
            nothing = pl.Series(dtype=pl.String).clear(len(cells))
            return replace(_column(cells, ColumnStyle("empty"), nothing), reason=Message("kinds.empty"))
        if said & YES and said & NO and said <= {*YES, *NO, "1", "0"}:
            yes, no = (max(said & words, key=lambda key: (len(key), key)) for words in (YES, NO))
            style = ColumnStyle("category", yes=yes, no=no)
            column = replace(column, style=style) if len(distinct) == 2 else _categories(cells, style)
            return replace(column, reason=Message("kinds.yes-no"))
    if why := identifiers.why_keys_identify(column.values, len(distinct), conventions):
        return replace(column, style=ColumnStyle("identifier"), reason=why)
    return replace(column, reason=reason)
