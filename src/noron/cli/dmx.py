"""The command that runs DMX."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal

import typer

import noron
from noron.cli.options import named_sources
from noron.cli.terminal import progress_bar, tell
from noron.errors import FileError
from noron.files import reading

if TYPE_CHECKING:
    from noron.dmx import DmxSession


def dmx(
    script: Annotated[str | None, typer.Argument(metavar="SCRIPT", hidden=True)] = None,
    *,
    store: Annotated[Path, typer.Option(help="The folder that keeps the structures and models.", metavar="FOLDER")],
    source: Annotated[
        list[str] | None,
        typer.Option(help="A database URL or a file, and its name in OPENQUERY. Repeatable.", metavar="NAME=URL"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each result as one line of JSON.")] = False,
    encoding: Annotated[str | None, typer.Option(help="A source file's encoding, if misread.", metavar="NAME")] = None,
    decimal: Annotated[
        Literal[".", ","] | None, typer.Option(help="The sources' decimal mark: '.' or ','.", metavar="MARK")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="Day first (dmy) or month (mdy).", metavar="ORDER")
    ] = None,
) -> None:
    """Run SQL Server's DMX. It comes from SCRIPT, from standard input, or from a prompt."""
    sources = named_sources(source or [])
    session = noron.DmxSession(store, sources, encoding=encoding, decimal=decimal, date_order=date_order)
    if script is None and sys.stdin.isatty():
        from noron.cli.dmx_prompt import converse

        converse(lambda text: _run(session, text, as_json))
    elif script is None or script == "-":
        _run(session, _text_of(sys.stdin.buffer), as_json)
    else:
        with reading(script) as file:
            text = _text_of(file)
        _run(session, text, as_json)


def _text_of(file: BinaryIO) -> str:
    from noron.dmx.parser import LONGEST_SCRIPT
    from noron.tables.io.csv.delimited import encoding_of

    data = file.read(4 * LONGEST_SCRIPT)  # No character takes more bytes.
    if file.read(1):
        raise FileError("dmxsyntax.long-script", most=LONGEST_SCRIPT)
    try:
        return data.decode(encoding_of(data) or "utf-8")
    except UnicodeError:
        raise FileError("cli.script-not-text") from None


def _run(session: "DmxSession", script: str, as_json: bool) -> None:
    from noron.cli.result_text import write_result
    from noron.tables import write_json_rows

    with _Bars() as bars:
        for outcome in session.steps(script, progress=bars.show):
            bars.close()
            for note in outcome.notes:
                tell(note)
            if outcome.rows is not None:
                (write_json_rows if as_json else write_result)(outcome.rows, sys.stdout.buffer)
                sys.stdout.flush()


class _Bars(ExitStack):
    """One progress bar at a time, for whatever is being done."""

    _doing: str | None = None

    def show(self, doing: str, share: float) -> None:
        if doing != self._doing:
            self.close()
            self._doing, self._advance = doing, self.enter_context(progress_bar(doing))
        self._advance(share)

    def close(self) -> None:
        self._doing = None
        super().close()
