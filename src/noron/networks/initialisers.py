"""Starting weights. Each scheme draws one layer: a row of biases, then a row of weights for each input."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from noron.arrays import Floats
from noron.kernels.layout import Transfer
from noron.networks.architecture import TRANSFERS, choose
from noron.networks.network import Network
from noron.networks.preconditioning import target_units
from noron.networks.rng import Rng

_WIDE = 25  # Inputs, beyond which weights within ±0.5 would saturate a neuron.


def _glorot(inputs: int, units: int, transfer: Transfer, last: bool, rng: Rng) -> Floats:
    """Glorot and Bengio (2010), drawn in scikit-learn's way so that the same seed gives the same weights."""
    bound = math.sqrt((2 if transfer == Transfer.LOGSIG else 6) / (inputs + units))
    weights = rng.uniform(-bound, bound, (inputs, units))
    return np.vstack([rng.uniform(-bound, bound, units), weights])


def _uniform(inputs: int, units: int, transfer: Transfer, last: bool, rng: Rng) -> Floats:
    bound = 0.5 if inputs <= _WIDE else 1 / math.sqrt(inputs)
    return rng.uniform(-bound, bound, (inputs + 1, units))


def _nguyen_widrow(inputs: int, units: int, transfer: Transfer, last: bool, rng: Rng) -> Floats:
    """Spread the hidden neurons' steep parts over inputs that run from -1 to 1 (Nguyen and Widrow, 1990)."""
    if last:
        return _uniform(inputs, units, transfer, last, rng)
    length = 0.7 * units ** (1 / inputs) * (2 if transfer in (Transfer.LOGSIG, Transfer.BIPOLAR) else 1)
    weights = rng.uniform(-0.5, 0.5, (inputs, units))
    return np.vstack([rng.uniform(-length, length, units), weights * length / np.linalg.norm(weights, axis=0)])


INITIALISERS: dict[str, Callable[[int, int, Transfer, bool, Rng], Floats]] = {
    "glorot": _glorot,
    "uniform": _uniform,
    "nguyen_widrow": _nguyen_widrow,
}


def initialise(network: Network, rng: Rng, scheme: str = "glorot") -> None:
    """Draw all the layers' weights. The output layer is drawn as suits the layer before it."""
    draw, hidden = choose("initialiser", scheme, INITIALISERS), network.architecture.hidden
    transfers = [TRANSFERS[layer.transfer] for layer in (*hidden, *hidden[-1:])] or [Transfer.PURELIN]
    shapes = enumerate(pairwise(network.architecture.sizes))
    network.set_matrices([draw(*shape, transfers[index], index == len(hidden), rng) for index, shape in shapes])


def initialise_over_ranges(
    network: Network, rng: Rng, least: Floats, most: Floats, targets: Floats | None = None
) -> None:
    """Start after Nguyen and Widrow, but over the inputs' actual ranges, evenly spaced, and answering almost nothing.

    From here the least-squares trainers seldom end in a poor minimum.
    """
    initialise(network, rng, "nguyen_widrow")
    *hidden, output = network.matrices()
    output *= 0.1
    for matrix in hidden:
        matrix[0] = np.linalg.norm(matrix[1:], axis=0) * np.sign(matrix[1]) * np.linspace(-1, 1, matrix.shape[1])
    first, spans = network.matrices()[0], np.subtract(most, least, dtype=np.float64)
    first[1:] *= np.divide(2, spans, out=np.zeros_like(spans), where=spans > 0)[:, None]
    first[0] -= (least + spans / 2) @ first[1:]
    if targets is not None:
        levels, unit = target_units(network, targets)
        output *= unit
        output[0] += levels
