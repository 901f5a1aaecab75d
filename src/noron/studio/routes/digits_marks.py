"""Photos of mark sheets: read, stacked, corrected, and handed on as a workbook.

What was read stays in memory. The page keeps what the user types, by each cell's key, and sends it when a file is made.
"""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal
from weakref import WeakKeyDictionary

from fastapi import APIRouter
from pydantic import BaseModel, StringConstraints

from noron.digits.forms.reader import read_file
from noron.digits.forms.results import Form
from noron.digits.forms.sheets import Entry, Sheet, retyped, with_unique_names
from noron.digits.forms.words import uses_ocr
from noron.digits.forms.workbook import picture_of, write_workbook
from noron.digits.forms.writing import tabulate, write_sheets
from noron.errors import NoronError
from noron.messages import Message, say
from noron.studio.answers import Content, Json, TheStudio
from noron.studio.downloads import start_download
from noron.studio.failures import NotFoundError
from noron.studio.jobs import Job
from noron.studio.state import Studio
from noron.studio.uploads import plain_name

_MOST_FILES = 50
_LARGEST_PICTURE = 520, 88  # Pixels: twice its room on the page.
_SHOWN_NOTES = "formfiles.stacked", "formfiles.unlike"  # The page counts the unsure cells itself, as they are typed.

router = APIRouter(prefix="/marks")
_forms: WeakKeyDictionary[Studio, dict[str, Form]] = WeakKeyDictionary()


class Corrections(BaseModel):
    """``files`` are those that the page shows, since another tab may have added more."""

    files: list[str]
    typed: dict[str, Annotated[str, StringConstraints(max_length=200)]] = {}


@dataclass(frozen=True)
class _Keyed:
    """A sheet, and a key for each of its cells, headings first. A key holds while other files come and go."""

    sheet: Sheet
    keys: list[list[str]]

    def corrected(self, typed: dict[str, str]) -> Sheet:
        return retyped(self.sheet, [[typed.get(key) for key in row] for row in self.keys])

    def told(self) -> list[list[dict[str, Any]]]:
        rows = zip([_with_worded_source(self.sheet).headings, *self.sheet.rows], self.keys, strict=True)
        return [[*map(_told, row, keys)] for row, keys in rows]


@router.post("")
def read(studio: TheStudio, name: str, content: Content) -> Json:
    """A file is known by its content, so one that is dropped twice gives its rows once."""
    forms, id = _forms.setdefault(studio, {}), hashlib.sha256(content).hexdigest()[:16]

    def work(job: Job) -> None:
        if id in forms:
            raise NoronError("studio.marks-twice", name=forms[id].name)
        if len(forms) >= _MOST_FILES:
            raise NoronError("studio.marks-full", most=_MOST_FILES)
        form = read_file(content, uses_ocr(None), job.progress)
        job.check()
        forms[id] = replace(form, name=plain_name(name))

    return Json(studio.jobs.start("marks", work, name=name).state())


@router.get("")
def marks(studio: TheStudio) -> Json:
    forms = dict(_forms.get(studio, {}))
    sheets, notes = _tabulated(forms) if forms else ([], [])
    files = [
        {"id": id, "name": form.name, "notes": [*map(_for_the_page, form.skipped + form.notes)]}
        for id, form in forms.items()
    ]
    shown = [note for note in notes if note.code in _SHOWN_NOTES]
    return Json({"files": files, "sheets": [sheet.told() for sheet in sheets], "notes": shown})


@router.delete("/{id}")
def remove(studio: TheStudio, id: str) -> None:
    _forms.get(studio, {}).pop(id, None)


@router.post("/download")
def download(studio: TheStudio, corrections: Corrections, to: Literal["xlsx", "csv"] = "xlsx") -> Json:
    sheets, stem = _corrected(studio, corrections)
    if to == "csv" and sheets[1:]:
        raise NoronError("studio.marks-unlike")
    sheets = [*map(_with_worded_source, sheets)]
    return start_download(studio, f"{stem}.{to}", lambda path, job: write_sheets(sheets, path, force=True))


@router.post("/table")
def send_to_tables(studio: TheStudio, corrections: Corrections) -> Json:
    sheets, stem = _corrected(studio, corrections)
    write_workbook(sheets, file := io.BytesIO())
    return Json(studio.uploads.add(f"{stem}.xlsx", file.getvalue()).state())


def _corrected(studio: Studio, corrections: Corrections) -> tuple[list[Sheet], str]:
    """Return the sheets, and a name for their file."""
    kept = dict(_forms.get(studio, {}))
    if not corrections.files or not kept.keys() >= set(corrections.files):
        raise NotFoundError("studio.gone.marks")
    sheets, _ = _tabulated({id: kept[id] for id in corrections.files})
    return [sheet.corrected(corrections.typed) for sheet in sheets], Path(kept[corrections.files[0]].name).stem


def _tabulated(forms: dict[str, Form]) -> tuple[list[_Keyed], list[Message]]:
    files = {id(cell): file for file, form in forms.items() for cell in form.cells}

    def place(row: Sequence[Entry]) -> str:
        cells = (cell for entry in row for cell in entry.cells)
        lowest = max(cells, key=lambda cell: cell.row, default=None)  # A merged cell begins in a row above.
        return f"{files[id(lowest)]}:{lowest.row}" if lowest else ""

    def keyed(sheet: Sheet) -> _Keyed:
        top = place(sheet.headings) or place(sheet.rows[0] if sheet.rows else [])
        places, width = [f"{top}:heading", *map(place, sheet.rows)], len(sheet.headings)
        read = width - (sheet.tables > 1)  # The column of sources is not to be typed in.
        return _Keyed(sheet, [[f"{row}:{at}" if at < read else "" for at in range(width)] for row in places])

    sheets, notes = tabulate([*forms.values()])
    return [*map(keyed, sheets)], notes


def _with_worded_source(sheet: Sheet) -> Sheet:
    """A table that goes to Tables keeps the column's own name, by which training knows to leave it out."""
    if sheet.tables == 1:
        return sheet
    return replace(sheet, headings=with_unique_names([*sheet.headings[:-1], Entry(say("studio.heading.source"))]))


def _told(entry: Entry, key: str) -> dict[str, Any]:
    """The text is as it stands on the paper, with its own decimal mark."""
    is_heading = ":heading:" in key
    text = entry.value if is_heading or not entry.cells else entry.cells[0].text
    is_doubtful = not entry.sure or entry.is_unread
    png = io.BytesIO()
    if (is_heading or is_doubtful) and (picture := picture_of(entry)):
        picture.thumbnail(_LARGEST_PICTURE)
        picture.save(png, "PNG", compress_level=1)
    return {"key": key, "text": text or "", "sure": entry.sure, "png": png.getvalue()}


def _for_the_page(note: Message) -> Message:
    return Message("studio.marks-accents") if note.code == "formfiles.vietnamese" else note
