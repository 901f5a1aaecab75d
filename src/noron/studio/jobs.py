"""Long work, on threads. Kernels release the interpreter's lock, so requests are answered meanwhile."""

import secrets
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from typing import Any, Literal

from noron.errors import NoronError
from noron.studio.failures import FORESEEN, NotFoundError, described

MOST_WAITING = 8
_MOST_REMEMBERED = 20  # Of each kind.

Status = Literal["waiting", "running", "done", "failed", "stopped"]


class Stopped(BaseException):
    """Like Ctrl-C, this passes through code that handles errors."""


class Job:
    """The work calls ``progress``, may set ``doing``, and may append to ``points`` for the page to draw."""

    def __init__(self, kind: str, work: Callable[["Job"], Any], about: Mapping[str, Any]) -> None:
        self.id, self.kind, self.about = secrets.token_hex(8), kind, about
        self.status: Status = "waiting"
        self.share, self.doing = 0.0, ""
        self.points: list[Any] = []
        self.result: Any = None
        self.failure: dict[str, Any] | None = None
        self.stopping = False
        self.ended = threading.Event()
        self._work: Callable[[Job], Any] | None = work
        self._seconds = 0.0

    def progress(self, share: float) -> None:
        """Note the share of the work that is done, and end the work here if the user has stopped it."""
        self.check()
        self.share = share

    def check(self) -> None:
        if self.stopping:
            raise Stopped

    def state(self, after: int = 0) -> dict[str, Any]:
        """Return all that the page knows of a job, without the first points, which it has."""
        told = "id", "kind", "about", "status", "stopping", "share", "doing", "result", "failure"
        return {name: getattr(self, name) for name in told} | {"points": self.points[after:], "seconds": self._seconds}

    def run(self) -> None:
        began = time.perf_counter()
        status: Status = "done"
        try:
            self.result = self._work and self._work(self)
        except (Stopped, KeyboardInterrupt):
            status = "stopped"
        except BaseException as error:  # A panic in Polars is no Exception.
            status, self.failure = "failed", described(error)
            if not isinstance(error, FORESEEN):
                traceback.print_exc()
        self._seconds = time.perf_counter() - began
        self.end(status)

    def end(self, status: Status) -> None:
        self.status, self._work = status, None  # The work holds its table.
        self.ended.set()


class Jobs:
    """Jobs of one kind run in turn. Other kinds run beside them, so that a query does not wait for a training."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._lock = threading.RLock()

    def start(self, kind: str, work: Callable[[Job], Any], **about: Any) -> Job:
        """Queue ``work``, whose result goes to the page. ``about`` lets the page know the job again after a reload."""
        with self._lock:
            waiting = sum(job.status == "waiting" or (job.status == "running" and job.stopping) for job in self._jobs)
            if waiting >= MOST_WAITING:
                raise NoronError("studio.too-many-jobs", most=MOST_WAITING)
            forgotten = [job for job in self.of_kind(kind) if job.ended.is_set()][_MOST_REMEMBERED:]
            job = Job(kind, work, about)
            self._jobs = [job, *(other for other in self._jobs if other not in forgotten)]
            self._advance(kind)
        return job

    def of_kind(self, kind: str) -> list[Job]:
        """The newest comes first."""
        return [job for job in self._jobs if job.kind == kind]

    def get(self, id: str) -> Job:
        if job := next((job for job in self._jobs if job.id == id), None):
            return job
        raise NotFoundError("studio.gone.job")

    def stop(self, job: Job) -> None:
        with self._lock:
            job.stopping = True
            if job.status == "waiting":
                job.end("stopped")
            self._advance(job.kind)  # It may be waiting for a database, and so not hear for a long time.

    def stop_all(self, patience: float) -> None:
        """Stop every job, and give each some seconds to tidy up."""
        for job in self._jobs:  # The newest first, so that none is started.
            self.stop(job)
        for job in self._jobs:
            job.ended.wait(patience)

    def _advance(self, kind: str) -> None:
        with self._lock:
            queue = [job for job in self.of_kind(kind) if not (job.stopping or job.ended.is_set())]
            if queue and queue[-1].status == "waiting":
                queue[-1].status = "running"
                threading.Thread(target=self._run, args=[queue[-1]], name=kind, daemon=True).start()

    def _run(self, job: Job) -> None:
        job.run()
        self._advance(job.kind)
