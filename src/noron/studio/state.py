"""All that outlives a request: the studio's folder, its files and sources, and its jobs."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from noron.errors import DatabaseError, FileError
from noron.files import PathLike, expanded
from noron.messages import listed
from noron.studio.jobs import Jobs
from noron.studio.uploads import Uploads
from noron.urls import Address, address_of, file_behind, is_url

# Drivers have many options that name a file, a socket or a program, so only these harmless ones are let through.
_URL_OPTIONS = {"application_name", "charset", "client_encoding", "connect_timeout", "sslmode", "tds_version"}


class Studio:
    """``files`` and ``sources`` were named at the start, and so may lie outside the ``folder``."""

    def __init__(
        self, folder: PathLike, files: Iterable[PathLike] = (), sources: Mapping[str, str] | None = None
    ) -> None:
        self.folder = expanded(folder).resolve()
        self.sources = dict(sources or {})
        self.uploads = Uploads(self.place("uploads"), files)
        self.jobs = Jobs()
        self.warming, self.compiling = False, False
        named = [*(str(upload.path) for upload in self.uploads.all() if upload.given), *self.sources.values()]
        self._named = {Path(os.path.abspath(expanded(file))) for file in map(file_behind, named) if file}  # noqa: PTH100

    def place(self, name: str) -> Path:
        """Return the folder in which a part of the studio keeps its things. A new studio is closed to other users."""
        try:
            for folder in self.folder, self.folder / name:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise FileError("studio.bad-folder", folder=str(self.folder), cause=error.strerror) from None
        return folder

    def database(self, typed: str) -> str:
        """Turn a URL from the page, or a source's name, into what ``read_table`` may be given."""
        if typed in self.sources:
            return self.sources[typed]
        address = address_of(typed)
        if not is_url(typed):
            raise DatabaseError("studio.not-a-url")
        if address.system == "SQLite":
            return str(self._own_file(address.database))
        _check_server(address)
        return typed

    def _own_file(self, name: str) -> Path:
        path = Path(os.path.normpath(self.folder / expanded(name)))
        # Spelling is checked before links are followed, since on Windows even a look at a path may call on a server.
        if path in self._named or (path.is_relative_to(self.folder) and path.resolve().is_relative_to(self.folder)):
            return path
        raise FileError("studio.outside-file")


def _check_server(address: Address) -> None:
    if not re.fullmatch(r"[\w.:-]+", address.host or "") or "=" in address.database:
        raise DatabaseError("studio.unusual-host")
    if not address.options.keys() <= _URL_OPTIONS:  # The option is not quoted, since it may be part of a password.
        raise DatabaseError("studio.unusual-option", options=listed(sorted(_URL_OPTIONS)))
