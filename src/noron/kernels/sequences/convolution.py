"""A convolution as an ordinary layer, whose samples are the patches of a picture.

A picture is a matrix with a column for each channel and a row for each pixel, column of pixels by column.
"""

from typing import NamedTuple

from noron.arrays import Floats
from noron.kernels.compiler.decorators import inline, kernel
from noron.kernels.layout import LANES, Product, Workspace
from noron.kernels.matmul.products import multiply
from noron.kernels.simd.lanes import at_least, where
from noron.kernels.simd.memory import fill, load, store, transposed, whole, window, zeros
from noron.kernels.work_sharing import FLUSH_TO_ZERO, swap_float_mode


class Patching(NamedTuple):
    """How a picture of some ``height`` is cut into patches. Beyond its edges it is zero."""

    height: int
    across: int
    down: int
    stride_across: int
    stride_down: int


@kernel
def convolve(
    shape: Patching, picture: Floats, weights: Floats, live: Floats, patches: Floats, result: Floats, work: Workspace
) -> None:
    """Weigh every patch. ``patches`` is left with each one's constant 1 and inputs, from its column ``LANES - 1``.

    Unless ``live`` is empty, the results are rectified, and each of as many stretches is multiplied by its entry.
    """
    mode, (rows, units) = swap_float_mode(FLUSH_TO_ZERO), result.shape
    _exchange(shape, picture, patches, False)
    inputs = window(patches, 0, LANES - 1, rows, len(weights))
    multiply(Product.SET, inputs, whole(weights), whole(result), work)
    for row in range(rows if len(live) else 0):
        factor = live[row // (rows // len(live))]
        for unit in range(0, units, LANES):
            store(result, row, unit, at_least(load(result, row, unit), 0) * factor)
    swap_float_mode(mode)


@kernel
def convolve_back(
    shape: Patching,
    picture: Floats,
    weights: Floats,
    deltas: Floats,
    patches: Floats,
    gradient: Floats,
    work: Workspace,
) -> None:
    """Add to the weights' gradient, and replace a rectified ``picture`` by its own deltas, unless it is empty."""
    mode, rows, depth = swap_float_mode(FLUSH_TO_ZERO), len(deltas), len(weights) - 1
    inputs = window(patches, 0, LANES - 1, rows, depth + 1)
    multiply(Product.ADD, transposed(inputs), whole(deltas), whole(gradient), work)
    if len(picture):
        for row in range(rows):  # Each input's slope, by which the product is multiplied.
            for place in range(LANES, LANES + depth, LANES):
                store(patches, row, place, where(load(patches, row, place) > 0, zeros(patches) + 1, 0))
        slopes = window(patches, 0, LANES, rows, depth)
        multiply(Product.BACK, whole(deltas), window(weights, 1, 0, depth, weights.shape[1]), slopes, work)
        fill(picture, 0.0)
        _exchange(shape, picture, patches, True)
    swap_float_mode(mode)


@inline
def _exchange(shape: Patching, picture: Floats, patches: Floats, back: bool) -> None:
    """Copy each pixel into the patches that hold it, or going ``back``, add those places to the pixel."""
    channels, height = picture.shape[1], shape.height // shape.stride_down
    for row in range(len(patches)):
        left = row // height * shape.stride_across - (shape.across - shape.stride_across) // 2
        top = row % height * shape.stride_down - (shape.down - shape.stride_down) // 2
        patches[row, LANES - 1], place = 1, LANES
        for x in range(left, left + shape.across):
            for y in range(top, top + shape.down):
                pixel = x * shape.height + y
                is_inside = 0 <= y < shape.height and 0 <= pixel < len(picture)
                for channel in range(0, channels, LANES):
                    if not back:
                        store(patches, row, place, load(picture, pixel, channel) if is_inside else zeros(picture))
                    elif is_inside:
                        store(picture, pixel, channel, load(picture, pixel, channel) + load(patches, row, place))
                    place += LANES
