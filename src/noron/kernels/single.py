"""The three products of a layer for a single sample, where laying out tiles would cost more than it saves."""

from noron.kernels.compiling import inline
from noron.kernels.lanes import filled, keep_first, muladd, total
from noron.kernels.layout import LANES, Floats
from noron.kernels.memory import lane_count, load, load_like, store, wide_zeros, zeros


@inline
def weigh(inputs: Floats, weights: Floats, nets: Floats) -> None:
    """``nets = inputs @ weights``, summed in the same order as for a batch."""
    depth, width = weights.shape
    wide, unit = lane_count(wide_zeros(nets)), 0
    while width - unit >= 3 * wide:  # Several sums at once, since each step of one must wait for the last.
        last = min(unit + 3 * wide, width - wide)
        s0 = s1 = s2 = s3 = wide_zeros(nets)
        for k in range(depth):
            s0 = muladd(inputs[0, k], load_like(weights, k, unit, s0), s0)
            s1 = muladd(inputs[0, k], load_like(weights, k, unit + wide, s1), s1)
            s2 = muladd(inputs[0, k], load_like(weights, k, unit + 2 * wide, s2), s2)
            s3 = muladd(inputs[0, k], load_like(weights, k, last, s3), s3)
        store(nets, 0, unit, s0)
        store(nets, 0, unit + wide, s1)
        store(nets, 0, unit + 2 * wide, s2)
        store(nets, 0, last, s3)
        unit = last + wide
    while unit < width:
        sums = zeros(nets)
        for k in range(depth):
            sums = muladd(inputs[0, k], load(weights, k, unit), sums)
        store(nets, 0, unit, sums)
        unit += LANES


@inline
def weigh_back(deltas: Floats, weights: Floats, slopes: Floats) -> None:
    """``slopes *= deltas @ weights.T``. Padding has no row of weights, and its delta is zero."""
    for first in range(0, len(weights), LANES):
        blames = zeros(deltas)  # Gathered in a register, since reading back single numbers as lanes would stall.
        for lane in range(min(LANES, len(weights) - first) - 1, -1, -1):
            sums = zeros(deltas)
            for unit in range(0, weights.shape[1], LANES):
                sums = muladd(load(deltas, 0, unit), load(weights, first + lane, unit), sums)
            blames = keep_first(filled(sums, total(sums)), lane + 1, blames)
        store(slopes, 0, first, load(slopes, 0, first) * blames)


@inline
def descend(rate: float, inputs: Floats, deltas: Floats, weights: Floats) -> None:
    """``weights -= rate * inputs.T @ deltas``: the delta rule, with no gradient stored in between."""
    for source in range(len(weights)):
        step = (zeros(deltas) + inputs[0, source]) * -rate
        for unit in range(0, weights.shape[1], LANES):
            store(weights, source, unit, muladd(step, load(deltas, 0, unit), load(weights, source, unit)))
