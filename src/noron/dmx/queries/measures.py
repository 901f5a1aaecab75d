"""SQL Server's measures of accuracy, for cases whose true value is known."""

import math
from typing import NamedTuple, cast

import numpy as np

from noron.arrays import Flags, Floats, Integers
from noron.dmx.queries.forecasts import Forecast, smoothed
from noron.models.validation.metrics import QuantityScore, score_target


class Measure(NamedTuple):
    test: str
    name: str
    value: float | None


def measure(forecast: Forecast, truth: Floats, state: int | None, threshold: float) -> list[Measure]:
    """``truth`` is as the target reads it. A class that training never saw counts as Missing."""
    if forecast.target.is_continuous:
        return _estimation(forecast, truth)
    states = np.where(truth < 0, forecast.missing, truth).astype(np.int64)[:, None]
    predicted = forecast.likeliest(or_missing=forecast.target.is_existence)
    is_sure = forecast.probability(predicted) > threshold
    counts = _counts(states.ravel(), np.where(is_sure, predicted.ravel(), -1), state)
    return [
        *(Measure("Classification", name, float(cases.sum())) for name, cases in counts.items()),
        *_likelihood(forecast, states),
    ]


def _counts(truth: Integers, predicted: Integers, state: int | None) -> dict[str, Flags]:
    if state is None:
        return {"Pass": predicted == truth, "Fail": predicted != truth}
    has, said = truth == state, predicted == state
    return {
        "True Positive": said & has,
        "False Positive": said & ~has,
        "True Negative": ~said & ~has,
        "False Negative": ~said & has,
    }


def _likelihood(forecast: Forecast, truth: Integers) -> list[Measure]:
    chances, shares = forecast.probability(truth), forecast.attribute.shares
    shares = np.where(shares > 0, shares, smoothed(shares, forecast.cases))  # Or the lift would be infinite.
    return [
        Measure("Likelihood", "Log Score", float(np.log(chances).mean())),
        Measure("Likelihood", "Lift", float(np.log(chances / shares[truth.ravel()]).mean())),
        Measure("Likelihood", "Root Mean Square Error", math.sqrt(((1 - chances) ** 2).mean())),
    ]


def _estimation(forecast: Forecast, truth: Floats) -> list[Measure]:
    """The log score is the mean log density of the truth, under a normal curve of each predicted spread."""
    score = cast(QuantityScore, score_target(forecast.target, truth, cast(Floats, forecast.estimates)).network)
    log_score = None
    if (spreads := cast(Floats, forecast.spreads)).all():
        misses = (truth - cast(Floats, forecast.estimates)) / spreads
        log_score = float(np.nanmean(-np.log(spreads * math.sqrt(math.tau)) - misses**2 / 2))
    return [
        Measure("Estimation", "Root Mean Square Error", score.rmse),
        Measure("Estimation", "Mean Absolute Error", score.mae),
        Measure("Estimation", "Log Score", log_score),
    ]
