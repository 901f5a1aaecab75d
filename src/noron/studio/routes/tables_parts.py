"""Several files or sheets as one table: like ones are stacked, and the others are related to them."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body

import noron
from noron.errors import FileError, NoronError
from noron.studio.answers import Json, TheStudio
from noron.studio.cards import TheCard, TheModel
from noron.studio.new_rows import open_new_rows
from noron.studio.sheets import Part, Sheet, TheSheet, brief, forget_choices, is_hopeless, open_sheet
from noron.tables import fold, sheets_of

router = APIRouter()

Ids = Annotated[list[str], Body(min_length=1)]


@router.post("/together")
def together(studio: TheStudio, ids: Ids, main: str | None = None) -> Json:
    """Unless it is named, the main table is the shortest that is not like an earlier one, as a roster is."""
    sheets = _usable(studio, ids)
    shapes = dict(zip(sheets, map(_shape, sheets), strict=True))

    def are_alike(one: Sheet, other: Sheet) -> bool:
        ours, theirs = shapes[one][0], shapes[other][0]
        return ours == theirs or 2 * len(ours & theirs) > max(len(ours), len(theirs))

    shortest = min(sheets, key=lambda sheet: shapes[sheet][1])
    first = open_sheet(studio, main) if main else next(sheet for sheet in sheets if are_alike(sheet, shortest))
    first = next((sheet for sheet in sheets if sheet.upload == first.upload), sheets[0])
    parts = [part for part in first.parts if part.id == first.upload.id]
    for sheet in sheets:
        if sheet is not first:
            parts += [Part(sheet.upload.id, role="stacked")] if are_alike(sheet, first) else _as_related(sheet)
    first.join(parts)
    return Json(brief(first.upload))


@router.post("/models/{model}/together")
def together_to_predict(studio: TheStudio, card: TheCard, loaded: TheModel, ids: Ids) -> Json:
    """A file is related if it has what the model took from a related table, and all the others are stacked."""
    sheets, assembly = _usable(studio, ids), loaded.description.assembly
    wanted = assembly.wanted if assembly and len(sheets) > 1 else []
    related: list[Part] = []
    for name, needs in wanted:
        file, _, part = name.partition("#")
        taken = {each.id for each in related if not each.sheet}
        fitting = (
            each
            for sheet in sorted(sheets, key=lambda sheet: sheet.upload.name != file)
            for each in _as_related(sheet)
            if file and each.id not in taken and each.sheet in (None, part)
            if {*map(fold, needs)} <= _shape(sheet, each.sheet)[0]
        )
        related += [Part(each.id, each.sheet, "related") for each in [next(fitting, None)] if each]
    first, *others = [each for each in sheets if each.upload.id not in {part.id for part in related}] or sheets[:1]
    rows = open_new_rows(studio, card, loaded, first)
    if len(sheets) > 1 or rows.stacked:
        rows.join([*related, *(Part(each.upload.id, role="stacked") for each in others)])
    return Json(brief(first.upload))


@router.post("/sheets/{table}/parts")
def choose_parts(sheet: TheSheet, parts: list[Part]) -> None:
    sheet.join(parts)


def _usable(studio: TheStudio, ids: list[str]) -> list[Sheet]:
    """Refuse the files that no way of reading can help, and keep no copy of them."""
    sheets, refusals = [open_sheet(studio, id) for id in dict.fromkeys(ids)], []
    for sheet in sheets:
        try:
            sheet.alone().table()
        except NoronError as error:
            if is_hopeless(error.message) and not sheet.reading:
                refusals.append(error.message)
                if not sheet.upload.given:
                    studio.uploads.remove(sheet.upload.id)
                    forget_choices(studio, sheet.upload.id)
    if refusals:
        raise FileError("studio.choose-another", problem=refusals[0])
    return sheets


def _shape(sheet: Sheet, name: str | None = None) -> tuple[set[str], float]:
    """Return a file's headings and its length. One that must first be asked about has none, and no end."""
    with suppress(NoronError):
        table = noron.read_table(sheet.upload.path, sheet=name) if name else sheet.alone().table()
        return {*map(fold, table.names)}, table.height
    return set(), float("inf")


def _as_related(sheet: Sheet) -> list[Part]:
    """Of a workbook with several sheets, each is offered."""
    names = sheets_of(sheet.upload.path)
    return [Part(sheet.upload.id, name) for name in names] if names[1:] else [Part(sheet.upload.id, role="related")]
