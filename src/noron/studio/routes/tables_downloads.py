"""Taking a model out of the studio: as its own file, a report, or an export.

What a program will read keeps the saved names of derived columns, whatever the page's language.
"""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter

import noron
from noron.studio.answers import Json, TheStudio
from noron.studio.cards import TheCard, TheModel, TheSavedModel
from noron.studio.downloads import start_download
from noron.studio.jobs import Job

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
    return start_download(studio, f"{card.name}.sql", lambda path, job: path.write_bytes(query.encode()))


@router.post("/onnx")
def onnx(studio: TheStudio, card: TheCard, loaded: TheSavedModel) -> Json:
    return start_download(studio, f"{card.name}.onnx", lambda path, job: noron.to_onnx(loaded, path))


@router.post("/excel")
def excel(studio: TheStudio, card: TheCard, loaded: TheModel) -> Json:
    return start_download(studio, f"{card.name}.xlsx", lambda path, job: noron.to_excel(loaded, path))


@router.post("/{form}")
def code(studio: TheStudio, card: TheCard, loaded: TheSavedModel, form: Literal["python", "c", "formula"]) -> Json:
    def write(path: Path, job: Job) -> None:
        export = noron.to_python if form == "python" else noron.to_c if form == "c" else noron.to_formula
        path.write_bytes(export(loaded).encode())

    return start_download(studio, card.name + {"python": ".py", "c": ".h", "formula": ".txt"}[form], write)
