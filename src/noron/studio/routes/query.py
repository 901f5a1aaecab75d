"""Running DMX on the studio's own store."""

import codecs
from contextlib import nullcontext, suppress
from functools import cache
from typing import Annotated, NamedTuple, cast
from weakref import WeakKeyDictionary

import polars as pl
from fastapi import APIRouter, Body
from pydantic import BaseModel

from noron.dmx import DmxSession
from noron.dmx.parser import parse
from noron.dmx.syntax import key_of
from noron.errors import NoronError
from noron.messages import say
from noron.studio.answers import Content, Json, Paging, TheStudio, order_of, page_of
from noron.studio.downloads import start_download
from noron.studio.failures import NotFoundError
from noron.studio.jobs import Job
from noron.studio.scripts import Scripts
from noron.studio.sheets import Sheet, named, open_sheet
from noron.studio.state import Studio
from noron.tables import ReadOptions, read_table, write_table
from noron.tables.io.origin import heartbeat, is_database
from noron.tables.io.reading import sheets_of
from noron.tables.school_sheet import make_rows
from noron.urls import address_of, is_url

_RUNS_KEPT = 3

router = APIRouter()
_frames: WeakKeyDictionary[Job, dict[int, pl.DataFrame]] = WeakKeyDictionary()
"""The rows of each recent run, by the statement's place in it."""


class Draft(BaseModel):
    text: str
    id: str | None = None
    was: str | None = None


class _Source(NamedTuple):
    rows: str | pl.DataFrame
    sheet: Sheet | None = None


@router.get("/scripts")
def scripts(studio: TheStudio) -> Json:
    return Json(_scripts(studio).all())


@router.post("/scripts")
def keep_script(studio: TheStudio, draft: Draft) -> Json:
    return Json(_scripts(studio).keep(draft.text, draft.id, draft.was))


@router.get("/scripts/{id}")
def script_text(studio: TheStudio, id: str) -> Json:
    return Json(_scripts(studio).text(id))


@router.delete("/scripts/{id}")
def remove_script(studio: TheStudio, id: str) -> None:
    _scripts(studio).remove(id)


@router.post("/scripts/decoded")
def decode_script(content: Content) -> Json:
    """SQL Server's own editor may save a script as UTF-16."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    with suppress(UnicodeError):
        return Json("\n".join(content.decode("utf-16" if is_wide else "utf-8-sig").split("\r\n")))
    raise NoronError("studio.not-a-script")


@router.post("/scripts/file")
def script_file(studio: TheStudio, draft: Draft) -> Json:
    name = say("studio.script-name") + ".dmx"
    return start_download(studio, name, lambda path, job: path.write_bytes(draft.text.encode(errors="replace")))


@router.get("/store")
def store(studio: TheStudio) -> Json:
    """A source's ``version`` changes with its file, so that the page knows to ask for its columns again."""
    catalogue = _session(studio).catalogue()
    sources = [
        {"name": name, "is_sample": not isinstance(rows, str), "version": sheet and str(hash(sheet))}
        for name, (rows, sheet) in _sources(studio).items()
    ]
    return Json({"structures": catalogue.structures, "models": catalogue.models, "sources": sources})


@router.get("/source")
def source(studio: TheStudio, name: str) -> Json:
    """Say what a query on a source can name: a database's tables, a workbook's sheets, or else columns."""
    from noron.tables.io.databases import table_names

    if (found := _sources(studio).get(name)) is None:
        raise NotFoundError("studio.no-such-source", name=name)
    place, sheet = found
    if isinstance(place, str) and is_database(place):
        system = address_of(place).system
        return Json({"tables": [[table, _in_sql(table, system)] for table in table_names(place)]})
    if len(sheets := sheets_of(place)) > 1:
        return Json({"tables": [[each, _in_sql(each, "SQLite")] for each in sheets]})
    with named(sheet.upload) if sheet else nullcontext():
        return Json({"columns": read_table(place, **sheet.reading if sheet else {}).names})


@router.post("/runs")
def run(studio: TheStudio, script: Annotated[str, Body(embed=True)]) -> Json:
    """Each statement that ends is one of the job's points."""

    def work(job: Job) -> None:
        def progress(doing: str, share: float) -> None:
            job.doing = doing
            job.progress(share)

        heartbeat.set(job.check)
        frames = _frames[job] = {}
        for place, outcome in enumerate(_session(studio).steps(script, progress=progress)):
            if outcome.rows is not None:
                frames[place] = outcome.rows
            kind, line = type(outcome.statement).__name__, outcome.statement.place.line
            job.points.append({"kind": kind, "line": line, "notes": outcome.notes, "has_rows": place in frames})
            progress("", 0)

    for old in studio.jobs.of_kind("query")[_RUNS_KEPT - 1 :]:
        _frames.pop(old, None)
    return Json(studio.jobs.start("query", work).state())


@router.get("/runs/{id}/{place}")
def rows(studio: TheStudio, id: str, place: int, paging: Paging) -> Json:
    return Json(page_of(_frame(studio, id, place), paging))


@router.post("/runs/{id}/{place}/excel")
def excel(studio: TheStudio, id: str, place: int, paging: Paging) -> Json:
    """Every row, in the page's order."""
    frame = _frame(studio, id, place)
    if any(dtype.is_nested() for dtype in frame.dtypes):
        raise NoronError("studio.nested-cells")
    rows = frame[order_of(frame, paging)]
    name = say("studio.result-name") + ".xlsx"
    return start_download(studio, name, lambda path, job: write_table(rows, path, progress=job.progress))


def warm_up() -> None:
    parse("SELECT * FROM anything")
    _samples()


def _frame(studio: Studio, id: str, place: int) -> pl.DataFrame:
    if (frame := _frames.get(studio.jobs.get(id), {}).get(place)) is None:
        raise NotFoundError("studio.gone.rows")
    return frame


def _in_sql(table: str, system: str) -> str:
    mark = "`" if system == "MySQL" else '"'
    parts = table.split(".", 1) if system == "PostgreSQL" else [table]  # There, a name may begin with its schema.
    return ".".join(mark + part.replace(mark, mark * 2) + mark for part in parts)


def _scripts(studio: Studio) -> Scripts:
    return Scripts(studio.place("scripts"))


def _session(studio: Studio) -> DmxSession:
    """A file is read as the user chose on Tables."""
    sources = _sources(studio)
    readings = {name: cast(ReadOptions, sheet.reading) for name, (_, sheet) in sources.items() if sheet}
    places = {name: source.rows for name, source in sources.items()}
    return DmxSession(studio.place("store"), places, folder=studio.place("exports"), readings=readings)


def _sources(studio: Studio) -> dict[str, _Source]:
    """Of those with one name, a --source comes first, and then the newest file."""
    files = [upload for upload in studio.uploads.all() if upload.path.suffix != ".noron"]
    offered = [
        *((name, _Source(place)) for name, place in studio.sources.items()),
        *((file.name, _Source(str(file.path), open_sheet(studio, file.id))) for file in files),
        *((name, _Source(rows)) for name, rows in _samples().items()),
    ]
    firsts = {key_of(source[0]): source for source in reversed(offered) if not is_url(source[0])}
    return dict(reversed(firsts.values()))


@cache
def _samples() -> dict[str, pl.DataFrame]:
    table = read_table(pl.DataFrame(make_rows(600, seed=0) + make_rows(120, seed=1, first_id=601)))
    rows = pl.DataFrame([*map(table.plain_numbers, table.cells)])
    return {"LastYear": rows.head(600), "NextTerm": rows.tail(120).drop("Result")}
