"""Where trials run: on this computer, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from time import monotonic, sleep
from typing import Any, Protocol

from noron.errors import NoronError, install
from noron.messages import say
from noron.tuning.trials import Hyperparameters, Outcome, Problem, Trial, attempt
from noron.urls import check_not_a_url

_CONNECTING_SECONDS, _UNSTAFFED_SECONDS, _POLLING_SECONDS = 5, 60, 0.02


class Workers(Protocol):
    def places(self) -> int:
        """Return how many trials can run at once."""

    def start(self, number: int, settings: Hyperparameters, limit: float) -> None: ...

    def collect(self) -> list[Outcome]:
        """Return the trials that have ended since the last call, after a moment's wait at most."""


class Here:
    """One trial at a time, whose folds are trained on all the cores."""

    def __init__(self, problem: Problem, tick: Callable[[], None]) -> None:
        self._problem, self._tick = problem, tick
        self._ended: list[Outcome] = []

    def places(self) -> int:
        return 1

    def start(self, number: int, settings: Hyperparameters, limit: float) -> None:
        self._ended.append(attempt(self._problem, number, settings, limit, self._tick))

    def collect(self) -> list[Outcome]:
        ended, self._ended = self._ended, []
        return ended


class Cluster:
    """A trial for each of the workers' threads. Dask starts a dead worker's trial again elsewhere."""

    def __init__(self, client: Any, problem: Problem) -> None:
        from distributed.protocol.pickle import dumps, loads

        self._client, self._staffed = client, monotonic()
        self._running: dict[Any, tuple[int, Hyperparameters]] = {}
        # As a task, the table stays with the scheduler. Scattered, it would die with the workers that held it.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self._problem = client.submit(loads, dumps(problem), pure=False)  # type: ignore[no-untyped-call]

    def places(self) -> int:
        try:
            threads: int = sum(self._client.nthreads().values())
        except Exception as error:  # Which one depends on when Dask notices.
            raise NoronError("tuning.scheduler-lost") from error
        if threads:
            self._staffed = monotonic()
        elif monotonic() - self._staffed > _UNSTAFFED_SECONDS:
            raise NoronError("tuning.no-workers", seconds=_UNSTAFFED_SECONDS)
        return max(threads, 1)

    def start(self, number: int, settings: Hyperparameters, limit: float) -> None:
        future = self._client.submit(attempt, self._problem, number, settings, limit, pure=False)
        self._running[future] = number, settings

    def collect(self) -> list[Outcome]:
        sleep(_POLLING_SECONDS)
        return [self._outcome(future) for future in list(self._running) if future.done()]

    def _outcome(self, future: Any) -> Outcome:
        from distributed import KilledWorker

        number, settings = self._running.pop(future)
        try:
            return future.result()  # type: ignore[no-any-return]
        except KilledWorker:
            return Trial(number, settings, "failed", note=say("tuning.workers-died")), None
        except Exception as error:
            if future.cancelled() and self._client.status != "running":
                raise NoronError("tuning.scheduler-lost") from error
            raise NoronError("tuning.trial-failed", error=error, version=version("noron")) from error


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Yield a client of the scheduler at an address. Closing it cancels the trials that are still waiting."""
    try:
        from distributed import Client
    except ImportError:
        raise NoronError("tuning.needs-dask", advice=install("dask")) from None
    if not isinstance(address, str) or not address.strip():
        raise NoronError("tuning.bad-address", address=address)
    check_not_a_url(address, "--scheduler (in Python, scheduler=)")
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise NoronError("tuning.unreachable", address=address) from error
    try:
        yield client
    finally:
        client.close()  # type: ignore[no-untyped-call]
