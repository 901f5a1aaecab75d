"""From a table to a model."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import polars as pl

from noron.errors import NoronError
from noron.models import inputs
from noron.models.committee import Committee, train_committee
from noron.models.description import Description, Seat
from noron.models.fingerprint import Fingerprint, hash_rows
from noron.models.folds import make_folds
from noron.models.model import TableModel
from noron.models.plain import NetworkOptions, check_options, train_plain
from noron.models.scores import score_target
from noron.models.summary import counted
from noron.models.targets import Quantity, Task, choose_target, decode_all, read_all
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
    predicted, ignored = dict.fromkeys(map(table.find, wanted)), dict.fromkeys(map(table.find, column_names(ignore)))
    if both := [name for name in predicted if name in ignored]:
        raise NoronError(f"Column {both[0]!r} cannot be both the target and ignored.")
    targets = [choose_target(table, name, task) for name in predicted]
    truth = read_all(targets, table)
    for column, known in zip(targets, (~np.isnan(truth)).sum(axis=0).tolist(), strict=True):
        if known < FEWEST_ROWS:
            raise NoronError(
                f"Only {known} rows have a value for {column.name!r}. Training needs at least {FEWEST_ROWS}."
            )

    answered = ~np.isnan(truth).all(axis=1)
    candidates = [name for name in table.names if name not in predicted and name not in ignored]
    marked = pl.Series(np.asarray(answered))
    columns, left_out = inputs.choose_inputs(table, candidates, marked)
    used = inputs.with_cycles(columns, table, marked)
    cells = inputs.read(used, table)
    if not answered.all():
        cells, truth = [vector[answered] for vector in cells], truth[answered]
    positions = inputs.positions(used, cells)
    _, first, same = np.unique(hash_rows(positions), return_index=True, return_inverse=True)
    folds, report = make_folds(positions, truth, first[same], int(seed)), progress or (lambda share: None)
    encoded = np.hstack([column.encode(values) for column, values in zip(targets, truth.T, strict=True)])
    contest = partial(train_committee, used, tuple(column.head for column in targets), positions, encoded, folds)
    plain = (
        train_plain(used, targets, cells, encoded, folds, by_hand, seed=int(seed), progress=report) if by_hand else None
    )
    if plain:
        baseline = contest(seed=int(seed), progress=lambda share: report(1.0), hidden_kinds=())
        trial = replace(
            baseline, committee=Committee([plain.network], [1.0]), outputs=plain.outputs, method=plain.method
        )
    else:
        trial = contest(seed=int(seed), progress=report)

    held_out = list(zip(targets, truth[trial.rows].T, decode_all(targets, trial.outputs), strict=True))
    linear = decode_all(targets, trial.linear_outputs)
    skipped = int((~answered).sum())
    description = Description(
        rows=len(truth),
        seed=int(seed),
        targets=[
            column.with_margins(values - answers) if isinstance(column, Quantity) else column
            for column, values, answers in held_out
        ],
        inputs=used,
        left_out=left_out | dict.fromkeys(ignored, "you asked to ignore it"),
        notes=[
            *table.notes,
            *[f"Skipped {counted(skipped, 'row')} with no {' or '.join(predicted)}."] * bool(skipped),
            *unreadable_notes(table, [*predicted, *(source.name for source in columns)]),
        ],
        scores=[score_target(*each, baseline) for each, baseline in zip(held_out, linear, strict=True)],
        fingerprint=Fingerprint.of(used, positions, truth, distinct=len(first)),
        method=trial.method,
        output_map=plain.output_map if plain else None,
        seats=[
            Seat(network.architecture, say)
            for network, say in zip(trial.committee.networks, trial.committee.says, strict=True)
        ],
    )
    return TableModel(description, trial.committee)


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
