"""Where a command's rows go: the file or database of ``-o``, and the table of ``--into``."""

import io
import re
import sys
import threading
import unicodedata
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, cast

from noron.cli.terminal import progress_bar
from noron.errors import NoronError, harmless
from noron.files import PathLike
from noron.messages import Message
from noron.urls import address_of, is_url


class Stages(ExitStack):
    """A progress bar for one stage after another. A stage that never reports, as with a short table, shows none."""

    def of(self, doing: str) -> Callable[[float], None]:
        lock = threading.Lock()
        bars: list[Callable[[float], None]] = []

        def report(share: float) -> None:
            with lock:
                if not bars:
                    self.close()
                    bars.append(self.enter_context(progress_bar(doing)))
            bars[0](share)

        return report


class _Screen(io.RawIOBase):
    """Prints whole lines of UTF-8, without the characters that a terminal would obey."""

    _unfinished = b""

    def write(self, data: Any) -> int:
        lines, end, self._unfinished = (self._unfinished + data).rpartition(b"\n")
        print(harmless((lines + end).decode("utf-8-sig")), end="")
        return len(data)


def standard_output() -> BinaryIO:
    return cast(BinaryIO, _Screen()) if sys.stdout.isatty() else sys.stdout.buffer


def check_rows_output(output: str | None, into: str | None, *inputs: PathLike, force: bool) -> None:
    from noron.tables import check_destination

    if output:
        check_destination(output, *inputs, into=into, force=force)
    elif into is not None:
        raise NoronError("cli.into-needs-database")


def output_name(output: str, into: str | None) -> str:
    """Return what to call the output, which is never its URL."""
    return Message("cli.table-in", name=into, address=address_of(output)) if into else output


def stem_for(name: str) -> str:
    """Make a file's name from that of a table or a mining model, which may hold anything."""
    return "-".join(re.findall(r"[\w-]+", unicodedata.normalize("NFC", name)))[:60].lstrip("-") or "model"


def model_stem(sources: list[str], table: str | None) -> str:
    """Name a model after its table or its first file, and never after a URL."""
    data = sources[0]
    if table:
        return stem_for(table)
    return "model" if is_url(data) else Path(data.removesuffix(".gz")).stem or "model"
