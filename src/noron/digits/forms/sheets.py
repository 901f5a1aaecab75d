"""Forms as a spreadsheet would hold them: one row of headings, and a typed value in each cell.

A value that is not sure is text, with ``?`` after the guess, so that no program can take it for a number.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import count, groupby
from pathlib import Path
from statistics import mode
from typing import Any

from noron.digits.forms.results import Cell, Form
from noron.messages import Message, joined, say
from noron.tables import SOURCE_COLUMN, fold

DOUBT = "?"
_NOTHING = ("", "-", "/")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")  # Left as written, for the table reader to settle or ask.
_MOSTLY = 0.8

Row = list[Cell | None]


@dataclass(frozen=True)
class Entry:
    """A ``value`` to write, and the photographed ``cells`` to show beside it."""

    value: Any = None
    sure: bool = True
    cells: tuple[Cell, ...] = ()

    @property
    def is_unread(self) -> bool:
        return self.value is None and any(cell.text is None for cell in self.cells)

    @property
    def is_blank(self) -> bool:
        return self.value is None and not self.is_unread


@dataclass(frozen=True)
class Sheet:
    """Rows under their ``headings``. ``place`` names the image of the first."""

    headings: list[Entry]
    rows: list[list[Entry]]
    place: str
    tables: int = 1

    @property
    def names(self) -> list[str]:
        return [heading.value for heading in self.headings]

    @property
    def columns(self) -> list[list[Entry]]:
        return [[row[column] for row in self.rows] for column in range(len(self.headings))]


@dataclass(frozen=True)
class _Table:
    rows: list[Row]
    """A cell that is merged downwards stands in each of its rows."""
    place: Message

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def heading_rows(self) -> int:
        """Headings are words that stand over columns of something else, and whatever their merged cells reach."""
        plain = [not _is_wordy(column) for column in zip(*self.rows[1:], strict=True)]
        depth = 0
        for row in self.rows[:-1]:
            above = [cell for cell in self.rows[depth - 1] if cell] if depth else []
            may_follow = not depth or any(cell.span[1] > 1 for cell in above)
            is_title = row[0] and row[0].span[1] == self.width > 1 and not depth
            is_reached = any(cell is other for cell in row for other in above)
            if not (is_title or is_reached or (may_follow and _heads(row, plain))):
                break
            depth += 1
        return depth

    def headings(self) -> list[Entry]:
        cells = {id(cell): cell for row in self.rows[: self.heading_rows] for cell in row if cell and cell.text != ""}
        own = [cell for cell in cells.values() if cell.span[1] < self.width or self.width == 1]
        return [
            _heading(column, [cell for cell in own if cell.column <= column < cell.column + cell.span[1]])
            for column in range(self.width)
        ]

    def repeats(self, first: "_Table") -> int:
        """Count the heading rows that are like the first table's. A student with words for marks is no heading."""
        depth = self.heading_rows
        if not first.heading_rows:
            return depth
        pairs = zip(self.rows[depth - 1], first.rows[first.heading_rows - 1], strict=True)
        return depth if depth and sum(_kind(one) != _kind(other) for one, other in pairs) <= self.width / 4 else 0

    def usual_kinds(self) -> list[str]:
        columns = ([*map(_kind, column)] for column in zip(*self.rows[self.heading_rows :], strict=True))
        return [mode(kinds) if kinds.count(mode(kinds)) >= _MOSTLY * max(len(kinds), 3) else "" for kinds in columns]

    def is_like(self, other: "_Table") -> bool:
        if self.width != other.width:
            return False
        if any({*kinds} == {"words", "number"} for kinds in zip(self.usual_kinds(), other.usual_kinds(), strict=True)):
            return False
        pairs = zip(self.headings(), other.headings(), strict=True)
        read = [pair for pair in pairs if all(each.cells and all(map(_is_read, each.cells)) for each in pair)]
        return all(fold(one.value).replace(" ", "") == fold(two.value).replace(" ", "") for one, two in read)


def stack(forms: Sequence[Form]) -> list[Sheet]:
    """Return a sheet for each set of tables whose columns agree."""
    groups: list[list[_Table]] = []
    for table in (table for number, form in enumerate(forms, 1) for table in _tables_of(form, number)):
        if alike := next((group for group in groups if group[0].is_like(table)), None):
            alike.append(table)
        else:
            groups.append([table])
    return [*map(_stacked, groups)]


def retyped(sheet: Sheet, typed: Sequence[Sequence[str | None]]) -> Sheet:
    """Put typed texts in a sheet's cells, headings first, and keep its layout. None changes nothing."""
    headings, columns = [], []
    for heading, column, texts in zip(sheet.headings, sheet.columns, zip(*typed, strict=True), strict=True):
        name, *below = (text and unicodedata.normalize("NFC", text.strip()) for text in texts)
        headings.append(Entry(name) if name else heading)
        is_changed = any(text is not None for text in below)
        columns.append(_entries([*map(_as_typed, column, below)]) if is_changed else column)
    return replace(sheet, headings=with_unique_names(headings), rows=[[*row] for row in zip(*columns, strict=True)])


def _as_typed(entry: Entry, text: str | None) -> Cell | None:
    if text is None:
        return next(iter(entry.cells), None)
    return Cell(0, 0, (0, 0, 0, 0), text, sure=True, confidence=1.0, is_words=any(map(str.isalpha, text)))


def with_unique_names(headings: Iterable[Entry]) -> list[Entry]:
    named: dict[str, Entry] = {}
    for heading in headings:
        names = (f"{heading.value}{f'_{number}' * (number > 1)}" for number in count(1))
        name = next(name for name in names if name.casefold() not in named)
        named[name.casefold()] = replace(heading, value=name)
    return [*named.values()]


def doubted(cell: Cell) -> Entry:
    """A guess that has no text is named, since a bare ? would be read as a blank, with no note."""
    guess = say("formfiles.unread-words") if cell.text is None else cell.text.strip(DOUBT)
    return Entry((say("formfiles.guessed-blank") if guess in _NOTHING else guess) + DOUBT, sure=False, cells=(cell,))


def _tables_of(form: Form, number: int) -> Iterator[_Table]:
    name = Path(form.name).name.encode(errors="replace").decode() or Message("formfiles.image", number=number)
    has_pages = bool(form.skipped) or any(cell.page for cell in form.cells)
    for page, on_page in groupby(form.cells, lambda cell: cell.page):
        tables = [[*cells] for _, cells in groupby(on_page, lambda cell: cell.table)]
        for place, cells in enumerate(tables, 1):
            parts = [name, *[Message("formfiles.page", number=page + 1)] * has_pages]
            parts += [Message("formfiles.table", number=place)] * (len(tables) > 1)
            yield _Table(_laid_out(cells), joined(", ", parts))


def _laid_out(cells: list[Cell]) -> list[Row]:
    top, bottom = min(cell.row for cell in cells), max(cell.row + cell.span[0] for cell in cells)
    width = max(cell.column + cell.span[1] for cell in cells)
    rows: list[Row] = [[None] * width for _ in range(top, bottom)]
    for cell in cells:
        for row in rows[cell.row - top :][: cell.span[0]]:
            row[cell.column] = cell
    return rows


def _kind(cell: Cell | None) -> str:
    if cell and (cell.is_words or cell.text is None):
        return "words"
    return "number" if cell and cell.text and any(map(str.isdigit, cell.text)) else "other"


def _is_read(cell: Cell) -> bool:
    return cell.sure and cell.text is not None


def _is_wordy(column: Sequence[Cell | None]) -> bool:
    kinds = [*map(_kind, column)]
    return kinds.count("words") > max(kinds.count("number"), len(kinds) / 4)


def _heads(row: Row, is_plain: list[bool]) -> bool:
    kinds = [_kind(cell) for cell, plain in zip(row, is_plain, strict=True) if plain]
    if not kinds:
        return True
    if is_plain[0] and row[0] and row[0].sure and kinds[0] != "other":  # Such as "No." over 1, 2, 3; or 31.
        return kinds[0] == "words"
    return kinds.count("words") > kinds.count("number")


def _heading(column: int, cells: list[Cell]) -> Entry:
    # A guess at a number is more often a short word.
    if not cells or any(cell.text is None or not (cell.sure or cell.is_words) for cell in cells):
        return Entry(say("formfiles.unread-heading", number=column + 1), cells=tuple(cells))
    return Entry(" ".join(cell.text or "" for cell in cells), all(cell.sure for cell in cells), tuple(cells))


def _stacked(tables: list[_Table]) -> Sheet:
    first = next((table for table in tables if table.heading_rows), tables[0])
    placed = [
        (row, table.place)
        for table in tables
        for row in table.rows[table.repeats(first) :]
        if any(cell and (cell.text != "" or not cell.sure) for cell in row)
    ]
    headings, columns = first.headings(), [_entries([row[at] for row, _ in placed]) for at in range(first.width)]
    if tables[1:]:
        headings.append(Entry(SOURCE_COLUMN))
        columns.append([Entry(place.worded()) for _, place in placed])
    rows = [[*row] for row in zip(*columns, strict=True)]
    return Sheet(with_unique_names(headings), rows, tables[0].place, len(tables))


def _entries(column: Row) -> list[Entry]:
    known = [cell.text for cell in column if cell and cell.sure and cell.text and cell.text not in _NOTHING]
    padded = [text for text in known if re.fullmatch(r"0\d+", text)]
    # Marks too are written as 07, but they are short and they repeat.
    is_codes = any(len(text) > 2 for text in padded) or (bool(padded) and len(set(known)) == len(known))
    is_signs = bool(known) and not any(_kind(cell) == "number" for cell in column if cell and cell.sure)
    is_wordy = _is_wordy(column)

    def entry(cell: Cell | None) -> Entry:
        if cell is None:
            return Entry()
        if cell.text is None and is_wordy:
            return Entry(cells=(cell,))
        # A number across two rows or columns may be two, with a faint rule between them.
        if cell.text is None or not cell.sure or (cell.span != (1, 1) and _kind(cell) == "number"):
            return doubted(cell)
        if cell.text in _NOTHING and not (is_signs and cell.text == "/"):  # Among ticks, a slash says something.
            return Entry(cells=(cell,))
        is_number = _NUMBER.fullmatch(cell.text) and not (is_codes or _MAY_BE_THOUSANDS.fullmatch(cell.text))
        return Entry(Decimal(cell.text.replace(",", ".")) if is_number else cell.text, cells=(cell,))

    return [*map(entry, column)]
