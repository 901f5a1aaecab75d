"""Getting a table into the studio, and settling how it is read."""

import io
import itertools
import re
from dataclasses import asdict
from functools import lru_cache
from typing import Any, Literal

import polars as pl
from fastapi import APIRouter
from pydantic import BaseModel

from noron.errors import NoronError
from noron.files import scratch_folder
from noron.models.suggestions import likely_target
from noron.networks.trainers import SOLVERS
from noron.studio.answers import Json, Paging, TheStudio, page_of
from noron.studio.jobs import Job
from noron.studio.sheets import (
    SAMPLES,
    Part,
    Sheet,
    TheSheet,
    brief,
    describe,
    forget_choices,
    is_hopeless,
    open_sheet,
    option_that_settles,
    order_as_read,
)
from noron.studio.uploads import plain_name
from noron.tables import SOURCE_COLUMN, DateOrder, Kind, open_table, school_sheet
from noron.tables.io import databases
from noron.tables.io.origin import heartbeat
from noron.tables.spelling import QUOTED_NAME, unquoted

router = APIRouter()


class ReadingChoices(BaseModel):
    table: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None
    kinds: dict[str, Kind] | None = None
    missing: Literal["none"] | None = None


class Database(BaseModel):
    """The ``url`` may also be the name of a source that was given at the start."""

    url: str
    table: str | None = None
    query: str | None = None


@router.get("/sources")
def sources(studio: TheStudio) -> Json:
    return Json({"files": [*map(brief, studio.uploads.all())], "databases": list(studio.sources)})


@router.post("/samples/{which}")
def sample(studio: TheStudio, which: Literal["last-year", "next-term"]) -> Json:
    write = school_sheet.write_last_year if which == "last-year" else school_sheet.write_next_term
    with scratch_folder() as folder:
        write(path := folder / SAMPLES[which])
        return Json(brief(studio.uploads.add(path.name, path.read_bytes())))


@router.post("/database/tables")
def database_tables(studio: TheStudio, database: Database) -> Json:
    return Json(databases.table_names(studio.database(database.url)))


@router.post("/database/copy")
def database_copy(studio: TheStudio, database: Database) -> Json:
    """Keep the rows themselves, so that neither the URL nor its password is needed again."""
    source = studio.database(database.url)

    def work(job: Job) -> dict[str, Any]:
        heartbeat.set(job.check)
        with open_table(source, table=database.table, query=database.query, progress=job.progress) as table:
            table.in_memory().cells.write_parquet(copy := io.BytesIO())
        job.check()
        return brief(studio.uploads.add(_name_of_copy(studio, database), copy.getvalue()))

    return Json(studio.jobs.start("tables.copy", work).state())


@router.get("/sheets/{table}")
def inspect(sheet: TheSheet) -> Json:
    """A table that cannot be read is no failure of this route, since the page then offers the choices."""
    found = _inspected(sheet)
    # With a choice made, it may be the choice that is at fault.
    is_refused = not (sheet.reading or sheet.parts) and is_hopeless(found.get("problem"))
    sheet.upload.mark_refused(is_refused)
    return Json(found | {"refused": is_refused})


@router.post("/sheets/{table}/reading")
def choose_reading(studio: TheStudio, sheet: TheSheet, choices: ReadingChoices) -> Json:
    sheet.choose(choices.model_dump(exclude_none=True))
    return inspect(open_sheet(studio, sheet.upload.id))


@router.get("/sheets/{table}/rows")
def rows(sheet: TheSheet, paging: Paging) -> Json:
    table = sheet.table()
    return Json(page_of(table.cells, paging, order_as_read(table, table.cells, paging)))


@router.delete("/sheets/{table}")
def remove(studio: TheStudio, sheet: TheSheet) -> None:
    studio.uploads.remove(sheet.upload.id)
    forget_choices(studio, sheet.upload.id)


def _name_of_copy(studio: TheStudio, database: Database) -> str:
    """A query's rows are named after the first table that it reads, with a number that no other file has."""
    part = rf"{QUOTED_NAME}|\w+"
    first = re.search(rf"\bFROM\s+(?:(?:{part})\.)*(?P<table>{part})", database.query or "", re.IGNORECASE)
    stem = re.sub(r"[/\\]", "_", database.table or (unquoted(first["table"]) if first else "SQL"))
    if database.table:
        return f"{stem}.parquet"
    taken = {upload.name for upload in studio.uploads.all()}
    names = (plain_name(f"{stem}-{number}.parquet") for number in itertools.count(1))
    return next(name for name in names if name not in taken)


@lru_cache(maxsize=16)
def _inspected(sheet: Sheet) -> dict[str, Any]:
    try:
        overview = (table := sheet.table()).overview()
        beside = [name for each in sheet.related_tables() for name in each.names if name not in table]
    except NoronError as error:
        return describe(sheet) | {
            "problem": error.message,
            "ask": option_that_settles(sheet, error.message),
            "parts": _parts(sheet, []),
        }
    sources = table.cells.select(pl.col(f"^{SOURCE_COLUMN}$").cast(pl.String))
    pieces = sources.group_by(SOURCE_COLUMN, maintain_order=True).len().rows() if sources.width else []
    joined = {
        "pieces": pieces,
        "parts": _parts(sheet, [name for name, _ in pieces]),
        "beside": [*dict.fromkeys(beside)],
    }
    suggested = likely_target(overview.columns, overview.rows)
    doubt = next((column.reason for column in overview.columns if not column.kind), "")
    return (
        describe(sheet)
        | overview.to_dict()
        | joined
        | {"suggested": suggested, "solvers": list(SOLVERS), "ask": option_that_settles(sheet, doubt)}
    )


def _parts(sheet: Sheet, stacked: list[str]) -> list[dict[str, Any]]:
    """Once a workbook's sheets are chosen, its others are on offer as related tables."""
    own, chosen = sheet.upload, sheet.reading.get("sheet")
    listed = {part.sheet for part in sheet.parts if part.id == own.id}
    others = describe(sheet)["choices"].get("sheet", []) if chosen else []
    spare = [name for name in others if name not in {chosen, *listed, *stacked}]
    parts = [*zip(sheet.parts, sheet.files, strict=True), *((Part(own.id, name), own) for name in spare)]
    return [
        asdict(part) | {"name": " / ".join(filter(None, [file.name * (file != own), part.sheet]))}
        for part, file in parts
    ]
