"""Taking a model out of the studio: as its own file, a report, SQL or ONNX."""

from fastapi import APIRouter, Response

import noron
from noron.studio.answers import download, written
from noron.studio.cards import TheCard, TheModel

router = APIRouter(prefix="/models/{model}/download")


@router.get("/model")
def model(card: TheCard, loaded: TheModel) -> Response:
    return written(f"{card.name}.noron", loaded.save)


@router.get("/report")
def report(card: TheCard, loaded: TheModel) -> Response:
    return written(f"{card.name}.html", lambda path: noron.write_report(loaded, path))


@router.get("/sql")
def sql(card: TheCard, loaded: TheModel, table: str, dialect: str) -> Response:
    return download(noron.to_sql(loaded, table=table, dialect=dialect), f"{card.name}.sql")


@router.get("/onnx")
def onnx(card: TheCard, loaded: TheModel) -> Response:
    return written(f"{card.name}.onnx", lambda path: noron.to_onnx(loaded, path))
