"""A dense matrix product, summed a few rows and columns at a time in the processor's registers."""

from noron.arrays import Floats
from noron.kernels.compiler.decorators import inline, routine
from noron.kernels.layout import CACHE_LINE, LANES, Product
from noron.kernels.simd.lanes import Lanes, muladd
from noron.kernels.simd.memory import (
    claim,
    double_zeros,
    lane_count,
    load,
    load_like,
    matrix_at,
    padded,
    store,
    transpose_square,
    transposed,
    triple_zeros,
    wide_zeros,
    window,
    zeros,
)

TILE_ROWS = 6
_SMALL_BYTES = 20_000  # It fits the nearest cache, beside a strip of the other factor.
_SMALL_RESULT = 1024  # So many numbers are in the cache already.
_FEW_ROWS = 72  # They read a panel too seldom to pay for laying it out.
DEEPEST = 400  # Terms to add in one go, so that many panels fit the cache and share each strip.


@routine
def in_tiles(kind: Product, a: Floats, b: Floats, result: Floats, room: Floats, left: int) -> None:
    """Work out the result's columns from ``left`` on. Only ``Product.BACK`` may be over ``DEEPEST`` terms deep.

    Unless it is small or seldom read, ``b`` is first laid out in ``room`` as narrow panels, as many at a time as fit,
    so that the tiles read it in order from the cache (Goto and van de Geijn, 2008).
    """
    (rows, width), depth = result.shape, a.shape[1]
    wide = lane_count(wide_zeros(result))
    height = padded(depth)
    space = len(room) - DEEPEST * LANES  # The rest is for a strip.
    block = space // height // wide * wide if height * width > space else width
    is_spread = b.strides[0] % (2 * CACHE_LINE) == CACHE_LINE  # So its rows do not compete for a place in the cache.
    is_small = depth * width * b.itemsize <= _SMALL_BYTES
    as_it_is = kind != Product.BACK and (is_small or (is_spread and rows <= _FEW_ROWS))
    while left < width:
        right = min(left + block, width)
        middle = right - (right - left) % wide
        if not as_it_is:
            lay_out(kind, b, 0, depth, left, matrix_at(room, 0, (middle - left) // wide * height, wide))
            lay_out(kind, b, 0, depth, middle, matrix_at(room, (middle - left) * height, height, right - middle))
        for top in range(0, rows, TILE_ROWS):
            strip = window(a, top, 0, min(TILE_ROWS, rows - top), depth)
            if a.strides[1] != a.itemsize and right - left >= 8 * wide and top + LANES <= rows:
                near = matrix_at(room, space, depth, LANES)  # Or every term would lie on a page of its own.
                for k in range(depth):
                    store(near, k, 0, load(transposed(a), k, top))
                strip = window(transposed(near), 0, 0, TILE_ROWS, depth)
            column = left
            while column < right:
                span = min(wide, right - column)
                place = (column - left) * height
                panel = window(b, 0, column, depth, span) if as_it_is else matrix_at(room, place, depth, span)
                tile = window(result, top, column, len(strip), span)
                for row in range(len(tile) if rows * width > _SMALL_RESULT else 0):
                    claim(tile, row, 0)
                if span == wide:
                    _tile(kind, strip, panel, tile, wide_zeros(result))
                elif span >= 3 * LANES:
                    _tile(kind, strip, panel, tile, triple_zeros(result))
                elif span >= 2 * LANES:
                    _tile(kind, strip, panel, tile, double_zeros(result))
                else:
                    _tile(kind, strip, panel, tile, zeros(result))
                column += span
        left = right


@inline
def lay_out(kind: Product, b: Floats, top: int, depth: int, left: int, panels: Floats) -> None:
    """Fill ``panels``, which lie one below another, with ``depth`` terms each, for the columns from ``left`` on."""
    height, span = padded(depth), panels.shape[1]
    count = len(panels) // height
    if kind == Product.BACK:
        for panel in range(count):
            for lane in range(0, span, LANES):
                for k in range(0, depth, LANES):
                    square = window(b, left + panel * span + lane, top + k, LANES, LANES)
                    transpose_square(square, window(panels, panel * height + k, lane, LANES, LANES))
    elif count:
        for k in range(depth):  # Along the rows of b, so that the processor fetches ahead.
            for panel in range(count):
                for lane in range(0, span, LANES):
                    store(panels, panel * height + k, lane, load(b, top + k, left + panel * span + lane))


@inline
def _tile(kind: Product, a: Floats, panel: Floats, result: Floats, zero: Lanes) -> None:
    """Sum up to six rows of the result in registers. A shorter tile works as four or six, repeating its last row."""
    last = len(a) - 1
    r1, r2, r3, r4 = min(1, last), min(2, last), min(3, last), min(4, last)
    s0 = s1 = s2 = s3 = s4 = s5 = zero
    if kind == Product.ADD:
        s0, s1, s2 = load_like(result, 0, 0, zero), load_like(result, r1, 0, zero), load_like(result, r2, 0, zero)
        s3, s4, s5 = load_like(result, r3, 0, zero), load_like(result, r4, 0, zero), load_like(result, last, 0, zero)
    for k in range(len(panel)):
        b = load_like(panel, k, 0, zero)
        s0 = muladd(a[0, k], b, s0)
        s1 = muladd(a[r1, k], b, s1)
        s2 = muladd(a[r2, k], b, s2)
        s3 = muladd(a[r3, k], b, s3)
        if last > 3:
            s4 = muladd(a[r4, k], b, s4)
            s5 = muladd(a[last, k], b, s5)
    if last <= 3:
        s4 = s5 = s3
    if kind == Product.BACK:
        s0, s1, s2 = times(result, 0, s0), times(result, r1, s1), times(result, r2, s2)
        s3, s4, s5 = times(result, r3, s3), times(result, r4, s4), times(result, last, s5)
    store(result, 0, 0, s0)
    store(result, r1, 0, s1)
    store(result, r2, 0, s2)
    store(result, r3, 0, s3)
    store(result, r4, 0, s4)
    store(result, last, 0, s5)


@inline
def times(result: Floats, row: int, sums: Lanes) -> Lanes:
    return load_like(result, row, 0, sums) * sums
