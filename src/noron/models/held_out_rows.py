"""Each training row's prediction by networks that never saw it, beside its own cells. A model keeps none of them."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace

import numpy as np
import polars as pl

from noron.arrays import Flags, Floats
from noron.errors import NoronError
from noron.files import PathLike
from noron.models.columns import inputs
from noron.models.columns.targets import Target, by_target
from noron.models.dataset import TrainingSpec
from noron.models.predicting import SCORED_COLUMN, runs, with_predictions
from noron.models.predictor import Predictor
from noron.models.recipes.base import Fit
from noron.models.records.history import STEP
from noron.models.validation.cross_validation import CrossValidation, fit_on_folds
from noron.models.validation.scoring import outputs_for, score_out_of_fold
from noron.models.validation.split import dealt
from noron.options import Progress, stage
from noron.tables import Rows, Table, keeps_types, write_table

_FURTHER_FOLDS = 3


def write_held_out(
    model: Predictor,
    spec: TrainingSpec,
    result: CrossValidation,
    path: PathLike,
    *,
    force: bool,
    progress: Progress | None,
) -> None:
    if not result.held_out:
        raise NoronError("lists.too-few-to-hold-out")
    rows = _held_out_rows(model, spec, result, as_text=not keeps_types(path), progress=progress)
    write_table(rows, path, force=force, like=spec.table)
    if progress:
        progress(1.0)


def _held_out_rows(
    model: Predictor, spec: TrainingSpec, result: CrossValidation, *, as_text: bool, progress: Progress | None
) -> Rows:
    """Rows that the score was measured on have the very answers that it was measured by.

    A row with no answer played no part in training, so it has the model's own prediction.
    """
    known, table, learned = model.description, spec.table, spec.rows.to_numpy()
    if STEP in table:  # A history cannot be made again from these rows, so `evaluate` needs the derived columns.
        table = copy(table)
        table.hidden = ()
    in_table, scored = np.flatnonzero(learned), np.zeros(table.height, bool)
    answers: dict[str, Floats] = {}
    for index, fit in enumerate(result.fits.values()):
        calibrated = {target.name: target for target in known.targets}
        targets = [calibrated[target.name] for target in fit.data.targets]
        if targets[0].leans_on:  # The classical forecast never saw what followed it, so it stands for earlier rows.
            cells = [vector[learned] for vector in inputs.read(known.inputs, table)]
            found = [targets[0].placed(np.zeros(len(in_table)), known.inputs, cells)]
        else:
            found = _cross_predicted(fit, targets, spec.seed, stage(progress, index, len(result.fits)))
        answers |= {target.name: each for target, each in zip(targets, found, strict=True)}
    for name, held_out in result.held_out.items():
        answers[name][np.searchsorted(in_table, held_out.rows)] = held_out.answers
        scored[held_out.rows] = True
    top = 0

    def predict(batch: Table, progress: Progress | None) -> Iterator[dict[str, pl.Series]]:
        nonlocal top
        every_cell = inputs.read(known.inputs, batch)
        for rows in runs(batch, known.targets):
            predictions = model.predict_cells(cells := [vector[rows] for vector in every_cell])
            own = slice(top, top := top + len(cells[0]))
            places = slice(*np.searchsorted(in_table, [own.start, own.stop]))
            for index, target in enumerate(known.targets):
                mixed = predictions[index].answers.copy()
                mixed[learned[own]] = answers[target.name][places]
                predictions[index] = replace(predictions[index], answers=mixed)
            yield model.prediction_columns(predictions, cells, as_text=as_text) | {
                SCORED_COLUMN: pl.Series(scored[own])
            }

    return with_predictions(table, known.inputs, predict, as_text=as_text, progress=None)


def _cross_predicted(fit: Fit, targets: list[Target], seed: int, progress: Progress | None) -> list[Floats]:
    """Answer for all of a fit's rows. Those outside its folds, which may hold only a sample, take further fits."""
    data = fit.data
    answers = [target.decode(target.prior_outputs(len(data.truth))) for target in targets]
    left: Flags = np.full(len(data.truth), bool(data.inputs))
    for own, on_folds in zip(answers, score_out_of_fold(fit), strict=False):
        own[on_folds.rows], left[on_folds.rows] = on_folds.answers, False
    fold_of = np.full(len(left), -1)
    fold_of[left] = dealt(data.groups[left], _FURTHER_FOLDS)
    for fold in range(fold_of.max() + 1):
        rows, report = fold_of == fold, stage(progress, fold, _FURTHER_FOLDS)
        other = fit_on_folds(fit.recipe, data.only(~rows), seed, report, None, scored=False)
        parts = by_target(targets, outputs_for(other, data.only(rows)))
        for own, target, outputs in zip(answers, targets, parts, strict=True):
            own[rows] = target.decode(outputs)
    return answers
