"""Rows that stand in a table but are not data: units, totals and footnotes."""

import math
import re
from collections.abc import Sequence
from statistics import median_high

import polars as pl

from noron.tables.grid import Grid
from noron.tables.header import Row, filled, is_value, is_word, value_columns
from noron.tables.numbers import mark_shown, read_numbers
from noron.tables.spelling import is_missing, name_key, tidy

_WITNESS_ROWS = 20
_LONGEST_FOOTER = 20
_LABEL_COLUMNS = 3
_SUMMARY = (
    r"(?i)^\s*(?:(?:grand |sub-? ?)?totals?|sum|average|mean|min|max|count|tổng(?: cộng| số)?|cộng|trung bình|"
    r"gesamt|summe|somme|moyenne|suma|promedio|totale)(?:\s*[:(].*)?\s*$|^\s*(?:sub)?total |. total$"
)


def tidy_rows(cells: pl.DataFrame) -> list[Row]:
    return [tuple(tidy(cell) if cell else "" for cell in row) for row in cells.rows()]


def is_units_row(row: Row, below: Sequence[Row]) -> bool:
    """Say whether the row under the header has words only above numbers, as "cm" and "kg" are."""
    if any(map(is_value, row)):
        return False
    numeric = value_columns(below[:_WITNESS_ROWS])
    in_words = [cell for place, cell in enumerate(row) if place not in numeric]
    in_numbers = [row[place] for place in numeric]
    says_nothing = all(re.fullmatch(r"[-–—:]*|[(\[].*[)\]]|(units?|đơn vị).*", name_key(cell)) for cell in in_words)
    return says_nothing and any(is_word(cell) or cell.startswith("-") for cell in in_numbers)


def count_footnotes(cells: pl.DataFrame, row_numbers: pl.Series, grid: Grid) -> int:
    """Count the closing rows that are remarks: nearly empty, and set apart or worded as no data is."""
    rows = tidy_rows(cells.tail(_LONGEST_FOOTER + _WITNESS_ROWS))
    usual = median_high(map(filled, tidy_rows(cells.head(_WITNESS_ROWS))))
    sparse = 0
    while sparse < min(len(rows) - 1, _LONGEST_FOOTER) and filled(rows[-sparse - 1]) <= usual / 2:
        sparse += 1
    numeric = value_columns(rows[:-sparse])
    for count in range(sparse, 0, -1):
        place, first = next(((place, cell) for place, cell in enumerate(rows[-count]) if cell), (0, ""))
        set_apart = row_numbers[-count] - row_numbers[-count - 1] > 1 or grid.widths[row_numbers[-count] - 1] == 1
        if is_word(first) and (set_apart or place in numeric or re.search(r"^[#*(]|:( |$)", first)):
            return count
    return 0


def find_totals(cells: pl.DataFrame) -> list[int]:
    """Return the places of the rows that sum up others.

    A word such as "Total" is not enough, since "Average" is also a grade. The row must hold no other words, and
    either break the table's pattern or add up. A last row that adds up needs no word.
    """
    labels = cells.select(pl.coalesce(cells.columns[:_LABEL_COLUMNS])).to_series()
    distinct = labels.unique()
    said = distinct.filter(distinct.str.normalize("NFC").str.contains(_SUMMARY))
    places = labels.is_in(said.implode()).arg_true().to_list() if len(said) else []
    last = tidy_rows(cells.tail(1))[0]
    if not places and all(last):
        return []
    witnesses = tidy_rows(cells.head(min(_WITNESS_ROWS, cells.height - 1)))
    numeric = value_columns(witnesses)
    worded = {place for place, column in enumerate(zip(*witnesses, strict=True)) if any(column)} - numeric

    def lacks_words(row: Row) -> bool:
        return any(not row[place] for place in worded)

    totals: dict[str, list[int]] = {}
    ordinary = set()
    for place in places:
        if (label := labels[place]) in ordinary:
            continue
        row = tidy_rows(cells[place])[0]
        words = [at for at, cell in enumerate(row) if is_word(cell)]
        is_near_end = place >= cells.height - _LONGEST_FOOTER
        above = cells.head(next((first for first in places if first >= cells.height - _LONGEST_FOOTER), 0))
        if len(words) == 1 and (words[0] in numeric or lacks_words(row) or (is_near_end and _adds_up(row, above))):
            totals.setdefault(label, []).append(place)
        else:
            ordinary.add(label)
    found = [place for label, places in totals.items() if label not in ordinary for place in places]
    if not found and not any(map(is_word, last)) and _adds_up(last, cells.head(-1), or_mean=False):
        return [cells.height - 1]
    return sorted(found)


def _adds_up(row: Row, above: pl.DataFrame, *, or_mean: bool = True) -> bool:
    """Say whether most numbers of a row are the sum, or the mean, of their column."""
    matches = []
    for cell, column in zip(row, above, strict=True):
        if is_value(cell) and not is_missing(cell):
            text = pl.concat([column, pl.Series([cell])])
            numbers, _ = read_numbers(text, mark_shown(text) or ".")
            stated, parts = numbers[-1], numbers.head(-1).drop_nulls()
            if stated and (parts != 0).sum() > 2:
                total = float(parts.sum())
                is_mean = or_mean and math.isclose(stated, total / len(parts), rel_tol=0.01)
                matches.append(is_mean or math.isclose(stated, total, rel_tol=0.001))
    return sum(matches) > len(matches) / 2
