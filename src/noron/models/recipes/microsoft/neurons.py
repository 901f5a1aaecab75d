"""Microsoft's encoding: what each input neuron means, and the number that it is fed."""

from dataclasses import dataclass
from math import sqrt
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from noron.arrays import Floats
from noron.models.columns.inputs import Cells, Input
from noron.models.columns.number import NumberInput

FARTHEST = 1e6  # Standard deviations, beyond which a number counts as no larger.


@dataclass(frozen=True)
class Neuron:
    """It is fed ``(x - mean) / spread``, or 0 if the spread is 0. What x is depends on its ``role``.

    For "value", x is the number, and a blank is the mean. For "state", it is 1 if the cell has that ``state`` and
    otherwise 0. For "missing", it is 1 if the cell is blank or has none of the states.
    """

    place: int  # Of its input.
    role: Literal["value", "state", "missing"]
    state: int | None
    mean: float
    spread: float


def neurons_of(inputs: list[Input]) -> list[Neuron]:
    """Return a neuron for each number or state, and after a column's others, one for Missing if training had that."""
    neurons = []
    for place, source in enumerate(inputs):
        if isinstance(source, NumberInput):
            neurons.append(Neuron(place, "value", None, source.mean, source.spread))
        else:
            neurons += [_flag(place, state, share) for state, share in enumerate(source.shares) if share]
        if source.missing_share:
            neurons.append(_flag(place, None, source.missing_share))
    return neurons


def feed(inputs: list[Input], cells: Cells) -> Floats:
    """Return what the neurons are fed, a row for each row of cells."""
    neurons = neurons_of(inputs)
    signals = np.zeros((len(neurons), len(cells[0])))
    for signal, neuron in zip(signals, neurons, strict=True):
        source = inputs[neuron.place]
        vector: NDArray[Any] = cells[neuron.place]
        if neuron.role == "state":
            vector = source.positions(vector) == neuron.state
        elif neuron.role == "missing":
            vector = source.is_missing(vector)
        if neuron.spread:
            with np.errstate(over="ignore"):
                signal[:] = (vector - neuron.mean) / neuron.spread
    return np.nan_to_num(signals, copy=False).clip(-FARTHEST, FARTHEST, out=signals).T


def _flag(place: int, state: int | None, share: float) -> Neuron:
    return Neuron(place, "missing" if state is None else "state", state, share, sqrt(share * (1 - share)))
