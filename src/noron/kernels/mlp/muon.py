"""Muon (Jordan et al., 2024): momentum whose step for a layer is made nearly orthogonal, so no direction dominates."""

import math

from noron.arrays import Floats
from noron.kernels.compiler.decorators import inline, kernel, routine
from noron.kernels.layout import LANES, Net, OptimiserState, Product
from noron.kernels.matmul.products import multiply_densely
from noron.kernels.simd.lanes import muladd, total
from noron.kernels.simd.memory import load, matrix_at, store, transposed, whole, window, zeros

_ROUNDS = 3  # Each raises the small singular values 3.4 times.
_TALL = 16  # Inputs for each unit.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315


@inline
def update_hidden_layers(net: Net, state: OptimiserState, room: Floats, share: int, rate: float, decay: float) -> None:
    """Move this share's layers, but for their biases. The root mean square of a layer's step is its ``rate``."""
    for index in range(share, len(net.layers) - 1, len(state.gradients)):
        layer = net.layers[index]
        start = layer.start + layer.width
        step = matrix_at(state.gradients[0], start, layer.inputs, layer.width)
        spare = matrix_at(state.moments[1], start, layer.inputs, layer.width)  # Muon needs no mean square.
        _look_ahead(state, start, step.size)
        _orthogonalise(step, spare, state.grams[share], room, _ROUNDS)
        size = rate * layer.rate * math.sqrt(layer.inputs * layer.units) / _norm(step)
        _move(net.weights, state, start, step.size, size, decay)


@kernel
def orthogonalise(matrix: Floats, spare: Floats, grams: Floats, room: Floats, rounds: int) -> None:
    """Take flat scratch arrays: ``spare`` as large as the matrix, and ``grams`` for two squares of its width."""
    _orthogonalise(whole(matrix), matrix_at(spare, 0, len(matrix), matrix.shape[1]), grams, room, rounds)


@inline
def _orthogonalise(matrix: Floats, spare: Floats, grams: Floats, room: Floats, rounds: int) -> None:
    """Bring the singular values near 1, in place, by rounds of a polynomial that only multiplies."""
    width, scale = matrix.shape[1], 1 / _norm(matrix)
    gram, factor = matrix_at(grams, 0, width, width), matrix_at(grams, width * width, width, width)
    is_tall = len(matrix) >= _TALL * width and rounds <= _ROUNDS  # More would magnify the Gram matrix's rounding.
    for _ in range(1 if is_tall else rounds):
        _combine(scale, matrix, 0.0, matrix, spare)
        multiply_densely(Product.SET, transposed(spare), spare, gram, room, 0)
        _polynomial(gram, factor, room)
        if is_tall:
            _fold_in(rounds - 1, gram, factor, matrix, room)
        multiply_densely(Product.SET, spare, factor, matrix, room, 0)
        scale = 1.0


@inline
def _fold_in(rounds: int, gram: Floats, factor: Floats, scratch: Floats, room: Floats) -> None:
    """Multiply the first round's factor by those of further ones, which the small Gram matrix alone decides."""
    width = len(gram)
    latest, product = window(scratch, 0, 0, width, width), window(scratch, width, 0, width, width)
    _combine(1.0, factor, 0.0, factor, latest)
    for _ in range(rounds):
        multiply_densely(Product.SET, latest, gram, product, room, 0)
        multiply_densely(Product.SET, product, latest, gram, room, 0)
        _polynomial(gram, latest, room)
        multiply_densely(Product.SET, factor, latest, product, room, 0)
        _combine(1.0, product, 0.0, product, factor)


@inline
def _polynomial(gram: Floats, factor: Floats, room: Floats) -> None:
    multiply_densely(Product.SET, gram, gram, factor, room, 0)
    _combine(_QUINTIC, factor, _CUBIC, gram, factor)
    for unit in range(len(gram)):
        factor[unit, unit] += _LINEAR


@routine
def _combine(scale: float, a: Floats, other_scale: float, b: Floats, result: Floats) -> None:
    for row in range(len(a)):
        for i in range(0, a.shape[1], LANES):
            store(result, row, i, muladd(scale, load(a, row, i), other_scale * load(b, row, i)))


@inline
def _norm(matrix: Floats) -> float:
    """It is never zero, so it can be divided by."""
    squares = zeros(matrix)
    for row in range(len(matrix)):
        for i in range(0, matrix.shape[1], LANES):
            squares = muladd(load(matrix, row, i), load(matrix, row, i), squares)
    return math.sqrt(total(squares)) + 1e-12


@inline
def _look_ahead(state: OptimiserState, start: int, count: int) -> None:
    """Leave Nesterov's step in place of the first share's gradient."""
    gradients, momentum = window(state.gradients, 0, start, len(state.gradients), count), state.rules[0].momentum
    velocities = window(state.moments, 0, start, 1, count)
    for i in range(0, count, LANES):
        g = load(gradients, 0, i)
        for share in range(1, len(gradients)):
            g += load(gradients, share, i)
        velocity = muladd(momentum, load(velocities, 0, i), g)
        store(velocities, 0, i, velocity)
        store(gradients, 0, i, muladd(momentum, velocity, g))


@inline
def _move(weights: Floats, state: OptimiserState, start: int, count: int, size: float, decay: float) -> None:
    w, step = matrix_at(weights, start, 1, count), window(state.gradients, 0, start, 1, count)
    average, averaging = window(state.moments, 2, start, 1, count), state.rules[0].averaging
    for i in range(0, count, LANES):
        weight = muladd(1 - decay, load(w, 0, i), -size * load(step, 0, i))
        store(w, 0, i, weight)
        store(average, 0, i, muladd(averaging, weight - load(average, 0, i), load(average, 0, i)))
