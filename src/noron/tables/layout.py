"""From a grid of cells to the table in it: its column names and its rows of data."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from statistics import mode

import polars as pl

from noron.errors import FileError, listed
from noron.tables.asides import count_footnotes, find_totals, is_units_row, tidy_rows
from noron.tables.grid import Grid
from noron.tables.header import Row, filled, find_header, is_value, join_headings, unique_names
from noron.tables.spelling import name_key

_HEAD_ROWS = 60
_TALLEST_HEADER = 4
_BLANK = r"^[\s\x00\x1a\u200b\ufeff]*$"


@dataclass
class Layout:
    """The rows of a grid that are still taken for data, and a sentence on each that was not."""

    cells: pl.DataFrame
    row_numbers: pl.Series
    notes: list[str] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    """Where in the grid each column stood, once the table is found."""

    @classmethod
    def of(cls, cells: pl.DataFrame) -> "Layout":
        return cls(cells, pl.int_range(1, cells.height + 1, dtype=pl.UInt32, eager=True))

    def skip(self, places: Sequence[int], what: str | None = None) -> None:
        """Leave out the rows at these rising places, and with ``what`` say so."""
        if not places:
            return
        if what:
            rows = listed(self.row_numbers.gather(list(places)))
            self.notes.append(f"Skipped {'row' if len(places) == 1 else 'rows'} {rows}: {what}.")
        count, height = len(places), self.cells.height
        # Slices copy nothing.
        kept: slice | pl.Series
        if places[-1] == count - 1:
            kept = slice(count, height)
        elif places[0] == height - count:
            kept = slice(0, height - count)
        else:
            kept = pl.repeat(True, height, eager=True).scatter(places, False).arg_true()
        self.cells, self.row_numbers = self.cells[kept], self.row_numbers[kept]

    def head(self) -> list[Row]:
        return tidy_rows(self.cells.head(_HEAD_ROWS))


def find_layout(grid: Grid, *, header_row: int | None, expected: Collection[str]) -> Layout:
    """Find the table in a grid. ``header_row`` counts from 1, and 0 says that there is no header."""
    layout = Layout.of(grid.cells)
    layout.skip(_rows_where(layout.cells, _is_blank))
    if not layout.cells.height:
        raise FileError("It is empty.")

    if header_row is None:
        start, has_header = find_header(layout.head(), expected)
    elif header_row == 0 or header_row in layout.row_numbers:
        start, has_header = int((layout.row_numbers < header_row).sum()), header_row > 0
    else:
        raise FileError(f"Row {header_row} is blank or past the end, so it cannot be the header.")

    if has_header:
        headings, width = _take_header(layout, start, grid)
    else:
        layout.skip(range(start), "above the table")
        headings, width = [""] * layout.cells.width, mode(grid.widths_of(layout.row_numbers.head(_HEAD_ROWS)))
        layout.notes.append("Found no header, so the columns are called column_1, column_2 and so on.")

    if layout.cells.height:
        footnotes = count_footnotes(layout.cells, layout.row_numbers, grid)
        layout.skip(range(layout.cells.height - footnotes, layout.cells.height), "below the table")
        layout.skip(find_totals(layout.cells), "totals")
    _check_widths(
        layout, grid, width, last_named=max((at for at, name in enumerate(headings, 1) if name), default=width)
    )

    names = unique_names(headings, layout.notes)
    layout.places = [
        place
        for place, column in enumerate(layout.cells)
        if headings[place] or name_key(names[place]) in expected or not _is_blank(column).all()
    ]
    layout.cells = pl.DataFrame([layout.cells.to_series(place).alias(names[place]) for place in layout.places])
    return layout


def _take_header(layout: Layout, start: int, grid: Grid) -> tuple[Row, int]:
    """Remove the header, what is above it, its repeats and its units; return the headings and the header's width."""
    first = max(start - _TALLEST_HEADER, 0)
    rows = tidy_rows(layout.cells.slice(first, _HEAD_ROWS))
    top, end = _header_span(rows, start - first, layout.row_numbers.slice(first, _HEAD_ROWS), grid)
    headings = join_headings(rows[top : end + 1])
    width = max(grid.widths_of(layout.row_numbers[first + top : first + end + 1]))
    written = layout.cells.row(start, named=True)

    layout.skip(range(first + top), "above the table")
    layout.skip(range(end - top + 1))
    if end + 2 < len(rows) and is_units_row(rows[end + 1], rows[end + 2 :]):
        layout.skip([0], "units")
    if filled(headings) > 1:
        layout.skip(_rows_where(layout.cells, lambda cells: cells.eq_missing(written[cells.name])), "the header again")
    return headings, width


def _header_span(rows: list[Row], at: int, row_numbers: pl.Series, grid: Grid) -> tuple[int, int]:
    """Return the places of the first and last rows of the header that includes the row ``at``."""
    row = row_numbers[at] - 1
    # A merged cell with nothing under it is a remark beside the table.
    used = {place for below in rows[at + 1 :] for place, cell in enumerate(below) if cell}
    beside = (merge for merge in grid.merges if merge.top <= row <= merge.bottom < merge.top + _TALLEST_HEADER)
    if tall := [merge for merge in beside if merge.bottom > merge.top and merge.column in used]:
        covered = (row_numbers - 1).is_between(min(merge.top for merge in tall), max(merge.bottom for merge in tall))
        return covered.arg_true()[0], covered.arg_true()[-1]
    # Saved as text, merged cells leave two rows, each with names where the other has gaps.
    if at + 2 < len(rows) and _share_header(*rows[at : at + 3]):
        return at, at + 1
    if at and at + 1 < len(rows) and _share_header(*rows[at - 1 : at + 2]):
        return at - 1, at
    return at, at


def _share_header(upper: Row, lower: Row, data: Row) -> bool:
    pairs = [(bool(above), bool(below)) for above, below, cell in zip(upper, lower, data, strict=True) if cell]
    interlock = (True, False) in pairs and (False, True) in pairs and min(filled(upper), filled(lower)) > 1
    return interlock and not any(map(is_value, [*upper, *lower])) and any(map(is_value, data))


def _rows_where(cells: pl.DataFrame, holds: Callable[[pl.Series], pl.Series]) -> list[int]:
    """Return the places of the rows in which every cell passes a test, asking only about rows still in doubt."""
    *others, last = cells.get_columns()
    places = holds(last).arg_true()
    while others and len(places):
        places = places.filter(holds(others.pop().gather(places)))
    return places.to_list()


def _is_blank(column: pl.Series) -> pl.Series:
    return column.str.contains(_BLANK).fill_null(True)


def _check_widths(layout: Layout, grid: Grid, width: int, *, last_named: int) -> None:
    """Refuse a row that runs past the table, since its cells have probably shifted, and mention short ones."""
    widths = grid.widths_of(layout.row_numbers)
    for column in layout.cells.get_columns()[width:]:
        if len(places := (~_is_blank(column)).arg_true()):
            raise FileError(
                f"Row {layout.row_numbers[places[0]]} has {widths[places[0]]} cells, but the table has "
                f"{width} columns. Put quotes around any cell that holds the separator, or give --separator or "
                "--header-row."
            )
    if len(short := layout.row_numbers.filter(widths < last_named)):
        rows = f"Row {short[0]} ends" if len(short) == 1 else f"Rows {listed(short)} end"
        layout.notes.append(f"{rows} early; the cells that are lacking count as blank.")
