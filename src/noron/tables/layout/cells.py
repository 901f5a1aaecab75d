"""What can be told from one cell's text, before its column has a kind."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import polars as pl

from noron.tables.inference.dates import looks_like_date
from noron.tables.inference.numbers import looks_like_number
from noron.tables.spelling import SPREADSHEET_ERRORS, is_missing, tidy

Row = Sequence[str]
"""Tidy cells, with "" for a blank."""

_BLANK = r"^[\s\x00\x1a\u200b\ufeff]*$"
_LONGEST_VALUE = 60
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(?:\.([0-9]+))?(?:[eE][-+]?[0-9]{1,2})?")
_DIGITS = re.compile(r"(?=[.,]?[0-9])(?P<whole>[1-9][0-9]*(?:[., '][0-9]{3}\b)*|[0-9]*)(?:[.,](?P<fraction>[0-9]+))?")


class Cell(NamedTuple):
    """A value is a number or a date. A word is anything else that does not stand for a missing value."""

    is_value: bool = False
    is_word: bool = False
    has_unit: bool = False
    """Whether a word is a number with a unit, as ``61 kg`` is, though ``10A`` may be a class."""
    number: float = math.nan
    """Good enough to compare with the column's other cells: the decimal mark is guessed from this cell alone."""
    decimals: int = 0

    @property
    def says(self) -> bool:
        """Whether it says anything."""
        return self.is_value or self.is_word


def cell_of(text: str) -> Cell:
    return _short_cell(text) if len(text) <= _LONGEST_VALUE else Cell(is_word=True)


@lru_cache(2**13)
def _short_cell(text: str) -> Cell:
    if plain := _PLAIN_NUMBER.fullmatch(text):
        return Cell(is_value=True, number=float(text), decimals=len(plain[1] or ""))
    if is_missing(text) or text in SPREADSHEET_ERRORS:
        return Cell()
    if looks_like_date(text):
        return Cell(is_value=True)
    if not looks_like_number(text) or not (digits := _DIGITS.search(text)):
        return Cell(is_word=True)
    whole, fraction = re.sub("[^0-9]", "", digits["whole"]), digits["fraction"] or ""
    number = float(f"0{whole}.{fraction}") * (-1 if re.search("^[-−–(]|[0-9][-−]$", text) else 1)
    has_unit = not looks_like_number(text, with_unit=False)
    return Cell(not has_unit, has_unit, has_unit, number, len(fraction))


def is_value(text: str) -> bool:
    return cell_of(text).is_value


def is_word(text: str) -> bool:
    return cell_of(text).is_word


def filled(row: Row) -> int:
    return sum(map(bool, row))


def tidy_rows(cells: pl.DataFrame) -> list[Row]:
    tidied = lru_cache(None)(lambda cell: tidy(cell) if cell else "")
    return [tuple(map(tidied, row)) for row in cells.rows()]


def value_columns(rows: Sequence[Row]) -> set[int]:
    """Return the places of the columns in which these rows hold mostly numbers or dates."""
    full = [row for row in rows if filled(row) > 1] or rows  # A lone cell may be a remark.
    return {place for place, column in enumerate(zip(*full, strict=True)) if _are_values(column)}


def _are_values(column: Sequence[str]) -> bool:
    """Numbers with units count if they have the same one. Those of classes 10A and 10B differ."""
    cells = [*map(cell_of, column)]
    values, words, with_units, _, _ = map(sum, zip(*cells, strict=True))
    if with_units:
        units = Counter(text.lstrip("-0123456789., ") for text in compress(column, (cell.has_unit for cell in cells)))
        values, words = values + max(units.values()), words - max(units.values())
    return values > words


def are_blank(column: pl.Series) -> pl.Series:
    return column.to_frame().select(pl.first().str.contains(_BLANK).fill_null(True)).to_series()  # On every core.
