"""The command that finds groups in a table."""

from pathlib import Path
from typing import Annotated

import typer

import noron
from noron.cli.options import Data, Force, Json, Reading, reads_a_table
from noron.cli.terminal import print_json, progress_bar, tell
from noron.files import check_output


@reads_a_table
def cluster(
    data: Data,
    *,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A .csv, .tsv, .xlsx or .parquet file for each row's group.", metavar="FILE"
        ),
    ] = None,
    groups: Annotated[
        int | None, typer.Option(help="How many groups. Without it, from 2 to 8, as suits the table.", metavar="N")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column not to use. Repeatable.", metavar="COL")] = None,
    seed: Annotated[int, typer.Option(help="The same table and seed give the same groups.", metavar="N")] = 0,
    force: Force = False,
    as_json: Json = False,
    reading: Reading,
) -> None:
    """Find groups of like rows in DATA, and describe each."""
    from noron.models.summary import counted
    from noron.tables import check_destination, keeps_types, write_table

    if output:
        check_output(output, data, force=force)
        check_destination(output)
    with progress_bar("Mapping") as progress:
        found = noron.cluster(data, groups=groups, ignore=ignore, seed=seed, progress=progress, **reading)
    remarks = ["To write each row's group to a file, add -o groups.csv"]
    if output:
        notices = write_table(found.rows(as_text=not keeps_types(output)), output, like=found.table)
        remarks = [*notices, f"Wrote the groups of {counted(found.table.height, 'row')} to {output}"]
    if as_json:
        print_json({"output": output and str(output)} | found.to_dict())
    else:
        print(found, flush=True)
    for remark in remarks:
        tell(remark)
