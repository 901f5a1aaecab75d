"""The DMX scripts that are written on the page, each kept as a file."""

import secrets
import threading
from pathlib import Path

from noron.files import remove, replacing
from noron.studio.failures import NotFoundError

_LONGEST_TITLE = 120
_writing = threading.Lock()


class Scripts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def all(self) -> list[dict[str, str | float]]:
        """The last changed comes first. A script is known by its first line."""
        with _writing:
            paths = sorted(self._paths().values(), key=lambda path: path.stat().st_mtime_ns, reverse=True)
            titles = {path: _read(path).strip().partition("\n")[0].lstrip("-/* ")[:_LONGEST_TITLE] for path in paths}
            return [
                {"id": path.stem, "title": title, "changed": path.stat().st_mtime} for path, title in titles.items()
            ]

    def text(self, id: str) -> str:
        with _writing:
            return _read(self._path(id))

    def keep(self, text: str, id: str | None, was: str | None) -> str:
        """Return the text's id. It replaces script ``id`` only if that is as it ``was``, so no tab undoes another."""
        with _writing:
            path = self._paths().get(id or "")
            if path is None or _read(path) not in (was, text):
                path = self._folder / f"{secrets.token_hex(8)}.dmx"
            with replacing(path) as file:
                file.write(text.encode(errors="replace"))
        return path.stem

    def remove(self, id: str) -> None:
        with _writing:
            remove(self._path(id))

    def _paths(self) -> dict[str, Path]:
        return {path.stem: path for path in self._folder.glob("[!.]*.dmx")}

    def _path(self, id: str) -> Path:
        if (path := self._paths().get(id)) is None:
            raise NotFoundError("studio.gone.file")
        return path


def _read(path: Path) -> str:
    return path.read_bytes().decode(errors="replace")
