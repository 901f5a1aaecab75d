"""Measuring a run's error, and saying why the run ended."""

import math
from collections.abc import Sequence

import numpy as np

from noron.arrays import Floats
from noron.kernels.layout import Samples
from noron.lessons.steps import Outcome
from noron.messages import figure
from noron.networks.monitor import Stops
from noron.networks.network import Network

_RUNAWAY = 1e6  # A weight this large means divergence. Stopping here keeps every number that is shown finite.


def error_of(network: Network, samples: Samples) -> float:
    """The root-mean-square error, from the engine's mean of half the squares."""
    return math.sqrt(2 * network.answer(samples)[1] / network.outputs)


def ran_away(weights: Floats) -> bool:
    return not np.abs(weights).max() <= _RUNAWAY


def stopping(errors: Sequence[float], stops: Stops, *, diverged_in: int | None) -> Outcome:
    """Say why a run ended, given its error after each epoch."""
    if diverged_in:
        return Outcome("ending.diverged", {"epoch": diverged_in})
    reached = errors[-1] <= (stops.goal or 0)
    key = "ending.goal" if reached else "ending.limit" if len(errors) == stops.epochs else "ending.minimum"
    return Outcome(key, {"epoch": len(errors), "goal": figure(stops.goal, "g"), "error": figure(errors[-1], ".3g")})
