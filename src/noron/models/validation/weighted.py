"""Arithmetic on the weights of rows. None stands for weights that are all alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from noron.arrays import Floats, Integers

_LIGHTEST = 1e-12  # Of the heaviest. Any lighter, and a network's float32 would lose the row altogether.


def normalised(weights: Floats) -> Floats:
    """Scale weights to a mean of 1, however large they are."""
    shares = np.where(weights > 0, np.maximum(weights / (weights.max() or 1.0), _LIGHTEST), 0)
    return shares / (shares.mean() or 1.0)


def of_rows(weights: Floats | None, rows: NDArray[Any] | slice) -> Floats | None:
    return None if weights is None else weights[rows]


def effective_rows(weights: Floats) -> float:
    """How many rows of equal weight would give as sure a mean (Kish, 1965)."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def resampled(weights: Floats) -> Integers:
    """Repeat each row in proportion to its weight, to as many rows in all, for a fit that takes no weights.

    The draws are evenly spaced (systematic resampling), so each row's count is within one of its due.
    """
    order = np.random.default_rng(0).permutation(len(weights))  # Or the spacing could fall in step with the table.
    totals = np.cumsum(weights[order])
    return np.sort(order[np.searchsorted(totals, (np.arange(len(weights)) + 0.5) / len(weights) * totals[-1])])
