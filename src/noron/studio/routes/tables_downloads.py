"""Taking a model out of the studio: as its own file, a report, or an export.

What a program will read keeps the saved names of derived columns, whatever the page's language.
"""

from collections.abc import Callable

from fastapi import APIRouter

import noron
from noron.studio.answers import Json, TheStudio
from noron.studio.cards import TheCard, TheModel, TheSavedModel
from noron.studio.downloads import start_download
from noron.studio.state import Studio

router = APIRouter(prefix="/models/{model}/download")


@router.post("/model")
def model(studio: TheStudio, card: TheCard, loaded: TheSavedModel) -> Json:
    return start_download(studio, f"{card.name}.noron", lambda path, job: loaded.save(path))


@router.post("/report")
def report(studio: TheStudio, card: TheCard, loaded: TheModel) -> Json:
    return start_download(
        studio, f"{card.name}.html", lambda path, job: noron.write_report(loaded, path, progress=job.progress)
    )


@router.post("/sql")
def sql(studio: TheStudio, card: TheCard, loaded: TheSavedModel, table: str, dialect: str) -> Json:
    query = noron.to_sql(loaded, table=table, dialect=dialect)
    return _start_text(studio, f"{card.name}.sql", lambda: query)


@router.post("/onnx")
def onnx(studio: TheStudio, card: TheCard, loaded: TheSavedModel) -> Json:
    return start_download(studio, f"{card.name}.onnx", lambda path, job: noron.to_onnx(loaded, path))


@router.post("/excel")
def excel(studio: TheStudio, card: TheCard, loaded: TheModel) -> Json:
    return start_download(studio, f"{card.name}.xlsx", lambda path, job: noron.to_excel(loaded, path))


@router.post("/formula")
def formula(studio: TheStudio, card: TheCard, loaded: TheModel) -> Json:
    return _start_text(studio, f"{card.name}.txt", lambda: noron.to_formula(loaded))


@router.post("/python")
def python(studio: TheStudio, card: TheCard, loaded: TheSavedModel) -> Json:
    return _start_text(studio, f"{card.name}.py", lambda: noron.to_python(loaded))


@router.post("/c")
def c(studio: TheStudio, card: TheCard, loaded: TheSavedModel) -> Json:
    return _start_text(studio, f"{card.name}.h", lambda: noron.to_c(loaded))


def _start_text(studio: Studio, name: str, export: Callable[[], str]) -> Json:
    return start_download(studio, name, lambda path, job: path.write_bytes(export().encode()))
