"""Finding a user's file, settling where one may be written, and replacing one wholly or not at all."""

import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from noron.errors import FileError, NoronError
from noron.messages import Message, sentences, suggest
from noron.urls import file_behind, is_url

PathLike = str | os.PathLike[str]

_DRAFT, _DRAFT_BYTES = ".noron-{}.part", 6
_SECONDS_UNTIL_ABANDONED = 24 * 3600
_OPEN_FILES = Path("/proc/self/fd")
_ON_WINDOWS = os.name == "nt"
_PAUSES = 0.01, 0.05, 0.2, 0.5, 0  # Seconds.


def expanded(path: PathLike) -> Path:
    """Put the home folder in place of ``~``. Unlike pathlib's way, this leaves a name such as ``~old.csv`` alone."""
    if is_url(path):
        raise FileError("files.url-for-path")
    if _ON_WINDOWS and Path(path).parts[:1] != ("~",):  # There any name would be taken for another user's.
        return Path(path)
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def reading(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file to read. If it is not there, the error offers the nearest name in its folder."""
    path = expanded(path)
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        others = sorted(path.parent.glob("*"))
        namesakes = [other.name for other in others if other.stem == path.stem]  # Windows hides the endings.
        neighbours = namesakes or [other.name for other in others if path.suffix and other.suffix == path.suffix]
        absent = Message("files.absent", path=str(path))
        raise FileError(sentences(absent, suggest(path.name, neighbours))) from None
    except OSError as error:
        raise FileError("files.cannot-read", path=str(path), cause=error.strerror or error) from error


def check_output(
    path: PathLike, *inputs: PathLike, force: bool, replaceable: Callable[[Path], bool] = lambda path: False
) -> None:
    """Refuse a place that cannot be written, any of the ``inputs``, and other files unless forced or replaceable.

    Call it before the work starts, so that no work is lost.
    """
    final, name = _destination(path), repr(os.fspath(path))
    if final.exists():
        for source in filter(None, map(file_behind, inputs)):
            with suppress(OSError):  # Reading the input will say what is wrong with it.
                if final.samefile(expanded(source)):
                    raise FileError("files.own-input", name=name)
        if not (force or replaceable(final)):
            raise FileError("files.exists", name=name)
    if _ON_WINDOWS:
        _try_opening(path, final)


def unused_name(stem: str, suffix: str) -> Path:
    """Return ``stem.suffix`` in the current folder, or ``stem-2.suffix`` and so on if that is taken."""
    names = (f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of ``path`` when the block ends well, and is removed otherwise."""
    final = _destination(path)
    draft = _new_draft(final.parent)
    try:
        nameless = _nameless_file(final.parent)
        with nameless or draft.open("xb") as file:
            if final.exists():
                os.chmod(file.fileno() if nameless else draft, stat.S_IMODE(final.stat().st_mode))  # noqa: PTH101
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless:  # Only when it is given a descriptor does os.link follow a link.
                os.link(_OPEN_FILES / str(file.fileno()), draft, src_dir_fd=file.fileno())
        _put_in_place(path, draft, final)
    except NoronError:
        raise
    except Exception as error:
        if cause := _system_failure(error):
            raise _cannot_write(path, cause) from error
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def cache_folder() -> Path:
    """Return the folder for what is kept between runs and may be lost. With no home folder, raise RuntimeError."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("NORON_CACHE") or user_cache_path("noron")).expanduser()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Lend a private folder among the system's temporary files."""
    with scratch_errors():
        (folder := _new_draft(Path(tempfile.gettempdir()))).mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError("files.no-scratch", cause=error.strerror) from error


def _try_opening(path: PathLike, final: Path) -> None:
    """On Windows only trying tells whether a folder is forbidden, a name is refused or a file is locked."""
    is_old = final.exists()
    try:
        if is_old:
            final.open("r+b").close()
        else:
            final.touch(exist_ok=False)
            final.unlink()
    except PermissionError as error:
        raise _cannot_write(path, Message("files.locked") if is_old else Message("files.folder-forbidden")) from error
    except OSError as error:
        raise _cannot_write(path, error.strerror) from error


def _put_in_place(path: PathLike, draft: Path, final: Path) -> None:
    """Windows replaces no file that is open. Another thread or a virus scanner soon lets go, but Excel does not."""
    if not _ON_WINDOWS:
        draft.replace(final)
        return
    for pause in _PAUSES:
        with suppress(PermissionError):
            draft.replace(final)
            return
        time.sleep(pause)
    raise _cannot_write(path, Message("files.locked"))


def _new_draft(folder: Path) -> Path:
    """Return a name for a draft, and clear away any that killed processes left in the folder."""
    for old in folder.glob(_DRAFT.format("[0-9a-f]" * 2 * _DRAFT_BYTES)):
        with suppress(OSError):
            if time.time() - old.lstat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                (shutil.rmtree if old.is_dir() else os.unlink)(old)
    return folder / _DRAFT.format(secrets.token_hex(_DRAFT_BYTES))


def _nameless_file(folder: Path) -> BinaryIO | None:
    """Open a file that vanishes with its process unless it is given a name. Linux has them, on most file systems."""
    if sys.platform == "linux" and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _destination(path: PathLike) -> Path:
    """Return the file that writing to ``path`` means, past any links so that they survive, if it may be written."""
    given = expanded(path)
    final = Path(os.path.realpath(given))
    try:
        mode = given.stat().st_mode
    except FileNotFoundError:
        mode = stat.S_IFREG | stat.S_IWUSR
    except OSError as error:
        raise _cannot_write(path, error.strerror) from error
    if not stat.S_ISREG(mode):
        raise _cannot_write(path, Message("files.not-a-file"))
    if not mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise _cannot_write(path, Message("files.read-only"))
    if not final.parent.is_dir():
        raise _cannot_write(path, Message("files.no-folder", folder=str(final.parent)))
    if not os.access(final.parent, os.W_OK):
        raise _cannot_write(path, Message("files.folder-forbidden"))
    return final


def _system_failure(error: Exception) -> object:
    """Return the system's words, if it was the one to fail. Polars raises errors of its own, which hold the number."""
    if number := re.search(r"\(os error (\d+)\)", str(error)):
        return os.strerror(int(number[1]))
    return isinstance(error, OSError) and (error.strerror or error)


def _cannot_write(path: PathLike, cause: object) -> FileError:
    return FileError("files.cannot-write", path=os.fspath(path), cause=cause)
