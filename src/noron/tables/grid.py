"""A sheet of cells before the table in it is found, and the limits on its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from noron.errors import FileError

MOST_COLUMNS = 20_000
LONGEST_CELL = 100_000

NumberFormat = str | int
"""How a spreadsheet shows a number: a code such as ``0.0%``, or the number of a built-in one."""


@dataclass(frozen=True)
class Dialect:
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
    """The first and last rows of a merged cell, and its first column, all counted from 0."""

    top: int
    bottom: int
    column: int


@dataclass(frozen=True)
class Grid:
    """Every row of a sheet as text, titles and blank rows included. An empty cell is null."""

    cells: pl.DataFrame
    widths: pl.Series
    """How many cells each row was written with, empty ones included."""
    merges: Sequence[Merge] = ()

    def widths_of(self, row_numbers: pl.Series) -> pl.Series:
        return self.widths.gather(row_numbers - 1)

    def is_one_piece(self, row_number: int) -> bool:
        """Say whether a row was written as a single cell, or has cells merged along it."""
        row = row_number - 1
        return self.widths[row] == 1 or any(merge.top == row == merge.bottom for merge in self.merges)


def check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise FileError(f"The table has {width:,} columns, and the limit is {MOST_COLUMNS:,}. Leave some out.")


def check_cell_lengths(cells: pl.DataFrame) -> None:
    sizes = cells.select(pl.all().str.len_bytes().max().fill_null(0)).row(0)
    suspects = (column for column, size in zip(cells, sizes, strict=True) if size > LONGEST_CELL)
    if any((column.str.len_chars() > LONGEST_CELL).any() for column in suspects):
        raise overlong_cell()


def overlong_cell() -> FileError:
    return FileError(f"A cell is longer than the limit of {LONGEST_CELL:,} characters. Shorten or remove it.")
