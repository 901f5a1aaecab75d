"""A fork copies Polars' pool of threads but not the threads, so work that is handed to the copy waits for ever."""

import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from noron.errors import NoronError

_PROCESS = Path("/proc/self")
_FORKED_WITHOUT_EXEC = 0x40  # Linux's PF_FORKNOEXEC, in the ninth field of a process's stat.
_LONGEST_THREAD_NAME = 15


def check_not_stranded() -> None:
    """Raise an error where Polars would hang. Only Linux can tell, and only there has fork been Python's default."""
    if sys.platform == "linux" and _is_stranded(os.getpid()):
        raise NoronError("reading.forked")


@cache
def _is_stranded(process_id: int) -> bool:
    """Ask the system, since the parent may have used Polars without noron, or before importing it."""
    try:
        if not int((_PROCESS / "stat").read_bytes().rpartition(b")")[2].split()[6]) & _FORKED_WITHOUT_EXEC:
            return False
    except OSError:
        return False
    import polars as pl

    earlier = _threads()
    pl.thread_pool_size()  # Starts the pool, unless it counts as started.
    if _threads().keys() - earlier.keys():
        return False
    prefix = os.fsencode(os.environ.get("POLARS_THREAD_NAME", "polars"))
    for _ in range(20):  # A thread takes its name only once it runs.
        if (prefix + b"-0")[:_LONGEST_THREAD_NAME] in _threads().values():
            return False
        time.sleep(0.01)
    return True


def _threads() -> dict[str, bytes]:
    """Return the name of each of this process's threads, by id."""
    names = {}
    for thread in (_PROCESS / "task").iterdir():
        with suppress(OSError):  # It has just ended.
            names[thread.name] = (thread / "comm").read_bytes().removesuffix(b"\n")
    return names
