"""Making probabilities and intervals mean what they say, from answers for held-out rows."""

import math
from typing import Any

import numpy as np

from noron.arrays import Floats, Integers
from noron.models.validation.miss_shape import fit_quantiles

COVERAGE = 0.9
_ROWS_PER_LEVEL, _MOST_LEVELS = 200, 12
_MOST_CHANCES, _ENOUGH_ROWS = 300_000, 3000  # Rows times classes, or else rows, are plenty for fitting one number.
_DOUBT = 8.0  # A sharpness of 2 or 1/2 must gain this many times (ln 2)^2 in log-likelihood.


def fit_sharpness(classes: Integers, probabilities: Floats) -> float:
    """Temperature scaling (Guo et al., 2017), by Newton's method, with a pull towards changing nothing."""
    every = 1 + min(probabilities.size // _MOST_CHANCES, len(classes) // _ENOUGH_ROWS)
    logs = np.log(np.maximum(probabilities[::every], 1e-7), dtype=float)
    of_truth, sharpness = logs[np.arange(len(logs)), classes[::every]].sum(), 1.0
    for _ in range(4):
        chances = np.exp(sharpness * logs)
        chances /= chances.sum(axis=1, keepdims=True)
        means = np.einsum("rc,rc->r", chances, logs)
        slope = means.sum() - of_truth + 2 * _DOUBT * math.log(sharpness) / sharpness
        bend = np.einsum("rc,rc,rc", chances, logs, logs) - (means**2).sum() + 2 * _DOUBT / sharpness**2
        sharpness = float(np.clip(sharpness - slope / bend, 0.4, 3.0))
    return sharpness


def fit_margins(misses: Floats, answers: Floats, spread: float, narrowing: float) -> dict[str, Any]:
    """Take the misses' outer quantiles at several levels of the prediction, since large values often miss by more.

    They are then stretched alike until they cover, with an allowance for how few the rows are (split conformal).
    The result has the fields of a ``Quantity`` that set its interval.
    """
    tail = (1 - COVERAGE) / 2
    parts = np.array_split(np.argsort(answers), min(max(len(misses) // _ROWS_PER_LEVEL, 1), _MOST_LEVELS))
    levels, first = np.unique([answers[part[len(part) // 2]] for part in parts], return_index=True)
    least = 0.02 * np.abs(misses).mean() or 1e-9 * spread
    below, above = np.array([np.quantile(misses[parts[index]], [tail, 1 - tail]) for index in first]).T
    below, above = np.maximum(-below, least), np.maximum(above, least)
    needed = np.sort(
        np.maximum(-misses / np.interp(answers, levels, below), misses / np.interp(answers, levels, above))
    )
    stretch = narrowing * needed[min(math.ceil((len(needed) + 1) * COVERAGE), len(needed)) - 1]
    margins = {"levels": levels, "below": stretch * below, "above": stretch * above}
    widths = np.interp(answers, levels, margins["below"] + margins["above"])
    deviation = math.sqrt(np.mean((misses / widths) ** 2)) if widths.all() else 0.0
    sides = np.where(misses < 0, np.interp(answers, levels, below), np.interp(answers, levels, above))
    quantiles = fit_quantiles(misses / sides * (narrowing / stretch)) if stretch > 0 else ()
    shape = {"deviation": deviation, "miss_quantiles": quantiles}
    return {name: tuple(values.tolist()) for name, values in margins.items()} | shape
