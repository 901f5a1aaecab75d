"""Rows that stand in a table but are not data: units, totals and footnotes."""

import math
import re
from collections.abc import Sequence
from statistics import median_high
from unicodedata import normalize

import polars as pl

from noron.tables.grid import Grid
from noron.tables.header import Row, filled, is_value, is_word, value_columns
from noron.tables.numbers import mark_shown, read_numbers
from noron.tables.spelling import name_key, tidy

_WITNESS_ROWS = 20
_LONGEST_FOOTER = 20
_LABEL_COLUMNS = 3
_SUMMARY_WORDS = (
    "(?:grand |sub-? ?)?totals?|sum|average|mean|min|max|count|tổng(?: cộng| số)?|cộng|trung bình"
    "|gesamt|summe|somme|moyenne|suma|promedio|totale"
)
_SUMMARY = rf"(?i)^\s*(?:{_SUMMARY_WORDS}|{normalize('NFD', _SUMMARY_WORDS)}|total .*|.* total)\s*(?:[:(].*)?$"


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
        set_apart = row_numbers[-count] - row_numbers[-count - 1] > 1 or grid.is_one_piece(row_numbers[-count])
        if is_word(first) and (set_apart or place in numeric or re.search(r"^[#*(]|:( |$)", first)):
            return count
    return 0


def find_totals(cells: pl.DataFrame) -> list[int]:
    """Return the places of the rows that sum up others: those labelled so, or else a last row that is their sum."""
    if labelled := _labelled_totals(cells):
        return labelled
    last = tidy_rows(cells.tail(1))[0]
    words, values = sum(map(is_word, last)), sum(map(is_value, last))
    stands_out = words <= 1 and (not all(last) or (words == 1 and values > 1))
    return [cells.height - 1] if stands_out and _adds_up(last, cells.head(-1), or_mean=False) else []


def _labelled_totals(cells: pl.DataFrame) -> list[int]:
    """Return the places of the rows that a word such as "Total" marks.

    The word is not enough, since "Average" is also a grade: every row with that word in that column must hold no
    other word, and either break the table's pattern or add up.
    """
    labelled = [(cells[name] == label).arg_true() for name, label in _summary_labels(cells)]
    if not labelled:
        return []
    witnesses = tidy_rows(cells.head(min(_WITNESS_ROWS, cells.height - 1)))
    numeric = value_columns(witnesses)
    worded = {place for place, column in enumerate(zip(*witnesses, strict=True)) if any(column)} - numeric
    closing = min(places[-1] for places in labelled)

    def sums_up(place: int) -> bool:
        row = tidy_rows(cells[place])[0]
        words = [at for at, cell in enumerate(row) if is_word(cell)]
        if len(words) != 1:
            return False
        breaks_pattern = words[0] in numeric or any(not row[at] for at in worded)
        return breaks_pattern or (place >= closing and _adds_up(row, cells.head(closing), or_mean=True))

    return sorted({place for places in labelled if all(map(sums_up, places)) for place in places})


def _summary_labels(cells: pl.DataFrame) -> set[tuple[str, str]]:
    """Find words such as "Total", with their columns: in the closing rows, and at the start of rows with gaps."""
    closing = {item for row in cells.tail(_LONGEST_FOOTER).rows(named=True) for item in row.items()}
    labels = {(name, cell) for name, cell in closing if cell and re.match(_SUMMARY, cell)}
    if gaps := [pl.nth(place).is_null() for place, column in enumerate(cells) if column.has_nulls()]:
        for column in cells.select(pl.col(cells.columns[:_LABEL_COLUMNS]).filter(pl.any_horizontal(gaps))):
            labels |= {(column.name, label) for label in column.filter(column.str.contains(_SUMMARY)).unique()}
    return labels


def _adds_up(row: Row, above: pl.DataFrame, *, or_mean: bool) -> bool:
    """Say whether most numbers of a row are the sum, or the mean, of their column."""
    lead = 0
    for cell, column in zip(row, above, strict=True):
        if not is_value(cell):
            continue
        text = pl.concat([column, pl.Series([cell])])
        numbers, _ = read_numbers(text, mark_shown(text) or ".")
        stated, parts = numbers[-1], numbers.head(-1).drop_nulls()
        if stated is not None and (parts != 0).sum() > 2:  # With fewer parts, a sum may match by chance.
            total = float(parts.sum())
            is_mean = or_mean and math.isclose(stated, total / len(parts), rel_tol=0.01)
            lead += 1 if is_mean or math.isclose(stated, total, rel_tol=0.001) else -1
        if abs(lead) == 2:
            break
    return lead > 0
