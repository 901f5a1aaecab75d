"""The ``noron`` command. Commands parse, call and print; each imports the numeric libraries only when it runs."""

import os
import sys
from typing import Annotated

import typer

import noron
from noron.cli import models
from noron.cli.terminal import announce_compiling, tell
from noron.errors import NoronError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _command in models.train, models.predict, models.evaluate:
    app.command()(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"noron {noron.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Train small neural networks on the tables you have, and predict with them."""
    announce_compiling()


def main() -> None:
    for stream in sys.stdout, sys.stderr:  # Names may hold letters that a redirected stream's encoding lacks.
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except NoronError as error:
        tell(f"Error: {error}")
        sys.exit(1)
    except SystemExit as leaving:
        if leaving.code == 130:  # Ctrl-C.
            tell("Stopped.")
            os._exit(130)  # A thread may be deep in the compiler, and a normal exit would wait for it.
        raise
