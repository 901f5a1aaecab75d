"""Linear maps that bring inputs and targets into the range where neurons learn well."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Floats
from noron.errors import NoronError
from noron.kernels.layout import Transfer
from noron.networks.architecture import TRANSFERS

_UNIT, _SIGNED, _POSITIVE = (0.0, 1.0), (-1.0, 1.0), (0.0, math.inf)
_REACH = {
    **dict.fromkeys([Transfer.LOGSIG, Transfer.SATLIN, Transfer.GAUSSIAN, Transfer.SOFTMAX], _UNIT),
    **dict.fromkeys([Transfer.TANSIG, Transfer.BIPOLAR, Transfer.SATLINS], _SIGNED),
    **dict.fromkeys([Transfer.POSLIN, Transfer.SILU, Transfer.EXP], _POSITIVE),
}


def reach(transfer: str) -> tuple[float, float]:
    """The least and the most that a transfer function can answer."""
    return _REACH.get(TRANSFERS[transfer], (-math.inf, math.inf))


def easy_reach(transfer: str) -> tuple[float, float]:
    """A range for its targets that keeps clear of where it flattens."""
    return {_UNIT: (0.1, 0.9), _SIGNED: (-0.9, 0.9), _POSITIVE: (0.1, 1.0)}.get(reach(transfer), _SIGNED)


def as_probabilities(outputs: Floats, *, exclusive: bool) -> Floats:
    """Turn outputs that were trained towards 0 and 1 into probabilities, which add up to 1 if ``exclusive``."""
    if not exclusive:
        return np.clip(outputs, 0, 1)
    # A trace of the differences is kept, so that the largest output stays the likeliest class.
    chances: Floats = np.maximum(outputs, 0) + 1e-6 * np.exp(outputs - outputs.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    return chances


@dataclass(frozen=True)
class Scaling:
    """``(x - centre) * factor + middle``, column by column; or ``@ factor`` where that is a matrix."""

    centre: Floats
    factor: Floats
    middle: float = 0.0

    @classmethod
    def standard(cls, values: Floats) -> "Scaling":
        """To mean 0 and standard deviation 1. A constant column becomes 0."""
        spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, dtype=np.float64), 0)
        return cls(values.mean(axis=0, dtype=np.float64), _inverse(spread))

    @classmethod
    def to_range(cls, values: Floats, low: float = -1.0, high: float = 1.0) -> "Scaling":
        least, most = values.min(axis=0).astype(np.float64), values.max(axis=0).astype(np.float64)
        return cls((least + most) / 2, (high - low) * _inverse(most - least), (low + high) / 2)

    @classmethod
    def whitening(cls, values: Floats) -> "Scaling":
        """To uncorrelated principal components of variance 1. Those in which the data does not vary become 0."""
        standard = cls.standard(values)
        scaled = standard.apply(values.astype(np.float64))
        variances, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
        spreads = np.sqrt(np.where(variances > 1e-10 * variances.max(), variances, 0))
        return cls(standard.centre, standard.factor[:, None] * axes * _inverse(spreads))

    @property
    def units(self) -> Floats:
        """What a difference of 1 after scaling was before it."""
        return _inverse(self.factor)

    def apply(self, values: ArrayLike) -> Floats:
        values = self._checked(values)
        centred = values - self.centre
        scaled: Floats = (centred @ self.factor if self.factor.ndim == 2 else centred * self.factor) + self.middle
        return scaled.astype(np.result_type(values.dtype, np.float32), copy=False)

    def undo(self, scaled: ArrayLike) -> Floats:
        scaled = self._checked(scaled)
        centred = scaled - self.middle
        spread = centred @ np.linalg.pinv(self.factor) if self.factor.ndim == 2 else centred * self.units
        values: Floats = spread + self.centre
        return values.astype(np.result_type(scaled.dtype, np.float32), copy=False)

    def _checked(self, values: ArrayLike) -> Floats:
        array = np.asarray(values)
        if len(self.centre) > 1 and array.shape[-1:] != self.centre.shape:
            raise NoronError("networks.scaling-shape", count=len(self.centre), shape=array.shape)
        return array.astype(np.float64) if array.dtype == object else array


def _inverse(values: Floats) -> Floats:
    return np.divide(1, values, out=np.zeros(values.shape), where=values != 0)
