"""What the page is told when something fails: the command line's words."""

from typing import Any

from noron.errors import DmxError, NoronError
from noron.messages import Message

FORESEEN = NoronError, MemoryError


class NotFoundError(NoronError):
    """The page asks for something that the studio does not have, or has no more."""


def described(error: BaseException) -> dict[str, Any]:
    if isinstance(error, DmxError):
        return {"error": str(error), "reason": error.reason, "line": error.line, "column": error.column}
    if isinstance(error, NoronError):
        return {"error": str(error)}
    if isinstance(error, MemoryError):
        return {"error": Message("common.out-of-memory")}
    return {"error": "This failed through a fault in noron. The terminal that runs the studio has the details."}
