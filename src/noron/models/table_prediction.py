"""Predicting a whole table: every row's columns, then any list that was asked for, with its reasons."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from noron.arrays import Floats
from noron.errors import NoronError
from noron.messages import Message
from noron.models.columns import inputs
from noron.models.columns.targets import Prediction, Target
from noron.models.explain.contributions import reason_columns
from noron.models.explain.subject import Subject
from noron.models.list_record import how_to_list
from noron.models.lists import MOST_EXPLAINED_UNASKED, Predictions, Request, with_column
from noron.models.predicting import NOTES_COLUMN, runs, with_predictions
from noron.models.predictor import Predictor
from noron.models.validation.calibration import COVERAGE
from noron.models.validation.drift import Drift
from noron.models.validation.row_notes import row_notes
from noron.options import Progress, number
from noron.tables import Table

_LEVEL = number("lists.a-level", lambda value: 0 < value < 1)


def predict_table(
    model: Predictor,
    subjects: list[Subject],
    table: Table,
    request: Request | None,
    drift: Drift,
    *,
    level: float,
    as_text: bool,
    reasons: bool | None,
    progress: Progress | None,
) -> Predictions:
    """``drift`` is shown every row. ``reasons`` of None explains a list unless it is long, and nothing else."""
    known, keys = model.description, list[Floats]()
    _LEVEL.check(level=level)
    if level != COVERAGE and not any(target.is_continuous for target in known.targets):
        raise NoronError("lists.level-needs-quantity")
    is_list, tallies = bool(request and request.is_list), [*map(_Tally, known.targets)]
    asked = {request.watched.subject: request.watched.label} if request and request.watched.number is not None else {}
    reserved = [f"{target.name}_reasons" for target in known.targets] if is_list and reasons is not False else []

    def predict(batch: Table, progress: Progress | None) -> Iterator[dict[str, pl.Series]]:
        every_cell = inputs.read(known.inputs, batch)
        drift.add(every_cell)
        words = reason_columns(subjects, batch, progress, asked) if reasons and not is_list else {}
        words |= dict.fromkeys(reserved, pl.repeat(None, batch.height, dtype=pl.String, eager=True)) if reserved else {}
        words[NOTES_COLUMN] = row_notes(model.checks, batch)
        for rows in runs(batch, known.targets):
            predictions = model.predict_cells(cells := [vector[rows] for vector in every_cell])
            columns = model.prediction_columns(predictions, cells, as_text=as_text, level=level)
            if request:
                keys.append(request.watched.keys(predictions[request.watched.subject.index], cells))
                columns |= request.columns(keys[-1], None if known.history else batch.row_numbers[rows])
            else:
                for tally, prediction in zip(tallies, predictions, strict=True):
                    tally.add(prediction)
            yield columns | {name: values[rows] for name, values in words.items()}

    rows = with_predictions(table, known.inputs, predict, as_text=as_text, progress=progress)
    if not request:
        return Predictions(rows, table, [remark for tally in tallies for remark in how_to_list(tally.passed_over)])
    found = request.answered(rows, table, np.hstack(keys))
    if reserved and not reasons and found.table.height > MOST_EXPLAINED_UNASKED:
        rows = found.rows.renamed({name: name for name in found.rows.names if name not in reserved})
        return Predictions(rows, found.table, [*found.remarks, Message("lists.unexplained")])
    if reserved and found.table.height:
        for name, values in reason_columns(subjects, found.table, progress, asked).items():
            found = replace(found, rows=with_column(found.rows, name, values))
    return found


class _Tally:
    """How many rows are expected to be of each class, and how many are predicted so."""

    def __init__(self, target: Target) -> None:
        self.labels = target.labels
        self.expected, self.predicted = np.zeros((2, len(self.labels)))

    def add(self, prediction: Prediction) -> None:
        if self.labels:
            self.expected += np.einsum("rc->c", prediction.answers)
            self.predicted += np.bincount(prediction.answers.argmax(axis=1), minlength=len(self.labels))

    @property
    def passed_over(self) -> list[str]:
        """The classes that some row is likely to have, though none is predicted so."""
        return list(compress(self.labels, (self.expected >= 1) & (self.predicted == 0)))
