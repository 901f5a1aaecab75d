"""A folder of things that the studio keeps: each a JSON file, so that a crash or a second tab can spoil no other."""

import math
import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from noron.errors import FileError, NoronError
from noron.files import reading, remove, replacing
from noron.studio.failures import NotFoundError

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Shelf(Generic[Entry]):
    """Ids sort by age. An entry may have a model file beside it, saved first so that only whole models are listed.

    The ``noun`` ends the codes of its messages.
    """

    folder: Path
    noun: str
    schema: type[Entry]
    room: float = math.inf

    def new_id(self) -> str:
        if len(self._ids()) >= self.room:
            raise NoronError(f"studio.full.{self.noun}", room=self.room)
        return f"{time.time_ns():x}{secrets.token_hex(2)}"

    def put(self, id: str, entry: Entry) -> Entry:
        with replacing(self._entry_file(id)) as file:
            file.write(msgspec.json.encode(entry))
        return entry

    def find(self, id: str) -> str:
        """Check an id that came from the page, before it becomes part of any path."""
        if id not in self._ids():
            raise NotFoundError(f"studio.gone.{self.noun}")
        return id

    def get(self, id: str) -> Entry:
        return self._read(self.find(id))

    def all(self) -> list[Entry]:
        return [*map(self._read, self._ids())]

    def remove(self, id: str) -> None:
        for path in self._entry_file(self.find(id)), self.model_file(id):
            remove(path)

    def model_file(self, id: str) -> Path:
        return self.folder / f"{id}.noron"

    def _entry_file(self, id: str) -> Path:
        return self.folder / f"{id}.json"

    def _ids(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.json"))

    def _read(self, id: str) -> Entry:
        try:
            with reading(path := self._entry_file(id)) as file:
                return msgspec.json.decode(file.read(), type=self.schema)
        except msgspec.DecodeError:
            raise FileError(f"studio.damaged.{self.noun}", path=str(path)) from None
