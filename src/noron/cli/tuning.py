"""The command that searches for a network."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import noron
from noron.cli.options import (
    Data,
    Force,
    Group,
    Ignore,
    Json,
    ModelOutput,
    On,
    Order,
    ReadingFlags,
    Task,
    Time,
    Weights,
    given_order,
    reads_records,
    related_files,
)
from noron.cli.outputs import model_stem
from noron.cli.saving import ModelFile
from noron.cli.terminal import progress_bar, tell
from noron.errors import NoronError
from noron.files import check_output, expanded, replacing
from noron.messages import Message


@reads_records
def tune(
    data: Data,
    *,
    target: Annotated[list[str], typer.Option(help="The column to predict.", metavar="COL")],
    output: ModelOutput = None,
    budget: Annotated[
        float | None,
        typer.Option(help="The time to take in all. Default 60, or more for a large table.", metavar="SECONDS"),
    ] = None,
    trials: Annotated[
        int | None, typer.Option(help="The most trials to run. Without --budget, time is not limited.", metavar="N")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="Run the trials on this Dask scheduler's workers.", metavar="ADDRESS")
    ] = None,
    chart: Annotated[Path | None, typer.Option(help="Draw the trials in this HTML file.", metavar="FILE")] = None,
    ignore: Ignore = None,
    task: Task = None,
    group: Group = None,
    time: Time = None,
    on: On = None,
    order: Order = None,
    weights: Weights = None,
    seed: Annotated[int, typer.Option(help="The same table, seed and --trials give the same search.", metavar="N")] = 0,
    force: Force = False,
    as_json: Json = False,
    reading: ReadingFlags,
) -> None:
    """Search for a better blend of networks, and save it. Run it again to resume."""
    model_file = ModelFile(output, model_stem(data, reading.get("table")), force)
    model_file.check(*data, *related_files(reading))
    if chart:
        check_output(chart, *data, *related_files(reading), force=force)
        if expanded(chart).resolve() == expanded(model_file.path).resolve():
            raise NoronError("cli.same-name", name=str(chart))
    with progress_bar(Message("cli.doing.tuning")) as progress:
        search = noron.tune(
            data,
            target,
            budget=budget,
            trials=trials,
            scheduler=scheduler,
            task=task,
            ignore=ignore,
            group=group,
            time=time,
            on=on,
            order=given_order(order),
            weights=weights,
            seed=seed,
            progress=progress,
            watch=None if sys.stderr.isatty() else tell,  # Where there is no bar.
            **reading,
        )
    model_file.save(search.model, search, as_json=as_json)
    if chart:
        with replacing(chart) as file:
            file.write(noron.charts.trials(search).to_html(config=noron.charts.CONFIG).encode())
        tell(Message("cli.drew-trials", path=chart))
