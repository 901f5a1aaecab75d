"""Applying the update rule across a network."""

from noron.kernels.compiling import inline
from noron.kernels.layout import LANES, Learning, Net, Workspace
from noron.kernels.lookup import refresh_table
from noron.kernels.memory import matrix_at, window
from noron.kernels.single import descend
from noron.kernels.team import part
from noron.kernels.updates import update


@inline
def adjust(net: Net, learning: Learning, share: int, rate: float, penalty: float, decay: float) -> float:
    """Update one share of every layer and of the look-ups. Return the penalised weights' sum of squares."""
    shares, squares = len(learning.gradients), 0.0
    for index in range(len(net.layers)):
        layer = net.layers[index]
        if share == 0:  # Biases are neither penalised nor decayed.
            update(net.weights, learning, layer.start, layer.width, rate * layer.rate, 0.0, 0.0, 0.0)
        top, count = part(layer.inputs, share, shares)
        start = layer.start + (1 + top) * layer.width
        squares += update(net.weights, learning, start, count * layer.width, rate * layer.rate, penalty, decay, 0.0)
    first, count = part(len(net.lookups), share, shares)
    rate *= learning.rules[0].lookup_rate
    for index in range(first, first + count):
        lookup = net.lookups[index]
        shrink = rate * learning.rules[0].sparsity
        update(net.weights, learning, lookup.start, lookup.terms * LANES, rate, 0.0, 0.0, shrink)
        refresh_table(net, lookup)
    return squares


@inline
def adjust_directly(net: Net, work: Workspace, rate: float) -> None:
    """Plain descent on one sample, which needs no stored gradient."""
    for index in range(len(net.layers)):
        layer = net.layers[index]
        inputs = window(work.signals, 0, layer.source, 1, layer.inputs + 1)
        weights = matrix_at(net.weights, layer.start, layer.inputs + 1, layer.width)
        descend(rate * layer.rate, inputs, window(work.deltas, 0, layer.column, 1, layer.width), weights)
