"""A first stage for tables: each column's cell picks a few learned numbers, which become the first layer's inputs.

A cell arrives as a position in its column's table. A category's position is whole; a number's lies between two knots,
and gets the straight line between their rows. So one-hot and piecewise-linear codes are never spelled out.
"""

from noron.kernels.compiling import inline
from noron.kernels.lanes import keep_first, muladd
from noron.kernels.layout import LANES, Floats, Integers, Net, Record, Workspace
from noron.kernels.memory import fill, load, matrix_at, store, transposed, window
from noron.kernels.products import Product, multiply


@inline
def look_up(net: Net, positions: Floats, rows: Integers, signals: Floats) -> None:
    for row in range(len(rows)):
        for index in range(len(net.lookups)):  # Left to right, each overwriting the spare lanes of the last.
            lookup = net.lookups[index]
            knot, following, fraction = _bracket(lookup, positions[rows[row], index])
            low, high = load(net.tables, lookup.first + knot, 0), load(net.tables, lookup.first + following, 0)
            store(signals, row, lookup.column, muladd(fraction, high - low, low))


@inline
def lookup_gradients(
    net: Net, positions: Floats, rows: Integers, work: Workspace, gradient: Floats, kind: Product
) -> None:
    """Share each row's deltas between the two knots that it read, and carry them through the basis."""
    for index in range(len(net.lookups)):
        lookup = net.lookups[index]
        by_term = matrix_at(gradient, lookup.start, lookup.terms, LANES)
        by_knot = by_term if lookup.basis < 0 else matrix_at(work.knots, 0, lookup.knots, LANES)
        if lookup.basis >= 0 or kind == Product.SET:
            fill(by_knot, 0.0)
        for row in range(len(rows)):
            knot, following, fraction = _bracket(lookup, positions[rows[row], index])
            delta = keep_first(load(work.deltas, row, lookup.column), lookup.size, 0)
            upper = delta * fraction
            store(by_knot, knot, 0, load(by_knot, knot, 0) + (delta - upper))
            store(by_knot, following, 0, load(by_knot, following, 0) + upper)
        if lookup.basis >= 0:
            basis = matrix_at(net.bases, lookup.basis, lookup.knots, lookup.terms)
            multiply(kind, transposed(basis), by_knot, by_term, work.room)


@inline
def refresh_table(net: Net, lookup: Record, room: Floats) -> None:
    """Work out a look-up's table from its weights."""
    weights = matrix_at(net.weights, lookup.start, lookup.terms, LANES)
    table = window(net.tables, lookup.first, 0, lookup.knots, LANES)
    if lookup.basis >= 0:
        multiply(Product.SET, matrix_at(net.bases, lookup.basis, lookup.knots, lookup.terms), weights, table, room)
    else:
        for knot in range(lookup.knots):
            store(table, knot, 0, load(weights, knot, 0))


@inline
def _bracket(lookup: Record, position: float) -> tuple[int, int, float]:
    knot = int(position)
    return knot, min(knot + 1, lookup.knots - 1), position - knot
