"""Losses, each beside its derivative by the output layer's net inputs."""

from noron.kernels.compiling import inline
from noron.kernels.elementary import by_precision, log
from noron.kernels.lanes import at_least, at_most, muladd, total, where
from noron.kernels.layout import LANES, Floats, Integers, Loss, Record, Transfer
from noron.kernels.memory import load, store, zeros


@inline
def compare(
    head: Record, outputs: Floats, targets: Floats, deltas: Floats, weights: Floats, rows: Integers, scale: float
) -> float:
    """Return the rows' weighted error, and turn their slopes in ``deltas`` into ``scale`` times its derivative.

    A NaN target, be it padding or an unknown answer, costs nothing. Cross-entropy with softmax or logsig, and
    the Poisson loss with exp, cancel the slope and leave ``output - target``.
    """
    loss, softmax = head.loss, head.transfer == Transfer.SOFTMAX
    smallest = by_precision(zeros(outputs), 2.0**-23, 2.0**-52)
    greatest = by_precision(zeros(outputs), 1e37, 1e307)  # That log can take.
    error = 0.0
    for row in range(len(rows)):
        weight = weights[rows[row]] if len(weights) else 1.0
        costs = zeros(outputs)
        for unit in range(0, head.width, LANES):
            output, target = load(outputs, row, unit), load(targets, row, unit)
            delta = output - target
            if loss == Loss.SQUARED_ERROR:
                cost = 0.5 * delta * delta
                delta *= output if softmax else load(deltas, row, unit)
            elif loss == Loss.POISSON:
                cost = muladd(target, log(at_most(at_least(target / output, 1e-30), greatest)), delta)
            else:
                cost = 0 - target * log(at_least(output, smallest))
                if not softmax:
                    cost -= (1 - target) * log(at_least(1 - output, smallest))
            known = target == target
            costs += where(known, cost, 0)
            store(deltas, row, unit, where(known, delta * (weight * scale), 0))
        error += weight * total(costs)
        if softmax and loss == Loss.SQUARED_ERROR:  # Raising one output lowers all the others.
            sums = zeros(outputs)
            for unit in range(0, head.width, LANES):
                sums += load(deltas, row, unit)
            for unit in range(0, head.width, LANES):
                store(deltas, row, unit, load(deltas, row, unit) - load(outputs, row, unit) * total(sums))
    return error
