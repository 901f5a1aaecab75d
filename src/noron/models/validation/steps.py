"""A history's scores for each step ahead, beside the two forecasts that need no model."""

import msgspec
import numpy as np

from noron.arrays import Floats
from noron.messages import Message
from noron.models.columns.targets import Target
from noron.models.records.history import STEP, History
from noron.models.validation.scoring import HeldOut
from noron.models.validation.weighted import of_rows
from noron.tables import Table


class StepScore(msgspec.Struct, frozen=True):
    """The RMSE, or for classes the accuracy, of the network, of "the same as last time" and of the seasonal naive."""

    target: str
    step: int
    rows: int
    network: float
    last: float
    seasonal: float | None


def score_steps(history: History, table: Table, held_out: HeldOut) -> list[StepScore]:
    """Where a season before is unknown, the seasonal naive falls back on the last value."""
    target, known = held_out.target, ~np.isnan(held_out.truth)
    rows, truth, answers = held_out.rows[known], held_out.truth[known], held_out.answers[known]
    steps = table.column(STEP).values.to_numpy()[rows]
    ours = answers if target.is_continuous else answers.argmax(axis=1)
    last = _as_truth(target, table, history.last_of(target.name))[rows]
    last = np.where(np.isnan(last), ours, last)
    seasonal = _as_truth(target, table, name)[rows] if (name := history.seasonal.get(target.name)) else None
    if seasonal is not None:
        seasonal = None if np.isnan(seasonal).all() else np.where(np.isnan(seasonal), last, seasonal)

    def score(guesses: Floats, step: float) -> float:
        misses = (guesses - truth)[steps == step]
        weights = of_rows(of_rows(held_out.weights, known), steps == step)
        mean = np.average(misses**2 if target.is_continuous else misses == 0, weights=weights)
        return float(np.sqrt(mean) if target.is_continuous else mean)

    return [
        StepScore(
            target.name,
            int(step),
            int(count),
            score(ours, step),
            score(last, step),
            None if seasonal is None else score(seasonal, step),
        )
        for step, count in zip(*np.unique(steps, return_counts=True), strict=True)
    ]


def step_cautions(target: Target, steps: list[StepScore]) -> list[Message]:
    """Say so if, over all the steps, a forecast that needs no model did as well."""
    sign = 1 if target.is_continuous else -1
    ours = sum(sign * each.network * each.rows for each in steps)
    for rival in "last", "seasonal":
        theirs = [getattr(each, rival) for each in steps]
        if steps and None not in theirs and sign * np.dot(theirs, [each.rows for each in steps]) <= ours:
            return [Message(f"history.no-better.{rival}", target=target.name)]
    return []


def _as_truth(target: Target, table: Table, name: str) -> Floats:
    return target.read(table.renamed({target.name: name}))
