"""What a model keeps of its held-out answers, so that it can be charted without the table.

Every figure here is about a group of people, never a single one, and their number does not grow with the table.
"""

import msgspec
import numpy as np

from noron.arrays import Flags, Floats, Integers
from noron.models.privacy import SMALLEST_GROUP, merged, quantiles

MOST_RANKED = 20
_MOST_BINS, _ROWS_FOR_A_BIN = 20, 20
USUAL_LENGTH = 30  # Of a list of the likeliest rows. A ranking has a step there if it can.
_DEPTHS = np.append(np.geomspace(1e-4, 0.02, 9)[:-1], np.linspace(0.02, 1, 50))  # Finer at the top, for rare classes.


class Ranking(msgspec.Struct, frozen=True):
    """Rows in falling order of a probability, with running totals that end at all the rows.

    At each step, ``rows`` had a probability of at least the cut-off. The thing foretold came true for ``hits`` of them,
    and their probabilities add up to ``expected``. Lift, profit and calibration all follow from this.
    """

    cutoffs: list[float]
    rows: list[int]
    hits: list[int]
    expected: list[float]


class ClassAggregates(msgspec.Struct, frozen=True, tag="classes"):
    """``overall`` ranks by the probability of the predicted class; ``by_class`` has the commonest classes' labels."""

    overall: Ranking
    by_class: dict[str, Ranking]


class Bin(msgspec.Struct, frozen=True):
    """Rows with like predictions: their means, and the range that held the middle 80% of their true values."""

    rows: int
    predicted: float
    actual: float
    low: float
    high: float


class QuantityAggregates(msgspec.Struct, frozen=True, tag="quantity"):
    bins: list[Bin]


Aggregates = ClassAggregates | QuantityAggregates


def rank_classes(
    labels: list[str], shares: list[float], truth: Floats, answers: Floats, people: Integers
) -> ClassAggregates:
    known = np.flatnonzero(~np.isnan(truth))
    truth, people = truth[known], people[known]
    commonest = np.sort(np.argsort(np.negative(shares), kind="stable")[:MOST_RANKED])
    predicted = answers.argmax(axis=1)[known]
    return ClassAggregates(
        _rank(answers[known, predicted], predicted == truth, people),
        {labels[index]: _rank(answers[known, index], truth == index, people) for index in commonest},
    )


def spaced(totals: Integers, gap: int) -> list[int]:
    """Return the places of rising ``totals`` that lie at least ``gap`` apart, and as far from 0. The last is kept."""
    places, reached, values = [], 0, totals.tolist()
    for place, total in enumerate(values):
        if total - reached >= gap and values[-1] - total >= gap:
            places.append(place)
            reached = total
    return [*places, len(values) - 1]


def _rank(probabilities: Floats, came_true: Flags, people: Integers) -> Ranking:
    """Rows of equal probability stay together, so their order in the table cannot flatter the result."""
    ordered, of_hits = np.sort(probabilities), np.sort(probabilities[came_true])
    depths = np.ceil(_DEPTHS * len(ordered)).astype(int)
    is_apart = np.abs(depths - USUAL_LENGTH) >= SMALLEST_GROUP
    depths = np.append(depths[is_apart], [min(USUAL_LENGTH, len(ordered)), len(ordered)])
    cutoffs = np.unique(ordered[-depths])[::-1]
    cutoffs = cutoffs[merged(np.searchsorted(-cutoffs, -probabilities), people, len(cutoffs))]
    rows = len(ordered) - np.searchsorted(ordered, cutoffs)
    hits = len(of_hits) - np.searchsorted(of_hits, cutoffs)
    expected = np.cumsum(ordered[::-1], dtype=float)[rows - 1]
    return Ranking(cutoffs.astype(float).round(4).tolist(), rows.tolist(), hits.tolist(), expected.round(3).tolist())


def bin_values(truth: Floats, answers: Floats, people: Integers) -> list[Bin]:
    count = int(np.clip(len(truth) // _ROWS_FOR_A_BIN, 1 + (len(truth) >= 2 * SMALLEST_GROUP), _MOST_BINS))
    order, parts = np.argsort(answers), np.arange(len(truth)) * count // len(truth)
    starts = np.searchsorted(parts, merged(parts, people[order], count)[:-1], side="right")
    return [
        Bin(len(rows), _mean(answers[rows]), _mean(truth[rows]), *quantiles(truth[rows], people[rows], [0.1, 0.9]))
        for rows in np.split(order, starts)
    ]


def _mean(values: Floats) -> float:
    return float((values / len(values)).sum())  # Divided first, or the sum could overflow.
