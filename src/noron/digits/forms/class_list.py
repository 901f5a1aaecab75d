"""Putting a sheet's rows beside the students of a class list.

Classmates' ids differ by a digit, so one that is misread is often another student's. A row is therefore placed only if
nothing speaks for anyone else. The rest go to the end, beside no one.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, pairwise
from statistics import median

from noron.digits.forms.sheets import Entry, Sheet, doubted, with_unique_names
from noron.errors import NoronError
from noron.messages import Message
from noron.tables import Table, fold

_DISTINCT, _IN_ORDER = 0.8, 0.8  # Shares of a column's values.
_MATCHING = 0.5
_SHORTEST_ID = 4  # Shorter numbers may be marks or row numbers,
_FRONT = 2  # so they are ids only in the sheet's first columns.
_NAMED = 8


def beside_students(sheet: Sheet, students: Table) -> tuple[Sheet, list[Message]]:
    """Return the list's own columns followed by the sheet's, and notes on how the rows were matched."""
    frame = students.typed_cells()
    own = [[Entry(value) for value in row] for row in frame.rows()]
    keys = {column.name: [*map(_key, column)] for column in frame}
    ids = {name: column for name, column in keys.items() if _are_ids(column)}
    if found := _id_columns(sheet, ids):
        at, name = found
        places = _places(sheet.columns[at], ids[name])
        notes = _notes(places, sheet.columns[at], name, frame[name].to_list())
    else:
        sheet = _in_order(sheet, ids, len(own))
        places, notes = dict(enumerate(range(len(own)))), [Message("formfiles.by-order", count=len(own))]
    kept = [
        at
        for at, column in enumerate(sheet.columns)
        if not (found and at == found[0]) and not any(_repeats(column, each, places) for each in keys.values())
    ]
    marks = {student: sheet.rows[row] for row, student in places.items()}
    blank = [Entry()] * len(sheet.headings)
    rows = [[*cells, *(marks.get(student, blank)[at] for at in kept)] for student, cells in enumerate(own)]
    for row in (row for number, row in enumerate(sheet.rows) if number not in places):
        cells = [Entry()] * frame.width
        if found and (written := row[found[0]].cells):
            cells[frame.columns.index(found[1])] = doubted(written[0])
        rows.append([*cells, *(row[at] for at in kept)])
    headings = with_unique_names([*map(Entry, frame.columns), *(sheet.headings[at] for at in kept)])
    return replace(sheet, headings=headings, rows=rows), notes


def _key(value: object) -> str:
    return "" if value is None else fold(str(value)).replace(" ", "")


def _guess(entry: Entry) -> str:
    return _key(entry.cells[0].text if entry.cells else None)


def _is_distinct(keys: Sequence[str]) -> bool:
    filled = [*filter(None, keys)]
    return bool(filled) and len(set(filled)) >= _DISTINCT * len(filled)


def _length(keys: Sequence[str]) -> float:
    return median([len(key) for key in keys if key] or [0])


def _are_ids(keys: list[str]) -> bool:
    """Row numbers are none: two lists of different students, or in different orders, share them."""
    numbered = sum(key == str(number) for number, key in enumerate(keys, 1))
    has_digits = sum(any(map(str.isdigit, key)) and "." not in key for key in keys)
    return _is_distinct(keys) and numbered < _IN_ORDER * len(keys) and has_digits >= _DISTINCT * len(keys)


def _id_columns(sheet: Sheet, ids: dict[str, list[str]]) -> tuple[int, str] | None:
    """Return the sheet's column and the list's that share most values, with long ones before short."""
    scores = {}
    for at, column in enumerate(sheet.columns):
        guesses = [*filter(None, map(_guess, column))]
        is_long = _length(guesses) >= _SHORTEST_ID
        if not is_long and (at >= _FRONT or not _is_distinct(guesses) or not _are_ids(guesses)):
            continue
        for name, keys in ids.items():
            if (shared := len(set(guesses).intersection(keys))) >= max(
                _MATCHING * min(len(set(guesses)), len(keys)), 1
            ):
                scores[at, name] = is_long, shared
    return max(scores, key=lambda pair: scores[pair], default=None)


def _places(column: list[Entry], ids: list[str]) -> dict[int, int]:
    """Return the student of each row whose id can be trusted."""
    guesses, in_list = [*map(_guess, column)], Counter(ids)
    students = {key: student for student, key in enumerate(ids) if key and in_list[key] == 1}
    # An unsure guess that hits an id unlike all the others is no accident.
    believed = [
        entry.sure or (key in students and len(key) >= _SHORTEST_ID and sum(_is_near(key, other) for other in ids) == 1)
        for key, entry in zip(guesses, column, strict=True)
    ]
    claims = Counter(compress(guesses, believed))
    read = {row: students[key] for row, key in enumerate(guesses) if believed[row] and key in students}
    places = {row: student for row, student in read.items() if claims[guesses[row]] == 1}
    rising = _longest_rise(places)
    free = [student for student, key in enumerate(ids) if key not in claims]
    if len(rising) < max(_IN_ORDER * len(places), 2):
        if len(column) >= len(ids):  # Everyone has a row, so a slip gives an id that another row has too.
            return {row: at for row, at in places.items() if guesses.count(ids[at]) == 1}
        # With no order to go by, an id is trusted unless a slip could have made it from one that no row has.
        return {row: at for row, at in places.items() if not any(_is_near(ids[at], ids[other]) for other in free)}

    chain, trusted = [(-1, -1), *rising.items(), (len(column), len(ids))], {}
    for (_, before), (row, at), (_, after) in zip(chain, chain[1:], chain[2:], strict=False):
        has_rival = any(before < other < after and _is_near(ids[at], ids[other]) for other in free)
        if not has_rival or (at == before + 1 > 0) or (at == after - 1 < len(ids) - 1):
            trusted[row] = at
    # Where as many rows as students lie between two that are trusted, the order bears out what was read.
    for (top, first), (bottom, last) in pairwise([chain[0], *trusted.items(), chain[-1]]):
        for row in range(top + 1, bottom) if bottom - top == last - first else ():
            expected = ids[at := first + row - top]
            is_slip = not column[row].sure and guesses[row] not in students and _is_near(guesses[row], expected)
            if guesses[row] == expected or (is_slip and at in free):
                trusted[row] = at
    return trusted


def _longest_rise(places: dict[int, int]) -> dict[int, int]:
    """Return the most rows whose students are in the list's order."""
    runs: list[list[int]] = []
    for row, student in places.items():
        length = bisect_left(runs, student, key=lambda run: places[run[-1]])
        runs[length : length + 1] = [[*(runs[length - 1] if length else []), row]]
    return {row: places[row] for row in (runs[-1] if runs else [])}


def _is_near(one: str, other: str) -> bool:
    """Say whether one character was changed, added or lost."""
    one, other = sorted((one, other), key=len)
    if len(one) == len(other):
        return sum(mine != theirs for mine, theirs in zip(one, other, strict=True)) <= 1
    return any(other[:at] + other[at + 1 :] == one for at in range(len(other)))


def _in_order(sheet: Sheet, ids: dict[str, list[str]], students: int) -> Sheet:
    """Return the sheet without the spare numbered rows at its foot, if it then has a row for each student."""
    for guesses in ([*map(_guess, column)] for column in sheet.columns):
        for name, keys in ids.items():
            if _are_ids(guesses) and _length(guesses) == _length(keys) >= _SHORTEST_ID:
                raise NoronError("formfiles.other-class", place=sheet.place, column=name)
    written = [any(entry.cells and not entry.is_blank for entry in row[1:]) for row in sheet.rows]
    if len(written) < students or any(written[students:]) or (written[students:] and not written[students - 1]):
        raise NoronError("formfiles.cannot-match", place=sheet.place, rows=len(written), students=students)
    return replace(sheet, rows=sheet.rows[:students])


def _repeats(column: list[Entry], keys: list[str], places: dict[int, int]) -> bool:
    """Say whether a column of the sheet says nothing but what one of the list does."""
    is_all_placed = len(places) == len(column)
    return is_all_placed and any(keys) and all(_guess(column[row]) == keys[at] for row, at in places.items())


def _notes(places: dict[int, int], column: list[Entry], name: str, ids: list[object]) -> list[Message]:
    notes = [Message("formfiles.by-id", column=name, placed=len(places), rows=len(column))]
    if unplaced := [_guess(entry) or "?" for row, entry in enumerate(column) if row not in places]:
        notes.append(Message("formfiles.unplaced", count=len(unplaced), ids=_some(unplaced)))
    if absent := [str(ids[student]) for student in sorted(set(range(len(ids))) - set(places.values()))]:
        notes.append(Message("formfiles.absent", count=len(absent), ids=_some(absent)))
    return notes


def _some(ids: list[str]) -> str:
    named = ", ".join(ids[:_NAMED])
    return Message("formfiles.more", ids=named, count=len(ids) - _NAMED) if ids[_NAMED:] else named
