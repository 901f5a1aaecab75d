"""Running DMX on the studio's own store."""

from functools import cache
from typing import Annotated
from weakref import WeakKeyDictionary

import polars as pl
from fastapi import APIRouter, Body

from noron.dmx import DmxSession
from noron.dmx.parser import parse
from noron.dmx.syntax import key_of
from noron.errors import NoronError
from noron.studio.answers import Json, Paging, TheStudio, order_of, page_of
from noron.studio.downloads import start_download
from noron.studio.failures import NotFoundError
from noron.studio.jobs import Job
from noron.studio.state import Studio
from noron.tables import read_table, write_table
from noron.tables.io.origin import heartbeat, is_database
from noron.tables.school_sheet import make_rows
from noron.urls import address_of, is_url

_RUNS_KEPT = 3

router = APIRouter()
_frames: WeakKeyDictionary[Job, dict[int, pl.DataFrame]] = WeakKeyDictionary()
"""The rows of each recent run, by the statement's place in it."""


@router.get("/store")
def store(studio: TheStudio) -> Json:
    catalogue = _session(studio).catalogue()
    sources = [{"name": name, "is_sample": not isinstance(place, str)} for name, place in _sources(studio).items()]
    return Json({"structures": catalogue.structures, "models": catalogue.models, "sources": sources})


@router.get("/source")
def source(studio: TheStudio, name: str) -> Json:
    """Say what a query on a source can name: a database's tables, or else columns."""
    from noron.tables.io.databases import table_names

    if (place := _sources(studio).get(name)) is None:
        raise NotFoundError("studio.no-such-source", name=name)
    if isinstance(place, str) and is_database(place):
        system = address_of(place).system
        return Json({"tables": [[table, _in_sql(table, system)] for table in table_names(place)]})
    return Json({"columns": read_table(place).names})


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
    return start_download(studio, "result.xlsx", lambda path, job: write_table(rows, path, progress=job.progress))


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


def _session(studio: Studio) -> DmxSession:
    return DmxSession(studio.place("store"), _sources(studio), folder=studio.place("exports"))


def _sources(studio: Studio) -> dict[str, str | pl.DataFrame]:
    """Of those with one name, a --source comes first, and then the newest file."""
    files = [(upload.name, str(upload.path)) for upload in studio.uploads.all() if upload.path.suffix != ".noron"]
    offered: list[tuple[str, str | pl.DataFrame]] = [*studio.sources.items(), *files, *_samples().items()]
    firsts = {key_of(source[0]): source for source in reversed(offered) if not is_url(source[0])}
    return dict(reversed(firsts.values()))


@cache
def _samples() -> dict[str, pl.DataFrame]:
    table = read_table(pl.DataFrame(make_rows(600, seed=0) + make_rows(120, seed=1, first_id=601)))
    rows = pl.DataFrame([*map(table.plain_numbers, table.cells)])
    return {"LastYear": rows.head(600), "NextTerm": rows.tail(120).drop("Result")}
