"""The command that finds groups in a table."""

from typing import Annotated

import typer

import noron
from noron.cli.options import ROWS_OUTPUTS, Data, Force, Ignore, Into, Json, ReadingFlags, output_option, reads_a_table
from noron.cli.outputs import check_rows_output, output_name
from noron.cli.terminal import print_json, progress_bar, tell
from noron.messages import Message, counted


@reads_a_table
def cluster(
    data: Data,
    *,
    output: Annotated[str | None, output_option(f"{ROWS_OUTPUTS}, for each row's group.", "OUT")] = None,
    into: Into = None,
    groups: Annotated[
        int | None, typer.Option(help="How many groups. Without it, from 2 to 8, as suits the table.", metavar="N")
    ] = None,
    ignore: Ignore = None,
    seed: Annotated[int, typer.Option(help="The same table and seed give the same groups.", metavar="N")] = 0,
    force: Force = False,
    as_json: Json = False,
    reading: ReadingFlags,
) -> None:
    """Find groups of like rows in DATA, and describe each."""
    from noron.tables import keeps_types, write_table

    check_rows_output(output, into, *data, force=force)
    with progress_bar(Message("cli.doing.mapping")) as progress:
        found = noron.cluster(data, groups=groups, ignore=ignore, seed=seed, progress=progress, **reading)
    remarks = [Message("cli.groups-unwritten")]
    if output:
        notices = write_table(
            found.rows(as_text=not keeps_types(output)), output, into=into, force=force, like=found.table
        )
        rows = counted(found.table.height, "row")
        remarks = [*notices, Message("cli.wrote-groups", rows=rows, path=output_name(output, into))]
    if as_json:
        print_json({"output": output and output_name(output, into)} | found.to_dict())
    else:
        print(found, flush=True)
    for remark in remarks:
        tell(remark)
