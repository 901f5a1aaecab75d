"""The command that exports a model."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import typer

import noron
from noron.cli.options import Force, Json, Model, Store, open_model
from noron.cli.terminal import print_json, tell
from noron.errors import NoronError
from noron.files import check_output, replacing
from noron.messages import Message

DialectName = Literal["sqlite", "postgresql", "mysql", "tsql", "duckdb"]


class Form(NamedTuple):
    """``noron.to_NAME`` returns the text of a form that ``is_text``, and writes the file of any other."""

    is_text: bool
    options: tuple[str, ...] = ()


FORMS = {
    "sql": Form(is_text=True, options=("dialect", "table", "text_columns")),
    "onnx": Form(is_text=False),
    "excel": Form(is_text=False),
    "python": Form(is_text=True),
    "c": Form(is_text=True, options=("name",)),
    "formula": Form(is_text=True, options=("latex", "gaps")),
}
FormName = StrEnum("FormName", list(FORMS))  # type: ignore[misc]


def export(
    model: Model,
    *,
    to: Annotated[FormName, typer.Option(help=f"One of: {', '.join(FORMS)}.", metavar="FORM")],
    dialect: Annotated[
        DialectName | None, typer.Option(help="For SQL: sqlite, postgresql, mysql, tsql or duckdb.", metavar="NAME")
    ] = None,
    table: Annotated[str | None, typer.Option(help="For SQL: the table or view to score.", metavar="NAME")] = None,
    text_columns: Annotated[
        bool, typer.Option("--text-columns", help="For SQL: the table holds numbers or dates as text.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="For C: what the header's names start with.", metavar="WORD")] = None,
    latex: Annotated[bool, typer.Option("--latex", help="For a formula: write LaTeX, as -o FILE.tex does.")] = False,
    gaps: Annotated[bool, typer.Option("--gaps", help="For a formula: cover blanks that training never had.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file. Without it, text is printed.", metavar="FILE")
    ] = None,
    store: Store = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a saved MODEL in a form that predicts without noron."""
    if output:
        check_output(output, model, force=force)
    form, write, text = FORMS[to], getattr(noron, f"to_{to}"), None
    if to == "sql" and (not dialect or table is None):
        raise NoronError("cli.sql-options")
    latex = latex or (to == "formula" and output is not None and output.suffix.lower() == ".tex")
    options = {"dialect": dialect, "table": table, "name": name, "latex": latex or None, "gaps": gaps or None}
    options["text_columns"] = text_columns or None
    given = {option: value for option, value in options.items() if value is not None}
    for owner, other in FORMS.items():
        if owner != to and (stray := [f"--{option}".replace("_", "-") for option in other.options if option in given]):
            raise NoronError("cli.only-for-form", options=", ".join(stray), form=owner)
    if form.is_text:
        text = write(open_model(model, store), **given)
    elif output:
        write(open_model(model, store), output, force=force)
    else:
        raise NoronError("cli.form-needs-file", form=to.value)
    if output and text:
        with replacing(output) as file:
            file.write(text.encode())
    if output:
        tell(Message("cli.wrote-form", what=Message(f"cli.form.{to.value}"), path=output))
    if as_json:
        result = {"output": str(output)} if output else {to.value: text}
        print_json({"to": to.value, "dialect": dialect, "table": table} | result)
    elif not output:
        print(text, end="")
