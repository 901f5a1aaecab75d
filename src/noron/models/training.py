"""From a table to a model."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, Unpack

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from noron.errors import ColumnError, NoronError, counted
from noron.models import inputs
from noron.models.aggregates import aggregate
from noron.models.cautions import cautions
from noron.models.description import Description, Seat
from noron.models.explaining.population import Population
from noron.models.fingerprint import Fingerprint
from noron.models.fitting import Examples, fit
from noron.models.folds import find_kin, group_numbers, latest_rows
from noron.models.model import TableModel
from noron.models.plain import NetworkOptions, check_options
from noron.models.targets import Quantity, Target, Task, choose_target, read_all
from noron.tables import ReadOptions, Source, Table, read_table

FEWEST_ROWS = 10


class TrainOptions(ReadOptions, NetworkOptions, total=False):
    pass


def train(
    source: Source,
    target: str | Iterable[str],
    *,
    task: Task | None = None,
    ignore: str | Iterable[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
    **options: Unpack[TrainOptions],
) -> TableModel:
    """Learn to predict the ``target`` column from the others, and score the result on rows held out for that.

    Parameters
    ----------
    source
        A file's path, or a Polars or pandas frame.
    task
        Numbers of more than two values are a quantity, and anything else is classes, unless this says otherwise.
    ignore
        Columns not to learn from. Ids, names and constant columns are left out without being asked.
    group
        A column such as the student's id. Rows that share its value are held out together.
    time
        A column of dates or terms. The score is then for the latest rows, from a model of the earlier ones.
    seed
        The same table and seed give the same model.
    progress
        Is called often, from any thread, with the share of the work done. It may raise to stop the training.
    options
        Those of ``read_table``; and ``hidden``, ``activation``, ``output_activation``, ``loss``, ``solver``, ``rate``,
        ``momentum``, ``batch``, ``epochs`` and ``goal``, any of which asks for one plain network.
    """
    check_seed(seed)
    if not (wanted := column_names(target)):
        raise NoronError("Name the column to predict as the target.")
    reading: dict[str, Any] = dict(options)
    by_hand = {name: value for name in NetworkOptions.__annotations__ if (value := reading.pop(name, None)) is not None}
    check_options(by_hand)
    table = read_table(source, expected=wanted, **reading)
    predicted, left_out = _roles(table, wanted, column_names(ignore), group, time)
    targets = [_target(table, name, task, floored=not by_hand) for name in predicted]
    truth = read_all(targets, table)
    answered = pl.Series(np.asarray(~np.isnan(truth).all(axis=1)))
    candidates = [name for name in table.names if name not in predicted and name not in left_out]
    columns, useless = inputs.choose_inputs(table, candidates, answered)
    used = inputs.with_cycles(columns, table, answered)
    cells = inputs.read(used, table)
    if skipped := int((~answered).sum()):
        cells, truth = [vector[answered.to_numpy()] for vector in cells], truth[answered.to_numpy()]
    positions = inputs.positions(used, cells)
    kin, distinct = find_kin(positions, truth)
    split = "each predicted by networks that had not seen it"
    if group is not None:
        kin = group_numbers(table.column(group), answered)
        split = f"each predicted by networks that had seen no row with its {table.find(group)}"

    examples, report = Examples(used, targets, cells, positions, truth, kin), progress or (lambda share: None)
    if time is None:
        final = fit(examples, by_hand, int(seed), report)
        held_out = final.held_out()
    else:
        later, start = latest_rows(table, time, answered, FEWEST_ROWS)
        split = f"those from {table.find(time)} {start} on, predicted by networks that had seen only earlier ones"
        past, future = _parted(examples, later.to_numpy(), table.find(time))
        held_out = fit(past, by_hand, int(seed), lambda share: report(0.45 * share)).tried_on(future)
        final = fit(examples, by_hand, int(seed), lambda share: report(0.45 + 0.55 * share))

    committee = final.trial.committee
    description = Description(
        rows=len(truth),
        seed=int(seed),
        targets=[each.target for each in held_out],
        inputs=used,
        left_out=useless | left_out,
        notes=[
            *table.notes,
            *[f"Skipped {counted(skipped, 'row')} with no {' or '.join(predicted)}."] * bool(skipped),
            *unreadable_notes(table, [*predicted, *(source.name for source in columns)]),
        ],
        scores=[each.scores for each in held_out],
        aggregates=[aggregate(each.target, each.truth, each.answers) for each in held_out],
        fingerprint=Fingerprint.of(used, positions, truth, distinct=distinct),
        population=Population.of(used, positions, truth),
        split=split,
        cautions=list(
            dict.fromkeys(
                caution
                for column, values in zip(targets, truth.T, strict=True)
                for caution in cautions(column, values, used, positions, kin)
            )
        ),
        method=final.trial.method,
        curves=final.trial.curves,
        output_map=final.output_map,
        seats=[
            Seat(network.architecture, say, tuple(range(len(used))), tuple(range(len(targets))))
            for network, say in zip(committee.networks, committee.says, strict=True)
        ],
    )
    return TableModel(description, committee)


def _roles(
    table: Table, wanted: list[str], ignored: list[str], group: str | None, time: str | None
) -> tuple[list[str], dict[str, str]]:
    """Return the targets' names, and a reason for each column that the caller keeps from the networks."""
    predicted = list(dict.fromkeys(map(table.find, wanted)))
    roles = {"ignored": ignored, "the group": column_names(group), "the time": column_names(time)}
    for role, names in roles.items():
        if both := [name for name in map(table.find, names) if name in predicted]:
            raise NoronError(f"Column {both[0]!r} cannot be both the target and {role}.")
    # A date goes on telling the weekday and the season. A new group or term would only be a value never seen.
    splitting = [*roles["the group"], *(name for name in roles["the time"] if table.column(name).kind != "date")]
    left_out = dict.fromkeys(map(table.find, splitting), "it decides which rows are held out")
    return predicted, left_out | dict.fromkeys(map(table.find, ignored), "you asked to ignore it")


def _target(table: Table, name: str, task: Task | None, *, floored: bool) -> Target:
    target = choose_target(table, name, task)
    values = target.read(table)
    if (known := int((~np.isnan(values)).sum())) < FEWEST_ROWS:
        raise NoronError(f"Only {known} rows have a value for {name!r}. Training needs at least {FEWEST_ROWS}.")
    if floored and isinstance(target, Quantity) and np.nanmin(values) >= 0:  # Prices and counts stay so.
        return msgspec.structs.replace(target, floor=0.0)
    return target


def _parted(examples: Examples, later: NDArray[np.bool_], time: str) -> tuple[Examples, Examples]:
    parts = examples.only(~later), examples.only(later)
    for part, when in zip(parts, ("earlier", "latest"), strict=True):
        for target, values in zip(part.targets, part.truth.T, strict=True):
            if np.isnan(values).all():
                raise ColumnError(f"The {when} rows by {time!r} have no value for {target.name!r}.")
    if len(np.unique(parts[0].kin)) < 3:
        raise ColumnError(f"The earlier rows by {time!r} are of fewer than 3 groups, which is too few to learn from.")
    return parts


def check_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise NoronError(f"The seed must be a whole number from 0 up, not {seed!r}.")


def column_names(given: str | Iterable[str] | None) -> list[str]:
    """A pandas frame may have numbers for names."""
    if given is None:
        return []
    return [str(name) for name in (given if isinstance(given, Iterable) and not isinstance(given, str) else [given])]


def unreadable_notes(table: Table, names: list[str]) -> list[str]:
    sentences = []
    for column in map(table.column, names):
        if column.kind != "identifier" and (count := column.unreadable.count()):
            row = column.unreadable.is_not_null().arg_true()[0]
            sentences.append(
                f"In {column.name}, {counted(count, 'cell')} held no {column.kind} and counted as blank, "
                f"such as {column.unreadable[row]!r} in row {table.row_numbers[row]}."
            )
    return sentences
