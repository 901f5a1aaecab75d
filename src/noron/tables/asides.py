"""Rows that stand in a table but are not data: units, totals and footnotes."""

import math
import re
from collections.abc import Sequence
from functools import partial
from statistics import median_high
from unicodedata import normalize

import polars as pl

from noron.tables.grid import WIDTH, Merge
from noron.tables.header import Row, filled, is_value, is_word, value_columns
from noron.tables.numbers import mark_shown, read_numbers, usual_unit
from noron.tables.parts import Parts
from noron.tables.rows import Piece, Rows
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
    return [*map(_tidy_row, cells.rows())]


def _tidy_row(cells: Sequence[str | None]) -> Row:
    return tuple(tidy(cell) if cell else "" for cell in cells)


def is_units_row(row: Row, below: Sequence[Row]) -> bool:
    """Say whether the row under the header has words only above numbers, as "cm" and "kg" are."""
    if any(map(is_value, row)):
        return False
    numeric = value_columns(below[:_WITNESS_ROWS])
    in_words = [cell for place, cell in enumerate(row) if place not in numeric]
    in_numbers = [row[place] for place in numeric]
    says_nothing = all(re.fullmatch(r"[-–—:]*|[(\[].*[)\]]|(units?|đơn vị).*", name_key(cell)) for cell in in_words)
    return says_nothing and any(is_word(cell) or cell.startswith("-") for cell in in_numbers)


def count_footnotes(table: Rows, merges: Sequence[Merge]) -> int:
    """Count the closing rows that are remarks: nearly empty, and set apart or worded as no data is."""
    tail = table[-_LONGEST_FOOTER - _WITNESS_ROWS :]
    rows, numbers, widths = tidy_rows(tail.cells()), tail.numbers.whole(), tail.column(WIDTH).whole()
    usual = median_high(map(filled, tidy_rows(table[:_WITNESS_ROWS].cells())))
    sparse = 0
    while sparse < min(len(rows) - 1, _LONGEST_FOOTER) and filled(rows[-sparse - 1]) <= usual / 2:
        sparse += 1
    numeric = value_columns(rows[:-sparse])
    for count in range(sparse, 0, -1):
        place, first = next(((place, cell) for place, cell in enumerate(rows[-count]) if cell), (0, ""))
        is_merged = any(merge.top == numbers[-count] - 1 == merge.bottom for merge in merges)
        set_apart = numbers[-count] - numbers[-count - 1] > 1 or widths[-count] == 1 or is_merged
        if is_word(first) and (set_apart or place in numeric or re.search(r"^[#*(]|:( |$)", first)):
            return count
    return 0


def find_totals(table: Rows) -> list[int]:
    """Return the numbers of the rows that sum up others: those labelled so, or else a last row that is their sum."""
    tail = table[-_LONGEST_FOOTER:].cells()
    if labelled := _labelled_totals(table, _summary_labels(table, tail)):
        return labelled
    last = tidy_rows(tail.tail(1))[0]
    words, values = sum(map(is_word, last)), sum(map(is_value, last))
    stands_out = words <= 1 and (not all(last) or (words == 1 and values > 1))
    return table[-1:].numbers.head(1) if stands_out and _adds_up(last, table[:-1], or_mean=False) else []


def _labelled_totals(table: Rows, labels: dict[str, set[str]]) -> list[int]:
    """Return the numbers of the rows that a word such as "Total" marks. ``labels`` has such words by column.

    The word is not enough, since "Average" is also a grade: every row with that word in that column must hold no
    other word, and either break the table's pattern or add up.
    """
    if not labels:
        return []
    witnesses = tidy_rows(table[: min(_WITNESS_ROWS, table.height - 1)].cells())
    numeric = value_columns(witnesses)
    worded = {place for place, column in enumerate(zip(*witnesses, strict=True)) if any(column)} - numeric
    labelled = {name: table.parted(partial(_has_label, name, [*words]))[0] for name, words in labels.items()}
    closing = min(min(_last_numbers(rows, name).values()) for name, rows in labelled.items())
    above = table[: table.count_before(closing)]

    def sums_up(number: int, row: Row) -> bool:
        words = [at for at, cell in enumerate(row) if is_word(cell)]
        if len(words) != 1:
            return False
        breaks_pattern = words[0] in numeric or any(not row[at] for at in worded)
        return breaks_pattern or (number >= closing and _adds_up(row, above, or_mean=True))

    def totals_in(name: str, rows: Rows) -> list[int]:
        found: dict[str, list[int]] = {word: [] for word in labels[name]}
        cells = (row for frame in rows.frames() for row in frame.iter_rows())
        for number, word, row in zip(rows.numbers.cells(), rows.column(name).cells(), cells, strict=True):
            if word in found and sums_up(number, _tidy_row(row)):
                found[word].append(number)
            else:
                found.pop(word, None)
            if not found:
                break
        return [number for numbers in found.values() for number in numbers]

    return [number for name, rows in labelled.items() for number in totals_in(name, rows)]


def _has_label(name: str, words: list[str], piece: Piece) -> pl.Series:
    return piece.column(name).is_in(words).fill_null(False)


def _last_numbers(rows: Rows, name: str) -> dict[str, int]:
    """Return the number of the last row in which a column has each of its cells."""
    return dict(zip(rows.column(name).cells(), rows.numbers.cells(), strict=True))


def _summary_labels(table: Rows, tail: pl.DataFrame) -> dict[str, set[str]]:
    """Find words such as "Total" by column: in the closing rows, and at the start of rows with gaps."""
    labels = {column.name: {cell for cell in column if cell and re.match(_SUMMARY, cell)} for column in tail}
    for cells in table.frames():
        if gaps := [pl.nth(place).is_null() for place, column in enumerate(cells) if column.has_nulls()]:
            starts = cells.select(pl.nth(range(cells.width)[:_LABEL_COLUMNS]).filter(pl.any_horizontal(gaps)))
            words = starts.select(pl.all().filter(pl.all().str.contains(_SUMMARY)).unique().implode())
            for name, found in words.row(0, named=True).items():
                labels[name].update(found)
    return {name: words for name, words in labels.items() if words}


def _adds_up(row: Row, above: Rows, *, or_mean: bool) -> bool:
    """Say whether most numbers of a row are the sum, or the mean, of their column."""
    lead = 0
    for cell, name in zip(row, above.names, strict=True):
        if not is_value(cell):
            continue
        column, last = above.column(name), Parts.of(pl.Series([cell]))
        text = column + last
        read = partial(read_numbers, mark=mark_shown(text) or ".", unit=usual_unit(text.excerpt()))
        sums = [(float(part.sum()), part.count(), int((part != 0).sum())) for part in column.map(read)]
        stated, (total, count, nonzero) = last.map(read).first(), map(sum, zip(*sums, strict=True))
        if stated is not None and nonzero > 2:  # With fewer parts, a sum may match by chance.
            is_mean = or_mean and math.isclose(stated, total / count, rel_tol=0.01)
            lead += 1 if is_mean or math.isclose(stated, total, rel_tol=0.001) else -1
        if abs(lead) == 2:
            break
    return lead > 0
