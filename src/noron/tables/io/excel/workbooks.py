"""Opening an xlsx, xls or ods workbook, and finding the sheet that holds the table."""

import io
import struct
import sys
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from noron.errors import FileError
from noron.messages import Message, listed, suggest
from noron.tables.io.excel import ods, xls
from noron.tables.io.excel.markup import Survey, check_strings
from noron.tables.io.excel.tabs import Budget, Markup, Tab
from noron.tables.layout.grid import Merge
from noron.tables.spelling import name_key

_ZIP = b"PK\x03\x04"
SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")
_MOST_UNPACKED = 2**30
_HEAD_ROWS = 60
_DAMAGE = (
    CalamineError,
    BadZipFile,
    ParseError,
    zlib.error,
    EOFError,
    OSError,
    LookupError,
    ValueError,
    RuntimeError,
    struct.error,
)


class Workbook:
    """A workbook that is open. ``names`` are those of all its sheets, and ``visible`` of those that are not hidden."""

    def __init__(self, data: bytes) -> None:
        if not data.startswith(_ZIP) and "EncryptedPackage".encode("utf-16-le") in data:
            raise FileError("workbooks.locked")
        with _damage_reported():
            shown, self._load = _open(data)
        self.names, self.visible = [*shown], [name for name, is_shown in shown.items() if is_shown]

    def find(self, wanted: str | int) -> str:
        return _named(wanted, self.names, self.visible)

    def tabs(self, names: list[str]) -> dict[str, Tab]:
        with _damage_reported():
            return self._load(names)

    def sheet(self, wanted: str | int | None, expected: Collection[str]) -> tuple[str, Tab]:
        """Return the sheet that is ``wanted``, or else has the ``expected`` names."""
        tabs = self.tabs(self.visible if wanted is None else [self.find(wanted)])
        name = _choose(tabs, expected)
        return name, tabs[name]

    def note(self, name: str) -> Message:
        """Say that one sheet was read, and not the others."""
        others = [other for other in self.names if other != name]
        return Message("layout.read-one-sheet" if others else "layout.read-sheet", name=name, others=listed(others))


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except _DAMAGE as error:
        raise FileError("workbooks.damaged") from error


def sheet_names(file: BinaryIO) -> list[str]:
    """Return the names of a workbook's sheets; none if it is not a workbook that opens."""
    if not (head := file.read(len(_ZIP))).startswith(SIGNATURES):
        return []
    try:
        return [*_open(head + file.read())[0]]
    except _DAMAGE:
        return []


def _open(data: bytes) -> tuple[dict[str, bool], Callable[[list[str]], dict[str, Tab]]]:
    """Return whether each sheet is visible, and a way to load some."""
    if not data.startswith(_ZIP):
        budget = Budget(len(data))
        packed, markups = xls.packed(data, budget)
        book = CalamineWorkbook.from_filelike(io.BytesIO(packed))
        by_name = dict(zip(book.sheet_names, markups, strict=True))
        return _visibility(book), lambda names: {name: _tab(book, name, by_name[name], budget) for name in names}
    archive, size = _checked_archive(data)
    budget = Budget(size)
    if "content.xml" in archive.namelist():
        shown, loaders = ods.sheets(archive, budget)
        return shown, lambda names: {name: loaders[name]() for name in names}
    check_strings(archive)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def load(names: list[str]) -> dict[str, Tab]:
        survey = Survey(archive, budget)
        markups = {name: survey.markup(name) for name in names}
        source = CalamineWorkbook.from_filelike(io.BytesIO(anew)) if (anew := survey.rewritten()) else book
        return {name: _tab(source, name, markup, budget) for name, markup in markups.items()}

    return _visibility(book), load


def _visibility(book: CalamineWorkbook) -> dict[str, bool]:
    tabs = (tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet)
    return {tab.name: tab.visible == SheetVisibleEnum.Visible for tab in tabs}


def _tab(book: CalamineWorkbook, name: str, markup: Markup, budget: Budget) -> Tab:
    cells = book.get_sheet_by_name(name, load_merged_cells=True)
    markup.merges += [Merge(top, end, left, right) for (top, left), (end, right) in cells.merged_cell_ranges]
    if not cells.start or not cells.end:
        return Tab([], list, markup)
    places, columns = markup.used or (range(cells.end[0] + 1), range(cells.end[1] + 1))

    def rows() -> Iterator[tuple[int, Sequence[Any]]]:
        every = zip(places, cells.iter_rows(preserve_errors=True, empty_as_none=True), strict=False)
        filled = ((place, row) for place, row in every if row.count(None) < len(row))
        if budget.has_much_text:  # Then most of it is repeats, and one copy of each will do.
            return ((place, [sys.intern(cell) if type(cell) is str else cell for cell in row]) for place, row in filled)
        return filled

    # calamine gives the blank rows above the first cell, but not the columns to its left.
    return Tab(columns[cells.start[1] : cells.end[1] + 1], rows, markup)


def _checked_archive(data: bytes) -> tuple[ZipFile, int]:
    """Return a zipped workbook, and its size unpacked."""
    archive = ZipFile(io.BytesIO(data))
    if not {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
        raise FileError("workbooks.other-zip")
    if (size := sum(part.file_size for part in archive.infolist())) > _MOST_UNPACKED:
        raise FileError("workbooks.too-large", size=size / 2**20, most=_MOST_UNPACKED // 2**20)
    return archive, size


def _named(wanted: str | int, names: list[str], shown: list[str]) -> str:
    """Find a sheet by its name, or else by its place among the tabs that the user sees."""
    by_name = {name_key(name): name for name in names}
    by_place = {str(place): name for place, name in enumerate(shown, 1)}
    choices = by_place | by_name if isinstance(wanted, str) else by_name | by_place
    if (key := name_key(str(wanted))) not in choices:
        advice = Message("workbooks.sheet-numbers", names=listed(shown)) if key.isdigit() else suggest(key, names)
        raise FileError("workbooks.no-sheet", name=wanted, advice=advice)
    return choices[key]


def _choose(sheets: dict[str, Tab], expected: Collection[str]) -> str:
    """Take the one sheet that has most of the expected names or, where names say little, far the most cells."""
    found = {name: names_found(tab, expected) for name, tab in sheets.items() if tab.columns}
    if not found:
        if lacking := [formula for tab in sheets.values() for formula in tab.markup.formulas.lacking]:
            raise lacking[0].error()
        raise FileError("reading.empty" if len(sheets) == 1 else "workbooks.empty-sheets")
    most = max(found.values())
    sizes = {name: sheets[name].markup.size for name in found if found[name] >= 0.75 * most}
    rivals = [name for name, size in sizes.items() if most > 1 or size > max(sizes.values()) / 4]
    if len(rivals) > 1:
        raise FileError("workbooks.which-sheet", names=listed(rivals))
    return rivals[0]


def names_found(tab: Tab, expected: Collection[str]) -> int:
    """Count the expected names in the row that has most. A sheet that explains the columns has one to a row."""
    rows = [row for _, row in islice(tab.rows(), _HEAD_ROWS)] or [[]]
    return max(len({name_key(cell) for cell in row if isinstance(cell, str)}.intersection(expected)) for row in rows)
