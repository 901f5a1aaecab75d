"""The command that writes a model's report."""

from pathlib import Path
from typing import Annotated

import typer

import noron
from noron.cli.options import Force, Model, OptionalData, ReadingFlags, Store, open_model, output_option, reads_records
from noron.cli.outputs import stem_for
from noron.cli.terminal import progress_bar, tell
from noron.files import check_output, unused_name
from noron.messages import Message


@reads_records
def report(
    model: Model,
    data: OptionalData = None,
    *,
    output: Annotated[
        Path | None, output_option("The HTML file. Without it, an unused name is picked.", "FILE")
    ] = None,
    rows: Annotated[
        int, typer.Option(help="List the first N rows of DATA with their predictions. By default, none.", metavar="N")
    ] = 0,
    store: Store = None,
    force: Force = False,
    reading: ReadingFlags,
) -> None:
    """Write a page that explains a saved MODEL. Given DATA, it also shows how the model does there."""
    output = output or unused_name(stem_for(model) if store else Path(model).stem, ".html")
    check_output(output, model, force=force)
    loaded = open_model(model, store)
    with progress_bar(Message("cli.doing.reporting")) as progress:
        noron.write_report(loaded, output, data, rows=rows, force=force, progress=progress, **reading)
    tell(Message("cli.wrote-report", path=output))
