"""Scoring a trained model on a table, without counting the rows that it learned from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, Literal

import numpy as np
import polars as pl

from noron.arrays import Flags, Floats
from noron.errors import ColumnError, harmless
from noron.messages import Message, counted, plain, sentences
from noron.models.columns import inputs
from noron.models.columns.targets import Target, read_all
from noron.models.predicting import SCORED_COLUMN
from noron.models.records import NONE, Roles, Who, find_roles
from noron.models.schema import Description
from noron.models.summary import bullets, score_lines, wrapped
from noron.models.validation.ageing import compared
from noron.models.validation.metrics import Scores, score_target
from noron.models.validation.row_notes import row_notes
from noron.models.validation.subgroups import Breakdown, break_down
from noron.models.validation.weighted import of_rows
from noron.tables import ColumnStyle, Table

_FEWEST_FRESH = 0.05  # A smaller share of unmarked rows may be only training rows that were rounded or corrected.


@dataclass(frozen=True)
class Evaluation:
    """Scores for each target. If they are those from training, ``split`` says how it held rows out.

    A part of the training rows has neither targets nor scores.
    ``drift`` says how the table as a whole is unlike training, if it is. ``in_training`` has the held-out scores to
    set beside new ones, and ``by`` the scores for each value of a column.
    """

    targets: list[Target]
    scores: list[Scores]
    split: str
    notes: list[Message]
    drift: Message | None = None
    in_training: Sequence[Scores] = ()
    by: Breakdown | None = None

    @property
    def held_out(self) -> bool:
        return bool(self.split)

    @property
    def scores_of(self) -> Literal["new rows", "training table"] | None:
        return None if not self.scores else "training table" if self.held_out else "new rows"

    @property
    def ageing(self) -> list[Message]:
        """For each target with a new score: its score in training, and whether it has fallen since."""
        return [*map(compared, self.scores, self.in_training)]

    def to_dict(self) -> dict[str, Any]:
        names = "scores", "scores_of", "held_out", "notes", "drift", "in_training", "ageing", "by"
        return plain({name: getattr(self, name) for name in names})

    def __repr__(self) -> str:
        blocks = [[harmless(self.drift.worded())] if self.drift else []]
        for place, (target, scores) in enumerate(zip(self.targets, self.scores, strict=True)):
            blocks += [score_lines(target, scores, self.split), [*map(wrapped, self.ageing[place : place + 1])]]
            blocks.append(self.by.lines(target) if self.by else [])
        blocks += [bullets([*self.by.differences, *self.by.notes] if self.by else []), bullets(self.notes)]
        return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def evaluate(
    known: Description, answer: Callable[[inputs.Cells], list[Floats]], table: Table, by: str | None = None
) -> Evaluation:
    by = None if by is None else table.find(str(by))
    truth = read_all(known.targets, table)
    for target, column in zip(known.targets, truth.T, strict=True):
        if np.isnan(column).all():
            raise ColumnError("evaluation.no-answers", target=target.name)
    answered = np.asarray(~np.isnan(truth).all(axis=1))
    skipped, weights = int((~answered).sum()), known.weighting.read(table, known.targets) if known.weighting else None
    if weights is not None:
        answered &= weights > 0
    cells, truth = [vector[answered] for vector in inputs.read(known.inputs, table)], truth[answered]
    hashes = known.fingerprint.hashes(inputs.positions(known.inputs, cells))
    if known.fingerprint.is_of(hashes, truth):
        return _with_held_out_rows(_held_out(known, Message("evaluation.training-table")), known, table, by)
    marked = known.fingerprint.marked(hashes)
    fresh = ~marked if known.fingerprint.overlaps(hashes) else np.ones_like(marked)
    if fresh.mean() < _FEWEST_FRESH or np.isnan(truth[fresh]).all(axis=0).any():
        finding = Message("evaluation.nearly-all-known" if fresh.any() else "evaluation.all-known")
        is_whole = known.fingerprint.is_covered_by(hashes) or not known.scores
        return _with_held_out_rows((_held_out if is_whole else _unscored)(known, finding), known, table, by)

    notes = table.notes
    if weighting := known.weighting:
        notes += weighting.scoring_notes(table, known.targets[0])
    if skipped:
        notes.append(Message("evaluation.skipped", rows=counted(skipped, "row")))
    if not fresh.all():
        notes.append(Message("evaluation.partly-trained", rows=counted(int(marked.sum()), "row")))
    elif marked.all():
        notes.append(Message("evaluation.cannot-tell"))
    answers = answer([vector[fresh] for vector in cells])
    # One person's rows are not independent evidence, so they widen the range as they did in training.
    who = Who(table.find(known.who), is_sure=True) if known.who and known.who in table else None
    groups = Roles(who).groups(table)[answered][fresh] if who else None
    weights = of_rows(of_rows(weights, answered), fresh)
    scores = [
        score_target(*each, groups=groups, weights=weights)
        for each in zip(known.targets, truth[fresh].T, answers, strict=True)
    ]
    for target, column in zip(known.targets, truth[fresh].T, strict=True):
        if strange := int((~target.is_known(column) & ~np.isnan(column)).sum()):
            notes.append(Message("evaluation.unseen-class", target=target.name, rows=counted(strange, "row")))
    if flagged := row_notes(known.checks(), table).count():
        notes.append(odd_cells(flagged))
    counted_rows = np.zeros(table.height, bool)
    counted_rows[answered] = fresh
    groups_by = _breakdown(known, table, by, counted_rows, answers) if by else None
    return Evaluation(known.targets, scores, split="", notes=notes, in_training=known.scores, by=groups_by)


def _breakdown(known: Description, table: Table, by: str, rows: Flags, answers: list[Floats]) -> Breakdown:
    """A column that is learned from may be a category and not a person, so people are not counted by it."""
    if known.who and known.who in table and known.who not in known.columns:
        roles = Roles(Who(table.find(known.who), is_sure=True))
    else:
        roles = find_roles(table, [table.find(target.name) for target in known.targets], time=NONE)
    column, truth = table.column(by).filter(pl.Series(rows)), read_all(known.targets, table)[rows]
    return break_down(column, known.targets, truth, answers, roles.people(table)[rows], _weights(known, table, rows))


def _weights(known: Description, table: Table, rows: Flags) -> Floats | None:
    return known.weighting.read(table, known.targets)[rows] if known.weighting else None


def _with_held_out_rows(evaluation: Evaluation, known: Description, table: Table, by: str | None) -> Evaluation:
    """Training rows can be scored by group only where they come with their held-out predictions."""
    if by is None:
        return evaluation
    names = [[f"{target.name}_{ending}" for ending in target.endings] for target in known.targets]
    if not all(name in table for name in [SCORED_COLUMN, *chain(*names)]):
        return replace(evaluation, notes=[*evaluation.notes, Message("subgroups.needs-held-out", column=by)])
    number = ColumnStyle("number")
    answers = [np.column_stack([table.column(name, number).values.to_numpy() for name in own]) for own in names]
    marks = table.column(SCORED_COLUMN, ColumnStyle("category")).cells.cast(pl.String).str.to_lowercase()
    rows = marks.is_in(["true", "1"]).fill_null(False).to_numpy() & ~np.isnan(np.hstack(answers)).any(axis=1)
    truth = read_all(known.targets, table)[rows]
    if np.isnan(truth).all(axis=0).any():
        return replace(evaluation, notes=[*evaluation.notes, Message("subgroups.none-scored", column=SCORED_COLUMN)])
    answers = [
        each[rows] if target.labels else each[rows, 0] for target, each in zip(known.targets, answers, strict=True)
    ]
    note = Message("subgroups.from-held-out", rows=counted(len(truth), "row"))
    notes = [*evaluation.notes, note] if evaluation.scores else [note]
    scores = evaluation.scores or [
        *map(partial(score_target, weights=_weights(known, table, rows)), known.targets, truth.T, answers)
    ]
    return Evaluation(known.targets, scores, known.split, notes, by=_breakdown(known, table, by, rows, answers))


def odd_cells(rows: int) -> Message:
    return Message("evaluation.odd-cells", rows=counted(rows, "row"))


def _unscored(known: Description, finding: str) -> Evaluation:
    """To know a part's held-out score, the model would have to keep each row's answer, or what gives it away."""
    why = Message("evaluation.part-unscored")
    return Evaluation([], [], split="", notes=[sentences(finding, why)])


def _held_out(known: Description, finding: str) -> Evaluation:
    if not known.scores:
        return Evaluation([], [], split=known.split, notes=[sentences(finding, Message("caution.no-score"))])
    why = Message("evaluation.held-out")
    return Evaluation(known.targets, known.scores, split=known.split, notes=[sentences(finding, why)])
