"""What the Digits part keeps in the studio's folder: labelled drawings, and the recognisers trained on them."""

import secrets
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from noron.digits.recogniser import AnyRecogniser, load_recogniser
from noron.errors import FileError, NoronError
from noron.files import reading, replacing
from noron.studio.failures import NotFoundError
from noron.studio.state import Studio

_opened = lru_cache(maxsize=4)(load_recogniser)


@dataclass(frozen=True)
class Shelf:
    """A JSON file for each entry, so that a crash or a second tab can spoil no other. Ids sort by age."""

    folder: Path
    noun: str
    room: int

    def new_entry(self) -> Path:
        if len(self._paths()) >= self.room:
            raise NoronError(f"The studio keeps up to {self.room:,} {self.noun}s. Remove some first.")
        return self.folder / f"{time.time_ns():x}{secrets.token_hex(2)}.json"

    def write(self, path: Path, fields: dict[str, Any]) -> dict[str, Any]:
        entry = {"id": path.stem} | fields
        with replacing(path) as file:
            file.write(msgspec.json.encode(entry))
        return entry

    def read(self, path: Path) -> Any:
        try:
            with reading(path) as file:
                return msgspec.json.decode(file.read())
        except msgspec.DecodeError:
            raise FileError(f"The {self.noun} {str(path)!r} is damaged. Delete that file.") from None

    def all(self) -> list[Any]:
        return [self.read(path) for path in self._paths()]

    def find(self, id: str) -> Path:
        if path := next((path for path in self._paths() if path.stem == id), None):
            return path
        raise NotFoundError(f"The studio no longer has that {self.noun}. Reload the page.")

    def remove(self, id: str) -> None:
        path = self.find(id)
        path.unlink()
        model_beside(path).unlink(missing_ok=True)

    def _paths(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))


def drawings(studio: Studio) -> Shelf:
    return Shelf(studio.place("drawings"), "drawing", room=2_000)


def recognisers(studio: Studio) -> Shelf:
    return Shelf(studio.place("recognisers"), "recogniser", room=200)


def model_beside(entry: Path) -> Path:
    return entry.with_suffix(".noron")


def recogniser(studio: Studio, id: str | None) -> AnyRecogniser:
    """Return a kept recogniser, or without an id the one that comes with noron."""
    return _opened(model_beside(recognisers(studio).find(id))) if id else load_recogniser()
