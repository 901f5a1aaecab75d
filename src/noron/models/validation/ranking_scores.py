"""How well probabilities rank the rows of each class above the rest: the AUC and the average precision."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from noron.arrays import Flags, Floats


class RankingScore(NamedTuple):
    """``auc`` is the chance that a row of the class is ranked above another, with ties as half."""

    rows: int
    auc: float
    average_precision: float


def by_class(truth: Floats, probabilities: Floats, weights: Floats | None) -> Iterator[tuple[int, RankingScore]]:
    """Yield the place and the scores of each class that some rows have, and some have not."""
    for index, chances in enumerate(probabilities.T):
        if (is_own := truth == index).any() and not is_own.all():
            (inside, own), (outside, others) = _rising(chances, weights, is_own), _rising(chances, weights, ~is_own)
            below, up_to = (others[np.searchsorted(outside, inside, side)] for side in ("left", "right"))
            hits, shares = own[-1] - own[np.searchsorted(inside, inside)], np.diff(own) / own[-1]
            precisions = np.divide(hits, hits + (others[-1] - below), out=np.zeros(len(hits)), where=hits > 0)
            auc = np.average(below + up_to, weights=None if weights is None else shares) / (2 * others[-1])
            yield index, RankingScore(len(inside), float(auc), float(precisions @ shares))


def overall(truth: Floats, probabilities: Floats, weights: Floats | None) -> tuple[float | None, float | None]:
    """Return the classes' mean AUC and average precision. Of two, the latter is the rarer's, which is the harder."""
    if not (found := [score for _, score in by_class(truth, probabilities, weights)]):
        return None, None
    sizes, areas, precisions = np.array(found).T
    rarer = precisions[::-1][sizes[::-1].argmin()]
    return float(areas.mean()), float(rarer if probabilities.shape[1] == 2 else precisions.mean())


def _rising(chances: Floats, weights: Floats | None, rows: Flags) -> tuple[Floats, Floats]:
    """Return some rows' chances in rising order, and the weight that lies below each place among them."""
    own = chances[rows]
    if weights is None:
        return np.sort(own), np.arange(len(own) + 1.0)
    return np.sort(own), np.append(0.0, weights[rows][own.argsort()].cumsum())
