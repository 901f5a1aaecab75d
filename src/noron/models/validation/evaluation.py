"""Scoring a trained model on a table, without counting the rows that it learned from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np

from noron.arrays import Floats
from noron.errors import ColumnError, harmless
from noron.messages import counted
from noron.models.columns import inputs
from noron.models.columns.targets import Target, read_all
from noron.models.records import Roles, Who
from noron.models.schema import Description
from noron.models.summary import NO_SCORE, bullets, score_lines
from noron.models.validation.metrics import Scores, score_target
from noron.models.validation.row_notes import row_notes
from noron.tables import Table

_FEWEST_FRESH = 0.05  # A smaller share of unmarked rows may be only training rows that were rounded or corrected.


@dataclass(frozen=True)
class Evaluation:
    """Scores for each target. If they are those from training, ``split`` says how it held rows out.

    A part of the training rows has neither targets nor scores.
    ``drift`` says how the table as a whole is unlike training, if it is.
    """

    targets: list[Target]
    scores: list[Scores]
    split: str
    notes: list[str]
    drift: str | None = None

    @property
    def held_out(self) -> bool:
        return bool(self.split)

    @property
    def scores_of(self) -> Literal["new rows", "training table"] | None:
        return None if not self.scores else "training table" if self.held_out else "new rows"

    def to_dict(self) -> dict[str, Any]:
        return {
            "scores": msgspec.to_builtins(self.scores),
            "scores_of": self.scores_of,
            "held_out": self.held_out,
            "notes": self.notes,
            "drift": self.drift,
        }

    def __repr__(self) -> str:
        pairs = zip(self.targets, self.scores, strict=True)
        blocks = [
            [harmless(self.drift)] if self.drift else [],
            *(score_lines(target, scores, self.split) for target, scores in pairs),
            bullets(self.notes),
        ]
        return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def evaluate(known: Description, answer: Callable[[inputs.Cells], list[Floats]], table: Table) -> Evaluation:
    truth = read_all(known.targets, table)
    for target, column in zip(known.targets, truth.T, strict=True):
        if np.isnan(column).all():
            raise ColumnError(f"Column {target.name!r} has no values to score against. To fill it in, use predict.")
    answered = ~np.isnan(truth).all(axis=1)
    cells, truth = [vector[answered] for vector in inputs.read(known.inputs, table)], truth[answered]
    hashes = known.fingerprint.hashes(inputs.positions(known.inputs, cells))
    if known.fingerprint.is_of(hashes, truth):
        return _held_out(known, "This is the table that the model was trained on.")
    marked = known.fingerprint.marked(hashes)
    fresh = ~marked if known.fingerprint.overlaps(hashes) else np.ones_like(marked)
    if fresh.mean() < _FEWEST_FRESH or np.isnan(truth[fresh]).all(axis=0).any():
        extent = "Nearly all of these" if fresh.any() else "These"
        finding = f"{extent} rows have the same inputs as rows that the model was trained on."
        return (
            _held_out(known, finding)
            if known.fingerprint.is_covered_by(hashes) or not known.scores
            else _unscored(known, finding)
        )

    notes = table.notes
    if skipped := int((~answered).sum()):
        notes.append(f"Skipped {counted(skipped, 'row')} with no answer.")
    if not fresh.all():
        notes.append(
            f"Part of this table was used in training, so the {counted(int(marked.sum()), 'row')} "
            "that may belong to that part do not count."
        )
    elif marked.all():
        notes.append(
            "These rows are too few or too much alike to tell whether they were used in training. "
            "If they were, these scores flatter the model."
        )
    answers = answer([vector[fresh] for vector in cells])
    # One person's rows are not independent evidence, so they widen the range as they did in training.
    who = Who(table.find(known.who), is_sure=True) if known.who and known.who in table else None
    groups = Roles(who).groups(table)[answered][fresh] if who else None
    scores = [score_target(*each, groups=groups) for each in zip(known.targets, truth[fresh].T, answers, strict=True)]
    for target, column in zip(known.targets, truth[fresh].T, strict=True):
        if strange := int((~target.is_known(column) & ~np.isnan(column)).sum()):
            notes.append(
                f"{target.name} has a class never seen in training in {counted(strange, 'row')}, scored as wrong."
            )
    if flagged := row_notes(known.checks(), table).count():
        notes.append(odd_cells(flagged))
    return Evaluation(known.targets, scores, split="", notes=notes)


def odd_cells(rows: int) -> str:
    return f"Unreadable or unfamiliar cells are in {counted(rows, 'row')}; predict names them."


def _unscored(known: Description, finding: str) -> Evaluation:
    """To know a part's held-out score, the model would have to keep each row's answer, or what gives it away."""
    why = (
        "They have no score of their own: scoring rows that it has learned would flatter it, and its held-out score "
        "is for the whole training table, not for this part. Give new rows of this kind, or train again without these."
    )
    return Evaluation([], [], split="", notes=[f"{finding} {why}"])


def _held_out(known: Description, finding: str) -> Evaluation:
    if not known.scores:
        return Evaluation([], [], split=known.split, notes=[f"{finding} {NO_SCORE}"])
    why = (
        "Scoring it on rows that it has learned would flatter it, "
        "so these are the held-out scores from training, for the whole training table."
    )
    return Evaluation(known.targets, known.scores, split=known.split, notes=[f"{finding} {why}"])
