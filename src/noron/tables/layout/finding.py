"""The steps from a grid to its table, and a note on each row that is left out or kept in doubt."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product, takewhile
from statistics import mode
from typing import Literal, get_args

import polars as pl

from noron.errors import FileError
from noron.messages import Message, listed
from noron.tables.chunks.parts import Parts
from noron.tables.chunks.rows import Piece, Rows
from noron.tables.layout import sections
from noron.tables.layout.cells import Row, are_blank, filled, tidy_rows
from noron.tables.layout.doubts import Doubt
from noron.tables.layout.excerpt import Line, ends
from noron.tables.layout.grid import WIDTH, Merge
from noron.tables.layout.header import TALLEST_HEADER, find_header, further_headings, header_span, preamble
from noron.tables.layout.names import Heading, shortened, stacked, unique_names
from noron.tables.layout.non_data import Reason, Verdicts, judge
from noron.tables.spelling import name_key

_HEAD_ROWS = 60
_Why = Reason | Literal["above"]


@dataclass
class Layout:
    """The rows of a grid that are still taken for data, and a sentence on each that was not."""

    rows: Rows
    notes: list[Message] = field(default_factory=list)
    skips: list[Message] = field(default_factory=list)
    """Those of the notes that are about skipped rows."""
    places: dict[str, int] = field(default_factory=dict)
    """Where in the grid each column stood, once the table is found. One that is made of headings has no place."""
    headings: dict[str, Heading] = field(default_factory=dict)
    """The whole heading of each column that has more than one."""

    def skip_first(self, count: int, why: _Why | None = None) -> None:
        self.report(self.rows[:count].numbers.cells(), why)
        self.rows = self.rows[count:]

    def skip_where(self, mark: Callable[[Piece], pl.Series], why: _Why | None = None) -> None:
        skipped, rest = self.rows.parted(mark)
        if skipped.height:
            self.report(skipped.numbers.cells(), why)
            self.rows = rest

    def report(self, numbers: Iterable[int], why: _Why | None) -> None:
        if why and (rows := _rows(numbers)):
            self.skips.append(Message("layout.skipped", rows=rows, why=Message(f"layout.why.{why}")))
            self.notes.append(self.skips[-1])


def find_layout(
    grid: Rows, *, header_row: int | None, expected: Collection[str], merges: Sequence[Merge] = ()
) -> Layout:
    """Find the table in a grid. ``header_row`` counts from 1, and 0 says that there is no header."""
    layout = Layout(grid)
    layout.skip_where(partial(_all_cells, are_blank, grid.names))
    if not layout.rows.height:
        raise FileError("reading.empty")

    if header_row is None:
        first = preamble(layout.rows)
        start, has_header = find_header(tidy_rows(layout.rows[first : first + _HEAD_ROWS].cells()), expected)
        start += first
    elif header_row == 0 or any(header_row in numbers for numbers in layout.rows.numbers):
        start, has_header = layout.rows.count_before(header_row), header_row > 0
    else:
        raise FileError("reading.blank-header-row", row=header_row)

    if has_header:
        header, titles, width = _take_header(layout, start, merges)
    else:
        titles = _titles(layout.rows, start)
        layout.skip_first(start, "above")
        header, width = [[""] * len(grid.names)], mode(layout.rows.column(WIDTH).head(_HEAD_ROWS))

    levels: list[sections.Sections] = []
    if layout.rows.height:
        verdicts = judge(layout.rows, header, merges)
        is_expected = name_key(sections.NAME) in expected and sections.NAME not in header[-1]
        levels = sections.find_sections(verdicts, titles, layout.rows.height, is_expected=is_expected)
        top, usual = verdicts.evidence.lines[0], verdicts.evidence.pattern.usual
        if header_row is None and not has_header and top.filled >= usual and top in verdicts.skipped:
            del verdicts.skipped[top]
            header, has_header = [top.texts], True  # It passed for data only because its headings are numbers.
            layout.skip_first(1)
        _leave_out(layout, verdicts, levels, header if has_header else None)
    if not has_header:
        layout.notes.append(Message("layout.no-header"))
    headings = stacked(header)
    _check_widths(layout, width, last_named=max((at for at, name in enumerate(headings, 1) if name), default=width))
    _name_columns(layout, headings, levels, expected)
    return layout


def _take_header(layout: Layout, start: int, merges: Sequence[Merge]) -> tuple[list[Row], list[Line], int]:
    """Remove the header, what is above it and its repeats. Return its rows, those just above it, and its width."""
    first = max(start - TALLEST_HEADER, 0)
    head = layout.rows[first : first + _HEAD_ROWS // 3]
    rows = tidy_rows(cells := head.cells())
    top, end = header_span(rows, start - first, head.numbers.whole(), merges)
    width = max(head[top : end + 1].column(WIDTH).cells())
    written, titles = cells.row(start - first, named=True), _titles(layout.rows, first + top)

    layout.skip_first(first + top, "above")
    layout.skip_first(end - top + 1)
    if filled(rows[start - first]) > 1:
        again = partial(_all_cells, lambda cells: cells.eq_missing(written[cells.name]), head.names)
        layout.skip_where(again, "header")
    return rows[top : end + 1], titles, width


def _titles(rows: Rows, end: int) -> list[Line]:
    return ends(rows[max(end - 2, 0) : end]) if end else []


def _leave_out(layout: Layout, verdicts: Verdicts, levels: list[sections.Sections], header: list[Row] | None) -> None:
    """Skip the rows that are not records, and say which. Those that name columns join the ``header``."""
    skipped = verdicts.skipped | {
        line: "heading" for level in levels for line in level.headings if line in verdicts.evidence.fits
    }
    if numbers := [line.number for line in skipped]:
        layout.skip_where(lambda piece: piece.numbers().is_in(numbers))
    pattern = verdicts.evidence.pattern
    for line in takewhile(lambda line: header and skipped.get(line, "heading") != "heading", verdicts.evidence.lines):
        if header and (further := further_headings(header, line.texts, pattern.used, pattern.measures)):
            header.append(further)
            del skipped[line]
    for reason in get_args(Reason):
        layout.report(sorted(line.number for line in skipped if skipped[line] == reason), reason)
    for doubt in get_args(Doubt):
        lines = [line for line, each in verdicts.doubted.items() if each == doubt and skipped.get(line) != "heading"]
        if rows := _rows(sorted(line.number for line in lines)):
            layout.notes.append(Message(f"layout.doubt.{doubt}", rows=rows))


def _name_columns(
    layout: Layout, headings: list[Heading], levels: list[sections.Sections], expected: Collection[str]
) -> None:
    """Name the columns, drop those with neither a heading nor a cell, and add one for each level of sections."""
    rows, names = layout.rows, unique_names(shortened(headings), layout.notes)
    layout.places = {
        name: place
        for place, name in enumerate(names)
        if headings[place] or name_key(name) in expected or _has_text(rows.column(rows.names[place]))
    }
    layout.headings = {name: headings[place] for name, place in layout.places.items() if len(headings[place]) > 1}
    rows = rows.renamed({name: rows.names[place] for name, place in layout.places.items()})
    added = unique_names([*rows.names, *[sections.NAME] * len(levels)], [])[len(rows.names) :]
    layout.notes += [Message("layout.sections", name=name) for name in added]
    pieces = [
        piece.with_columns({name: partial(level.column, piece) for name, level in zip(added, levels, strict=True)})
        for piece in rows.pieces
    ]
    layout.rows = (
        replace(rows, schema={**rows.schema, **dict.fromkeys(added, pl.String())}, pieces=pieces) if added else rows
    )


def _rows(numbers: Iterable[int]) -> Message:
    named = listed(numbers)
    return named and Message("layout.row" if named.isdigit() else "layout.rows", numbers=named)


def _all_cells(holds: Callable[[pl.Series], pl.Series], names: list[str], piece: Piece) -> pl.Series:
    """Mark the rows in which every cell passes a test, asking only about rows still in doubt."""
    places = holds(piece.column(names[0])).arg_true()
    for name in names[1:]:
        if not len(places):
            break
        places = places.filter(holds(piece.column(name).gather(places)))
    return pl.repeat(False, piece.height, eager=True).scatter(places, True)


def _has_text(column: Parts) -> bool:
    return any(map(str.isalnum, "".join(filter(None, column.head(1))))) or any(
        part.count() and not are_blank(part).all() for part in column
    )


def _check_widths(layout: Layout, width: int, *, last_named: int) -> None:
    """Refuse a row that runs past the table, since its cells have probably shifted, and mention short ones."""
    for name, piece in product(layout.rows.names[width:], layout.rows.pieces):
        if len(places := (~are_blank(piece.column(name))).arg_true()):
            raise FileError(
                "reading.long-row", row=piece.numbers()[places[0]], cells=piece.column(WIDTH)[places[0]], width=width
            )
    short, _ = layout.rows.parted(lambda piece: piece.column(WIDTH) < last_named)
    if short.height:
        layout.notes.append(Message("layout.short-rows", count=short.height, numbers=listed(short.numbers.cells())))
