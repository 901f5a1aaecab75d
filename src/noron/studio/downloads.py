"""Files for the browser to save. Each is made by a job, so that a long one shows its progress and can be stopped."""

import re
from collections.abc import Callable
from contextvars import copy_context
from pathlib import Path
from weakref import WeakKeyDictionary

from noron.files import scratch_folder
from noron.studio.answers import Json
from noron.studio.failures import NotFoundError
from noron.studio.jobs import Job
from noron.studio.state import Studio
from noron.studio.uploads import plain_name

_uncollected: WeakKeyDictionary[Job, bytes] = WeakKeyDictionary()


def start_download(studio: Studio, name: str, write: Callable[[Path, Job], object]) -> Json:
    """Have ``write`` make a file. Only its ending is taken from the ``name``, which a user chose.

    It runs in the language of the request, which a job's own thread would not know.
    """
    asked = copy_context()

    def work(job: Job) -> None:
        with scratch_folder() as folder:
            asked.run(write, path := (folder / "download").with_suffix(Path(name).suffix), job)
            job.check()
            _uncollected[job] = path.read_bytes()

    whole = re.sub(r"[/\\]", "-", name)  # A slash, as in "Lớp 10/2", is part of the name and marks no folder.
    return Json(studio.jobs.start("download", work, name=plain_name(whole)).state())


def collect(job: Job) -> bytes:
    """Hand over a job's file, and forget it."""
    if (content := _uncollected.pop(job, None)) is None:
        raise NotFoundError("studio.gone.download")
    return content
