"""Finding the header among a sheet's first rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median_high

import polars as pl

from noron.errors import FileError
from noron.tables.chunks.rows import Rows
from noron.tables.inference.dates import looks_like_date
from noron.tables.layout.cells import Row, cell_of, filled, is_value, is_word, value_columns
from noron.tables.layout.grid import Merge
from noron.tables.layout.names import shortened, stacked
from noron.tables.spelling import name_key

TALLEST_HEADER = 4
_DEEPEST_HEADER, _LONGEST_PREAMBLE = 30, 400
_WITNESS_ROWS = 20
_FEWEST_ACROSS = 6


def preamble(rows: Rows) -> int:
    """Count the rows of a long account that stands before a far wider table, as an instrument's settings do."""
    head = rows[:_LONGEST_PREAMBLE]
    if head.height <= _DEEPEST_HEADER or len(gaps := (head.numbers.whole().diff() > 1).arg_true()) == 0:
        return 0
    fills = head.cells().select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    first_full = (fills > fills.sort()[len(fills) * 3 // 4] / 2).arg_max() or 0
    start = max((gap for gap in gaps if first_full - TALLEST_HEADER <= gap <= first_full), default=0)
    return start if start > _DEEPEST_HEADER / 2 else 0


def find_header(rows: Sequence[Row], expected: Collection[str]) -> tuple[int, bool]:
    """Return the place of the table's first row among non-blank rows, and whether it is a header.

    The header is the row with the most expected names. Failing that, it is the fullest of the rows that stand
    above the data and do not look like data.
    """
    usual = median_high(map(filled, rows))
    known = [(len({name_key(cell) for cell in row} & set(expected)), filled(row)) for row in rows] if expected else []
    if known and (best := max(known))[0] and (best[0] > 1 or best[1] > usual / 2):
        if best[0] == 1:
            _check_direction(rows, known.index(best), expected)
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
        elif candidates and _steps_by_chance(row, rows[candidates[-1]]):
            break
        elif filled(row) > usual / 2 or (filled(row) and rows[place + 1 :] and not row[0] and filled(row) + 1 == usual):
            candidates.append(place)
            if filled(row) == len(row) == len(set(row)):
                break
    if candidates:
        return max(candidates, key=lambda place: _count_names(rows[place])), True
    return (data[0], False) if data else (0, True)


def _steps_by_chance(row: Row, above: Row) -> bool:
    """Marks of 7, 8, 9 look like headings, but a full row of words above them is the header, even if it repeats."""
    is_full = all(map(is_word, above)) and all(upper != lower for upper, lower in zip(above, row, strict=True))
    return is_full and any(re.fullmatch("[0-9]{1,3}", cell) for cell in row)


def _check_direction(rows: Sequence[Row], at: int, expected: Collection[str]) -> None:
    """Refuse a table in which an expected name labels a row of data, in a column of other such labels."""
    label, *cells = rows[at]
    cells = [*filter(None, cells)]
    above = rows[max(at - 2, 0) : at]
    if name_key(label) not in expected or len(above) < 2 or len(cells) < _FEWEST_ACROSS:
        return
    are_data = len({*cells}) <= len(cells) / 2 or (all(map(is_value, cells)) and not _are_in_order(cells))
    are_alike = all(is_word(row[0]) and filled(row) > 0.75 * len(cells) for row in above)
    if are_data and are_alike and any(map(is_value, above[-1])):
        raise FileError("reading.runs-across", label=label)


def _count_names(row: Row) -> float:
    """Numbers may be headings, and so may a prompt such as "Date:", but other words are likelier to be."""
    return sum(1 if is_word(cell) and not cell.endswith(":") else 0.7 for cell in set(row) - {""})


def _is_data(row: Row, below: Sequence[Row], *, in_doubt: bool) -> bool:
    """Say whether a row is like those below it: numbers above numbers, and words that come again."""
    numeric = value_columns(below[:_WITNESS_ROWS])
    labels = sum(is_word(row[place]) for place in numeric)
    values = _values(row)
    over_words = [at for at, cell in enumerate(row) if is_value(cell) and at not in numeric]
    if sum(any(is_word(other[at]) for other in below[:_WITNESS_ROWS]) for at in over_words) > max(2, len(values) / 2):
        return False  # Such as dates over ticks.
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
    if not values:
        return False
    if all(re.fullmatch(r"(19|20)\d\d", cell) for cell in values) or all(map(looks_like_date, values)):
        return True
    if not all(re.fullmatch("[0-9]{1,9}", cell) for cell in values) or len(values) + bool(labels) < 3:
        return False
    steps = {int(right) - int(left) for left, right in pairwise(values)}
    return len(steps) == 1 and steps.pop() > 0


def header_span(rows: list[Row], at: int, row_numbers: pl.Series, merges: Sequence[Merge]) -> tuple[int, int]:
    """Return the places of the first and last rows of the header that includes the row ``at``."""
    row = row_numbers[at] - 1
    # A merged cell with nothing under it is a remark beside the table.
    used = {place for below in rows[at + 1 :] for place, cell in enumerate(below) if cell}
    beside = (merge for merge in merges if merge.top <= row <= merge.bottom < merge.top + TALLEST_HEADER)
    if tall := [merge for merge in beside if merge.bottom > merge.top and merge.left in used]:
        covered = (row_numbers - 1).is_between(min(merge.top for merge in tall), max(merge.bottom for merge in tall))
        return covered.arg_true()[0], covered.arg_true()[-1]
    # Saved as text, merged cells leave two rows, each with names where the other has gaps.
    if at + 2 < len(rows) and row_numbers[at + 1] == row + 2 and _share_header(*rows[at : at + 3]):
        return at, at + 1
    if not at or row_numbers[at - 1] < row:
        return at, at
    is_shared = at + 1 < len(rows) and _share_header(*rows[at - 1 : at + 2])
    return at - (is_shared or _groups(rows[at - 1], rows[at])), at


def _groups(upper: Row, header: Row) -> bool:
    """Say whether the row above the header names groups of its columns, so that it tells any namesakes apart."""
    cells = {place: cell for place, cell in enumerate(upper) if cell}
    if len({*cells.values()}) < 2 or not all(header[place] and not cell.endswith(":") for place, cell in cells.items()):
        return False
    headings = [heading for heading in stacked([upper, header]) if heading]
    uses, sizes = Counter(heading[-1] for heading in headings), Counter(heading[:-1] for heading in headings)
    are_apart = len({*headings}) == len(headings) and all(heading[1:] for heading in headings if uses[heading[-1]] > 1)
    return are_apart and sum(size > 1 for group, size in sizes.items() if group) > 1


def _share_header(upper: Row, lower: Row, data: Row) -> bool:
    pairs = [(bool(above), bool(below)) for above, below, cell in zip(upper, lower, data, strict=True) if cell]
    interlock = (True, False) in pairs and (False, True) in pairs and min(filled(upper), filled(lower)) > 1
    is_record = filled(data) > max(filled(upper), filled(lower)) / 2  # Otherwise it may be more of the header.
    return interlock and is_record and not any(map(is_value, [*upper, *lower])) and any(map(is_value, data))


def further_headings(header: Sequence[Row], row: Row, used: Collection[int], measures: Collection[int]) -> Row | None:
    """Return the headings in a row under the header that is no record, if it names columns that the header does not."""
    names = shortened(stacked(header))
    uses = Counter(map(name_key, names))
    unnamed = {place for place in used if row[place] and (not names[place] or uses[name_key(names[place])] > 1)}
    values = [row[place] for place in sorted(unnamed) if is_value(row[place])]
    # The first column of a group has the group's name above it.
    grouped = [cell if place in unnamed or place + 1 in unnamed else "" for place, cell in enumerate(row)]
    if not unnamed or (values and not (_are_in_order(values) or _count_from_one(_values(grouped)))):
        return None
    if not any(row[place] for place in measures):
        return row
    return None if _values(row) and not values else grouped


def _count_from_one(values: list[str]) -> bool:
    """Say whether numbers count the columns of each group, as 1, 2, 3, 1, 2 do."""
    steps = pairwise(["0", *values])
    return all(b.isdecimal() and (int(b) == int(a) + 1 or b == "1" != a) for a, b in steps)


def _are_in_order(values: list[str]) -> bool:
    """Say whether values could head columns: dates, or a long run of rising numbers such as times of readings."""
    numbers = [cell_of(value).number for value in values]
    rises = sum(left < right for left, right in pairwise(numbers))
    return all(map(looks_like_date, values)) or _is_series(values, 0) or rises >= max(5, 0.9 * (len(values) - 1))
