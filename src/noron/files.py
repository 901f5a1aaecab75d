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
_IN_USE = 32, 33, 1224  # Windows' numbers for a file that is open, locked in part, or mapped into memory.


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
        raise FileError("files.cannot-read", path=str(path), cause=_why_unreadable(path, error)) from error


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
        if not _once_free(lambda: draft.replace(final)):
            raise _cannot_write(path, Message("files.locked"))
    except NoronError:
        raise
    except Exception as error:
        if failure := system_failure(error):
            is_in_use = getattr(failure, "winerror", None) in _IN_USE
            raise _cannot_write(path, Message("files.locked") if is_in_use else failure.strerror or error) from error
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def remove(path: Path) -> None:
    """Delete a file, or a folder with all that it holds, if it is there."""
    with suppress(FileNotFoundError):
        if not _once_free(lambda: shutil.rmtree(path) if path.is_dir() else path.unlink()):
            raise FileError("files.in-use")


def system_failure(error: Exception) -> OSError | None:
    """Return the system's own error, if it was the one to fail. Polars raises others, which only hold its number."""
    if not (found := re.search(r"\(os error (\d+)\)", str(error))):
        return error if isinstance(error, OSError) else None
    number = int(found[1])
    if sys.platform == "win32":  # There it is not C's errno: 32 is a file in use, and not a broken pipe.
        import ctypes

        return ctypes.WinError(number, ctypes.FormatError(number).rstrip(". \r\n"))
    return OSError(number, os.strerror(number))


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


def _why_unreadable(path: Path, error: OSError) -> object:
    """Windows says "Permission denied" of a folder too, and of a file that another program keeps to itself."""
    failure = system_failure(error) or error
    if _ON_WINDOWS and isinstance(failure, PermissionError):
        return Message("files.not-a-file") if os.path.isdir(path) else Message("files.locked-input")  # noqa: PTH112
    return failure.strerror or error


def _once_free(change: Callable[[], object]) -> bool:
    """Windows replaces or deletes no open file. Another thread or a virus scanner soon lets go, but Excel does not."""
    for pause in _PAUSES:
        try:
            change()
        except PermissionError:
            if not _ON_WINDOWS:
                raise
            time.sleep(pause)
        else:
            return True
    return False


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


def _cannot_write(path: PathLike, cause: object) -> FileError:
    return FileError("files.cannot-write", path=os.fspath(path), cause=cause)
