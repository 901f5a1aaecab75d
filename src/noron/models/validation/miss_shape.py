"""The distribution of a quantity's held-out misses, from which follow intervals at any level and the chance of a mark.

A miss is measured in its own row's 90% margin on that side, so -1 and 1 are the ends of that row's 90% interval.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from noron.arrays import Floats

_TAIL = 0.05
_LOWER = np.array([1e-6, 1e-4, 0.001, 0.005, 0.01, 0.025, _TAIL, 0.1, 0.15, 0.25, 0.35])
SHARES = np.concatenate([_LOWER, [0.5], 1 - _LOWER[::-1]])
"""The shares of the misses that lie below each saved quantile."""

_FEWEST_MISSES, _OUTERMOST = 30, 10


def fit_quantiles(misses: Floats) -> tuple[float, ...]:
    """Return the quantiles at the ``SHARES``, or none if the misses are too few to have a shape of their own."""
    if len(misses) < _FEWEST_MISSES or not np.isfinite(misses).all():
        return ()
    rising = np.sort(misses)
    lower, upper = _lower_quantiles(rising), -_lower_quantiles(-rising[::-1])[::-1]
    return tuple(np.maximum.accumulate([*lower, np.clip(np.median(rising), -1, 1), *upper]).round(4).tolist())


def _lower_quantiles(rising: Floats) -> Floats:
    """The outermost few misses give way to an exponential tail, which reaches past them and is nobody's own miss."""
    ranks, outermost = _LOWER * (len(rising) + 1), min(_OUTERMOST, len(rising) // 6)
    excess = rising[outermost] - rising[:outermost].mean()
    tail = rising[outermost] + excess * np.log(ranks / (outermost + 1))
    found = np.where(ranks <= outermost, tail, np.interp(ranks - 1, np.arange(len(rising)), rising))
    return np.where(_LOWER < _TAIL, np.minimum(found, -1), np.where(_LOWER > _TAIL, found.clip(-1, 1), -1.0))


class MissShape:
    """Without saved ``quantiles``, it is a normal curve."""

    def __init__(self, quantiles: Sequence[float]) -> None:
        normal = NormalDist(0, 1 / NormalDist().inv_cdf(1 - _TAIL))
        self._quantiles = np.array(quantiles or [*map(normal.inv_cdf, SHARES)])

    def share_below(self, misses: Floats) -> Floats:
        shares: Floats = 1 / (1 + np.exp(-np.interp(misses, self._quantiles, _logit(SHARES))))
        return np.where(np.isinf(misses), misses > 0, shares)

    def reach(self, level: float) -> tuple[float, float]:
        """Return how many 90% margins an interval reaches below and above. It always holds the prediction itself."""
        at_prediction = float(self.share_below(np.zeros(1))[0])
        start = np.clip((1 - level) / 2, at_prediction - level, at_prediction)
        low, high = np.interp(_logit(np.array([start, start + level])), _logit(SHARES), self._quantiles)
        return max(-low, 0.0), max(high, 0.0)


def _logit(shares: Floats) -> Floats:
    """Between quantiles, the shares are interpolated on this scale, on which an exponential tail is straight."""
    return np.log(shares / (1 - shares))
