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

DialectName = Literal["sqlite", "postgresql", "mysql", "tsql", "duckdb"]


class Form(NamedTuple):
    """``noron.to_NAME`` returns the text of a form that ``is_text``, and writes the file of any other."""

    what: str
    is_text: bool


FORMS = {
    "sql": Form("the query", is_text=True),
    "onnx": Form("the ONNX model", is_text=False),
    "excel": Form("the workbook", is_text=False),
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
    if to != "sql" and (dialect or table is not None):
        raise NoronError("cli.only-for-form", options="--dialect, --table", form="sql")
    if form.is_text:
        text = write(open_model(model, store), **({"table": table, "dialect": dialect} if to == "sql" else {}))
    elif output:
        write(open_model(model, store), output, force=force)
    else:
        raise NoronError("cli.form-needs-file", form=to.value)
    if output and text:
        with replacing(output) as file:
            file.write(text.encode())
    if output:
        tell(f"Wrote {form.what} to {output}")
    if as_json:
        result = {"output": str(output)} if output else {to.value: text}
        print_json({"to": to.value, "dialect": dialect, "table": table} | result)
    elif not output:
        print(text, end="")
