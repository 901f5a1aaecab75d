"""How each output of each sample changes with each weight, for the least-squares trainers."""

import math

import numpy as np
from numpy.typing import NDArray

from noron.arrays import Integers
from noron.kernels.compiler.decorators import inline, kernel
from noron.kernels.layout import Net, Record, Samples, Transfer, Workspace
from noron.kernels.mlp.passes import backward, forward_apart
from noron.kernels.simd.memory import fill, window

Doubles = NDArray[np.float64]


@kernel
def jacobian_rows(net: Net, samples: Samples, rows: Integers, work: Workspace, target: int, system: Doubles) -> None:
    """Back-propagate output number ``target`` alone, for as many dense ``rows`` as fit the workspace.

    Each row of ``system`` gets the output's derivatives in the order of ``Network.parameters``, and last its error,
    all times the square root of the sample's weight.
    """
    head = net.heads[0]
    for index in range(len(net.heads)):
        if net.heads[index].first <= target:
            head = net.heads[index]
    column, output_layer = head.column + target - head.first, net.layers[len(net.layers) - 1]
    forward_apart((net, samples, rows, work, 0, False))
    for row in range(len(rows)):
        error = samples.targets[rows[row], target] - work.signals[row, column]
        root = math.sqrt(samples.weights[rows[row]]) if len(samples.weights) else 1.0
        if error != error:  # The target is unknown.
            error = root = 0.0
        slope = root * (work.signals[row, column] if head.transfer == Transfer.SOFTMAX else work.deltas[row, column])
        fill(window(work.deltas, row, output_layer.column, 1, output_layer.width), 0.0)
        work.deltas[row, column] = slope
        for rival in range(head.column, head.column + head.units if head.transfer == Transfer.SOFTMAX else 0):
            work.deltas[row, rival] -= slope * work.signals[row, rival]
        system[row, system.shape[1] - 1] = root * error
    backward(net, len(rows), work)
    for row in range(len(rows)):
        place = 0
        for index in range(len(net.layers) - 1):
            layer = net.layers[index]
            for source in range(layer.source, layer.source + layer.inputs + 1):
                place = _write(work, row, source, layer, system, place)
        for source in range(output_layer.source, output_layer.source + output_layer.inputs + 1):
            for index in range(len(net.heads)):
                place = _write(work, row, source, net.heads[index], system, place)


@inline
def _write(work: Workspace, row: int, source: int, group: Record, system: Doubles, place: int) -> int:
    """Write one input times the deltas of a layer or head, and return the next free place."""
    signal, deltas = work.signals[row, source], window(work.deltas, row, group.column, 1, group.units)
    into = window(system, row, place, 1, group.units)
    for unit in range(group.units):
        into[0, unit] = signal * deltas[0, unit]
    return place + int(group.units)
