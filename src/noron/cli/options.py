"""Arguments that several commands take."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from noron.errors import NoronError

Data = Annotated[str, typer.Argument(metavar="DATA", hidden=True)]
Model = Annotated[Path, typer.Argument(metavar="MODEL", hidden=True)]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]
Reading = dict[str, Any]


def _reading_option(kind: Any, name: str, value: str, words: str) -> Any:
    return Annotated[kind | None, typer.Option(name, help=words, metavar=value)]


_READING = {
    "encoding": _reading_option(str, "--encoding", "NAME", "The text's encoding, such as cp1250."),
    "separator": _reading_option(str, "--separator", "CHAR", "What parts the cells, such as ';' or tab."),
    "decimal": _reading_option(Literal[".", ","], "--decimal", "MARK", "The decimal mark: '.' or ','."),
    "header_row": _reading_option(int, "--header-row", "N", "The row with the column names, from 1; 0 for none."),
    "date_order": _reading_option(Literal["dmy", "mdy"], "--date-order", "ORDER", "Day first (dmy) or month (mdy)."),
    "kinds": _reading_option(
        list[str], "--kind", "COL=KIND", "Read a column as a number, category, date or identifier. Repeatable."
    ),
}
TABLE_HINT = "DATA is a CSV or Parquet file. The options from --encoding on are needed only if it is misread."


def reads_a_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of ``read_table``, which it receives together as ``reading``."""

    @functools.wraps(command)
    def bundled(**given: Any) -> None:
        reading = {name: given.pop(name) for name in _READING}
        reading["kinds"] = dict(map(_column_and_kind, reading["kinds"] or ()))
        command(**given, reading=reading)

    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "reading"]
    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [inspect.Parameter(name, keyword, default=None, annotation=option) for name, option in _READING.items()]
    bundled.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    bundled.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return bundled


def _column_and_kind(pair: str) -> tuple[str, str]:
    column, equals, kind = pair.rpartition("=")
    if not equals:
        raise NoronError(f"--kind takes a column and its kind, such as 'Class=category', not {pair!r}.")
    return column, kind.strip().lower()
