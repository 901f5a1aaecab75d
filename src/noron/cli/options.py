"""Arguments that several commands take, and what their text stands for."""

import functools
import inspect
import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from noron.cli.terminal import announce_compiling
from noron.errors import NoronError
from noron.messages import LanguageName, speaking
from noron.urls import check_not_a_url, is_url

if TYPE_CHECKING:
    from noron.models import TableModel


def output_option(words: str, value: str) -> Any:
    return typer.Option("--output", "-o", help=words, metavar=value)


ROWS_OUTPUTS = "A .csv, .tsv, .xlsx or .parquet file, or a database URL"
Data = Annotated[list[str], typer.Argument(metavar="DATA", hidden=True)]
OptionalData = Annotated[list[str] | None, typer.Argument(metavar="DATA", hidden=True)]
Model = Annotated[str, typer.Argument(metavar="MODEL", hidden=True)]
Store = Annotated[
    Path | None, typer.Option(help="A DMX store, in which MODEL is a mining model's name.", metavar="FOLDER")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]
Into = Annotated[str | None, typer.Option(help="The table to write, if -o is a database URL.", metavar="TABLE")]
ModelOutput = Annotated[
    Path | None, output_option("Where to save the model. Without it, an unused name is picked.", "MODEL")
]
Ignore = Annotated[list[str] | None, typer.Option(help="A column not to use. Repeatable.", metavar="COL")]
Task = Annotated[
    Literal["classification", "regression"] | None,
    typer.Option(
        "--task", help="Take the target as classes (classification) or a quantity (regression).", metavar="TASK"
    ),
]
Group = Annotated[
    str | None,
    typer.Option(help="Who the rows are about, such as a student; or none. Found unless given.", metavar="COL"),
]
On = Annotated[
    list[str] | None,
    typer.Option(help="The key to related tables, or OURS=THEIRS. Found unless given. Repeatable.", metavar="COL"),
]
Order = Annotated[
    list[str] | None, typer.Option(help="The target's classes in order, such as Poor,Fair,Good.", metavar="A,B,C")
]
Weights = Annotated[str | None, typer.Option(help="A column that says how much each row counts.", metavar="COL")]
Time = Annotated[
    str | None,
    typer.Option(help="Score on the latest rows by this date or term; or none. Found unless given.", metavar="COL"),
]
ReadingFlags = dict[str, Any]
NetworkSettings = dict[str, Any]
ClassicOptions = dict[str, Any]
Command = Callable[..., None]


def _option(kind: Any, name: str, value: str, words: str) -> Any:
    return Annotated[kind | None, typer.Option(name, help=words, metavar=value)]


_NETWORK = {
    "hidden": _option(
        str, "--hidden", "SIZES", "One plain network with these hidden layers, such as 10,5; 0 for none."
    ),
    "activation": _option(str, "--activation", "NAME", "Its hidden transfer function, such as tansig, logsig or relu."),
    "output_activation": _option(str, "--output-activation", "NAME", "Its output transfer function."),
    "loss": _option(str, "--loss", "NAME", "Its loss: squared_error, cross_entropy or poisson."),
    "solver": _option(str, "--solver", "NAME", "Its trainer, such as adam, sgd, rprop, scg, lbfgs, lm or bayes."),
    "rate": _option(float, "--rate", "X", "Its learning rate."),
    "momentum": _option(float, "--momentum", "X", "Its momentum, from 0 to below 1."),
    "batch": _option(int, "--batch", "N", "Its rows to each update; 1 is online."),
    "epochs": _option(int, "--epochs", "N", "Train it for this many epochs."),
    "goal": _option(float, "--goal", "X", "Train it until its root-mean-square error is this small."),
}
_CLASSIC = {
    "hidden": _option(int, "--hidden", "N", "Its hidden units. Default 124."),
    "rate": _option(float, "--rate", "X", "Its learning rate. Default 0.12."),
    "goal": _option(float, "--goal", "X", "Stop it at this root-mean-square error. Default 0.0001."),
    "least_change": _option(float, "--least-change", "X", "Stop it when no weight moves this far. Default 0.0001."),
    "epochs": _option(int, "--epochs", "N", "Its limit. Default 10,000, and fewer above 300 samples."),
    "per_digit": Annotated[bool | None, typer.Option("--per-digit", help="Give it a weight set for each digit.")],
}
_RELATED = {
    "related": _option(
        list[str],
        "--related",
        "DATA",
        "A table to bring in by a key: FILE, FILE#SHEET, or a sheet or table of DATA. Repeatable.",
    )
}
_READING = {
    "table": _option(str, "--table", "NAME", "The table or view to read, if DATA is a database."),
    "query": _option(str, "--query", "SQL", "A SELECT statement to read instead. It is run read-only."),
    "encoding": _option(str, "--encoding", "NAME", "The text's encoding, such as cp1250."),
    "separator": _option(str, "--separator", "CHAR", "What parts the cells, such as ';' or tab."),
    "decimal": _option(Literal[".", ","], "--decimal", "MARK", "The decimal mark: '.' or ','."),
    "sheet": _option(
        list[str], "--sheet", "NAME", "A workbook's sheet: its name, its number from 1, or all. Repeatable."
    ),
    "header_row": _option(int, "--header-row", "N", "The row with the column names, from 1; 0 for none."),
    "date_order": _option(Literal["dmy", "mdy"], "--date-order", "ORDER", "Day first (dmy) or month (mdy)."),
    "kinds": _option(
        list[str], "--kind", "COL=KIND", "Read a column as a number, category, date, text or identifier. Repeatable."
    ),
    "missing": _option(
        list[str], "--missing", "CODE", "A number that means a blank, such as -200 or COL=99; or none. Repeatable."
    ),
}
# A file's name may be any bytes, and the code that opens these knows a URL when it gets one.
_PLACES = {"DATA", "FILE", "FILES", "FOLDER", "MODEL", "NAME=URL", "OUT", "SCRIPT"}
TABLE_HINT = (
    "DATA is a CSV, Excel or Parquet file, or a database URL. Several are stacked by column name. "
    "Options from --encoding on are for a misread table."
)


def check_argument(option: str, placeholder: str, given: object) -> None:
    """Refuse a URL, or bytes that are not text, unless the ``placeholder`` in the command's help allows for them."""
    placeholder = placeholder.strip("[].")
    name = option if option.startswith("-") else placeholder
    for value in given if isinstance(given, list | tuple) else [given]:
        if not isinstance(value, str) or placeholder in _PLACES:
            continue
        if placeholder != "SQL":
            check_not_a_url(value, name)
        if placeholder != "IMAGE" and re.search("[\ud800-\udfff]", value):
            raise NoronError("cli.not-text", name=name)


def open_model(model: str, store: Path | None) -> "TableModel":
    """Open a model file, or with ``--store``, the trained mining model of that name."""
    if store is None:
        from noron.models import load

        return load(model)
    from noron.dmx import load_model

    return load_model(store, model)


def shown_model(model: str, store: Path | None) -> "TableModel":
    """Like ``open_model``, with the names of its derived columns in the chosen language."""
    from noron.models.wording import in_current_language

    return in_current_language(open_model(model, store))


def named_sources(pairs: list[str]) -> dict[str, str]:
    """Read the values of ``--source``."""
    sources: dict[str, str] = {}
    for pair in pairs:
        name, _, place = map(str.strip, pair.partition("="))
        if not (name and place) or is_url(f"{name}="):  # The pair is not quoted, since it may hold a password.
            raise NoronError("cli.bad-source")
        if name in sources:
            raise NoronError("cli.repeated-source", name=name)
        sources[name] = place
    return sources


chosen_language = ExitStack()
"""A command's own context would end before its error was told."""


def reads_a_table(command: Command) -> Command:
    """Give a command the options of ``read_table``, which it receives together as ``reading``."""
    return _bundling(command, "reading", _READING, kinds=_kinds, missing=_missing_codes)


def reads_records(command: Command) -> Command:
    """Like ``reads_a_table``, with the related tables among the ``reading`` options."""
    return _bundling(command, "reading", _RELATED | _READING, kinds=_kinds, missing=_missing_codes)


def given_order(order: list[str] | None) -> str | list[str] | None:
    """Repeated, the option's classes may hold commas."""
    return order[0] if order and len(order) == 1 else order


def related_files(reading: ReadingFlags) -> list[str]:
    """Return what may be the files of the related tables, which no output may replace."""
    return [file for each in reading.get("related", []) for file in {each, each.rpartition("#")[0] or each}]


def sets_a_network(command: Command) -> Command:
    """Give a command the options of a plain network, which it receives together as ``network``."""
    return _bundling(command, "network", _NETWORK, hidden=_layer_sizes)


def sets_the_classic_recogniser(command: Command) -> Command:
    """Give a command the options of ``ClassicSettings``, which it receives together as ``settings``."""
    return _bundling(command, "settings", _CLASSIC)


def takes_a_language(command: Command) -> Command:
    """Give a command ``--language``, which holds from the moment that it is parsed until ``chosen_language`` closes."""

    @functools.wraps(command)
    def unaware(chosen: object, **given: Any) -> None:
        command(**given)

    option = typer.Option(
        envvar="NORON_LANGUAGE", callback=_speak, is_eager=True, metavar="LANG", help="English (en) or Vietnamese (vi)."
    )
    return _bundling(unaware, "chosen", {"language": Annotated[LanguageName | None, option]})


def _speak(language: LanguageName | None) -> None:
    if language:
        chosen_language.enter_context(speaking(language))
        announce_compiling()


def _bundling(command: Command, bundle: str, options: dict[str, Any], **parsers: Callable[[Any], Any]) -> Command:
    @functools.wraps(command)
    def bundled(**given: Any) -> None:
        values = {name: value for name in options if (value := given.pop(name)) is not None}
        parsed = {name: parse(values[name]) for name, parse in parsers.items() if name in values}
        command(**given, **{bundle: values | parsed})

    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != bundle]
    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [inspect.Parameter(name, keyword, default=None, annotation=option) for name, option in options.items()]
    bundled.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    bundled.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return bundled


def _layer_sizes(text: str) -> list[int]:
    try:
        return [int(size) for size in text.replace(",", " ").split()]
    except ValueError:
        raise NoronError("cli.bad-hidden", text=text) from None


def _missing_codes(entries: list[str]) -> dict[str, list[float]]:
    codes: dict[str, list[float]] = {}
    for entry in entries:
        column, _, code = entry.rpartition("=")
        listed = codes.setdefault(column or "*", [])
        try:
            listed += [] if code.strip().lower() == "none" else [float(code)]
        except ValueError:
            raise NoronError("cli.bad-missing") from None
    return codes


def _kinds(pairs: list[str]) -> dict[str, str]:
    return dict(map(_column_and_kind, pairs))


def _column_and_kind(pair: str) -> tuple[str, str]:
    column, equals, kind = pair.rpartition("=")
    if not equals:
        raise NoronError("cli.bad-kind", pair=pair)
    return column, kind.strip().lower()
