"""Using the order of classes to correct a network's probabilities.

A softmax learns each class alone, so from few rows its probabilities zigzag along the order. Here they are remade as a
conditional logit (McFadden, 1974) of a few cues that are smooth along it. The cues' coefficients are fitted to held-out
rows, and pulled towards changing nothing, which is where they stay if the order tells nothing.
"""

import numpy as np

from noron.arrays import Floats, Integers

UNCHANGED = (1.0, 0.0, 0.0, 0.0, 0.0, 0.0)
"""The coefficients that give back the network's own probabilities."""
FLOOR = 1e-7
ROUNDING = 0.05  # Of the tip of the absolute distance.

_PENALTY, _STEPS, _LEAST_GAIN = 2.0, 30, 1e-4
_MOST_CHANCES, _ENOUGH_ROWS = 100_000, 2000


def standardised(ranks: Floats, shares: Floats) -> Floats:
    """Return the classes' ranks in standard deviations from the mean rank."""
    apart = ranks - shares @ ranks
    return apart / np.sqrt(shares @ apart**2)


def cues(chances: Floats, heights: Floats, shares: Floats) -> list[Floats]:
    """Return each cue for every row and class. ``heights`` are ``standardised``. ``export.answers`` has a twin."""
    logs, usual = np.log(np.maximum(chances, FLOOR), dtype=float), np.log(shares)
    slope = ((logs - usual) @ (shares * heights))[:, None]  # Of the line that best fits the logs along the order.
    expected = (chances @ heights)[:, None]
    squares = (heights - expected) ** 2
    usual = np.broadcast_to(usual, logs.shape)
    return [logs, usual, slope * heights, expected * heights, -squares / 2, -np.sqrt(squares + ROUNDING)]


def smoothed(every_cue: list[Floats], coefficients: tuple[float, ...] | Floats) -> Floats:
    logits = np.tensordot(coefficients, every_cue, 1)
    amounts: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    return amounts / amounts.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def fit_coefficients(classes: Integers, chances: Floats, heights: Floats, shares: Floats) -> tuple[float, ...]:
    """Minimise the penalised log loss by Newton's method, halving any step that overshoots."""
    if len(classes) > (most := max(_ENOUGH_ROWS, _MOST_CHANCES // len(heights))):
        some = np.random.default_rng(0).choice(len(classes), most, replace=False)
        classes, chances = classes[some], chances[some]
    every_cue, rows = cues(chances, heights, shares), np.arange(len(classes))
    stacked, coefficients = np.stack(every_cue, axis=-1), np.array(UNCHANGED)

    def loss(trial: Floats) -> float:
        of_truth = np.maximum(smoothed(every_cue, trial)[rows, classes], 1e-300)
        return float(_PENALTY / 2 * ((trial - UNCHANGED) ** 2).sum() - np.log(of_truth).sum())

    for _ in range(_STEPS):
        weighted = smoothed(every_cue, coefficients)[..., None] * stacked
        means, reached = weighted.sum(axis=1), loss(coefficients)
        gradient = (means - stacked[rows, classes]).sum(axis=0) + _PENALTY * (coefficients - UNCHANGED)
        hessian = np.tensordot(weighted, stacked, ([0, 1], [0, 1])) - means.T @ means
        step = np.linalg.solve(hessian + _PENALTY * np.eye(len(UNCHANGED)), gradient)
        if step @ gradient < _LEAST_GAIN:
            break
        while loss(coefficients - step) > reached:
            step /= 2
        coefficients -= step
    return tuple(coefficients.tolist())
