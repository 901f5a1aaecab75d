"""The DMX prompt. A statement runs when it is ended, and neither a mistake nor Ctrl-C ends the conversation."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import platformdirs

from noron.cli.terminal import tell, tell_error
from noron.dmx.parser import is_complete
from noron.errors import NoronError, without_passwords
from noron.messages import Message

_LINES_REMEMBERED = 1_000
_MAY_END = re.compile(r";|\bGO\b|\*/", re.IGNORECASE)


def converse(run: Callable[[str], None]) -> None:
    tell(Message("cli.dmx-greeting"))
    with _history():
        while True:
            try:
                run(_read())
            except NoronError as error:
                tell_error(error)
            except KeyboardInterrupt:
                tell("\nStopped.")
            except EOFError:
                tell("")
                return


def _read() -> str:
    text = _ask("dmx> ")
    if text.strip(" ;").lower() in ("exit", "quit"):
        raise EOFError
    is_ended = is_complete(text)
    with suppress(EOFError):  # The last semicolon is optional.
        while not is_ended:
            text += "\n" + (line := _ask("...> "))
            is_ended = bool(_MAY_END.search(line)) and is_complete(text)  # Or a long paste is read again at each line.
    return text


def _ask(prompt: str) -> str:
    if sys.stdout.isatty():
        return input(prompt)
    print(prompt, end="", file=sys.stderr, flush=True)  # The results are going to a file.
    return input()


@contextmanager
def _history() -> Iterator[None]:
    """Recall earlier lines, and keep the new ones without their passwords. Windows' console has its own history."""
    if sys.platform == "win32":
        yield
        return
    import readline

    path = platformdirs.user_state_path("noron") / "dmx-history"
    with suppress(OSError, UnicodeError):
        for line in path.read_text("utf-8").splitlines():
            readline.add_history(line)
    try:
        yield
    finally:
        lines = map(readline.get_history_item, range(1, readline.get_current_history_length() + 1))
        kept = [without_passwords(line) for line in lines if line][-_LINES_REMEMBERED:]
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.write_text("\n".join(kept), "utf-8", errors="replace")
