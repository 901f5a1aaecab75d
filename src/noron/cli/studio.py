"""The command that opens the studio."""

import threading
from pathlib import Path
from typing import Annotated

import typer

from noron.cli.options import named_sources
from noron.cli.terminal import tell
from noron.messages import Message


def studio(
    files: Annotated[list[str] | None, typer.Argument(metavar="FILES", hidden=True)] = None,
    *,
    port: Annotated[int | None, typer.Option(help="The port. By default 8642, or any free one.", metavar="N")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    folder: Annotated[
        Path | None, typer.Option("--folder", help="Where uploads and models are kept.", metavar="FOLDER")
    ] = None,
    source: Annotated[
        list[str] | None, typer.Option(help="A database URL or a file, and its name. Repeatable.", metavar="NAME=URL")
    ] = None,
) -> None:
    """Open noron in your browser, with any FILES at hand."""
    import webbrowser

    from platformdirs import user_data_path

    from noron.studio.server import Server
    from noron.studio.state import Studio

    state = Studio(folder or user_data_path("noron") / "studio", files or [], named_sources(source or []))
    server = Server(state, port=port)
    print(server.address, flush=True)
    tell(Message("cli.studio-at", folder=state.folder))
    if not no_browser:
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    server.run()
