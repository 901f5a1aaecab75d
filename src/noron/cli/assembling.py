"""The command that writes the finished table which a model makes from related tables and a history."""

from typing import Annotated

import typer

from noron.cli.options import (
    ROWS_OUTPUTS,
    Data,
    Force,
    Into,
    Model,
    ReadingFlags,
    open_model,
    output_option,
    reads_records,
    related_files,
)
from noron.cli.outputs import check_rows_output, output_name, standard_output
from noron.cli.terminal import tell
from noron.messages import counted, say


@reads_records
def assemble(
    model: Model,
    data: Data,
    *,
    output: Annotated[str | None, output_option(f"{ROWS_OUTPUTS}. Without it, CSV is printed.", "OUT")] = None,
    answered: Annotated[
        bool, typer.Option("--answered", help="Of a history, take the periods that have answers, as training did.")
    ] = False,
    into: Into = None,
    force: Force = False,
    reading: ReadingFlags,
) -> None:
    """Write the finished table that a MODEL makes from DATA.

    Its exports take that table.
    """
    from noron.tables import keeps_types, write_table

    check_rows_output(output, into, model, *data, *related_files(reading), force=force)
    table = open_model(model, None).read(data, answered=answered, **reading)
    rows = table.typed_rows() if output and keeps_types(output) else table.rows
    notices = write_table(rows, output or standard_output(), into=into, force=force, like=table)
    for remark in *table.notes, *notices:
        tell(remark)
    if output:
        tell(say("related.wrote", rows=counted(table.height, "row"), output=output_name(output, into)))
