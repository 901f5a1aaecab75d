"""Scoring and calibrating a fit, on its folds or on other rows that played no part in it."""

import math
from dataclasses import dataclass

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.columns.targets import Target, by_target, decode_all
from noron.models.dataset import Dataset
from noron.models.recipes.base import Fit
from noron.models.trend import Trend
from noron.models.validation.folds import most_scored
from noron.models.validation.metrics import QuantityScore, Scores, further_gain, score_target
from noron.models.validation.noise import Covariates
from noron.models.validation.weighted import of_rows, resampled

_ROWS_FOR_A_TREND = 20_000


@dataclass(frozen=True)
class HeldOut:
    """One target, calibrated, with its true values and answers for the held-out rows, their scores and ``groups``."""

    target: Target
    truth: Floats
    answers: Floats
    scores: Scores
    groups: Integers
    rows: Integers
    """Each answer's place among the rows that were given. From ``cross_validate``, its place in the table."""
    weights: Floats | None
    wander: float = 0.0
    """For rows past the last time in training, the least ``Trend.wander`` whose intervals would have held them."""

    @property
    def residual(self) -> float:
        return self.scores.network.rmse if isinstance(self.scores.network, QuantityScore) else 0.0


def score_out_of_fold(fit: Fit) -> list[HeldOut]:
    """Score the fit on its folds, if it has any. Each fold's probabilities are calibrated on the others."""
    if not fit.folds:
        return []
    rows, targets = np.concatenate(fit.folds), fit.data.targets
    fold_of = np.repeat(np.arange(len(fit.folds)), [len(fold) for fold in fit.folds])
    weights, results = of_rows(fit.data.weights, rows), []
    for index, target in enumerate(targets):
        truth, outputs = fit.data.truth[rows, index], by_target(targets, fit.out_of_fold)[index]
        blended = ((shares[index], part) for shares, part in fit.components if shares[index])
        parts = ((weight, target.decode(by_target(targets, part)[index])) for weight, part in blended)
        answers = target.decode(outputs)
        gain = further_gain(target, truth, answers, parts)
        if not target.is_continuous:  # Calibrating a quantity sets only its intervals.
            for fold in range(len(fit.folds)):
                own = fold_of == fold
                by_others = _calibrated(fit, target, truth[~own], outputs[~own], of_rows(weights, ~own))
                answers[own] = by_others.decode(outputs[own])
        linear = target.decode(by_target(targets, fit.baseline.out_of_fold)[index]) if fit.baseline else None
        scores = score_target(target, truth, answers, linear, groups=fit.data.groups[rows], gain=gain, weights=weights)
        covariates = _covariates(fit.data).only(rows) if target.is_continuous else None
        calibrated_target = _calibrated(fit, target, truth, outputs, weights, covariates, gain)
        results.append(HeldOut(calibrated_target, truth, answers, scores, fit.data.groups[rows], rows, weights))
    return results


def score_holdout(fit: Fit, on_folds: list[HeldOut], later: Dataset) -> list[HeldOut]:
    """Score the fit on other rows, or a sample of them, as it was calibrated ``on_folds``.

    Once they are scored, those rows calibrate the targets anew.
    """
    targets, rows = later.targets, np.arange(len(later.truth))
    if len(rows) > (most := most_scored(targets)):
        later = later.only(rows := np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False)))
    if fit.baseline:
        outputs, trends = _outputs_and_trends(fit, later)
        baselines = decode_all(targets, fit.baseline.ensemble.predict(later.positions))
    else:
        outputs, baselines = [target.prior_outputs(len(later.truth)) for target in targets], []
        trends = [None] * len(targets)
    results = []
    for index, (target, earlier) in enumerate(zip(targets, on_folds, strict=True)):
        truth, answers = later.truth[:, index], earlier.target.decode(outputs[index])
        wander = 0.0
        if (trend := trends[index]) and (place := later.time_place) is not None:
            answers = target.floored(trend.carried(answers, later.read(place)))
            wander = trend.wander_to_cover(later.read(place), truth - answers, earlier.residual)
        guess = target.guess(fit.data.truth[:, index], fit.data.weights)
        linear = baselines[index] if baselines else None
        scores = score_target(target, truth, answers, linear, guess=guess, groups=later.groups, weights=later.weights)
        calibrated_target = _calibrated(fit, target, truth, outputs[index], later.weights, _covariates(later))
        results.append(HeldOut(calibrated_target, truth, answers, scores, later.groups, rows, later.weights, wander))
    return results


def fit_trends(fit: Fit, end: float = math.inf) -> list[Trend | None]:
    """Return how each quantity moves with time, as of the ``end`` or of the end of the time's embedding."""
    data, place = fit.data, fit.data.time_place
    if place is None or not fit.recipe.has_embeddings or not any(each.is_continuous for each in data.targets):
        return [None] * len(data.targets)
    time = data.inputs[place]
    sample = data.only(np.random.default_rng(0).permutation(len(data.truth))[:_ROWS_FOR_A_TREND])
    sample = sample if sample.weights is None else sample.only(resampled(sample.weights))
    times, end = sample.read(place), min(end, float(time.grid[-1]))
    at_the_end = _outputs_at(fit, sample, place, np.full(len(times), end))
    return [
        Trend.of(time.name, times, truth, target.decode(outputs), end) if target.is_continuous else None
        for target, outputs, truth in zip(data.targets, at_the_end, sample.truth.T, strict=True)
    ]


def _outputs_and_trends(fit: Fit, later: Dataset) -> tuple[list[Floats], list[Trend | None]]:
    """Return each target's outputs for other rows, held level past the last time learned, and its trend."""
    place, targets = fit.data.time_place, later.targets
    trends = fit_trends(fit, math.inf if place is None else float(np.nanmax(fit.data.read(place))))
    if place is None or not (ends := [trend.end for trend in trends if trend]):
        return by_target(targets, outputs_for(fit, later)), trends
    return _outputs_at(fit, later, place, np.minimum(later.read(place), ends[0])), trends


def _outputs_at(fit: Fit, rows: Dataset, place: int, times: Floats) -> list[Floats]:
    """Return each target's outputs as if the rows were of other ``times``, though in the same season."""
    positions = rows.positions.copy()
    positions[:, place] = rows.inputs[place].positions(times)
    return by_target(rows.targets, fit.ensemble.predict(positions))


def outputs_for(fit: Fit, rows: Dataset) -> Floats:
    if fit.recipe.has_embeddings:  # Reading a long table's cells again would cost more than answering for them.
        return fit.ensemble.predict(rows.positions)
    return fit.recipe.predict(fit.ensemble, rows.inputs, rows.targets, rows.cells)[0]


def _calibrated(
    fit: Fit,
    target: Target,
    truth: Floats,
    outputs: Floats,
    weights: Floats | None,
    rows: Covariates | None = None,
    gain: float = 0.0,
) -> Target:
    if (target in fit.uncalibrated and not (target.is_continuous or target.uses_order)) or np.isnan(truth).all():
        return target
    if weights is not None:  # Calibrating on the rows as they come would undo their weights.
        drawn = resampled(weights * ~np.isnan(truth))
        truth, outputs, rows = truth[drawn], outputs[drawn], rows and rows.only(drawn)
    return target.calibrated(truth, outputs, rows if fit.recipe.models_noise else None, math.sqrt(1 - gain))


def _covariates(data: Dataset) -> Covariates:
    return Covariates(data.inputs, data.positions, data.groups)
