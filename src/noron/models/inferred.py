"""Inferring from a table's cells which rows and columns to learn from, and as what."""

from dataclasses import replace

import numpy as np

from noron.arrays import Integers
from noron.errors import ColumnError, NoronError
from noron.messages import Message, counted, sentences
from noron.models.columns import inputs
from noron.models.columns.inputs import FEWEST_ROWS
from noron.models.columns.kinds import choose_inputs, choose_target
from noron.models.columns.targets import Target, Task
from noron.models.dataset import TrainingSpec, rows_to_learn
from noron.models.recipes.base import Recipe
from noron.models.records import Roles
from noron.models.validation.weighted import effective_rows, normalised
from noron.models.weighting import ClassWeight, Weighting
from noron.tables import Table

_MAY_BE_TEXT = "kinds.text", "kinds.every-value", "kinds.most-values", "columns.unshared"
_UNEVEN = 0.5  # The share of the rows, below which their effective number is worth telling.


def infer_spec(
    table: Table, wanted: list[str], recipe: Recipe, *, task: Task | None, ignore: list[str], roles: Roles, seed: int
) -> TrainingSpec:
    """Describe the ``wanted`` targets, and choose the rows and columns to learn them from."""
    predicted = list(dict.fromkeys(map(table.find, wanted)))
    left_out = _kept_from_networks(table, predicted, ignore, roles)
    people = roles.people(table)
    shown = roles.people(table, or_perhaps=True)
    targets = [_target(table, name, task, people, recipe).with_small_groups(table, shown) for name in predicted]
    rows, notes = rows_to_learn(table, targets, keep_blank=recipe.models_missing)
    candidates = [name for name in table.names if name not in predicted and name not in left_out]
    columns, useless, unreadable = choose_inputs(table, candidates, rows, people[rows.to_numpy()], recipe.most_states)
    notes += [note for name in predicted for note in inputs.unreadable_note(table.column(name), table)] + unreadable
    notes += [note for target in targets for note in target.notes(table)]
    wordy = [name for name, reason in useless.items() if reason.code in _MAY_BE_TEXT and _has_phrases(table, name)]
    notes += [Message("text.suggestion", column=name) for name in wordy]
    if roles.when:
        columns = [each.as_time(table, rows) if each.name == roles.when.name else each for each in columns]
    return TrainingSpec(table, rows, people[rows.to_numpy()], columns, targets, roles, seed, notes, useless | left_out)


def with_weights(
    spec: TrainingSpec, column: str | None, class_weight: ClassWeight | None, notes: list[Message]
) -> TrainingSpec:
    """Give the rows their weights, and the targets their weighted means and shares."""
    if column is None and class_weight is None:
        return spec
    table, rows = spec.table, spec.rows.to_numpy()
    weighting = Weighting.of(table, spec.targets, column and table.find(column), class_weight)
    weights = normalised(weighting.read(table, spec.targets)[rows])
    # With fewer, a score would mean nothing, and the model would be that of a few people.
    if (worth := effective_rows(weights)) < min(FEWEST_ROWS, len(weights) / 4):
        heaviest = table.row_numbers.filter(spec.rows)[int(weights.argmax())]
        raise ColumnError("weights.too-uneven", worth=round(worth), row=heaviest)
    targets = [target.weighted(target.read(table)[rows], weights) for target in spec.targets]
    notes = [*spec.notes, *notes, *weighting.scoring_notes(table, targets[0])]
    if worth < _UNEVEN * len(weights):
        notes.append(Message("weights.uneven", rows=counted(len(weights), "row"), worth=round(worth)))
    left_out = spec.left_out | ({weighting.column: Message("weights.left-out")} if weighting.column else {})
    return replace(spec, targets=targets, notes=notes, left_out=left_out, weighting=weighting, weights=weights)


def _has_phrases(table: Table, name: str) -> bool:
    """Say whether most of a column's cells have several words, or are in a script that puts no spaces between them."""
    cells = table.column(name).values.drop_nulls().head(100)
    return bool(cells.str.contains(r"\pL\S* \S+ \S|[\p{Han}\p{Thai}]{6}").sum() > len(cells) / 2)


def _kept_from_networks(table: Table, predicted: list[str], ignored: list[str], roles: Roles) -> dict[str, Message]:
    """Return a reason for each column that says who or when, or that the caller ignores."""
    if both := [name for name in map(table.find, ignored) if name in predicted]:
        raise NoronError("models.target-ignored", name=both[0])
    return roles.left_out(table, predicted) | dict.fromkeys(map(table.find, ignored), Message("columns.ignored"))


def _target(table: Table, name: str, task: Task | None, people: Integers, recipe: Recipe) -> Target:
    target = choose_target(
        table,
        name,
        task,
        people,
        floored=recipe.floors_quantities,
        dates=recipe.predicts_dates,
        most_states=recipe.most_states,
    )
    if (known := int((~np.isnan(target.read(table))).sum())) >= FEWEST_ROWS:
        return target
    if recipe.fits_tiny_tables and table.height < FEWEST_ROWS:
        return target.without_calibration()
    advice = Message("models.fit-by-hand") if table.height < FEWEST_ROWS else ""
    raise NoronError(sentences(Message("models.too-few-rows", known=known, name=name, least=FEWEST_ROWS), advice))
