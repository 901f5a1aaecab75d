"""How a network's outputs change with its inputs, for explanations."""

from noron.arrays import Floats, Integers
from noron.kernels.compiler.decorators import kernel
from noron.kernels.layout import LANES, Net, Samples, Transfer, Workspace
from noron.kernels.mlp.passes import carry_back, forward_apart
from noron.kernels.simd.memory import copy_row, window
from noron.kernels.work_sharing import FLUSH_TO_ZERO, swap_float_mode


@kernel
def slope_rows(net: Net, samples: Samples, order: Integers, work: Workspace, gains: Floats, slopes: Floats) -> None:
    """Write to ``slopes[i]`` the gradient of the outputs times ``gains[i]``, at the dense sample ``order[i]``."""
    mode = swap_float_mode(FLUSH_TO_ZERO)
    for first in range(0, len(order), len(work.signals)):
        rows = order[first : first + len(work.signals)]
        forward_apart((net, samples, rows, work, 0, False))
        for index in range(len(net.heads)):
            head = net.heads[index]
            for row in range(len(rows)):
                outputs = window(work.signals, row, head.column, 1, head.width)
                deltas = window(work.deltas, row, head.column, 1, head.width)
                own, mean = window(gains, first + row, head.first, 1, head.units), 0.0
                for unit in range(head.units if head.transfer == Transfer.SOFTMAX else 0):
                    mean += own[0, unit] * outputs[0, unit]
                    deltas[0, unit] = outputs[0, unit]
                for unit in range(head.width):
                    deltas[0, unit] = deltas[0, unit] * (own[0, unit] - mean) if unit < head.units else 0.0
        carry_back(net, len(rows), work, 0)
        for row in range(len(rows)):
            found = window(work.deltas, row, LANES, 1, slopes.shape[1])
            copy_row(found, window(slopes, first + row, 0, 1, slopes.shape[1]))
    swap_float_mode(mode)
