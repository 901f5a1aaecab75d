"""The rules that move weights after each batch. Each is one pass over a block of weights."""

import math

from noron.arrays import Floats
from noron.kernels.compiler.decorators import inline, routine
from noron.kernels.layout import CACHE_LINE, LANES, Net, OptimiserState, Record, Update, Workspace
from noron.kernels.matmul.single import descend
from noron.kernels.mlp.embedding import refresh_table
from noron.kernels.simd.lanes import Lanes, at_least, at_most, muladd, sqrt, total
from noron.kernels.simd.memory import claim, lane_count, load_like, matrix_at, store, wide_zeros, window, zeros
from noron.kernels.work_sharing import part


@inline
def update_network(net: Net, state: OptimiserState, share: int, rate: float, penalty: float, decay: float) -> float:
    """Update one share of all the weights that Muon does not. Return the penalised ones' sum of squares."""
    shares, squares = len(state.gradients), 0.0
    for index in range(len(net.layers)):
        layer = net.layers[index]
        if share == 0:  # Biases are neither penalised nor decayed.
            update(net.weights, state, layer.start, layer.width, rate * layer.rate, 0.0, 0.0, 0.0)
        if state.rules[0].muon_rate and index < len(net.layers) - 1:
            continue
        top, count = part(layer.inputs, share, shares)
        start = layer.start + (1 + top) * layer.width
        squares += update(net.weights, state, start, count * layer.width, rate * layer.rate, penalty, decay, 0.0)
    first, count = part(len(net.embeddings), share, shares)
    rate *= state.rules[0].embedding_rate
    for index in range(first, first + count):
        embedding = net.embeddings[index]
        shrink = rate * state.rules[0].sparsity
        update(net.weights, state, embedding.start, embedding.terms * LANES, rate, 0.0, 0.0, shrink)
        refresh_table(net, embedding)
    return squares


@inline
def update_online(net: Net, work: Workspace, rate: float) -> None:
    """Plain descent on one sample, which needs no stored gradient."""
    for index in range(len(net.layers)):
        layer = net.layers[index]
        inputs = window(work.signals, 0, layer.source, 1, layer.inputs + 1)
        weights = matrix_at(net.weights, layer.start, layer.inputs + 1, layer.width)
        descend(rate * layer.rate, inputs, window(work.deltas, 0, layer.column, 1, layer.width), weights)


@inline
def step_sizes(rule: Record, step: int) -> tuple[float, float]:
    """Return the learning rate and the weight decay for update number ``step``, counted from 1."""
    rate: float = rule.rate
    if rule.steps > 0:
        progress = (step - 0.5) / rule.steps
        if progress < rule.warm_up:
            rate *= progress / rule.warm_up
        else:
            rate *= 0.5 + 0.5 * math.cos(math.pi * (progress - rule.warm_up) / (1 - rule.warm_up))
    decay = rate * rule.decay
    if rule.update == Update.ADAM:  # Make up for the two running means starting at zero.
        rate *= math.sqrt(_filled(rule.beta_2, step)) / _filled(rule.momentum, step)
    return rate, decay


@inline
def _filled(memory: float, step: int) -> float:
    """``1 - memory^step``, which soon rounds to 1."""
    return 1.0 if step * (1 - memory) > 40 else 1 - math.pow(memory, step)


@routine
def update(
    weights: Floats,
    state: OptimiserState,
    start: int,
    count: int,
    rate: float,
    penalty: float,
    decay: float,
    shrink: float,
) -> float:
    """Move ``count`` weights from ``start`` on, and return what their squares summed to before.

    ``penalty`` times each weight joins its gradient (L2); ``decay`` of it is taken off directly (Loshchilov and
    Hutter, 2019); and it moves ``shrink`` towards zero, stopping there (L1).
    """
    w, sizes = matrix_at(weights, start, 1, count), (rate, penalty, decay, shrink)
    most = count - count % lane_count(wide_zeros(w))
    squares = _update_in(wide_zeros(w), window(w, 0, 0, 1, most), state, start, sizes)
    return squares + _update_in(zeros(w), window(w, 0, most, 1, count - most), state, start + most, sizes)


@inline
def _update_in(like: Lanes, w: Floats, state: OptimiserState, start: int, sizes: tuple[float, ...]) -> float:
    """Go along one row of weights in vectors ``like`` this one."""
    count, (rate, penalty, decay, shrink) = w.shape[1], sizes
    moments = window(state.moments, 0, start, 3, count)
    gradients = window(state.gradients, 0, start, len(state.gradients), count)
    rule = state.rules[0]
    kind, nesterov, momentum, beta_2, epsilon = rule.update, rule.nesterov, rule.momentum, rule.beta_2, rule.epsilon
    averaging, squares = rule.averaging, like
    for i in range(0, count, lane_count(like)):
        for lane in range(0, lane_count(like), CACHE_LINE // w.itemsize):
            claim(w, 0, i + lane + 16 * LANES)  # Every thread has been reading the weights.
        weight = load_like(w, 0, i, like)
        squares = muladd(weight, weight, squares)
        g = muladd(penalty, weight, load_like(gradients, 0, i, like))
        for share in range(1, len(gradients)):
            g += load_like(gradients, share, i, like)
        if kind == Update.ADAM:  # Kingma and Ba, 2015.
            velocity = muladd(momentum, load_like(moments, 0, i, like), (1 - momentum) * g)
            energy = muladd(beta_2, load_like(moments, 1, i, like), (1 - beta_2) * g * g)
            store(moments, 1, i, energy)
            change = -rate * velocity / (sqrt(energy) + epsilon)
        elif kind == Update.MOMENTUM:  # Polyak, 1964; looking ahead as in Sutskever et al., 2013.
            velocity = muladd(momentum, load_like(moments, 0, i, like), -rate * g)
            change = muladd(momentum, velocity, -rate * g) if nesterov else velocity
        else:
            store(gradients, 0, i, g)
            continue
        store(moments, 0, i, velocity)
        weight = muladd(1 - decay, weight, change)
        if shrink:
            weight -= at_most(at_least(weight, -shrink), shrink)
        store(w, 0, i, weight)
        if averaging:
            average = load_like(moments, 2, i, like)
            store(moments, 2, i, muladd(averaging, weight - average, average))
    return float(total(squares))
