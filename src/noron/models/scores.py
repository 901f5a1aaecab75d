"""How good some answers are, beside the baselines."""

import math

import msgspec
import numpy as np

from noron.kernels.layout import Floats
from noron.models.targets import Classes, Target

_Z = 1.96  # For 95% intervals.
_LEAST_PROBABILITY = 1e-7


class ClassScore(msgspec.Struct, frozen=True, tag="classification", tag_field="task"):
    accuracy: float
    accuracy_interval: tuple[float, float]
    log_loss: float


class QuantityScore(msgspec.Struct, frozen=True, tag="regression", tag_field="task"):
    rmse: float
    rmse_interval: tuple[float, float]
    mae: float
    r2: float | None  # None if the true values are all the same.


Score = ClassScore | QuantityScore


class Scores(msgspec.Struct, frozen=True):
    """One target's scores on the same ``rows``. ``trivial`` always answers the commonest class, or the mean."""

    target: str
    rows: int
    network: Score
    linear: Score | None
    trivial: Score


def score_target(target: Target, truth: Floats, answers: Floats, linear: Floats | None = None) -> Scores:
    """Score the rows whose truth is known."""
    known = ~np.isnan(truth)
    measure = _score_classes if isinstance(target, Classes) else _score_quantity
    truth, rows = truth[known], int(known.sum())
    return Scores(
        target.name,
        rows,
        measure(truth, answers[known]),
        None if linear is None else measure(truth, linear[known]),
        measure(truth, target.guess(rows)),
    )


def _score_classes(truth: Floats, probabilities: Floats) -> ClassScore:
    classes, rows = truth.astype(int), len(truth)
    accuracy = float(np.mean(probabilities.argmax(axis=1) == classes))
    of_truth = np.where(classes < 0, 0, probabilities[np.arange(rows), classes])
    # Wilson's interval, which stays sensible for few rows and near 0 or 1.
    middle, weight = accuracy + _Z**2 / (2 * rows), 1 + _Z**2 / rows
    reach = _Z * math.sqrt(accuracy * (1 - accuracy) / rows + _Z**2 / (4 * rows**2))
    interval = max(0.0, (middle - reach) / weight), min(1.0, (middle + reach) / weight)
    return ClassScore(accuracy, interval, float(-np.log(np.maximum(of_truth, _LEAST_PROBABILITY)).mean()))


def _score_quantity(truth: Floats, answers: Floats) -> QuantityScore:
    misses = np.abs(truth - answers)
    scale = float(misses.max()) or 1.0  # Taken out first, or the squares could overflow.
    squares = (misses / scale) ** 2
    mean, variance = float(squares.mean()), float((truth / scale).var())
    rmse = math.sqrt(mean) * scale
    # Squared errors are skewed, so the interval is symmetric in their logarithm.
    stretch = math.exp(_Z * float(squares.std()) / (2 * (mean or 1.0) * math.sqrt(len(truth))))
    r2 = 1 - mean / variance if variance and np.ptp(truth) else None
    return QuantityScore(rmse, (rmse / stretch, rmse * stretch), float((misses / scale).mean()) * scale, r2)
