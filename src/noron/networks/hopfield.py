"""Hopfield's network: one layer of units, joined by symmetric weights, that settles into the patterns it has stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.kernels.classical.hopfield import flip_units
from noron.networks.samples import read_only

MOST_UNITS = 16_384  # Their weights take 2 GiB.
_ROUNDING = 1e-10  # Relative sizes below this are what rounding leaves of zero.


def hebb(patterns: Floats) -> Floats:
    """Units that agree in more patterns than not excite each other (Hebb, 1949)."""
    weights = patterns.T @ patterns
    weights /= patterns.shape[1]
    return weights


def projection(patterns: Floats) -> Floats:
    """Project onto the patterns' span, which keeps each one stable however alike they are (Personnaz et al., 1985)."""
    _, strengths, directions = np.linalg.svd(patterns, full_matrices=False)
    basis = directions[strengths > _ROUNDING * strengths[0]]
    weights: Floats = basis.T @ basis
    return np.round(weights, 14, out=weights)


RULES = {"hebb": hebb, "projection": projection}


@dataclass(frozen=True, eq=False)
class Memory:
    """States are rows of numbers from -1 to 1.

    In the discrete form the units take the sign of their net input, one at a time. In the ``saturating`` form they
    all move at once, to their net input clipped to -1..1.
    """

    weights: Floats
    biases: Floats
    saturating: bool = False

    def __post_init__(self) -> None:
        if self.biases.ndim != 1 or self.weights.shape != 2 * self.biases.shape:
            raise NoronError("networks.hopfield-shapes", weights=self.weights.shape, biases=self.biases.shape)

    @classmethod
    def storing(cls, patterns: Floats, *, rule: str = "hebb", saturating: bool = False) -> "Memory":
        units = patterns.shape[1]
        if units > MOST_UNITS:
            raise NoronError("networks.hopfield-too-large", units=units, most=MOST_UNITS)
        weights = RULES[rule](patterns)
        # A saturating unit must feed itself, or the state would fade. Both forms then rest at the same patterns.
        np.fill_diagonal(weights, saturating)
        return cls(weights, np.zeros(units), saturating)

    def nets(self, states: Floats) -> Floats:
        return states @ self.weights + self.biases

    def energy(self, states: Floats) -> Floats:
        """``-s.W.s / 2 - b.s``, plus ``s.s / 2`` in the saturating form."""
        pulls = states @ self.weights - states * self.saturating
        energies: Floats = -np.sum(states * (pulls / 2 + self.biases), axis=-1)
        return energies

    def update(self, states: Floats, order: ArrayLike) -> Floats:
        """Return the states after the units in ``order`` have had their turn; in the saturating form, all have."""
        nets = self.nets(states)
        if self.saturating:
            return np.clip(nets, -1, 1)
        after, units = np.array(states, np.float64, order="C"), np.arange(len(self.biases), dtype=np.int64)[order]  # type: ignore[index]
        flip_units(read_only(self.weights, np.float64), after, np.ascontiguousarray(nets), units, self._margin)
        return after

    def sweeps(self, states: Floats, seed: int | None = None) -> Iterator[tuple[Floats, Integers]]:
        """Yield the states after each sweep, and the order it took, up to the first that changes nothing.

        With a ``seed`` each sweep has a new order. Some weights never let the states rest, so set a limit.
        """
        order, rng = np.arange(len(self.biases)), None if seed is None else np.random.default_rng(seed)
        moving = True
        while moving:
            order = order if rng is None else rng.permutation(order)
            after = self.update(states, order)
            moving, states = bool(np.abs(after - states).max() > _ROUNDING), after
            yield states, order

    @cached_property
    def _margin(self) -> float:
        return _ROUNDING * float(max(self.weights.max(), -self.weights.min()))
