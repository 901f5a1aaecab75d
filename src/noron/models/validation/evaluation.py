"""Scoring a trained model on a table, without counting the rows that it learned from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from noron.arrays import Floats
from noron.errors import ColumnError, harmless
from noron.messages import Message, counted, plain, sentences
from noron.models.columns import inputs
from noron.models.columns.targets import Target, read_all
from noron.models.records import Roles, Who
from noron.models.schema import Description
from noron.models.summary import bullets, score_lines
from noron.models.validation.metrics import Scores, score_target
from noron.models.validation.row_notes import row_notes
from noron.models.validation.weighted import of_rows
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
    notes: list[Message]
    drift: Message | None = None

    @property
    def held_out(self) -> bool:
        return bool(self.split)

    @property
    def scores_of(self) -> Literal["new rows", "training table"] | None:
        return None if not self.scores else "training table" if self.held_out else "new rows"

    def to_dict(self) -> dict[str, Any]:
        return plain({name: getattr(self, name) for name in ("scores", "scores_of", "held_out", "notes", "drift")})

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
            raise ColumnError("evaluation.no-answers", target=target.name)
    answered = np.asarray(~np.isnan(truth).all(axis=1))
    skipped, weights = int((~answered).sum()), known.weighting.read(table, known.targets) if known.weighting else None
    if weights is not None:
        answered &= weights > 0
    cells, truth = [vector[answered] for vector in inputs.read(known.inputs, table)], truth[answered]
    hashes = known.fingerprint.hashes(inputs.positions(known.inputs, cells))
    if known.fingerprint.is_of(hashes, truth):
        return _held_out(known, Message("evaluation.training-table"))
    marked = known.fingerprint.marked(hashes)
    fresh = ~marked if known.fingerprint.overlaps(hashes) else np.ones_like(marked)
    if fresh.mean() < _FEWEST_FRESH or np.isnan(truth[fresh]).all(axis=0).any():
        finding = Message("evaluation.nearly-all-known" if fresh.any() else "evaluation.all-known")
        return (
            _held_out(known, finding)
            if known.fingerprint.is_covered_by(hashes) or not known.scores
            else _unscored(known, finding)
        )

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
    return Evaluation(known.targets, scores, split="", notes=notes)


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
