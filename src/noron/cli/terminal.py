"""Results go to standard output; progress and remarks go to standard error."""

import json
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from noron.errors import NoronError, harmless
from noron.messages import Message, speaking, spoken
from noron.messages.language import current


def tell(remark: str) -> None:
    print(harmless(spoken(remark)), file=sys.stderr, flush=True)


def tell_error(reason: NoronError | Message) -> None:
    tell(Message("cli.error", reason=reason))


def print_json(result: Any) -> None:
    import msgspec

    try:
        print(msgspec.json.encode(result, enc_hook=Message.worded).decode())
    except UnicodeEncodeError:  # A file's name may hold bytes that are no text, and JSON can escape them.
        print(json.dumps(msgspec.to_builtins(result, enc_hook=Message.worded)))


class _Teller(logging.Handler):
    """Looks standard error up each time, since a progress bar puts its own in place to keep lines above it."""

    def __init__(self) -> None:
        super().__init__()
        self._language = current()  # A kernel may be compiled on a thread that has none.

    def emit(self, record: logging.LogRecord) -> None:
        with speaking(self._language):
            tell(record.msg if isinstance(record.msg, Message) else record.getMessage())


def announce_compiling() -> None:
    logger = logging.getLogger("noron")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Teller()]


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share of the work done. Where nobody watches, only a line is written."""
    if not sys.stderr.isatty():
        tell(f"{spoken(doing)}...")
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(harmless(spoken(doing)), total=1)
        yield lambda share: bar.update(task, completed=share)
