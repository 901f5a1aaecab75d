"""A sheet of cells before the table in it is found, and the limits on its size."""

from dataclasses import dataclass

import polars as pl

from noron.errors import FileError

MOST_COLUMNS = 20_000
LONGEST_CELL = 100_000


@dataclass(frozen=True)
class Dialect:
    """How a text file was saved, so that results can be saved alike."""

    encoding: str = "utf-8"
    separator: str = ","
    line_end: str = "\n"


@dataclass(frozen=True)
class Grid:
    """Every row of a sheet as text, titles and blank rows included. An empty cell is null."""

    cells: pl.DataFrame
    widths: pl.Series
    """How many cells each row was written with, empty ones included."""

    def widths_of(self, row_numbers: pl.Series) -> pl.Series:
        return self.widths.gather(row_numbers - 1)


def check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise FileError(f"The table has {width:,} columns, and the limit is {MOST_COLUMNS:,}. Leave some out.")
