"""The studio's tables. Each is an upload, with the choices that the user has made about reading it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
import polars as pl
from fastapi import Depends

import noron
from noron.errors import ColumnError, FileError
from noron.files import replacing
from noron.studio.answers import Paging, TheStudio, order_of
from noron.studio.uploads import Upload
from noron.tables import Table

SAMPLES = {"last-year": "synthetic-last-year.csv", "next-term": "synthetic-next-term.csv"}


@dataclass(frozen=True)
class Sheet:
    """Two are equal if they read the same, so a sheet is a key for what is worked out from it."""

    upload: Upload
    modified: int
    choices: bytes
    record: Path = field(compare=False)

    @property
    def reading(self) -> dict[str, Any]:
        """The options for ``read_table``."""
        return msgspec.json.decode(self.choices, type=dict[str, Any])

    def table(self) -> Table:
        return _read(self)

    def choose(self, reading: dict[str, Any]) -> None:
        with replacing(self.record) as file:
            file.write(msgspec.json.encode(reading))


def open_sheet(studio: TheStudio, table: str) -> Sheet:
    upload = studio.uploads.get(table)
    record = studio.place("readings") / f"{upload.id}.json"
    modified = upload.path.stat().st_mtime_ns if upload.path.exists() else 0
    return Sheet(upload, modified, record.read_bytes() if record.exists() else b"{}", record)


TheSheet = Annotated[Sheet, Depends(open_sheet)]


@contextmanager
def named(upload: Upload) -> Iterator[None]:
    """Have messages call a file by its name, since the user never chose the folder that it is kept in."""
    try:
        yield
    except FileError as error:
        raise FileError(str(error).replace(repr(str(upload.path)), repr(upload.name))) from error


def order_as_read(table: Table, frame: pl.DataFrame, paging: Paging) -> pl.Series:
    """Order a frame that has the table's rows. Numbers and dates go by their values, however they were written."""
    with suppress(ColumnError):  # A column that is unsettled or was renamed goes by its text.
        is_own = paging.sort in frame.columns[: len(table.names)]
        if is_own and (column := table.column(str(paging.sort))).kind in ("number", "date"):
            frame = frame.with_columns(column.values)
    return order_of(frame, paging)


@lru_cache(maxsize=4)
def _read(sheet: Sheet) -> Table:
    with named(sheet.upload):
        return noron.read_table(sheet.upload.path, **sheet.reading)
