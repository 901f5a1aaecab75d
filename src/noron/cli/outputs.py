"""Where a command may write. It is settled before the work starts, so that no work is lost."""

import os
from collections.abc import Callable
from itertools import count
from pathlib import Path

from noron.errors import FileError


def check_output(
    path: Path, *inputs: str | Path, force: bool, replaceable: Callable[[Path], bool] = lambda path: False
) -> None:
    """Refuse a place that cannot be written, any of the ``inputs``, and other files unless forced or replaceable."""
    name, path = repr(str(path)), path.expanduser()
    folder = path.resolve().parent
    if not os.path.isdir(folder):  # noqa: PTH112 (pathlib's raises on a folder that may not be entered)
        raise FileError(f"Cannot write {name}: there is no folder {str(path.parent)!r}.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise FileError(f"Cannot write {name}: you may not write in its folder.")
    if not os.path.exists(path):  # noqa: PTH110
        return
    if not path.is_file():
        raise FileError(f"Cannot write {name}: it is a folder or a device. Give the name of a file.")
    if any(os.path.exists(source) and path.samefile(source) for source in map(os.path.expanduser, inputs)):  # noqa: PTH110
        raise FileError(f"{name} is this command's own input. Choose another name for the output.")
    if not (force or replaceable(path)):
        raise FileError(f"{name} already exists. Choose another name, or add --force to replace it.")


def unused_name(stem: str, suffix: str) -> Path:
    """Return ``stem.suffix`` in the current folder, or ``stem-2.suffix`` and so on if that is taken."""
    names = (f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))
