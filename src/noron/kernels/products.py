"""Matrix products for a batch, in register tiles.

Every sum runs over its terms in order, so an entry has the same value however the rows are grouped or shared out.
The result's width is a multiple of ``LANES``.
"""

from enum import IntEnum

from noron.kernels.compiling import inline, routine
from noron.kernels.lanes import Lanes, muladd
from noron.kernels.layout import LANES, Floats
from noron.kernels.memory import (
    lane_count,
    load,
    load_like,
    matrix_at,
    store,
    transpose_square,
    wide_zeros,
    window,
    zeros,
)

TILE_ROWS = 6


class Product(IntEnum):
    SET = 0  # result = a @ b
    ADD = 1  # result += a @ b
    BACK = 2  # result *= a @ b.T


@routine
def multiply(kind: Product, a: Floats, b: Floats, result: Floats, room: Floats) -> None:
    """Combine the product of ``a``, which may have any strides, and ``b`` into ``result``.

    ``b`` is first laid out in ``room`` as narrow panels, as many at a time as fit, so that the tiles read
    it in order from the cache (Goto and van de Geijn, 2008).
    """
    (rows, width), depth = result.shape, a.shape[1]
    wide = lane_count(wide_zeros(result))
    height = depth + -depth % LANES
    block = len(room) // height // wide * wide if height * width > len(room) else width
    left = 0
    while left < width:
        right = min(left + block, width)
        column = left
        while column < right:
            span = wide if column + wide <= right else LANES
            _lay_out(kind, b, column, depth, matrix_at(room, (column - left) * height, height, span))
            column += span
        for top in range(0, rows, TILE_ROWS):
            strip = window(a, top, 0, min(TILE_ROWS, rows - top), depth)
            column = left
            while column < right:
                span = wide if column + wide <= right else LANES
                panel = matrix_at(room, (column - left) * height, depth, span)
                tile = window(result, top, column, len(strip), span)
                if span == wide:
                    _tile(kind, strip, panel, tile, wide_zeros(result))
                else:
                    _tile(kind, strip, panel, tile, zeros(result))
                column += span
        left = right


@inline
def _lay_out(kind: Product, b: Floats, column: int, depth: int, panel: Floats) -> None:
    for lane in range(0, panel.shape[1], LANES):
        if kind == Product.BACK:
            for k in range(0, depth, LANES):
                transpose_square(window(b, column + lane, k, LANES, LANES), window(panel, k, lane, LANES, LANES))
        else:
            for k in range(depth):
                store(panel, k, lane, load(b, k, column + lane))


@inline
def _tile(kind: Product, a: Floats, panel: Floats, result: Floats, zero: Lanes) -> None:
    """Sum up to six rows of the result in registers. A shorter tile works its last row more than once."""
    last = len(a) - 1
    r1, r2, r3, r4 = min(1, last), min(2, last), min(3, last), min(4, last)
    s0 = s1 = s2 = s3 = s4 = s5 = zero
    for k in range(len(panel)):
        b = load_like(panel, k, 0, zero)
        s0 = muladd(a[0, k], b, s0)
        s1 = muladd(a[r1, k], b, s1)
        s2 = muladd(a[r2, k], b, s2)
        s3 = muladd(a[r3, k], b, s3)
        s4 = muladd(a[r4, k], b, s4)
        s5 = muladd(a[last, k], b, s5)
    if kind != Product.SET:
        s0, s1, s2 = _merge(kind, result, 0, s0), _merge(kind, result, r1, s1), _merge(kind, result, r2, s2)
        s3, s4, s5 = _merge(kind, result, r3, s3), _merge(kind, result, r4, s4), _merge(kind, result, last, s5)
    store(result, 0, 0, s0)
    store(result, r1, 0, s1)
    store(result, r2, 0, s2)
    store(result, r3, 0, s3)
    store(result, r4, 0, s4)
    store(result, last, 0, s5)


@inline
def _merge(kind: Product, result: Floats, row: int, sums: Lanes) -> Lanes:
    old = load_like(result, row, 0, sums)
    return old + sums if kind == Product.ADD else old * sums
