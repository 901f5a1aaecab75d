"""Setting a forecast's 90% band at each step, from how far such forecasts missed."""

import math

import msgspec
import numpy as np

from noron.arrays import Floats, Integers
from noron.models.columns.anchored import Anchored
from noron.models.columns.inputs import Input
from noron.models.validation.calibration import COVERAGE, fit_margins
from noron.models.validation.noise import NoiseFactor

_FOR_HALF_CURVE, _FOR_SKEW = 30, 200  # Independent forecasts.
_ALLOWANCE = 0.7


def with_bands(target: Anchored, misses: Floats, steps: Integers, periods: int, step: Input | None) -> Anchored:
    """Let the margins follow a smooth curve through each step's own. The ``misses`` are for so many ``periods``.

    A short history holds few forecasts that do not overlap, and fewer the further they reach, so it has seldom shown
    how wrong they can be. Its bands are widened for that, and its lean to one side is taken for luck.
    """
    counts, random = np.bincount(steps), np.random.default_rng(0)
    tried = np.flatnonzero(counts)
    evidence = periods / math.sqrt(tried[-1])
    reaches = np.log([np.quantile(np.abs(misses[steps == each]), COVERAGE) + 1e-3 for each in tried])
    curve = np.polynomial.Polynomial.fit(np.log(tried), reaches, min(2, len(tried) - 1), [0, 1], w=counts[tried] ** 0.5)
    curve = (curve - curve(np.log(tried)).mean()) * (evidence / (evidence + _FOR_HALF_CURVE))
    evened = misses / np.exp(curve(np.log(steps)))
    evened = random.permutation(evened if evidence >= _FOR_SKEW else np.append(evened, -evened))
    if not step:  # There is only one.
        return msgspec.structs.replace(target, **fit_margins(evened, 0 * evened, 1.0, 1 + _ALLOWANCE / periods))
    knots = np.clip([*step.table_knots, step.typical_cell], 1, tried[-1])
    logs = curve(np.log(knots)) + np.log1p(_ALLOWANCE * knots / periods)
    noise = NoiseFactor(step.name, None, logs.round(3).tolist())
    return msgspec.structs.replace(target, noise=(noise,), **fit_margins(evened, 0 * evened, 1.0, 1.0))
