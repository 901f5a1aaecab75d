"""The command that exports a model."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import noron
from noron.cli.options import Force, Json, Model, Store, open_model
from noron.cli.terminal import print_json, tell
from noron.errors import NoronError
from noron.files import check_output, replacing

DialectName = Literal["sqlite", "postgresql", "mysql", "tsql", "duckdb"]


def export(
    model: Model,
    *,
    to: Annotated[Literal["sql", "onnx"], typer.Option(help="sql or onnx.", metavar="FORM")],
    dialect: Annotated[
        DialectName | None, typer.Option(help="For SQL: sqlite, postgresql, mysql, tsql or duckdb.", metavar="NAME")
    ] = None,
    table: Annotated[str | None, typer.Option(help="For SQL: the table or view to score.", metavar="NAME")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file. Without it, SQL is printed.", metavar="FILE")
    ] = None,
    store: Store = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a saved MODEL as one SQL query or as an ONNX file. Either predicts without Python."""
    if output:
        check_output(output, model, force=force)
    sql = None
    if to == "onnx":
        if not output or dialect or table is not None:
            raise NoronError("cli.onnx-options")
        noron.to_onnx(open_model(model, store), output, force=force)
    elif not dialect or table is None:
        raise NoronError("cli.sql-options")
    else:
        sql = noron.to_sql(open_model(model, store), table=table, dialect=dialect)
    if output and sql:
        with replacing(output) as file:
            file.write(sql.encode())
    if output:
        tell(f"Wrote {'the query' if sql else 'the ONNX model'} to {output}")
    if as_json:
        result = {"output": str(output)} if output else {"sql": sql}
        print_json({"to": to, "dialect": dialect, "table": table} | result)
    elif not output:
        print(sql, end="")
