"""The studio's tables. Each is an upload, with the choices that the user has made about reading it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import polars as pl
from fastapi import Depends

from noron.errors import ColumnError, DatabaseError, FileError
from noron.files import reading, replacing
from noron.messages import Message
from noron.models.records.sources import open_records
from noron.studio.answers import Paging, TheStudio, order_of
from noron.studio.uploads import Upload
from noron.tables import Table
from noron.tables.io import databases
from noron.tables.io.excel import workbooks
from noron.tables.io.origin import is_database

SAMPLES = {"last-year": "synthetic-last-year.csv", "next-term": "synthetic-next-term.csv"}
_HOPELESS = {
    *(f"reading.{cause}" for cause in ("empty", "not-a-table", "damaged-parquet", "damaged-gzip")),
    *(f"workbooks.{cause}" for cause in ("empty-sheets", "locked", "damaged", "other-zip")),
    "databases.cause.damaged",
}


@dataclass(frozen=True)
class Part:
    """Another upload, or a ``sheet`` of any, that is read with a table. One with no ``role`` is only on offer."""

    id: str
    sheet: str | None = None
    role: Literal["stacked", "related"] | None = None


@dataclass(frozen=True)
class Sheet:
    """Two are equal if they read the same, so a sheet is a key for what is worked out from it."""

    upload: Upload
    modified: int
    choices: bytes
    record: Path = field(compare=False)
    parts: tuple[Part, ...] = ()
    files: tuple[Upload, ...] = ()  # One for each part.

    @property
    def reading(self) -> dict[str, Any]:
        """The options for ``read_table``."""
        return msgspec.json.decode(self.choices, type=dict[str, Any])

    @property
    def stacked(self) -> list[Path]:
        return [file.path for part, file in zip(self.parts, self.files, strict=True) if part.role == "stacked"]

    @property
    def related(self) -> list[str]:
        chosen = [(part, file) for part, file in zip(self.parts, self.files, strict=True) if part.role == "related"]
        return [f"{file.path}#{part.sheet}" if part.sheet else str(file.path) for part, file in chosen]

    @property
    def source(self) -> Path | list[Path]:
        return [self.upload.path, *self.stacked] if self.stacked else self.upload.path

    @property
    def options(self) -> dict[str, Any]:
        """What a model takes with the ``source``."""
        return self.reading | {"related": self.related or None}

    @contextmanager
    def named(self) -> Iterator[None]:
        with ExitStack() as stack:
            for file in {self.upload, *self.files}:
                stack.enter_context(named(file))
            yield

    def join(self, parts: list[Part]) -> None:
        with replacing(self.record.with_suffix(".parts")) as file:
            file.write(msgspec.json.encode(parts))

    def alone(self) -> "Sheet":
        return replace(self, parts=(), files=())

    def related_tables(self) -> list[Table]:
        return _read(self)[1]

    def table(self) -> Table:
        return _read(self)[0]

    def choose(self, reading: dict[str, Any]) -> None:
        with replacing(self.record) as file:
            file.write(msgspec.json.encode(reading))


def open_sheet(studio: TheStudio, table: str) -> Sheet:
    upload = studio.uploads.get(table)
    record = studio.place("readings") / f"{upload.id}.json"
    return kept_sheet(studio, upload, record)


def kept_sheet(
    studio: TheStudio, upload: Upload, record: Path, choices: bytes = b"{}", parts: tuple[Part, ...] = ()
) -> Sheet:
    """The ``choices`` and ``parts`` hold until the user has made their own. A part that was deleted is forgotten."""
    if (joined := record.with_suffix(".parts")).exists():
        parts = msgspec.json.decode(joined.read_bytes(), type=tuple[Part, ...])
    files = {each.id: each for each in studio.uploads.all()} if parts else {}
    parts = tuple(part for part in parts if part.id in files)
    modified = upload.path.stat().st_mtime_ns if upload.path.exists() else 0
    choices = record.read_bytes() if record.exists() else choices
    return Sheet(upload, modified, choices, record, parts, tuple(files[part.id] for part in parts))


def forget_choices(studio: TheStudio, id: str) -> None:
    """Remove what was chosen for an upload or a model that is gone."""
    for record in studio.place("readings").iterdir():
        if id in record.name.split("."):
            record.unlink(missing_ok=True)


TheSheet = Annotated[Sheet, Depends(open_sheet)]


@contextmanager
def named(upload: Upload) -> Iterator[None]:
    """Have messages call a file by its name, since the user never chose the folder that it is kept in."""
    try:
        yield
    except FileError as error:
        raise FileError(_replaced(error.message, repr(str(upload.path)), repr(upload.name))) from error


def _replaced(text: str, old: str, new: str) -> str:
    """Like ``str.replace``, but a message stays one."""
    if not isinstance(text, Message):
        return text.replace(old, new)
    values = {name: _replaced(value, old, new) for name, value in text.values.items()}
    return Message.of(text.replace(old, new), text.code, values)


def is_hopeless(problem: object) -> bool:
    """Say whether a file's problem is one that no choice about reading it can mend."""
    return isinstance(problem, Message) and (
        problem.code in _HOPELESS or any(map(is_hopeless, problem.values.values()))
    )


def option_that_settles(sheet: Sheet, problem: str) -> str | None:
    """A message's English names the command line's option that would settle it, though its words on the page do not."""
    options = (option for option in _choices(sheet) if option != "header_row")
    return next((option for option in options if f"--{option.replace('_', '-')}" in problem), None)


def order_as_read(table: Table, frame: pl.DataFrame, paging: Paging) -> pl.Series:
    """Order a frame that has the table's rows. Numbers and dates go by their values, however they were written."""
    with suppress(ColumnError):  # A column that is unsettled or was renamed goes by its text.
        is_own = paging.sort in frame.columns[: len(table.names)]
        if is_own and (column := table.column(str(paging.sort))).kind in ("number", "date"):
            frame = frame.with_columns(column.values)
    return order_of(frame, paging)


def describe(sheet: Sheet) -> dict[str, Any]:
    """Return a sheet's name, how it is being read, and the choices that its kind of file has."""
    return brief(sheet.upload) | {"reading": sheet.reading, "choices": _choices(sheet)}


def brief(upload: Upload) -> dict[str, Any]:
    return upload.state() | {"synthetic": upload.name in SAMPLES.values()}


@lru_cache(maxsize=4)
def _read(sheet: Sheet) -> tuple[Table, list[Table]]:
    with sheet.named(), open_records(sheet.source, **sheet.options, batched=False) as (main, related):
        table = main.in_memory()
    table.skips = ()  # The page shows the notes, so there is nobody to warn.
    return table, [each.table for each in related]


@lru_cache(maxsize=16)
def _choices(sheet: Sheet) -> dict[str, list[str]]:
    """Name each option of ``read_table`` that applies, with its values if they depend on the file."""
    path, habits = sheet.upload.path, ["decimal", "date_order", "missing"]
    with named(sheet.upload), reading(path) as file:
        if is_database(path):
            with suppress(DatabaseError):
                return {"table": databases.table_names(path)} | {option: [] for option in habits}
            return {}  # Reading it will say what is wrong.
        if sheets := workbooks.sheet_names(file):
            return {"sheet": sheets} | {option: [] for option in ["header_row", *habits]}
    of_text = [] if path.suffix == ".parquet" else ["header_row", "separator", "encoding"]
    return {option: [] for option in [*of_text, *habits]}
