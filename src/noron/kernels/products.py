"""Matrix products for a batch: in register tiles or, where about half of a factor is zero, by skipping those terms.

Every sum runs over its terms in order, so an entry has the same value however the rows are grouped or shared out.
The result's width is a multiple of ``LANES``.
"""

from enum import IntEnum

from noron.kernels.compiling import inline, pasted, routine
from noron.kernels.lanes import Lanes, muladd
from noron.kernels.layout import BLOCK, LANES, Floats, Integers, Workspace
from noron.kernels.marks import add_marked_terms, block_ending_at, block_ends, mark_if_sparse
from noron.kernels.memory import (
    claim,
    lane_count,
    load,
    load_like,
    long_zeros,
    matrix_at,
    padded,
    store,
    transpose_square,
    transposed,
    wide_zeros,
    window,
    zeros,
)
from noron.kernels.team import part

TILE_ROWS = 6
_SMALL_BYTES = 20_000  # It fits the nearest cache, beside a strip of the other factor.
_SMALL_RESULT = 1024  # So many numbers are in the cache already.
_DEEPEST = 256  # Terms to add in one go, so that many panels fit the cache and share each strip.
_FULLEST_TO_SKIP = 0.68  # With more of its terms not zero, a product is quicker in tiles.


class Product(IntEnum):
    SET = 0  # result = a @ b
    ADD = 1  # result += a @ b
    BACK = 2  # result *= a @ b.T


@inline
def multiply(kind: Product, a: Floats, b: Floats, result: Floats, work: Workspace) -> None:
    """Combine the product of ``a``, which may be transposed, and ``b`` into ``result``."""
    (rows, width), depth, done = result.shape, a.shape[1], 0
    if width >= lane_count(long_zeros(result)) and depth >= 48:
        marks = matrix_at(work.marks, 0, -(-depth // BLOCK), rows)
        if mark_if_sparse(a, marks, _FULLEST_TO_SKIP):
            done = _skipping_zeros(kind, a, b, result, work.room, marks)
        elif kind == Product.SET and a.strides[1] != a.itemsize and rows > lane_count(long_zeros(result)):
            rows = _turned_over(a, b, result, work)
    stages = 1 if kind == Product.BACK or depth <= _DEEPEST else -(-depth // _DEEPEST)
    for stage in range(stages):
        top, count = part(depth, stage, stages)
        terms, rest = b if stages == 1 else window(b, top, 0, count, width), window(result, 0, 0, rows, width)
        _in_tiles(Product.ADD if stage else kind, _columns(a, top, count), terms, rest, work.room, done)


@pasted
def _columns(a: Floats, left: int, count: int) -> Floats:
    """Unlike a window, it serves a transposed matrix too."""
    return transposed(window(transposed(a), left, 0, count, len(a)))  # type: ignore[no-any-return]


@routine
def _turned_over(a: Floats, b: Floats, result: Floats, work: Workspace) -> int:
    """If the zeros are in ``b``, set the result's last rows as ``(b.T @ a.T).T``. Return how many rows are left."""
    (rows, width), depth, span = result.shape, len(b), lane_count(long_zeros(result))
    marks = matrix_at(work.marks, 0, -(-depth // BLOCK), width)
    if not mark_if_sparse(transposed(b), marks, _FULLEST_TO_SKIP - 0.08):  # Turning it back costs something too.
        return int(rows)
    turned = matrix_at(work.room, BLOCK * span, width, span)
    for top in range(rows % span, rows, span):
        strip = window(transposed(a), 0, top, depth, span)
        _skipping_zeros(Product.SET, transposed(b), strip, turned, work.room, marks)
        for row in range(0, span, LANES):
            for column in range(0, width, LANES):
                for lane in range(LANES):
                    claim(result, top + row + lane, column + 4 * LANES)
                square = window(turned, column, row, LANES, LANES)
                transpose_square(square, window(result, top + row, column, LANES, LANES))
    return int(rows % span)


@routine
def _skipping_zeros(kind: Product, a: Floats, b: Floats, result: Floats, room: Floats, marks: Integers) -> int:
    """Work out as many of the result's columns as fill long vectors, a row at a time, and return how many.

    After ReLU half of the signals and deltas are zero, as are most of a picture's pixels (Gong et al., 2020).
    """
    (rows, width), depth, zero = result.shape, a.shape[1], long_zeros(result)
    span = lane_count(zero)
    for left in range(0, width - span + 1, span):
        strip = window(result, 0, left, rows, span)
        so_far = matrix_at(room, BLOCK * span, rows, span) if kind == Product.BACK else strip
        for stop in block_ends(depth):
            block, start = block_ending_at(stop)
            panel = matrix_at(room, 0, padded(stop - start), span)
            _lay_out(kind, b, start, stop - start, left, panel)
            factors = _columns(a, start, stop - start)
            for row in range(rows):
                sums = load_like(so_far, row, 0, zero) if start or kind == Product.ADD else zero
                sums = add_marked_terms(marks[block, row], factors, row, panel, sums)
                if kind == Product.BACK and stop == depth:
                    store(strip, row, 0, _times(strip, row, sums))
                else:
                    store(so_far, row, 0, sums)
    return int(width - width % span)


@routine
def _in_tiles(kind: Product, a: Floats, b: Floats, result: Floats, room: Floats, left: int) -> None:
    """Work out the result's columns from ``left`` on.

    Unless it is small, ``b`` is first laid out in ``room`` as narrow panels, as many at a time as fit,
    so that the tiles read it in order from the cache (Goto and van de Geijn, 2008).
    """
    (rows, width), depth = result.shape, a.shape[1]
    wide = lane_count(wide_zeros(result))
    height = padded(depth)
    block = len(room) // height // wide * wide if height * width > len(room) else width
    as_it_is = kind != Product.BACK and depth * width * b.itemsize <= _SMALL_BYTES
    while left < width:
        right = min(left + block, width)
        middle = right - (right - left) % wide
        if not as_it_is:
            _lay_out(kind, b, 0, depth, left, matrix_at(room, 0, (middle - left) // wide * height, wide))
            narrow = matrix_at(room, (middle - left) * height, (right - middle) // LANES * height, LANES)
            _lay_out(kind, b, 0, depth, middle, narrow)
        for top in range(0, rows, TILE_ROWS):
            strip = window(a, top, 0, min(TILE_ROWS, rows - top), depth)
            column = left
            while column < right:
                span = wide if column < middle else LANES
                place = (column - left) * height
                panel = window(b, 0, column, depth, span) if as_it_is else matrix_at(room, place, depth, span)
                tile = window(result, top, column, len(strip), span)
                for row in range(len(tile) if rows * width > _SMALL_RESULT else 0):
                    claim(tile, row, 0)
                if span == wide:
                    _tile(kind, strip, panel, tile, wide_zeros(result))
                else:
                    _tile(kind, strip, panel, tile, zeros(result))
                column += span
        left = right


@inline
def _lay_out(kind: Product, b: Floats, top: int, depth: int, left: int, panels: Floats) -> None:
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
        s0, s1, s2 = _times(result, 0, s0), _times(result, r1, s1), _times(result, r2, s2)
        s3, s4, s5 = _times(result, r3, s3), _times(result, r4, s4), _times(result, last, s5)
    store(result, 0, 0, s0)
    store(result, r1, 0, s1)
    store(result, r2, 0, s2)
    store(result, r3, 0, s3)
    store(result, r4, 0, s4)
    store(result, last, 0, s5)


@inline
def _times(result: Floats, row: int, sums: Lanes) -> Lanes:
    return load_like(result, row, 0, sums) * sums
