"""What every part needs: the studio's status, its files and its jobs."""

import sys
from typing import Annotated

from fastapi import APIRouter, Query, Response

from noron.studio.answers import Content, Json, TheStudio
from noron.studio.downloads import collect

_SECONDS_BETWEEN_REPORTS = 0.15

router = APIRouter()


@router.get("/status")
def status(studio: TheStudio) -> Json:
    return Json({"warming": studio.warming, "compiling": studio.compiling})


@router.post("/uploads")
def upload(studio: TheStudio, name: str, content: Content) -> Json:
    return Json(studio.uploads.add(name, content).state())


@router.get("/uploads")
def uploads(studio: TheStudio) -> Json:
    return Json([upload.state() for upload in studio.uploads.all()])


@router.delete("/uploads/{id}")
def remove_upload(studio: TheStudio, id: str) -> None:
    studio.uploads.remove(id)


@router.get("/jobs")
def jobs(studio: TheStudio, kind: str) -> Json:
    return Json([job.state(after=sys.maxsize) for job in studio.jobs.of_kind(kind)])


@router.get("/jobs/{id}")
def job(studio: TheStudio, id: str, after: Annotated[int, Query(ge=0)] = 0) -> Json:
    """Wait a little for the job to end, which also paces the page's asking."""
    job = studio.jobs.get(id)
    job.ended.wait(_SECONDS_BETWEEN_REPORTS)
    return Json(job.state(after))


@router.get("/jobs/{id}/file")
def file(studio: TheStudio, id: str) -> Response:
    """A browser saves such a file, and never shows it."""
    content = collect(studio.jobs.get(id))
    return Response(content, headers={"Content-Disposition": "attachment"}, media_type="application/octet-stream")


@router.post("/jobs/{id}/stop")
def stop(studio: TheStudio, id: str) -> None:
    studio.jobs.stop(studio.jobs.get(id))
