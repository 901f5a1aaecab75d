"""A typed column, and the style by which another file's column is read the same way."""

from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl

from noron.messages import Message
from noron.tables.inference.dates import DateOrder, moments_of
from noron.tables.spelling import by_distinct, category_keys, tidy

Kind = Literal["number", "category", "date", "text", "identifier", "empty"]


@dataclass(frozen=True)
class ColumnStyle:
    """How a column was read. It is stored with a model, so it holds habits of writing and no one's data."""

    kind: Kind
    decimal: str | None = None
    """The decimal mark, if the cells showed one."""
    lone_mark: Literal["decimal", "thousands"] | None = None
    """What the mark in ``1,234`` must be, going by the sizes of the column's numbers."""
    unit: str | None = None
    date_order: DateOrder | None = None
    made_from: Literal["number", "date"] | None = None
    """For a category, the kind that its cells are read as before they become keys."""
    yes: str | None = None
    """For a category of yes and no, the key that every word for yes gets."""
    no: str | None = None
    verbatim: bool = False
    """For a category, whether empty text and marks such as ``N/A`` are values too, as they are in a database."""
    missing_codes: tuple[float, ...] = ()
    """Numbers such as -200 that stand for a missing value."""


@dataclass(frozen=True, eq=False)
class Column:
    """A column read as one kind, with the reason in plain words.

    ``values`` is null where a cell is missing or unreadable. It holds Float64 for numbers, Float64 days since
    1970-01-01 for dates, and otherwise the String key by which values match. ``unreadable`` holds the text of the
    cells that say something but not of this kind, and null elsewhere.
    """

    name: str
    style: ColumnStyle
    reason: Message
    values: pl.Series = field(repr=False)
    unreadable: pl.Series = field(repr=False)
    cells: pl.Series = field(repr=False)

    @property
    def kind(self) -> Kind:
        return self.style.kind

    def filter(self, rows: pl.Series) -> "Column":
        """Return the marked rows."""
        values, unreadable, cells = (each.filter(rows) for each in (self.values, self.unreadable, self.cells))
        return replace(self, values=values, unreadable=unreadable, cells=cells)

    def take(self, rows: pl.Series) -> "Column":
        """Return some rows, counted from 0. A null gives a blank."""
        values, unreadable, cells = (each.gather(rows) for each in (self.values, self.unreadable, self.cells))
        return replace(self, values=values, unreadable=unreadable, cells=cells)

    def spellings(self) -> dict[str, str]:
        """Map each key to the user's commonest way of writing it; of equals, the first."""
        pairs = pl.DataFrame({"key": self.as_category().values, "text": self.cells.cast(pl.String)}).drop_nulls("key")
        counts = pairs.group_by("key", "text", maintain_order=True).len()
        counts = counts.with_columns(text=pl.Series(map(tidy, counts["text"]), dtype=pl.String))
        counts = counts.group_by("key", "text", maintain_order=True).sum()
        commonest = counts.group_by("key", maintain_order=True).agg(pl.col("text").get(pl.col("len").arg_max()))
        return dict(commonest.iter_rows())

    def as_category(self) -> "Column":
        """Return the column with each different value as a class. Unreadable cells stay unreadable."""
        if self.kind == "number" or self.kind == "date":
            style = replace(self.style, kind="category", made_from=self.kind)
            return replace(self, style=style, values=_keys(self.values, self.kind), reason=Message("kinds.classes"))
        return replace(self, style=replace(self.style, kind="category"))


def _keys(values: pl.Series, kind: Kind) -> pl.Series:
    if kind == "number":
        return by_distinct(values, lambda numbers: category_keys(numbers.cast(pl.String)))
    return moments_of(values).dt.to_string("%Y-%m-%d %H:%M:%S").str.strip_suffix(" 00:00:00")
