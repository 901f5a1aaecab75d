"""Matrix products for a batch: in register tiles or, where about half of a factor is zero, by skipping those terms.

Every sum runs over its terms in order, so an entry has the same value however the rows are grouped or shared out.
The result's width is a multiple of ``LANES``.
"""

from noron.arrays import Floats, Integers
from noron.kernels.compiler.decorators import inline, routine
from noron.kernels.layout import BLOCK, LANES, Product, Workspace
from noron.kernels.matmul.bitmasks import add_marked_terms, block_ending_at, block_ends, mark_if_sparse
from noron.kernels.matmul.tiles import DEEPEST, in_tiles, lay_out, times
from noron.kernels.simd.memory import (
    claim,
    columns_of,
    lane_count,
    load_like,
    long_zeros,
    matrix_at,
    padded,
    store,
    transpose_square,
    transposed,
    window,
)
from noron.kernels.work_sharing import part

_FULLEST_TO_SKIP = 0.68  # With more of its terms not zero, a product is quicker in tiles.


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
    multiply_densely(kind, a, b, window(result, 0, 0, rows, width), work.room, done)


@inline
def multiply_densely(kind: Product, a: Floats, b: Floats, result: Floats, room: Floats, left: int) -> None:
    """Work out the result's columns from ``left`` on, without looking for zeros."""
    depth = a.shape[1]
    stages = 1 if kind == Product.BACK or depth <= DEEPEST else -(-depth // DEEPEST)
    for stage in range(stages):
        top, count = part(depth, stage, stages)
        terms = b if stages == 1 else window(b, top, 0, count, result.shape[1])
        in_tiles(Product.ADD if stage else kind, columns_of(a, top, count), terms, result, room, left)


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
            lay_out(kind, b, start, stop - start, left, panel)
            factors = columns_of(a, start, stop - start)
            for row in range(rows):
                sums = load_like(so_far, row, 0, zero) if start or kind == Product.ADD else zero
                sums = add_marked_terms(marks[block, row], factors, row, panel, sums)
                if kind == Product.BACK and stop == depth:
                    store(strip, row, 0, times(strip, row, sums))
                else:
                    store(so_far, row, 0, sums)
    return int(width - width % span)
