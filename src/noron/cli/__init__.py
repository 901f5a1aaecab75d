"""The ``noron`` command. Commands parse, call and print; each imports the numeric libraries only when it runs."""

import errno
import os
import re
import sys
import warnings
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import noron
from noron.cli import (
    assembling,
    clusters,
    digit_training,
    digits,
    dmx,
    explaining,
    exporting,
    inspecting,
    lessons,
    models,
    reports,
    studio,
    tuning,
)
from noron.cli.options import TABLE_HINT, check_argument, chosen_language, takes_a_language
from noron.cli.terminal import announce_compiling, tell_error
from noron.errors import DriftWarning, NoronError, SkippedRowsWarning
from noron.files import system_failure
from noron.messages import Message
from noron.urls import is_url

_READER_GONE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)  # As when head has had enough.


class _Program(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """A usage error quotes the argument at fault, which may hold a password."""
        try:
            return super().invoke(ctx)
        except Exception as error:
            if hasattr(error, "message"):
                for url in filter(is_url, (re.sub(r"^--[\w-]+=", "", argument) for argument in sys.argv[1:])):
                    error.message = error.message.replace(repr(url)[1:-1], "URL").replace(url, "URL")
            raise


class _Command(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        for parameter in self.params:
            check_argument(parameter.opts[0], parameter.metavar or "", ctx.params.get(parameter.name or ""))
        return super().invoke(ctx)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Typer puts an argument in braces, which people then type."""
        return [re.sub("[{}]", "", piece) for piece in super().collect_usage_pieces(ctx)]


app = typer.Typer(
    cls=_Program, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for _command in (
    inspecting.inspect,
    models.train,
    tuning.tune,
    models.predict,
    models.evaluate,
    assembling.assemble,
    explaining.explain,
    reports.report,
    clusters.cluster,
):
    app.command(cls=_Command, epilog=TABLE_HINT)(takes_a_language(_command))
for _command in exporting.export, dmx.dmx, lessons.lesson, studio.studio:
    app.command(cls=_Command)(takes_a_language(_command))
_digits = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
for _command in digits.read, digits.table:
    _digits.command(cls=_Command, epilog=digits.IMAGE_HINT)(takes_a_language(_command))
for _command in digit_training.train, digit_training.evaluate:
    _digits.command(cls=_Command, epilog=digit_training.LABELLED_HINT)(takes_a_language(_command))
app.add_typer(_digits, name="digits", help="Read handwritten digits and mark sheets, or train a reader.")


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
    warnings.simplefilter("ignore", SkippedRowsWarning)  # Each command prints the notes, which say as much.
    warnings.simplefilter("ignore", DriftWarning)


def main() -> None:
    for stream in sys.stdout, sys.stderr:  # Names may hold letters that a redirected stream's encoding lacks.
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    with chosen_language:
        _run()


def _run() -> None:
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except NoronError as error:
        tell_error(error)
        sys.exit(1)
    except MemoryError:
        tell_error(Message("common.out-of-memory"))
        sys.exit(1)
    except OSError as error:  # Files raise FileError, so this is standard output.
        failure = system_failure(error) or error
        is_gone = any(failure.errno == code or os.strerror(code) in str(error) for code in _READER_GONE)
        if not is_gone:  # Polars gives some causes in words alone.
            tell_error(Message("cli.cannot-print", cause=failure.strerror or error))
        os._exit(1)  # A normal exit would try to print the rest.
