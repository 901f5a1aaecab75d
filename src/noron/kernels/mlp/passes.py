"""The forward pass and the backward pass, for as many ``rows`` of the samples as fit the workspace."""

from noron.arrays import Floats, Integers
from noron.kernels.compiler.decorators import inline
from noron.kernels.compiler.linking import apart
from noron.kernels.layout import BLOCK, CACHE_LINE, LANES, Net, Product, Samples, Workspace
from noron.kernels.matmul.narrow import add_narrow_gradient, is_narrow, weigh_narrow
from noron.kernels.matmul.products import multiply
from noron.kernels.matmul.single import weigh, weigh_back
from noron.kernels.matmul.sparse import add_sparse_gradient, weigh_sparse
from noron.kernels.mlp.embedding import embed, embedding_gradients
from noron.kernels.mlp.losses import compare
from noron.kernels.mlp.transfer import activate, drop_out
from noron.kernels.simd.memory import copy_row, fill, matrix_at, padded, prefetch, transposed, window, zero_if_finite


@inline
def forward(net: Net, samples: Samples, rows: Integers, work: Workspace, seed: int, in_place: bool) -> float:
    """Fetch the samples, unless they are read ``in_place``, and fill in every layer's outputs and slopes.

    A ``seed`` above zero draws the dropout. Return 0, or NaN if the first unit's net input is ever not finite.
    """
    count, sparse, last, nan_check = len(rows), len(samples.starts) > 0, len(net.layers) - 1, 0.0
    if len(net.embeddings):
        embed(net, samples.dense, rows, work.signals)
    elif not (sparse or in_place):
        _gather(samples.dense, rows, 0, window(work.signals, 0, LANES, count, samples.dense.shape[1]))
    for index in range(len(net.heads) if len(samples.targets) else 0):
        head = net.heads[index]
        targets = window(work.signals, 0, head.column + net.layers[last].width, count, head.units)
        numbered = samples.targets.shape[1] == len(net.heads)
        if numbered and head.units > 1:
            _mark_classes(samples.targets, rows, index, targets)
        else:
            _gather(samples.targets, rows, index if numbered else head.first, targets)
    for index in range(last + 1):
        layer = net.layers[index]
        weights = matrix_at(net.weights, layer.start, layer.inputs + 1, layer.width)
        nets = window(work.deltas, 0, layer.column, count, layer.width)
        if sparse and index == 0:
            weigh_sparse(samples, rows, weights, nets)
        elif is_narrow(layer):
            inputs = window(work.signals, 0, layer.source + 1, count, padded(layer.inputs))
            weigh_narrow(inputs, weights, layer.units, nets, work.room)
        elif count == 1:
            weigh(window(work.signals, 0, layer.source, 1, layer.inputs + 1), weights, nets)
        else:
            kind, inputs = Product.SET, window(work.signals, 0, layer.source, count, layer.inputs + 1)
            if in_place and index == 0:  # They have no constant 1, so the sums start from the biases.
                for row in range(count):
                    copy_row(weights, window(nets, row, 0, 1, layer.width))
                kind, inputs = Product.ADD, window(samples.dense, rows[0], 0, count, layer.inputs)
                weights = window(weights, 1, 0, layer.inputs, layer.width)
            multiply(kind, inputs, weights, nets, work)
        if index == 0:
            nan_check = zero_if_finite(nets)
        if index < last:
            outputs = window(work.signals, 0, layer.column, count, layer.width)
            activate(layer.transfer, layer.units, nets, outputs)
            if layer.dropout > 0 and seed > 0:
                drop_out(layer.dropout, work.noise, seed + index * 0x5BD1E995, outputs, nets)
    for index in range(len(net.heads)):
        head = net.heads[index]
        nets = window(work.deltas, 0, head.column, count, head.width)
        activate(head.transfer, head.units, nets, window(work.signals, 0, head.column, count, head.width))
    return nan_check


forward_apart = apart(forward)  # It is half of each kernel's code.


@inline
def is_readable_in_place(net: Net, samples: Samples, rows: Integers) -> bool:
    """Long rows that follow each other can be multiplied while they arrive from memory, if no gradient needs them."""
    if len(net.embeddings) or samples.dense.shape[1] < BLOCK or len(rows) == 1 or is_narrow(net.layers[0]):
        return False
    gaps = 0
    for row in range(len(rows)):
        gaps += rows[row] != rows[0] + row
    return gaps == 0


@inline
def compute_loss(net: Net, samples: Samples, rows: Integers, work: Workspace, scale: float) -> float:
    """Return the rows' weighted error, and leave ``scale`` times its derivative in the output layer's deltas."""
    count, beside, error = len(rows), net.layers[len(net.layers) - 1].width, 0.0
    for index in range(len(net.heads)):
        head = net.heads[index]
        outputs = window(work.signals, 0, head.column, count, head.width)
        targets = window(work.signals, 0, head.column + beside, count, head.width)
        deltas = window(work.deltas, 0, head.column, count, head.width)
        error += compare(head, outputs, targets, deltas, samples.weights, rows, scale, work.room)
    return error


@inline
def backward(net: Net, count: int, work: Workspace) -> None:
    """Carry the output layer's deltas back to every earlier layer (Rumelhart, Hinton and Williams, 1986)."""
    carry_back(net, count, work, 0 if len(net.embeddings) else 1)


@inline
def carry_back(net: Net, count: int, work: Workspace, lowest: int) -> None:
    """Go back as far as the inputs of the ``lowest`` layer."""
    for index in range(len(net.layers) - 1, lowest - 1, -1):
        layer = net.layers[index]
        span = padded(layer.inputs)
        weights = matrix_at(net.weights, layer.start + layer.width, span, layer.width)
        slopes = window(work.deltas, 0, layer.source + 1, count, span)
        if index == 0:  # An input or embedding has no transfer function.
            fill(slopes, 1.0)
        if len(work.deltas) == 1:
            deltas = window(work.deltas, 0, layer.column, 1, layer.width)
            weigh_back(deltas, window(weights, 0, 0, layer.inputs, layer.width), slopes)
        else:
            multiply(Product.BACK, window(work.deltas, 0, layer.column, count, layer.units), weights, slopes, work)


@inline
def find_gradient(net: Net, samples: Samples, rows: Integers, work: Workspace, gradient: Floats, kind: Product) -> None:
    """Set the gradient, or add to it: for each weight, its input times its unit's delta, summed over the rows."""
    for index in range(len(net.layers)):
        layer = net.layers[index]
        by_weight = matrix_at(gradient, layer.start, layer.inputs + 1, layer.width)
        deltas = window(work.deltas, 0, layer.column, len(rows), layer.width)
        sparse = index == 0 and len(samples.starts) > 0
        if kind == Product.SET and (sparse or is_narrow(layer)):
            fill(by_weight, 0.0)
        if sparse:
            add_sparse_gradient(samples, rows, deltas, by_weight)
        elif is_narrow(layer):
            inputs = window(work.signals, 0, layer.source + 1 - LANES, len(rows), layer.column - layer.source - 1)
            add_narrow_gradient(inputs, window(deltas, 0, 0, len(rows), layer.units), by_weight, work.room)
        else:
            inputs = window(work.signals, 0, layer.source, len(rows), layer.inputs + 1)
            multiply(kind, transposed(inputs), deltas, by_weight, work)
    embedding_gradients(net, samples.dense, rows, work, gradient, kind == Product.SET)


@inline
def prefetch_rows(samples: Samples, rows: Integers) -> None:
    """Ask for the next samples, which lie anywhere in memory, so that they arrive while these are worked on."""
    for row in rows:
        if len(samples.dense):
            prefetch(samples.dense, row, 0)
            prefetch(samples.dense, row, samples.dense.shape[1] // 2)
            prefetch(samples.dense, row, samples.dense.shape[1] - 1)
        prefetch(samples.targets, row, 0)


@inline
def _mark_classes(numbers: Floats, rows: Integers, column: int, into: Floats) -> None:
    """Give each row 1 for the class that it has the number of, and 0 for the others. NaN gives NaN for all."""
    for row in range(len(rows)):
        number = numbers[rows[row], column]
        for unit in range(into.shape[1]):
            into[row, unit] = (unit == number) + 0 * number


@inline
def _gather(source: Floats, rows: Integers, first: int, into: Floats) -> None:
    """``into[:] = source[rows, first : first + width]``."""
    width = into.shape[1]
    for row in range(len(rows)):
        if width > BLOCK and row + 2 < len(rows):  # Too long for ``prefetch_rows`` to have brought it all.
            for column in range(0, width, CACHE_LINE // source.itemsize):
                prefetch(source, rows[row + 2], first + column)
        copy_row(window(source, rows[row], first, 1, width), window(into, row, 0, 1, width))
