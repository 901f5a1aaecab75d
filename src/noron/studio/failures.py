"""What the page is told when something fails: the command line's messages, worded when they are sent."""

from typing import Any

from noron.errors import DmxError, NoronError
from noron.messages import Message

FORESEEN = NoronError, MemoryError


class NotFoundError(NoronError):
    """The page asks for something that the studio does not have, or has no more."""


def described(error: BaseException) -> dict[str, Any]:
    if isinstance(error, DmxError):
        return {"error": error.message, "reason": error.reason, "line": error.line, "column": error.column}
    if isinstance(error, NoronError):
        return {"error": error.message}
    if isinstance(error, MemoryError):
        return {"error": Message("common.out-of-memory")}
    return {"error": Message("studio.fault")}
