"""How kernels are compiled and cached. Every compiler option lives here."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime no array is reference-counted, and code that would allocate one fails to compile.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_kernels: list[Any] = []


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the machine code for later processes."""
    compiled = numba.njit(function, **_OPTIONS)
    if folder := _cache_folder():
        # Numba reads the setting only here, so other libraries' caches stay where they were.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled.enable_caching()
        finally:
            numba.config.CACHE_DIR = theirs
    _kernels.append(compiled)
    return cast("Function", compiled)


def routine(function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    return cast("Function", numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


def inline(function: Function) -> Function:
    """Compile a routine into each of its callers, where a call would cost more than its work."""
    return cast("Function", numba.njit(function, no_cpython_wrapper=True, forceinline=True, **_OPTIONS))


def instruction(describe: Callable[..., Any]) -> Callable[..., Any]:
    """Make a primitive from a function that takes its arguments' types and returns a signature and an LLVM emitter."""
    return cast("Callable[..., Any]", numba.extending.intrinsic(describe))


@cache
def _cache_folder() -> Path | None:
    """Return a folder named after all the kernels' sources, or None if it cannot be written.

    Numba itself watches only the caller's file, and would run stale code after a callee changed.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    try:
        folder = Path(os.environ.get("NORON_CACHE") or user_cache_path("noron")) / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):  # RuntimeError: there is no home folder.
        return None
    return folder


class _Announcer(event.Listener):  # type: ignore[misc]
    """Log a line when a kernel is not in the cache, since the wait would otherwise look like a hang."""

    _said = False

    def on_start(self, compilation: Any) -> None:
        if not self._said and compilation.data["dispatcher"] in _kernels:
            self._said = True
            again = "This happens once." if _cache_folder() else "Set NORON_CACHE to a writable folder to keep it."
            logging.getLogger("noron").info("Compiling the engine for this computer. %s", again)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
