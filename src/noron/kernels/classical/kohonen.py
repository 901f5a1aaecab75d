"""Kohonen's competitive learning: finding the prototype nearest to a sample, and pulling it and its neighbours closer.

Each lane is a unit. The prototypes are kept in tiles of ``TILE`` units, a row for each input, one tile below another,
so both the search and the update read memory straight through.
"""

import math
from typing import NamedTuple

import numpy as np

from noron.arrays import Floats, Integers
from noron.kernels.compiler.decorators import inline, kernel
from noron.kernels.layout import LANES
from noron.kernels.simd.elementary import exp
from noron.kernels.simd.lanes import Lanes, at_most, largest, muladd, total, where
from noron.kernels.simd.memory import fill, load, store, window, zeros

TILE = 2 * LANES  # Two sums at once, since each step of one must wait for the last.
# The rows of `Codebook.units`. A unit's handicap is 0, or infinite for the padding of the last tile, which never wins.
NUMBER, ACROSS, DOWN, HANDICAP, MASS, SQUARE = range(6)
GROUP = 4  # Samples that are taken in one visit to the prototypes. Each has a row of SQUARE and of PULL.
PULL = SQUARE + GROUP
ROWS = PULL + GROUP

Pair = tuple[Lanes, Lanes]  # A number for each unit of a tile.
Group = tuple[Floats, Floats, Floats, Floats]


class Codebook(NamedTuple):
    """A map in memory. Two of its rows lie ``sqrt(squeeze)`` apart, and two units of a row 1."""

    tiles: Floats
    units: Floats  # A column for each unit.
    squeeze: float


class Neighbourhood(NamedTuple):
    """At ``x`` radii from the winner the pull is ``exp(-fading x^2)``, and beyond ``reach`` radii there is none."""

    fading: float
    reach: float


@kernel
def learn_online(
    codebook: Codebook,
    X: Floats,
    order: Integers,
    rates: Floats,
    radii: Floats,
    around: Neighbourhood,
) -> None:
    """``W_i += rate h_i (p - W_i)`` for each sample ``p`` of ``order`` in turn, in place (Kohonen, 1982).

    A large map takes longer to fetch than to work on. So it is measured against a ``GROUP`` of samples at once; their
    winners are found in turn from those distances alone; and then it makes all their moves.
    """
    units = codebook.units
    for first in range(0, len(order), GROUP):
        group = _group(X, order, first)
        _measure_group(codebook, group)
        count = min(GROUP, len(order) - first)
        for turn in range(count):
            step = first + turn
            _set_pulls(codebook, PULL + turn, _nearest(codebook, SQUARE + turn), rates[step], radii[step], around)
            for later in range(turn + 1, count):
                _foresee(units, turn, later, _square_between(X, order[step], order[first + later]))
        fill(window(units, PULL + count, 0, GROUP - count, units.shape[1]), 0.0)
        for unit in range(0, units.shape[1], TILE):
            _move_group(codebook, unit, group)


@kernel
def learn_batch(
    codebook: Codebook, winners: Integers, hits: Integers, means: Floats, radius: float, around: Neighbourhood
) -> None:
    """Take in some winners, each with the count and the mean of its samples.

    Each prototype is the running mean of what has pulled it since ``MASS`` was zeroed.
    """
    for index, winner in enumerate(winners):
        for unit in range(0, codebook.units.shape[1], TILE):
            left, right = _grid_squares(codebook, winner, unit), _grid_squares(codebook, winner, unit + LANES)
            if _any_within(at_most(left, right), radius, around):
                left = _add_mass(codebook, unit, _pulls(left, radius, around) * hits[index])
                right = _add_mass(codebook, unit + LANES, _pulls(right, radius, around) * hits[index])
                _move(codebook, unit, left, right, means, index)


@kernel
def find_nearest(
    codebook: Codebook, X: Floats, order: Integers, winners: Integers, runners_up: Integers, squares: Floats
) -> None:
    """Write the two nearest units of each sample in ``order``, and its squared distance from the nearest."""
    for first in range(0, len(order), GROUP):
        _measure_group(codebook, _group(X, order, first))
        for turn in range(min(GROUP, len(order) - first)):
            winners[first + turn] = winner = _nearest(codebook, SQUARE + turn)
            squares[first + turn] = codebook.units[SQUARE + turn, winner]
            codebook.units[SQUARE + turn, winner] = np.inf
            runners_up[first + turn] = _nearest(codebook, SQUARE + turn)


@inline
def _group(X: Floats, order: Integers, first: int) -> Group:
    """The samples from the ``first`` in order. Past the end, the last stands in."""
    last = len(order) - 1
    return (
        window(X, order[min(first, last)], 0, 1, X.shape[1]),
        window(X, order[min(first + 1, last)], 0, 1, X.shape[1]),
        window(X, order[min(first + 2, last)], 0, 1, X.shape[1]),
        window(X, order[min(first + 3, last)], 0, 1, X.shape[1]),
    )


@inline
def _measure_group(codebook: Codebook, group: Group) -> None:
    """Set each sample's row of ``SQUARE`` to its squared distance from each unit."""
    tiles, units, inputs = codebook.tiles, codebook.units, group[0].shape[1]
    for unit in range(0, units.shape[1], TILE):
        a = b = c = d = _load_pair(units, HANDICAP, unit)
        top = unit // TILE * inputs
        for k in range(inputs):
            pair = _load_pair(tiles, top + k, 0)
            a, b = _add_square(a, pair, group[0][0, k]), _add_square(b, pair, group[1][0, k])
            c, d = _add_square(c, pair, group[2][0, k]), _add_square(d, pair, group[3][0, k])
        _store_pair(units, SQUARE, unit, a)
        _store_pair(units, SQUARE + 1, unit, b)
        _store_pair(units, SQUARE + 2, unit, c)
        _store_pair(units, SQUARE + 3, unit, d)


@inline
def _set_pulls(codebook: Codebook, row: int, winner: int, rate: float, radius: float, around: Neighbourhood) -> None:
    """Write how far a winner pulls each unit. Whole rows of the map are out of its reach, and need no exponential."""
    units, rows_reached = codebook.units, around.reach * radius / math.sqrt(codebook.squeeze) + 0.5
    top, bottom = units[DOWN, winner] - rows_reached, units[DOWN, winner] + rows_reached
    for unit in range(0, units.shape[1], LANES):
        pulls = zeros(units)
        if units[DOWN, unit] <= bottom and units[DOWN, unit + LANES - 1] >= top:
            pulls = _pulls(_grid_squares(codebook, winner, unit), radius, around) * rate
        store(units, row, unit, pulls)


@inline
def _foresee(units: Floats, turn: int, later: int, between: float) -> None:
    """Set a later sample's squared distances to what they will be after this turn's move (Stewart's theorem)."""
    for unit in range(0, units.shape[1], LANES):
        pull = load(units, PULL + turn, unit)
        rest = muladd(0 - pull, load(units, SQUARE + turn, unit), load(units, SQUARE + later, unit))
        store(units, SQUARE + later, unit, muladd(1 - pull, rest, pull * between))


@inline
def _square_between(X: Floats, row: int, other: int) -> float:
    sums, whole = zeros(X), X.shape[1] - X.shape[1] % LANES
    for k in range(0, whole, LANES):
        gap = load(X, row, k) - load(X, other, k)
        sums = muladd(gap, gap, sums)
    square = total(sums)
    for k in range(whole, X.shape[1]):
        square += (X[row, k] - X[other, k]) ** 2
    return float(square)


@inline
def _move_group(codebook: Codebook, unit: int, group: Group) -> None:
    """Move a tile towards each sample in turn, by that sample's row of ``PULL``."""
    tiles, units, inputs = codebook.tiles, codebook.units, group[0].shape[1]
    a, b = _load_pair(units, PULL, unit), _load_pair(units, PULL + 1, unit)
    c, d = _load_pair(units, PULL + 2, unit), _load_pair(units, PULL + 3, unit)
    if largest(a[0] + a[1] + b[0] + b[1] + c[0] + c[1] + d[0] + d[1]) > 0:
        # Each move undoes a share of those before it. With that allowed for, none need wait for another.
        a, b, c = _undone(_undone(_undone(a, b), c), d), _undone(_undone(b, c), d), _undone(c, d)
        top = unit // TILE * inputs
        for k in range(inputs):
            old = _load_pair(tiles, top + k, 0)
            new = _pulled(_pulled(old, old, a, group[0][0, k]), old, b, group[1][0, k])
            _store_pair(tiles, top + k, 0, _pulled(_pulled(new, old, c, group[2][0, k]), old, d, group[3][0, k]))


@inline
def _undone(pulls: Pair, later: Pair) -> Pair:
    return pulls[0] * (1 - later[0]), pulls[1] * (1 - later[1])


@inline
def _load_pair(matrix: Floats, row: int, column: int) -> Pair:
    return load(matrix, row, column), load(matrix, row, column + LANES)


@inline
def _store_pair(matrix: Floats, row: int, column: int, pair: Pair) -> None:
    store(matrix, row, column, pair[0])
    store(matrix, row, column + LANES, pair[1])


@inline
def _add_square(sums: Pair, weights: Pair, value: float) -> Pair:
    left, right = weights[0] - value, weights[1] - value
    return muladd(left, left, sums[0]), muladd(right, right, sums[1])


@inline
def _pulled(weights: Pair, old: Pair, pulls: Pair, value: float) -> Pair:
    """Add to the ``weights`` some shares of the way from the ``old`` ones to a value."""
    return muladd(pulls[0], value - old[0], weights[0]), muladd(pulls[1], value - old[1], weights[1])


@inline
def _nearest(codebook: Codebook, row: int) -> int:
    """The unit with the least square in a row of ``units``; of equals, the first."""
    units = codebook.units
    left = right = zeros(units) + np.inf
    left_owner = right_owner = zeros(units)
    for unit in range(0, units.shape[1], TILE):
        squares, numbers = _load_pair(units, row, unit), _load_pair(units, NUMBER, unit)
        left_owner = where(squares[0] < left, numbers[0], left_owner)
        right_owner = where(squares[1] < right, numbers[1], right_owner)
        left, right = at_most(left, squares[0]), at_most(right, squares[1])  # The padding's may be NaN.
    least = _smallest(at_most(left, right))
    return int(_smallest(at_most(where(left == least, left_owner, np.inf), where(right == least, right_owner, np.inf))))


@inline
def _smallest(x: Lanes) -> Lanes:
    return -largest(0 - x)


@inline
def _grid_squares(codebook: Codebook, winner: int, unit: int) -> Lanes:
    """The squared distances on the map from the winner to a vector of units. They are exact, on hexagons too."""
    across = load(codebook.units, ACROSS, unit) - codebook.units[ACROSS, winner]
    down = load(codebook.units, DOWN, unit) - codebook.units[DOWN, winner]
    return muladd(down * codebook.squeeze, down, across * across)


@inline
def _any_within(squares: Lanes, radius: float, around: Neighbourhood) -> bool:
    return bool(_smallest(squares) <= (around.reach * radius) ** 2)


@inline
def _pulls(squares: Lanes, radius: float, around: Neighbourhood) -> Lanes:
    return where(squares > (around.reach * radius) ** 2, 0, exp(squares * (-around.fading / radius**2)))


@inline
def _add_mass(codebook: Codebook, unit: int, added: Lanes) -> Lanes:
    """Add to a vector of units' ``MASS``, and return what share of it is new."""
    mass = load(codebook.units, MASS, unit) + added
    store(codebook.units, MASS, unit, mass)
    return where(mass > 0, added / mass, 0)


@inline
def _move(codebook: Codebook, unit: int, left: Lanes, right: Lanes, X: Floats, row: int) -> None:
    """Move the two halves of a tile those shares of the way to a sample."""
    tiles, top = codebook.tiles, unit // TILE * X.shape[1]
    for k in range(X.shape[1]):
        old = _load_pair(tiles, top + k, 0)
        _store_pair(tiles, top + k, 0, _pulled(old, old, (left, right), X[row, k]))
