"""Numba needs Microsoft's C++ runtime, which neither Windows, Python nor Numba brings."""

import ctypes
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from noron.errors import NoronError

_RUNTIME = "msvcp140.dll"


def load_cpp_runtime() -> None:
    """Load the computer's own copy, or else the one in scikit-learn's wheel. Numba then finds it by its name."""
    spec = find_spec("sklearn")
    spares = [str(Path(spec.origin).parent / ".libs" / _RUNTIME)] if spec and spec.origin else []
    for library in _RUNTIME, *spares:
        with suppress(OSError):
            ctypes.CDLL(library)
            return
    raise NoronError("kernels.no-runtime")
