"""Keeping a kernel's machine code for later processes.

Numba's own cache does not serve. It watches only the caller's file, so it runs stale code after a callee has changed;
two writers can leave its index pointing at the wrong code; a damaged file or a full disk is an exception; and before
loading anything it sets up the whole compiler and its runtime, which takes longer than most commands.
"""

import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from noron.errors import FileError
from noron.files import cache_folder, replacing
from noron.messages import Message

_UNUSABLE = OSError, FileError, RuntimeError  # RuntimeError: there is no home folder.


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


# Taken as the kernels are imported, since an upgrade may replace their files while this process runs.
_EDITION = digest(
    sys.implementation.cache_tag,
    numba.__version__,
    numba.config.BOUNDSCHECK,
    *(hashlib.sha256(source.read_bytes()).digest() for source in sorted(Path(__file__).parents[1].rglob("*.py"))),
)


class KernelCache(NullCache):  # type: ignore[misc]
    """A file for each kernel, processor and set of argument types: a checksum, and then the pickled code."""

    _awaited: ClassVar[dict[str, Callable[[], None]]] = {}

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"

    def load_overload(self, types: tuple[Any, ...], context: Any) -> Any:
        """Return the compiled kernel, or None to have it compiled."""
        if wait := self._awaited.pop(self._name, None):
            _say_once("kernels.compiling")
            wait()
        try:
            checksum, _, code = self._path(types, context).read_bytes().partition(b"\n")
        except _UNUSABLE:
            checksum = code = b""
        if checksum == _checksum(code):
            return CompileResult._rebuild(context, *pickle.loads(code))
        _say_once("kernels.compiling")
        return None

    def save_overload(self, types: tuple[Any, ...], compiled: Any) -> None:
        code = dumps(compiled._reduce())
        try:
            path = self._path(types, compiled.target_context)
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(_checksum(code) + b"\n" + code)
        except _UNUSABLE:
            _say_once("kernels.not-kept")

    def is_worth_filling(self) -> bool:
        """Whether nothing is kept of this kernel yet, and what another process compiles could be."""
        try:
            (folder := cache_folder() / _EDITION).mkdir(parents=True, exist_ok=True)
            if any(folder.glob(f"{self._name}-*")):
                return False
            with replacing(folder / "writable"):  # On Windows only trying tells.
                return True
        except _UNUSABLE:
            return False

    def expect(self, wait: Callable[[], None]) -> None:
        """Before the kernel is next looked for, ``wait`` for the process that is compiling it."""
        self._awaited[self._name] = wait

    def _path(self, types: tuple[Any, ...], context: Any) -> Path:
        folder = cache_folder() / _EDITION
        return folder / f"{self._name}-{digest(*map(str, types), context.codegen().magic_tuple())}"


def _checksum(code: bytes) -> bytes:
    return hashlib.sha256(code).hexdigest().encode()


@cache
def _say_once(code: str) -> None:
    """Without a word, the wait for the compiler would look like a hang."""
    logging.getLogger("noron").info(Message(code))
