"""The files that the page may use: those dropped on it, and those named when the studio was started."""

import hashlib
import re
import shutil
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noron.errors import FileError
from noron.files import PathLike, expanded, reading, remove, replacing
from noron.studio.failures import NotFoundError

_LONGEST_NAME = 200  # In bytes.
_REFUSED = ".refused"
_SQLITE_COMPANIONS = "-wal", "-shm", "-journal"  # SQLite makes these beside a file, even to read it.


@dataclass(frozen=True)
class Upload:
    """``given`` says that the file was named at the start, and so lies outside the studio's folder."""

    id: str
    path: Path
    given: bool = False

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def is_refused(self) -> bool:
        return not self.given and self.path.with_name(_REFUSED).exists()

    def mark_refused(self, is_refused: bool) -> None:
        """Take a useless file out of the lists. The page can still say why, until the next start deletes it."""
        if not self.given and is_refused != self.is_refused:
            mark = self.path.with_name(_REFUSED)
            with suppress(OSError):
                (mark.touch if is_refused else mark.unlink)()

    def state(self) -> dict[str, Any]:
        return {"id": self.id, "name": self.name, "given": self.given}


class Uploads:
    """Each upload has a folder named after its content, so the page names files by id and never by path."""

    def __init__(self, folder: Path, given: Iterable[PathLike] = ()) -> None:
        self._folder = folder
        self._given = list(map(_given, given))
        for mark in list(folder.glob(f"*/{_REFUSED}")):
            shutil.rmtree(mark.parent, ignore_errors=True)

    def add(self, name: str, content: bytes) -> Upload:
        name = plain_name(name)
        id = _digest(name.encode(), b"/", content)
        path = self._folder / id / name
        try:
            path.parent.mkdir(exist_ok=True)
            with replacing(path) as file:
                file.write(content)
        except (OSError, FileError) as error:
            with suppress(OSError):
                path.parent.rmdir()
            cause = getattr(error.__cause__ or error, "strerror", error)
            raise FileError("studio.cannot-keep", name=name, folder=str(self._folder), cause=cause) from error
        return Upload(id, path)

    def all(self) -> list[Upload]:
        """Those named at the start come first, and then the newest."""
        return [upload for upload in self._kept() if not upload.is_refused]

    def _kept(self) -> list[Upload]:
        found = set(self._folder.glob("*/[!.]*"))
        found -= {Path(f"{path}{ending}") for path in found for ending in _SQLITE_COMPANIONS}
        paths = sorted(found, key=lambda path: (path.stat().st_mtime_ns, path), reverse=True)
        return [*self._given, *(Upload(path.parent.name, path) for path in paths)]

    def get(self, id: str) -> Upload:
        if upload := next((upload for upload in self._kept() if upload.id == id), None):
            return upload
        raise NotFoundError("studio.gone.file")

    def remove(self, id: str) -> None:
        upload = self.get(id)
        if upload.given:
            raise FileError("studio.given-file", name=upload.name)
        remove(upload.path.parent)


def plain_name(name: str) -> str:
    """Keep what is safe of a file's name on every system: no folder, no leading dot, and none of Windows' devices."""
    name = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    name = re.sub(r'[\x00-\x1f\x7f<>:"|?*]', "_", name)
    name = name.encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore")
    return re.sub(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))", "_", name.strip(". ")) or "file"


def _given(name: PathLike) -> Upload:
    with reading(name):  # For its message, if the file cannot be read.
        path = expanded(name).absolute()
    return Upload(_digest(bytes(path)), path, given=True)


def _digest(*pieces: bytes) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()[:16]
