"""A table's Kohonen map. The latest few are kept in memory, each until its table is read in another way."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

import noron
from noron.charts.style import PALETTE
from noron.clustering.grouping import ADDED_COLUMNS, Clustering
from noron.errors import ColumnError
from noron.messages import Message
from noron.studio.answers import Json, Paging, TheStudio, page_of
from noron.studio.downloads import start_download
from noron.studio.failures import NotFoundError
from noron.studio.headings import with_worded_headings
from noron.studio.jobs import Job
from noron.studio.sheets import Sheet, TheSheet, order_as_read
from noron.tables import Table

_MOST_KEPT = 8

router = APIRouter()


class _Settings(BaseModel):
    groups: int | None = Field(default=None, ge=2, le=len(PALETTE))
    ignore: list[str] = []


_maps: dict[Sheet, tuple[_Settings, Clustering]] = {}


@router.post("")
def start(studio: TheStudio, sheet: TheSheet, settings: _Settings) -> Json:
    def work(job: Job) -> None:
        found = noron.cluster(sheet.table(), groups=settings.groups, ignore=settings.ignore, progress=job.progress)
        job.progress(1)
        _maps[sheet] = settings, found
        for old in [other for other in _maps if other != sheet][: 1 - _MOST_KEPT]:
            del _maps[old]

    return Json(studio.jobs.start("explain.map", work, table=sheet.upload.id).state())


@router.get("")
def state(sheet: TheSheet) -> Json:
    settings, found = _maps.get(sheet) or (_Settings(), None)
    return Json({"columns": sheet.table().names, "settings": settings.model_dump(), "map": found and _summary(found)})


@router.get("/figure")
def figure(sheet: TheSheet, by: str | None = None, column: str | None = None) -> Json:
    return Json(noron.charts.kohonen_map(_map_of(sheet), by=by, column=column))


@router.get("/groups/{group}")
def rows(sheet: TheSheet, paging: Paging, group: int) -> Json:
    found = _map_of(sheet)
    members = found.table.take((found.rows(as_text=True)[ADDED_COLUMNS[0]] == group).arg_true())
    return Json(page_of(members.cells, paging, order_as_read(members, members.cells, paging)))


@router.post("/file")
def file(studio: TheStudio, sheet: TheSheet) -> Json:
    """Every row as it was, with its group."""
    found, name = _map_of(sheet), Message("studio.groups-file", name=sheet.upload.path.stem).worded()

    def write(path: Path, job: Job) -> None:
        rows = with_worded_headings(found.rows(), found.table)
        noron.write_table(rows, path, like=found.table, progress=job.progress)

    return start_download(studio, name, write)


def _map_of(sheet: Sheet) -> Clustering:
    if sheet not in _maps:
        raise NotFoundError("studio.gone.map")
    return _maps[sheet][1]


def _summary(found: Clustering) -> dict[str, Any]:
    groups = [
        {
            "number": group.number,
            "rows": group.rows,
            "share": group.share,
            "described": bool(group.traits),
            "traits": list(map(asdict, group.notable)),
        }
        for group in found.groups
    ]
    return {"groups": groups, "clarity": found.clarity, "colourings": _colourings(found.table)}


def _colourings(table: Table) -> list[dict[str, Any]]:
    """Return the columns by which a map can be coloured. One that cannot be read may have been left out of it."""
    columns = []
    for name in table.names:
        with suppress(ColumnError):
            if (style := table.column(name).style).kind in ("number", "date", "category"):
                columns.append({"name": name, "kind": style.kind, "unit": style.unit})
    return columns
