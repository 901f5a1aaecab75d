"""The column, or the pair of columns, by which a table's rows are dated, and the one that matches it in another."""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal, cast

import msgspec
import polars as pl

from noron.errors import ColumnError
from noron.models.records.sample import Sample
from noron.models.records.when import are_years, in_time_order, moment_of, time_like
from noron.tables import SOURCE_COLUMN, Column, ColumnStyle, Table, table_of
from noron.tables.inference.vocabulary import Topic, says
from noron.tables.spelling import by_distinct, category_keys

MOST_PARTS = 53  # Of a year.

YearForm = Literal["year", "level"]
"""How a label holds a year: as "marks 2023-2024.xlsx" does, or as "10A1" holds the tenth year at school."""
_YEAR_PATTERNS = {
    "year": r"(?:^|\D)((?:19|20)[0-9]{2}(?:[-–](?:19|20)?[0-9]{2})?)(?:\D|$)",
    "level": r"^\D*([0-9]{1,2})(?:[^0-9.,]|\.\D|$)",
}


class Clock(msgspec.Struct, frozen=True):
    """A ``column`` of times. If it holds only a term or a month, the ``year`` is in another.

    With a ``year_form``, the year is only a part of that column's labels.
    """

    column: str
    style: ColumnStyle
    year: str | None = None
    year_form: YearForm | None = None

    @classmethod
    def of(cls, table: Table, name: str, *, finest: bool = False) -> "Clock":
        """If the ``finest`` time is wanted, a column of years gives way to one of the terms within them."""
        column = table.column(name)
        if (
            column.kind == "identifier"
            and not (numbers := table.column(name, ColumnStyle("number"))).unreadable.count()
        ):
            column = numbers
        others = [table.column(other) for other in table.names if other != column.name and _is_period(table, other)]
        if finest and _holds_years(column) and (part := next((o for o in others if _wraps(o, column)), None)):
            column, others = part, [column]
        year = next((other.name for other in others if _holds_years(other) and _wraps(column, other)), None)
        return cls(column.name, column.style, year, "year" if year == SOURCE_COLUMN else None)

    @property
    def columns(self) -> list[str]:
        return [self.year, self.column] if self.year and self.year != SOURCE_COLUMN else [self.column]

    def read(self, table: Table) -> Column:
        """Return the times. Those in two columns become labels, such as "2024 1"."""
        column = table.column(self.column, self.style)
        if column.unreadable.count():
            row = table.row_numbers[column.unreadable.is_not_null().arg_max() or 0]
            raise ColumnError("history.bad-time", table=table.title, column=column.name, row=row)
        if not self.year:
            return column
        cells = self._years(table, self.year) + " " + _labels(column)
        return replace(column, style=ColumnStyle("category"), values=by_distinct(cells, category_keys), cells=cells)

    def _years(self, table: Table, name: str) -> pl.Series:
        if not self.year_form:
            return _labels(table.column(name))
        if name not in table:  # Training stacked a file for each year, and here is one alone.
            table = table_of([pl.repeat(table.path.name if table.path else "?", table.height, eager=True).alias(name)])
        years = years_in(column := table.column(name), self.year_form)
        if (unread := column.cells.filter(years.is_null() & column.values.is_not_null())).len():
            raise ColumnError("history.no-year", label=unread[0], time=self.column)
        return years


def years_in(column: Column, form: YearForm) -> pl.Series:
    """Return the part of each cell that gives its year, or null if none does."""
    cells = column.values.cast(pl.String).str.strip_suffix(".0") if column.kind == "number" else _labels(column)
    return by_distinct(cells, lambda distinct: distinct.str.extract(_YEAR_PATTERNS[form]))


def clocks_of(table: Table, others: Collection[str]) -> list[Clock]:
    """Return the columns that could date a table's rows and can be put in order, the fullest first."""
    sample, found = Sample.of(table), []
    counted_in_days = [
        name for name, each in sample.columns.items() if each.kind == "number" and says(name, Topic.DATE)
    ]
    pieces = [SOURCE_COLUMN] if SOURCE_COLUMN in sample.columns and _is_period(table, SOURCE_COLUMN) else []
    for name in dict.fromkeys(time_like(sample) + counted_in_days + pieces):
        if name not in others and not says(name, Topic.BIRTH) and _names_a_time(sample.columns[name]):
            try:
                clock = Clock.of(table, name, finest=True)
                found.append((in_time_order(clock.read(table))[0].null_count(), clock))
            except ColumnError:
                continue
    return list(dict.fromkeys(clock for _, clock in sorted(found, key=lambda each: each[0])))


def check_times(table: Table, others: Collection[str]) -> None:
    """Where no column can date the rows, raise the fault of one whose heading says that it should."""
    for name in table.names:
        if name not in others and not says(name, Topic.BIRTH) and (says(name, Topic.PERIOD) or says(name, Topic.DATE)):
            in_time_order(Clock.of(table, name).read(table))


def are_comparable(ours: Column, theirs: Column) -> bool:
    """Say whether two tables' times are on one scale: both dates, both such terms as 20241, or labels of one order."""
    if (ours.kind == "date", ours.values.dtype) != (theirs.kind == "date", theirs.values.dtype):
        return False
    if ours.values.dtype != pl.String:
        return are_years(ours) == are_years(theirs)
    try:
        in_time_order(ours, theirs)
    except ColumnError:
        return False
    return True


def _is_period(table: Table, name: str) -> bool:
    """Stacked files or sheets are periods if each is named as one, as "HK1 2023-2024" is."""
    labels = table.cells[name].unique().str.replace_all("[0-9]", " ") if name == SOURCE_COLUMN else [name]
    return all(says(label or "", Topic.PERIOD) for label in labels)


def _names_a_time(column: Column) -> bool:
    """A heading such as "GPA this term" has the word for a period too, but not first, and a period is no fraction."""
    if column.kind != "number" or are_years(column):
        return True
    name = column.name.replace("_", " ").split()
    words_of_time = [word for word in name if says(word, Topic.PERIOD) or says(word, Topic.DATE)]
    is_about_time = says(column.name, Topic.DATE) or len(name) <= len(words_of_time) + (name[0] in words_of_time)
    return (is_about_time or says(column.name, Topic.TERM)) and _is_whole(column)


def _is_whole(column: Column) -> bool:
    return bool((column.values == column.values.floor()).all())


def _holds_years(column: Column) -> bool:
    if column.kind != "category":
        return are_years(column) == 1
    moments = [moment_of(key) for key in column.values.unique().drop_nulls()]
    return all(years and all(rest == (years[0] + 1) % 100 for rest in others) for years, others in moments)


def _wraps(part: Column, year: Column) -> bool:
    """Say whether a column counts the terms or months within each year, and starts again with the next."""
    values = part.values.drop_nulls()
    if part.kind not in ("number", "category") or not 2 <= values.n_unique() <= MOST_PARTS or _holds_years(part):
        return False
    if part.kind == "number" and not (_names_a_time(part) and cast(float, values.max()) <= MOST_PARTS):
        return False
    pairs = pl.DataFrame({"part": part.values, "year": year.values}).drop_nulls().n_unique()
    return pairs > max(values.n_unique(), year.values.drop_nulls().n_unique())


def _labels(column: Column) -> pl.Series:
    cells = column.values.cast(pl.Int64) if column.kind == "number" else column.cells
    return cells.cast(pl.String).str.strip_chars().set(column.values.is_null(), None)
