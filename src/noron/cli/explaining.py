"""The command that says why a model answers as it does."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from noron.cli.options import Json, Model, OptionalData, ReadingFlags, Store, reads_records, shown_model
from noron.cli.terminal import print_json, progress_bar, tell
from noron.errors import NoronError, harmless
from noron.messages import Message, say
from noron.options import stage

if TYPE_CHECKING:
    from noron.models import TableModel
    from noron.tables import Table

Explanation = tuple[dict[str, Any], str]
"""As JSON, and as text."""


@reads_records
def explain(
    model: Model,
    data: OptionalData = None,
    *,
    effect: Annotated[str | None, typer.Option(help="Show what this column's values do.", metavar="COL")] = None,
    outcome: Annotated[
        str | None, typer.Option(help="The class to explain, or a number in the range to explain.", metavar="A")
    ] = None,
    against: Annotated[str | None, typer.Option(help="The outcome to compare it with.", metavar="B")] = None,
    given: Annotated[
        list[str] | None, typer.Option(help="Hold a column fixed in that comparison. Repeatable.", metavar="COL=VALUE")
    ] = None,
    target: Annotated[str | None, typer.Option(help="Which of several targets. Default all.", metavar="COL")] = None,
    top: Annotated[int, typer.Option(help="How many of the strongest to print.", metavar="N", min=1)] = 12,
    store: Store = None,
    as_json: Json = False,
    reading: ReadingFlags,
) -> None:
    """Say what matters to a saved MODEL. Given DATA, say why each of its rows gets its prediction."""
    if effect is not None and (data is not None or outcome is not None):
        raise NoronError("cli.effect-alone")
    if (against is not None or given) and (data is not None or effect is not None):
        raise NoronError("cli.against-alone")
    if reading and data is None:
        raise NoronError("cli.reading-needs-data")
    loaded = shown_model(model, store)
    table = None if data is None else loaded.read(data, **reading)
    if table is not None and (drift := loaded.drift(table)):
        tell(drift)
    is_chosen = target is not None or outcome is not None or against is not None
    names = [loaded.target(target).name] if is_chosen else [each.name for each in loaded.description.targets]
    for name in names:
        if table is not None:
            result, text = _rows(loaded, name, table, outcome, top)
        elif effect is not None:
            result, text = _effect(loaded, name, effect)
        else:
            fixed = dict(_column_and_value(pair, loaded.description.columns) for pair in given or [])
            result, text = _overview(loaded, name, (outcome, against), fixed, top)
        if as_json:
            print_json({"target": name} | result)
        else:
            print(text, end="\n" if name == names[-1] else "\n\n")


def _overview(
    model: "TableModel", target: str, asked: tuple[str | None, str | None], given: dict[str, str], top: int
) -> Explanation:
    from noron.cli import explanation_text

    if not model.outcomes(target=target)[1:]:
        text = say("cli.one-value", target=harmless(target))
        return {"importance": [], "favors": []}, text
    a, b = model.outcome_pair(*asked, target=target)
    with progress_bar(Message("cli.doing.explaining")) as progress:
        favors = model.favors(*asked, given, target=target, progress=stage(progress, 0, 2))
        importance = model.importance(target=target, progress=stage(progress, 1, 2))
    result = {"importance": importance.to_dicts(), "a": a, "b": b, "given": given, "favors": favors.to_dicts()}
    return result, explanation_text.overview(target, importance, favors, (a, b), given, top)


def _effect(model: "TableModel", target: str, column: str) -> Explanation:
    from noron.cli import explanation_text
    from noron.tables.spelling import name_key

    frame = model.effect(column, target=target)
    column = next(name for name in model.description.columns if name_key(name) == name_key(column))
    return {"column": column, "effect": frame.to_dicts()}, explanation_text.effect(model.target(target), column, frame)


def _rows(model: "TableModel", target: str, table: "Table", outcome: str | None, top: int) -> Explanation:
    from noron.cli import explanation_text

    with progress_bar(Message("cli.doing.explaining")) as progress:
        found = model.contributions(table, outcome, target=target, progress=progress)
    for remark in table.notes:
        tell(remark)
    records = found.to_dicts()
    return {"rows": records}, explanation_text.rows(found, records, top)


def _column_and_value(pair: str, columns: list[str]) -> tuple[str, str]:
    """Either side may hold an equals sign of its own, as in ``Age=>=18``."""
    if "=" not in pair:
        raise NoronError("cli.bad-given", pair=pair)
    known = [name for name in columns if pair.startswith(f"{name}=")]
    column = max(known, key=len, default=pair.partition("=")[0])
    return column, pair[len(column) + 1 :]
