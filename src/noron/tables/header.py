"""Finding the header among a sheet's first rows, and giving every column a name of its own."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from statistics import median_high

from noron.tables.dates import looks_like_date
from noron.tables.numbers import looks_like_number
from noron.tables.spelling import is_missing, name_key, tidy

Row = Sequence[str]
"""Tidy cells, with "" for a blank."""

_DEEPEST_HEADER = 30
_WITNESS_ROWS = 20


def is_value(cell: str) -> bool:
    return looks_like_number(cell, with_unit=False) or looks_like_date(cell)


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_value(cell)


def filled(row: Row) -> int:
    return sum(map(bool, row))


def value_columns(rows: Sequence[Row]) -> set[int]:
    """Return the places of the columns in which these rows hold mostly numbers or dates."""
    full = [row for row in rows if filled(row) > 1] or rows  # A lone cell may be a remark.
    columns = ([cell for cell in column if not is_missing(cell)] for column in zip(*full, strict=True))
    return {
        place
        for place, cells in enumerate(columns)
        if sum(looks_like_number(cell) or looks_like_date(cell) for cell in cells) > len(cells) / 2
    }


def find_header(rows: Sequence[Row], expected: Collection[str]) -> tuple[int, bool]:
    """Return the place of the table's first row among non-blank rows, and whether it is a header.

    The header is the row with the most expected names. Failing that, it is the fullest of the rows that stand
    above the data and do not look like data.
    """
    usual = median_high(map(filled, rows))
    known = [(len({name_key(cell) for cell in row} & set(expected)), filled(row)) for row in rows] if expected else []
    if known and (best := max(known))[0] and (best[0] > 1 or best[1] > usual / 2):
        return known.index(best), True

    expects_none = len(expected) > 1 and all(re.fullmatch(r"column_\d+", name) for name in expected)
    candidates: list[int] = []
    data: list[int] = []
    for place, row in enumerate(rows[:_DEEPEST_HEADER]):
        below = [other for other in rows[place + 1 :] if other != row]
        if _is_data(row, below, in_doubt=expects_none and filled(row) > 1):
            data.append(place)
            if filled(row) >= usual:
                break
        elif filled(row) > usual / 2 or (filled(row) and rows[place + 1 :] and not row[0] and filled(row) + 1 == usual):
            candidates.append(place)
            if filled(row) == len(row) == len(set(row)):
                break
    if candidates:
        return max(candidates, key=lambda place: len(set(rows[place]) - {""})), True
    return (data[0], False) if data else (0, True)


def _is_data(row: Row, below: Sequence[Row], *, in_doubt: bool) -> bool:
    """Say whether a row is like those below it: numbers above numbers, and words that come again."""
    labels = sum(is_word(row[place]) for place in value_columns(below[:_WITNESS_ROWS]))
    values = _values(row)
    words = [(place, cell) for place, cell in enumerate(row) if is_word(cell)]
    recurring = sum(any(other[place] == cell for other in below) for place, cell in words)
    if not labels and recurring > len(words) / 2:
        return True
    if values and not (below and _is_series(values, labels) and not _is_series(_values(below[0]), labels)):
        return len(values) > labels
    return in_doubt and not labels


def _values(row: Row) -> list[str]:
    return [cell for cell in row if is_value(cell)]


def _is_series(values: list[str], labels: int) -> bool:
    """Say whether numbers could be headings: years, dates, or even steps such as the numbers of questions."""
    if all(re.fullmatch(r"(19|20)\d\d", cell) for cell in values) or all(map(looks_like_date, values)):
        return True
    if not all(re.fullmatch("[0-9]{1,9}", cell) for cell in values) or len(values) + bool(labels) < 3:
        return False
    steps = {int(right) - int(left) for left, right in pairwise(values)}
    return len(steps) == 1 and steps.pop() > 0


def join_headings(rows: Sequence[Row]) -> Row:
    """Name each column by its lowest heading. One that is repeated, or only a number, gets its group's name too."""
    headings = list(rows[-1])
    for upper in reversed(rows[:-1]):
        uses, group = Counter(map(name_key, headings)), ""
        for place, (above, below) in enumerate(zip(upper, headings, strict=True)):
            group = above or group
            if below and (uses[name_key(below)] > 1 or is_value(below)):
                headings[place] = f"{group} {below}".strip()
            elif not below:
                headings[place], group = above, ""
    return headings


def unique_names(headings: Iterable[str], notes: list[str]) -> list[str]:
    """Tidy the headings. A blank one is named after its place, and a repeated one gets a number."""
    # Polars would take these two forms of name for patterns.
    wanted = [re.sub(r"^(\*|\^.*\$)$", r"\1_", tidy(heading)) for heading in headings]
    written = set(map(name_key, wanted))
    uses: dict[str, int] = {}
    names = []
    for place, heading in enumerate(wanted, 1):
        name = stem = heading or f"column_{place}"
        while name_key(name) in uses or (name != heading and name_key(name) in written):
            uses[name_key(stem)] = uses.get(name_key(stem), 1) + 1
            name = f"{stem}_{uses[name_key(stem)]}"
        if heading and name != heading:
            notes.append(f"Column {place} repeats the name {heading!r}, so it is called {name!r}.")
        uses[name_key(name)] = 1
        names.append(name)
    return names
