"""Commands for table models."""

import re
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

import noron
from noron.cli.options import (
    ROWS_OUTPUTS,
    Data,
    Force,
    Group,
    Ignore,
    Into,
    Json,
    Model,
    ModelOutput,
    NetworkSettings,
    On,
    Order,
    ReadingFlags,
    Store,
    Task,
    Time,
    Weights,
    given_order,
    output_option,
    reads_records,
    related_files,
    sets_a_network,
    shown_model,
)
from noron.cli.outputs import Stages, check_rows_output, model_stem, output_name, standard_output
from noron.cli.saving import ModelFile
from noron.cli.terminal import print_json, progress_bar, tell
from noron.errors import NoronError
from noron.messages import Message, counted


@reads_records
@sets_a_network
def train(
    data: Data,
    *,
    target: Annotated[list[str], typer.Option(help="The column to predict. Repeatable.", metavar="COL")],
    output: ModelOutput = None,
    ignore: Ignore = None,
    task: Task = None,
    group: Group = None,
    time: Time = None,
    on: On = None,
    ahead: Annotated[
        int | None, typer.Option(help="Predict each group's next N periods from its history.", metavar="N")
    ] = None,
    known: Annotated[
        list[str] | None, typer.Option(help="A column that is known for the periods ahead. Repeatable.", metavar="COL")
    ] = None,
    order: Order = None,
    weights: Weights = None,
    class_weight: Annotated[
        list[str] | None,
        typer.Option(help="balanced, or how much a class counts, such as Fail=3. Repeatable.", metavar="CLASS=N"),
    ] = None,
    recipe: Annotated[
        Literal["noron", "microsoft"],
        typer.Option("--recipe", help="Our committee (noron), or SQL Server's network (microsoft).", metavar="NAME"),
    ] = "noron",
    parameter: Annotated[
        list[str] | None,
        typer.Option(help="Set one of Microsoft's, such as HIDDEN_NODE_RATIO=2. Repeatable.", metavar="NAME=VALUE"),
    ] = None,
    compact: Annotated[
        bool, typer.Option("--compact", help="Make the smallest network that is nearly as good, to paste elsewhere.")
    ] = False,
    seed: Annotated[int, typer.Option(help="The same table and seed give the same model.", metavar="N")] = 0,
    held_out: Annotated[
        str | None, typer.Option(help="Write each row here, with its held-out prediction.", metavar="FILE")
    ] = None,
    force: Force = False,
    as_json: Json = False,
    network: NetworkSettings,
    reading: ReadingFlags,
) -> None:
    """Learn to predict a column of DATA, and save the model."""
    from noron.networks.precompiling import compiling_ahead

    file = ModelFile(output, model_stem(data, reading.get("table")), force)
    file.check(*data, *related_files(reading))
    if held_out and Path(held_out).resolve() == file.path.resolve():
        raise NoronError("lists.held-out-is-model")
    with (
        nullcontext() if network or recipe != "noron" else compiling_ahead(),
        progress_bar(Message("cli.doing.training")) as progress,
    ):
        from noron.models.wording import in_current_language  # Not sooner: the kernel compiles while this loads.

        model = noron.train(
            data,
            target,
            task=task,
            ignore=ignore,
            group=group,
            time=time,
            on=on,
            ahead=ahead,
            known=known,
            order=given_order(order),
            weights=weights,
            class_weight=_class_weight(class_weight) if class_weight else None,
            recipe=recipe,
            parameters=dict(map(_name_and_value, parameter or [])),
            compact=compact,
            seed=seed,
            held_out=held_out,
            force=force,
            progress=progress,
            **network,
            **reading,
        )
    file.save(model, in_current_language(model), as_json=as_json)
    if held_out:
        tell(Message("lists.wrote-held-out", path=held_out))


def _class_weight(pairs: list[str]) -> Literal["balanced"] | dict[str, float]:
    if [pair.lower() for pair in pairs] == ["balanced"]:
        return "balanced"
    factors: dict[str, float] = {}
    for pair in pairs:
        if not (match := re.fullmatch(r"([^=]*[^=\s]|[<>]=[^=]+)\s*=\s*(-?\d+(?:[.,]\d+)?)\s*", pair)):
            raise NoronError("weights.bad-pair", pair=pair)
        if match[1] in factors:
            raise NoronError("weights.class-twice", label=match[1])
        factors[match[1]] = float(match[2].replace(",", "."))
    return factors


def _name_and_value(pair: str) -> tuple[str, str]:
    name, equals, value = pair.partition("=")
    if not equals:
        raise NoronError("cli.bad-parameter", pair=pair)
    return name.strip(), value


@reads_records
def predict(
    model: Model,
    data: Data,
    *,
    output: Annotated[str | None, output_option(f"{ROWS_OUTPUTS}. Without it, CSV is printed.", "OUT")] = None,
    outcome: Annotated[
        str | None,
        typer.Option(
            help='The class to rank by and explain; or lowest, highest, or a mark such as ">=8".', metavar="CLASS"
        ),
    ] = None,
    top: Annotated[int | None, typer.Option(help="List only the N likeliest rows.", metavar="N")] = None,
    threshold: Annotated[
        float | None, typer.Option(help="List only the rows with at least this chance, such as 0.3.", metavar="P")
    ] = None,
    target: Annotated[str | None, typer.Option(help="Which of several targets to rank by.", metavar="COL")] = None,
    level: Annotated[float, typer.Option(help="The share of true values that intervals hold.", metavar="P")] = 0.9,
    reasons: Annotated[
        bool | None,
        typer.Option("--reasons/--no-reasons", help="Add each row's three strongest reasons. A list has them unasked."),
    ] = None,
    into: Into = None,
    store: Store = None,
    force: Force = False,
    as_json: Json = False,
    reading: ReadingFlags,
) -> None:
    """Predict DATA with a saved MODEL, or list the likeliest rows."""
    from noron.models.predicting import NOTES_COLUMN
    from noron.tables import keeps_types, write_json_rows, write_table

    check_rows_output(output, into, model, *data, *related_files(reading), force=force)
    loaded = shown_model(model, store)
    typed, alerts = keeps_types(output) if output else as_json, list[str]()
    with Stages() as stages, loaded.open(data, progress=stages.of(Message("cli.doing.reading")), **reading) as table:
        progress = stages.of(Message("cli.doing.explaining" if reasons else "cli.doing.predicting"))
        found = loaded.predictions(
            table,
            as_text=not typed,
            reasons=reasons,
            outcome=outcome,
            top=top,
            threshold=threshold,
            target=target,
            level=level,
            progress=progress,
            alert=alerts.append,
        )
        predictions = found.rows
        flagged = sum(notes.count() for notes in predictions.column(NOTES_COLUMN))
        stages.close()
        for alert in alerts:
            tell(alert)
        if not (output or sys.stdout.isatty()):
            predictions = predictions.watched(stages.of(Message("cli.doing.writing")))
        if output:
            notices = write_table(
                predictions,
                output,
                into=into,
                force=force,
                like=found.table,
                progress=stages.of(Message("cli.doing.writing")),
            )
        elif as_json:
            notices = []
            write_json_rows(predictions, sys.stdout.buffer)
        else:
            notices = write_table(predictions, standard_output(), like=found.table)
    for remark in *table.notes, *notices:
        tell(remark)
    if output and as_json:
        print_json({"output": output_name(output, into), "rows": predictions.height, "rows_with_notes": flagged})
    elif output:
        tell(Message("cli.wrote-predictions", rows=counted(predictions.height, "row"), path=output_name(output, into)))
    if flagged:
        tell(Message("cli.flagged-rows", rows=counted(flagged, "row"), column=NOTES_COLUMN))
    for remark in found.remarks:
        tell(remark)


@reads_records
def evaluate(
    model: Model,
    data: Data,
    *,
    by: Annotated[str | None, typer.Option(help="Also score each value of this column.", metavar="COL")] = None,
    store: Store = None,
    as_json: Json = False,
    reading: ReadingFlags,
) -> None:
    """Score a saved MODEL on DATA that has the true answers."""
    evaluation = shown_model(model, store).evaluate(data, by=by, **reading)
    if as_json:
        print_json(evaluation.to_dict())
    else:
        print(evaluation)
