"""Which cells of a new row are unlike those in training, and the note that says so."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from noron.messages import Message
from noron.models.columns.inputs import Input, column_for, knows_blanks, main_inputs
from noron.tables import Table

Text = TypeVar("Text", str, pl.Series)


@dataclass(frozen=True)
class Check:
    """For one column: the ``usual`` range of a number, and what to say of a blank, if anything."""

    source: Input
    usual: tuple[float, float]
    blank: Message | None


def checks_for(inputs: list[Input], rows: int, optional: Collection[str] = ()) -> list[Check]:
    """Return a check for each column of a model that learned from so many ``rows``. The ``optional`` may be blank."""
    columns = main_inputs(inputs)
    numbers = sum(source.is_continuous for source in columns)
    return [
        Check(
            source,
            source.usual_range(rows, numbers),
            None
            if source.name in optional or knows_blanks(source, rows)
            else Message("cells.seldom-blank" if source.had_blanks else "cells.never-blank", name=source.name),
        )
        for source in columns
    ]


def cell_note(source: Input, text: Text, remark: Message) -> Text:
    """Quote a cell, or each of several, with a remark on it."""
    return f"{source.name}: '" + text + f"' {remark.worded()}"


def row_notes(checks: list[Check], table: Table) -> pl.Series:
    """Say for each row which of its cells could not be read or are unlike any in training; null if none."""
    remarks = []
    for check in checks:
        source = check.source
        column = column_for(source, table)
        is_odd = source.is_odd(column, check.usual)
        for marked, remark in (column.unreadable.is_not_null(), Message("cells.unreadable")), (is_odd, source.oddity):
            if marked.any():
                rows = marked.arg_true()
                cells = column.cells.gather(rows).cast(pl.String).str.strip_chars()
                remarks.append(pl.DataFrame({"row": rows, "note": cell_note(source, cells, remark)}))
        if check.blank and column.values.has_nulls():
            rows = (column.values.is_null() & column.unreadable.is_null()).arg_true()
            remarks.append(pl.DataFrame({"row": rows}).with_columns(note=pl.lit(check.blank.worded())))
    blank = pl.repeat(None, table.height, dtype=pl.String, eager=True)
    if not remarks:
        return blank
    return blank.scatter(*pl.concat(remarks).group_by("row").agg(pl.col("note").str.join("; ")).sort("row"))
