"""Taking a model out of the studio: as its own file, a report, SQL or ONNX."""

from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter, Response

import noron
from noron.files import scratch_folder
from noron.studio.answers import download
from noron.studio.shelf import TheCard, TheModel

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


def written(name: str, write: Callable[[Path], object]) -> Response:
    """Answer with the file that ``write`` makes. Only its ending is taken from the ``name``, which a user chose."""
    with scratch_folder() as folder:
        write(path := Path(folder, "download").with_suffix(Path(name).suffix))
        return download(path.read_bytes(), name)
