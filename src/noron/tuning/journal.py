"""The trials of an unfinished search, kept so that it can resume. Only settings, scores and times are written."""

import hashlib
import logging
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec

from noron.errors import FileError
from noron.files import cache_folder, reading, replacing
from noron.messages import Message
from noron.tuning.trials import Trial

_KEPT_SECONDS = 30 * 86_400
_UNUSABLE = OSError, FileError, RuntimeError  # RuntimeError: there is no home folder.


class Record(msgspec.Struct, frozen=True):
    trials: list[Trial] = []
    seconds: float = 0.0


class Journal:
    """A file in the cache folder, named after everything that makes one search differ from another."""

    def __init__(self, *identity: object) -> None:
        name = hashlib.sha256(repr((version("noron"), *identity)).encode()).hexdigest()[:32]
        self._name = f"{name}.json"
        self._writable = True

    @property
    def path(self) -> Path:
        return cache_folder() / "searches" / self._name

    def read(self) -> Record:
        with suppress(*_UNUSABLE, msgspec.MsgspecError), reading(self.path) as file:
            return msgspec.json.decode(file.read(), type=Record)
        return Record()

    def write(self, record: Record) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self.path) as file:
                file.write(msgspec.json.encode(record))
        except _UNUSABLE:
            if self._writable:
                logging.getLogger("noron").warning(Message("tuning.not-resumable"))
            self._writable = False

    def discard(self) -> None:
        """Remove this journal, and any that was abandoned long ago."""
        with suppress(*_UNUSABLE):
            for path in list(self.path.parent.iterdir()):
                if path == self.path or path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    path.unlink()
