"""Finding a user's file, and replacing one wholly or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from noron.errors import FileError, suggest

PathLike = str | os.PathLike[str]


@contextmanager
def reading(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file to read. If it is not there, the error offers the nearest name in its folder."""
    path = Path(path).expanduser()
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        neighbours = [other.name for other in path.parent.glob(f"*{path.suffix}") if other.is_file()]
        raise FileError(f"There is no file {str(path)!r}. {suggest(path.name, neighbours)}".strip()) from None
    except OSError as error:
        raise FileError(f"Cannot read {str(path)!r}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of ``path`` when the block ends well, and is removed otherwise."""
    final = Path(path).expanduser().resolve()  # Through a link, so that the link survives.
    draft = final.parent / f".noron-{secrets.token_hex(6)}.part"
    try:
        if final.exists() and not final.is_file():
            raise FileError(f"Cannot write {os.fspath(path)!r}: it is a folder or a device, not a file.")
        with draft.open("xb") as file:
            if final.exists():
                shutil.copymode(final, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(final)
    except OSError as error:
        raise FileError(f"Cannot write {os.fspath(path)!r}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
