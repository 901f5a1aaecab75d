"""Commands for table models."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import noron
from noron.cli.options import Data, Force, Json, Model, Reading, reads_a_table
from noron.cli.outputs import check_output, unused_name
from noron.cli.terminal import print_json, progress_bar, tell


@reads_a_table
def train(
    data: Data,
    *,
    target: Annotated[list[str], typer.Option(help="The column to predict.", metavar="COL", show_default=False)],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Where to save the model.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column not to use. Repeatable.", metavar="COL")] = None,
    task: Annotated[
        Literal["classification", "regression"] | None, typer.Option(help="Whether numbers are classes or a quantity.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The same table and seed give the same model.")] = 0,
    force: Force = False,
    as_json: Json = False,
    reading: Reading,
) -> None:
    """Learn to predict a column, print honest scores and save the model."""
    from noron.storage import is_model

    stem = Path(data).name.split(".")[0] or "model"
    check_output(output or unused_name(stem, ".noron"), data, force=force, replaceable=is_model)
    with progress_bar("Training") as progress:
        model = noron.train(data, target, task=task, ignore=ignore, seed=seed, progress=progress, **reading)
    output = output or unused_name(stem, ".noron")
    model.save(output)
    if as_json:
        print_json({"model": str(output)} | model.to_dict())
    else:
        print(f"{model}\n\nSaved the model as {output}")


@reads_a_table
def predict(
    model: Model,
    data: Data,
    *,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .csv, .tsv or .parquet file. Without it, CSV is printed.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
    reading: Reading,
) -> None:
    """Add predictions to every row of a table."""
    from noron.models.model import NOTES_COLUMN
    from noron.models.summary import counted
    from noron.tables import check_destination, write_table

    if output:
        check_output(output, model, data, force=force)
        check_destination(output)
    loaded = noron.load(model)
    table = loaded.read(data, **reading)
    typed = output.suffix.lower() == ".parquet" if output else as_json
    predictions = loaded.predict(table, as_text=not typed)
    flagged = predictions[NOTES_COLUMN].count()
    if as_json and not output:
        print(predictions.write_json())
    else:
        for notice in write_table(predictions, output or sys.stdout.buffer, like=table):
            tell(notice)
    if output and as_json:
        print_json({"output": str(output), "rows": table.height, "rows_with_notes": flagged})
    elif output:
        tell(f"Wrote predictions for {counted(table.height, 'row')} to {output}")
    if flagged:
        tell(f"Check {counted(flagged, 'row')} with unreadable or unfamiliar cells: see the column {NOTES_COLUMN}.")


@reads_a_table
def evaluate(model: Model, data: Data, *, as_json: Json = False, reading: Reading) -> None:
    """Score a model on a table that has the true answers."""
    evaluation = noron.load(model).evaluate(data, **reading)
    if as_json:
        print_json(evaluation.to_dict())
    else:
        print(evaluation)
