"""What every benchmark shares: a quiet process for each contender, a stopwatch, and the printed table."""

import multiprocessing
import os
import platform
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, TypeVar

Result = TypeVar("Result")

# Some machines set these to hold OpenBLAS to older kernels, which would handicap only the contenders that use it.
BLAS_RESTRICTIONS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


@dataclass(frozen=True)
class Duration:
    """Seconds on the clock, and seconds of work summed over all threads."""

    wall: float
    cpu: float


def timed(work: Callable[[], Result]) -> tuple[Result, Duration]:
    """Return what ``work`` returns, and how long it took."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, Duration(time.perf_counter() - wall, time.process_time() - cpu)


@contextmanager
def own_process() -> Iterator[Callable[..., Any]]:
    """Start a fresh interpreter, and yield ``call(function, *arguments)``, which runs a function there.

    Thread pools spin for a while after their last job. A call returns only once they sleep, so that the
    contender whose turn is next has every core.
    """
    for name in BLAS_RESTRICTIONS:
        os.environ.pop(name, None)
    end_on_ctrl_c = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_DFL)}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), **end_on_ctrl_c) as process:
        yield lambda function, *arguments: process.submit(_call_and_settle, function, *arguments).result()


def _call_and_settle(function: Callable[..., Result], *arguments: Any) -> Result:
    result = function(*arguments)
    settle()
    return result


def settle() -> None:
    """Wait until this process's thread pools have stopped spinning."""
    for _ in range(100):
        _, nap = timed(lambda: time.sleep(0.03))
        if nap.cpu < nap.wall / 10:
            return
    raise RuntimeError("A contender's threads never go to sleep. Unset OMP_WAIT_POLICY and KMP_BLOCKTIME.")


def describe_setup(packages: Iterable[str]) -> str:
    """Return a line that names the machine and the releases being measured."""
    releases = ", ".join(f"{package} {version(package)}" for package in packages)
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {releases}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print an aligned Markdown table with labels in its first column and figures in the rest."""
    lines = [header, *rows]
    label_width, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * label_width, *(":".rjust(width, "-") for width in widths)])
    for label, *figures in lines:
        print("|", " | ".join([label.ljust(label_width), *map(str.rjust, figures, widths)]), "|")
