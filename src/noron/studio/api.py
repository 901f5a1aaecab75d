"""The routes of every part, as one application."""

import logging
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError

from noron.errors import NoronError
from noron.studio.answers import Json
from noron.studio.failures import FORESEEN, NotFoundError, described
from noron.studio.routes import digits, explain, learn, query, shell, tables
from noron.studio.state import Studio

_PARTS = {"/tables": tables, "/digits": digits, "/learn": learn, "/explain": explain, "/query": query}


def create_api(studio: Studio) -> FastAPI:
    # FastAPI would report requests, whose paths hold the token, to any collector that the computer has set up.
    api = FastAPI(openapi_url=None, default_response_class=Json, telemetry={"exclude": lambda request: True})
    api.state.studio = studio
    for prefix, part in {"": shell, **_PARTS}.items():
        api.include_router(part.router, prefix=prefix)
    for kind in *FORESEEN, RequestValidationError, Exception:
        api.add_exception_handler(kind, _explain)
    return api


async def _explain(request: Request, error: Exception) -> Json:
    if isinstance(error, RequestValidationError):  # FastAPI's own answer quotes the input, which may hold a password.
        fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        error = (
            cause
            if isinstance(cause, NoronError)
            else NoronError("studio.bad-request", field=fault["loc"][-1], reason=fault["msg"])
        )
    if isinstance(error, NotFoundError):
        return Json(described(error), HTTPStatus.NOT_FOUND)
    status = HTTPStatus.BAD_REQUEST if isinstance(error, FORESEEN) else HTTPStatus.INTERNAL_SERVER_ERROR
    return Json(described(error), status)


def warm_up(studio: Studio) -> None:
    """Load each part's kernels before it is first used, and note if they have to be compiled."""

    def note_compiling(record: logging.LogRecord) -> bool:
        studio.compiling |= getattr(record.msg, "code", None) == "kernels.compiling"
        return True

    logger = logging.getLogger("noron")
    logger.addFilter(note_compiling)
    try:
        for part in _PARTS.values():
            if hasattr(part, "warm_up"):
                part.warm_up()
    finally:
        logger.removeFilter(note_compiling)
        studio.warming = studio.compiling = False
