"""A sheet of cells before the table in it is found, and the limits on its size."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import polars as pl

from noron.errors import FileError
from noron.tables.chunks.rows import Piece, Rows
from noron.tables.chunks.spill import Spill

MOST_COLUMNS = 20_000
LONGEST_CELL = 100_000
MOST_REPEATED_TEXT = 2**28
SHORT_TEXT = 256
"""Bytes of text that any number of cells may repeat, since memory then keeps in step with the count of cells."""
WIDTH = "width"

NumberFormat = str | int
"""How a spreadsheet shows a number: a code such as ``0.0%``, or the number of a built-in one."""


@cache
def shows_moments(shown_as: NumberFormat | None) -> bool:
    """Say whether a format is one for dates or times."""
    if isinstance(shown_as, int):
        return 14 <= shown_as <= 22 or 45 <= shown_as <= 47
    return shows_durations(shown_as) or bool(
        re.search("[dhmsy]", re.sub(r'"[^"]*"|\[[^]]*]|[\\_*].', "", shown_as or "").lower())
    )


def shows_durations(shown_as: NumberFormat | None) -> bool:
    return shown_as == 46 or bool(re.search(r"(?i)\[(?:h+|m+|s+)]", str(shown_as)))


@dataclass(frozen=True)
class CsvDialect:
    """How a text file was saved, so that results can be saved alike."""

    encoding: str = "utf-8"
    separator: str = ","
    line_end: str = "\n"


@dataclass(frozen=True)
class Originals:
    """What a workbook held that a frame cannot, by column name, so that results can be saved alike."""

    cells: dict[str, list[Any]]
    """The cells of each column that became text because it mixes types or pads its numbers with zeros."""
    formats: dict[str, NumberFormat]


class Merge(NamedTuple):
    """The first and last rows and columns of a merged cell, all counted from 0."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass(frozen=True)
class Grid:
    """Rows of a sheet as text, titles included. Columns are named by place; an empty cell is null."""

    cells: pl.DataFrame
    widths: pl.Series
    """How many cells each row was written with, empty ones included."""
    numbers: pl.Series
    """Each row's number in the file, from 1. Blank rows may have been left out."""

    @classmethod
    def joined(cls, grids: list["Grid"]) -> "Grid":
        cells = pl.concat([grid.cells for grid in grids], how="diagonal")
        return cls(cells, pl.concat([grid.widths for grid in grids]), pl.concat([grid.numbers for grid in grids]))


def rows_of(grids: Iterable[Grid], spill: Spill) -> Rows:
    """Join the grids of a file's parts, which may differ in width. Pieces also have the column ``WIDTH``."""

    def fetch(columns: dict[str, Callable[[], pl.Series]], height: int, names: list[str]) -> pl.DataFrame:
        blank = pl.Series(dtype=pl.String).clear
        return pl.DataFrame([(columns[name]() if name in columns else blank(height)).alias(name) for name in names])

    pieces: list[Piece] = []
    width = 0
    grids = (grid for grid in grids if grid.cells.height)
    if not spill.bounded and (grids := [*grids]):
        grids = [Grid.joined(grids)]
    for grid in grids:
        _check_cell_lengths(grid.cells)
        columns = {column.name: spill.keep(column) for column in (*grid.cells, grid.widths.alias(WIDTH))}
        height, earlier = grid.cells.height, grid.numbers[0] - 1
        piece = Piece.after(earlier, height, partial(fetch, columns, height))
        has_gaps = grid.numbers[-1] > earlier + height
        pieces.append(replace(piece, numbers=spill.keep(grid.numbers)) if has_gaps else piece)
        width = max(width, grid.cells.width)
    if not pieces:
        raise FileError("reading.empty")
    return Rows({str(place): pl.String() for place in range(width)}, pieces, spill)


def check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise FileError("reading.too-wide", width=width, most=MOST_COLUMNS)


def check_repeated_text(size: int) -> None:
    """Workbooks and Parquet files store a text once for all the cells that hold it, but each cell must be read."""
    if size > MOST_REPEATED_TEXT:
        raise FileError("reading.repeated-text", most=MOST_REPEATED_TEXT // 2**20)


def _check_cell_lengths(cells: pl.DataFrame) -> None:
    sizes = cells.select(pl.all().str.len_bytes().max().fill_null(0)).row(0)
    suspects = (column for column, size in zip(cells, sizes, strict=True) if size > LONGEST_CELL)
    if any((column.str.len_chars() > LONGEST_CELL).any() for column in suspects):
        raise overlong_cell()


def overlong_cell() -> FileError:
    return FileError("reading.long-cell", most=LONGEST_CELL)
