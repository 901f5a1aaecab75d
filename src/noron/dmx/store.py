"""The store: a catalogue in SQLite, and beside it files that are written once and named at random.

A statement takes effect when SQLite commits the catalogue that names its files. SQLite's lock admits one writer at a
time and dies with its process, and each writer ends by removing the files that no catalogue names.
"""

import io
import re
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import polars as pl

from noron.dmx.cases import Cases
from noron.dmx.catalogue import FILE_NAME, Catalogue, Model, Structure, bracketed, named, title
from noron.errors import FileError, NoronError
from noron.files import PathLike, expanded, reading, replacing
from noron.messages import Message, suggest
from noron.models import TableModel, load
from noron.urls import sqlite_uri

FORMAT_VERSION = 1
_SECONDS_FOR_A_COMMIT = 60
_MILLISECONDS_BETWEEN_TRIES = 200
_LEFTOVER = rf"{FILE_NAME}|\A\.noron-[0-9a-f]+\.part\Z"
_Result = TypeVar("_Result")


def load_model(store: PathLike, name: str) -> TableModel:
    """Open a trained mining model as an ordinary table model. Its name may be given in brackets."""
    opened = Store(store)

    def open_it(catalogue: Catalogue) -> TableModel:
        bare = name.removeprefix("[").removesuffix("]").replace("]]", "]")
        if model := named(name, catalogue.models) or named(bare, catalogue.models):
            return opened.trained(model)
        advice = suggest(name, [model.name for model in catalogue.models]) or Message("dmx.empty-store")
        raise NoronError("dmx.not-in-store", name=name, folder=str(opened.folder), advice=advice)

    return opened.read(open_it)


class Store:
    """It touches nothing in its folder but ``noron-store.sqlite`` and ``noron-files``, and only a change makes them."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = expanded(folder).absolute()
        self._database, self._files = self.folder / "noron-store.sqlite", self.folder / "noron-files"
        with self._explaining():
            if self.folder.exists() and not self.folder.is_dir():
                raise FileError("dmx.store-is-file", folder=str(self.folder))

    def read(self, work: Callable[[Catalogue], _Result]) -> _Result:
        """Do some work on one state of the store. If a writer removes a file that it needs, it begins again."""
        while True:
            catalogue = self._current()
            try:
                return work(catalogue)
            except FileError:
                if catalogue.files() <= self._current().files():
                    raise

    @contextmanager
    def changing(self, waiting: Callable[[], None]) -> Iterator[Catalogue]:
        """Yield the catalogue, and save it if the block ends well. While another writer works, call ``waiting``."""
        with self._explaining():
            self.folder.mkdir(parents=True, exist_ok=True)
            connection = self._connect("rwc")
        with closing(connection):
            while (catalogue := self._begin(connection)) is None:
                waiting()
            try:
                yield catalogue
                with self._explaining():
                    connection.execute("UPDATE catalogue SET json = ?", [msgspec.json.encode(catalogue).decode()])
                    connection.commit()
            finally:
                self._sweep(connection)

    def trained(self, model: Model) -> TableModel:
        if not model.file:
            raise NoronError("dmx.untrained", title=title(model), name=bracketed(model.name))
        return load(self._files / model.file)

    def cases(self, structure: Structure) -> Cases:
        if not structure.cases_file:
            raise NoronError("dmx.no-cases", title=title(structure), name=bracketed(structure.name))
        data = io.BytesIO(self.contents(structure.cases_file))
        try:
            *columns, is_test = pl.read_parquet(data)
            pairs = zip(columns, structure.columns, strict=True)
            return Cases(pl.DataFrame([cells.alias(column.name) for cells, column in pairs]), is_test)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError):
            raise FileError("dmx.cases-damaged", title=title(structure)) from None

    def contents(self, file: str) -> bytes:
        with reading(self._files / file) as stream:
            return stream.read()

    def add_model(self, model: TableModel) -> str:
        path = self._new_file(".noron")
        model.save(path)
        return path.name

    def add_cases(self, cases: Cases) -> str:
        """Columns are kept by position, so that none can clash with the last, which marks the test cases."""
        columns = [cells.alias(str(place)) for place, cells in enumerate([*cases.rows, cases.is_test])]
        pl.DataFrame(columns).write_parquet(data := io.BytesIO())
        return self.add(data.getvalue(), ".parquet")

    def add(self, data: bytes, suffix: str) -> str:
        """Keep some bytes, during a change, and return the name by which the catalogue can hold on to them."""
        with replacing(path := self._new_file(suffix)) as file:
            file.write(data)
        return path.name

    def owns(self, path: Path) -> bool:
        """Say whether a resolved path is the store's own."""
        in_folder = path.parent == self.folder.resolve() and path.name.startswith(self._database.name)
        return in_folder or path.is_relative_to(self._files.resolve())

    def _new_file(self, suffix: str) -> Path:
        with self._explaining():
            self._files.mkdir(exist_ok=True)
        return self._files / f"{secrets.token_hex(16)}{suffix}"

    def _connect(self, mode: str) -> sqlite3.Connection:
        uri = sqlite_uri(self._database, mode)
        return sqlite3.connect(uri, uri=True, isolation_level=None, timeout=_SECONDS_FOR_A_COMMIT)

    def _current(self) -> Catalogue:
        with self._explaining():
            if not self._database.exists():
                return Catalogue()
            with closing(self._connect("rw")) as connection:  # A reader may have to undo a killed writer's commit.
                return self._catalogue(connection) if _version(connection) else Catalogue()

    def _catalogue(self, connection: sqlite3.Connection) -> Catalogue:
        if (version := _version(connection)) > FORMAT_VERSION:
            raise FileError("dmx.newer-store", folder=str(self.folder), version=version)
        (text,) = connection.execute("SELECT json FROM catalogue").fetchone()
        return msgspec.json.decode(text, type=Catalogue)

    def _begin(self, connection: sqlite3.Connection) -> Catalogue | None:
        """Take the lock if it is free, and return the catalogue, which is made first if need be."""
        with self._explaining():
            if not _lock(connection):
                return None
            if _version(connection):
                return self._catalogue(connection)
            if self._files.exists():  # A new catalogue would have them all swept away.
                raise FileError("dmx.catalogue-lost", folder=str(self.folder))
            connection.execute("CREATE TABLE catalogue AS SELECT '{}' AS json")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            connection.commit()
        return self._begin(connection)

    def _sweep(self, connection: sqlite3.Connection) -> None:
        """Undo what was not committed, and remove unnamed files. What cannot be removed now, the next writer will."""
        with suppress(OSError, sqlite3.Error):
            connection.rollback()
            if _lock(connection):
                kept = self._catalogue(connection).files()
                for path in self._files.iterdir():
                    if re.match(_LEFTOVER, path.name) and path.name not in kept:
                        path.unlink()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise FileError("dmx.store-unusable", folder=str(self.folder), cause=cause) from error


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _lock(connection: sqlite3.Connection) -> bool:
    """Try briefly to become the one writer. Ctrl-C is not heard while SQLite waits."""
    connection.execute(f"PRAGMA busy_timeout = {_MILLISECONDS_BETWEEN_TRIES}")
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
    connection.execute(f"PRAGMA busy_timeout = {_SECONDS_FOR_A_COMMIT * 1000}")
    return connection.in_transaction
