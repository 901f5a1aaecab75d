"""Moving lanes to and from matrices, and naming a part of a matrix without copying it.

None of this checks an index unless ``NUMBA_BOUNDSCHECK=1`` is set, as it is for one run of the tests.
A matrix read or written as lanes must have the numbers of each row side by side.
"""

from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from noron.arrays import Floats
from noron.kernels import layout
from noron.kernels.compiler.decorators import inline, instruction
from noron.kernels.layout import BLOCK, LANES
from noron.kernels.simd.lanes import LanesType, resized, shuffle

_FEATURES = config.CPU_FEATURES if config.CPU_FEATURES is not None else binding.get_host_cpu_features().flatten()
# Six rows of this many bytes, and one more to load into, fill the registers of AVX-512, AVX2 and NEON.
_WIDE_BYTES = 128 if "+avx512f" in _FEATURES else 64


def _address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any, rows: Any, columns: Any) -> Any:
    """Emit the address of the top left corner of a block."""
    array = context.make_array(kind)(context, builder, matrix)
    if context.enable_boundscheck:
        sizes = cgutils.unpack_tuple(builder, array.shape)
        for start, count, size in zip((row, column), (rows, columns), sizes, strict=True):
            for edge in start, builder.add(start, count):
                cgutils.do_boundscheck(context, builder, edge, builder.add(size, size.type(1)))
    start = cgutils.pointer_add(builder, array.data, builder.mul(row, builder.extract_value(array.strides, 0)))
    return builder.gep(start, [column])


def _lanes_address(context: Any, builder: Any, kind: Any, place: Any, lanes: LanesType) -> Any:
    matrix, row, column = place
    address = _address(context, builder, kind, matrix, row, column, cgutils.intp_t(1), cgutils.intp_t(lanes.count))
    return builder.bitcast(address, ir.VectorType(context.get_value_type(lanes.dtype), lanes.count).as_pointer())


def _loading(matrix: Any, lanes: LanesType, *others: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        address = _lanes_address(context, builder, matrix, operands[:3], lanes)
        return resized(builder, builder.load(address, align=1), lanes.room)

    return lanes(matrix, types.intp, types.intp, *others), emit


@instruction
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column : column + LANES]``."""
    return _loading(matrix, LanesType(matrix.dtype, LANES))


@instruction
def load_like(_: Any, matrix: Any, row: Any, column: Any, like: Any) -> Any:
    """As many numbers from ``matrix[row, column:]`` as ``like`` has lanes."""
    return _loading(matrix, like, like)


@instruction
def store(_: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        address = _lanes_address(context, builder, matrix, operands[:3], lanes)
        builder.store(resized(builder, operands[3], lanes.count), address, align=1)

    return types.void(matrix, types.intp, types.intp, lanes), emit


@instruction
def nonzero_bits(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """A bit for each of the ``BLOCK`` numbers from ``matrix[row, column]`` on, set unless it is zero."""
    _, load_block = _loading(matrix, LanesType(matrix.dtype, BLOCK))

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        block = load_block(context, builder, signature, operands)
        return builder.bitcast(builder.fcmp_unordered("!=", block, block.type(None)), ir.IntType(BLOCK))

    return types.int64(matrix, types.intp, types.intp), emit


def _prefetching(matrix: Any, *, to_write: bool) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        array, row, column = operands
        start = _address(context, builder, matrix, array, row, *map(cgutils.intp_t, (0, 1, 0)))
        address = builder.bitcast(builder.gep(start, [column]), cgutils.voidptr_t)
        arguments = [address, *map(cgutils.int32_t, (int(to_write), 3, 1))]  # Data, for the nearest cache.
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)

    return types.void(matrix, types.intp, types.intp), emit


@instruction
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start bringing a number into the cache, without waiting for it. A column past the end does no harm."""
    return _prefetching(matrix, to_write=False)


@instruction
def claim(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Likewise for one that is to be written, which waits until other cores have given up their copies."""
    return _prefetching(matrix, to_write=True)


def _zeroing(matrix: Any, count: int) -> Any:
    lanes = LanesType(matrix.dtype, count)
    return lanes(matrix), lambda context, *_: context.get_value_type(lanes)(None)


@instruction
def zeros(_: Any, matrix: Any) -> Any:
    """``LANES`` zeros in the matrix's precision."""
    return _zeroing(matrix, LANES)


@instruction
def wide_zeros(_: Any, matrix: Any) -> Any:
    """As many zeros as suit one row of a product's tile on this processor."""
    return _zeroing(matrix, _WIDE_BYTES * 8 // matrix.dtype.bitwidth)


def _part_of_wide(vectors: int) -> Any:
    """Make the zeros for a product's last tile: so many times ``LANES``, but never more than ``wide_zeros``."""

    def part_zeros(_: Any, matrix: Any) -> Any:
        return _zeroing(matrix, min(vectors * LANES, _WIDE_BYTES * 8 // matrix.dtype.bitwidth))

    return instruction(part_zeros)


double_zeros, triple_zeros = _part_of_wide(2), _part_of_wide(3)


@instruction
def long_zeros(_: Any, matrix: Any) -> Any:
    """As many zeros as keep the multipliers busy with one row alone."""
    return _zeroing(matrix, 4 * _WIDE_BYTES * 8 // matrix.dtype.bitwidth)


@instruction
def lane_count(_: Any, lanes: Any) -> Any:
    return types.intp(lanes), lambda *_: cgutils.intp_t(lanes.count)


@instruction
def transpose_square(_: Any, source: Any, destination: Any) -> Any:
    """Copy the first ``LANES`` rows and columns of ``source`` to ``destination``, transposed."""
    lanes = LanesType(source.dtype, LANES)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        def address(side: int, row: int) -> Any:
            place = operands[side], cgutils.intp_t(row), cgutils.intp_t(0)
            return _lanes_address(context, builder, signature.args[side], place, lanes)

        rows = [builder.load(address(0, row), align=1) for row in range(LANES)]
        for size in 4, 2, 1:  # Swap the off-diagonal blocks of each size.
            low = [LANES + lane - size if lane & size else lane for lane in range(LANES)]
            high = [pick + size for pick in low]
            rows = [
                shuffle(builder, rows[row & ~size], rows[row | size], high if row & size else low)
                for row in range(LANES)
            ]
        for row, values in enumerate(rows):
            builder.store(values, address(1, row), align=1)

    return types.void(source, destination), emit


def _view(context: Any, builder: Any, kind: Any, start: Any, shape: Any, strides: Any) -> Any:
    view = context.make_array(kind)(context, builder)
    itemsize = cgutils.intp_t(kind.dtype.bitwidth // 8)
    populate_array(view, data=start, shape=list(shape), strides=list(strides), itemsize=itemsize, meminfo=None)
    return view._getvalue()


@instruction
def window(_: Any, matrix: Any, top: Any, left: Any, rows: Any, columns: Any) -> Any:
    """``matrix[top : top + rows, left : left + columns]``, without the cost of Python's slicing rules.

    Of a transposed matrix, it can take only whole rows. All windows have one type, so no routine is compiled twice.
    """
    kind = matrix.copy(layout="A", readonly=False)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        strides = cgutils.unpack_tuple(builder, context.make_array(matrix)(context, builder, operands[0]).strides)
        return _view(context, builder, kind, _address(context, builder, matrix, *operands), operands[3:], strides)

    return kind(matrix, *[types.intp] * 4), emit


@instruction
def whole(_: Any, matrix: Any) -> Any:
    """All of a matrix, with the type of a window."""
    kind = matrix.copy(layout="A", readonly=False)
    return kind(matrix), lambda context, builder, signature, operands: operands[0]


@instruction
def columns_of(_: Any, matrix: Any, left: Any, count: Any) -> Any:
    """``matrix[:, left : left + count]``. Unlike a window, it serves a transposed matrix too."""
    kind = matrix.copy(layout="A", readonly=False)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        array, (left, count) = context.make_array(matrix)(context, builder, operands[0]), operands[1:]
        (rows, width), strides = (cgutils.unpack_tuple(builder, pair) for pair in (array.shape, array.strides))
        for edge in (left, builder.add(left, count)) if context.enable_boundscheck else ():
            cgutils.do_boundscheck(context, builder, edge, builder.add(width, width.type(1)))
        start = cgutils.pointer_add(builder, array.data, builder.mul(left, strides[1]))
        return _view(context, builder, kind, start, (rows, count), strides)

    return kind(matrix, types.intp, types.intp), emit


@instruction
def matrix_at(_: Any, flat: Any, start: Any, rows: Any, columns: Any) -> Any:
    """``flat[start : start + rows * columns].reshape(rows, columns)``, likewise."""
    kind = flat.copy(ndim=2, layout="A")

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        array, (start, rows, columns) = context.make_array(flat)(context, builder, operands[0]), operands[1:]
        if context.enable_boundscheck:
            for edge in start, builder.add(start, builder.mul(rows, columns)):
                cgutils.do_boundscheck(context, builder, edge, builder.add(array.nitems, cgutils.intp_t(1)))
        itemsize = cgutils.intp_t(flat.dtype.bitwidth // 8)
        strides = builder.mul(columns, itemsize), itemsize
        return _view(context, builder, kind, builder.gep(array.data, [start]), (rows, columns), strides)

    return kind(flat, *[types.intp] * 3), emit


@instruction
def transposed(_: Any, matrix: Any) -> Any:
    """``matrix.T``."""
    kind = matrix.copy(layout="A")

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        array = context.make_array(matrix)(context, builder, operands[0])
        shape, strides = (cgutils.unpack_tuple(builder, pair)[::-1] for pair in (array.shape, array.strides))
        return _view(context, builder, kind, array.data, shape, strides)

    return kind(matrix), emit


padded = inline(layout.padded)


@inline
def copy_row(source: Floats, into: Floats) -> None:
    """``into[0] = source[0]``, for any width."""
    width = into.shape[1]
    if width >= LANES:
        for start in range(0, width, LANES):
            column = min(start, width - LANES)
            store(into, 0, column, load(source, 0, column))
        return
    for column in range(LANES - 1):  # A fixed count, or the compiler would build a long loop for a short job.
        if column >= width:
            break
        into[0, column] = source[0, column]


@inline
def zero_if_finite(matrix: Floats) -> float:
    """And NaN if a number in the first column is not."""
    nothing = 0.0
    for row in range(len(matrix)):
        nothing += matrix[row, 0] * 0
    return nothing


@inline
def fill(matrix: Floats, number: float) -> None:
    """``matrix[:] = number``, for a width that is a multiple of ``LANES``."""
    for row in range(len(matrix)):
        for column in range(0, matrix.shape[1], LANES):
            store(matrix, row, column, zeros(matrix) + number)
