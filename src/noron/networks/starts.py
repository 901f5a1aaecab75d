"""Starting weights."""

import math
from itertools import pairwise

import numpy as np

from noron.networks.descent import Random
from noron.networks.network import Network


def start_glorot(network: Network, random: Random, *, gain: float = 6.0) -> None:
    """Draw each layer uniformly within ``sqrt(gain / (inputs + units))`` (Glorot and Bengio, 2010).

    The draws come in scikit-learn's order, so the same seed gives the same weights.
    """
    layers = []
    for inputs, units in pairwise(network.architecture.sizes):
        bound = math.sqrt(gain / (inputs + units))
        weights = random.uniform(-bound, bound, (inputs, units))
        layers.append(np.vstack([random.uniform(-bound, bound, units), weights]))
    network.set_matrices(layers)
