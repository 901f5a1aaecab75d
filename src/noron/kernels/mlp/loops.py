"""The loops that Python calls."""

from noron.arrays import Floats, Integers
from noron.kernels.compiler.decorators import kernel
from noron.kernels.layout import Epoch, Net, OptimiserState, Product, Samples, Workspace
from noron.kernels.mlp.embedding import refresh_table
from noron.kernels.mlp.muon import update_hidden_layers
from noron.kernels.mlp.passes import (
    backward,
    compute_loss,
    find_gradient,
    forward,
    forward_apart,
    is_readable_in_place,
    prefetch_rows,
)
from noron.kernels.mlp.updates import step_sizes, update_network, update_online
from noron.kernels.simd.memory import copy_row, matrix_at, window
from noron.kernels.work_sharing import FLUSH_TO_ZERO, finish, in_turn, part, swap_float_mode, take, wait


@kernel
def predict_rows(net: Net, samples: Samples, order: Integers, work: Workspace, outputs: Floats) -> float:
    """Write the answer for sample ``order[i]`` to ``outputs[i]``. Return the summed error.

    With no targets that is 0, or NaN if an input is not finite or overflows a sum.
    """
    mode, error = swap_float_mode(FLUSH_TO_ZERO), 0.0
    for first in range(0, len(order), len(work.signals)):
        rows = order[first : first + len(work.signals)]
        nan_check = forward_apart((net, samples, rows, work, 0, is_readable_in_place(net, samples, rows)))
        error += compute_loss(net, samples, rows, work, 1.0) if len(samples.targets) else nan_check
        for index in range(len(net.heads)):
            head = net.heads[index]
            for row in range(len(rows)):
                answer = window(work.signals, row, head.column, 1, head.units)
                copy_row(answer, window(outputs, first + row, head.first, 1, head.units))
    swap_float_mode(mode)
    return error


@kernel
def learn_rows(
    net: Net,
    samples: Samples,
    epoch: Epoch,
    work: Workspace,
    state: OptimiserState,
    board: Integers,
    start: int,
    stop: int,
    own_share: int,
) -> int:
    """Learn from ``epoch.order[start:]`` until ``stop`` is reached or passed, and return the position reached.

    Each batch is cut into shares, which find their own gradients, a workspace-full at a time; then the weights are
    cut into shares and updated. Threads that call this with the same ``board`` divide the shares between them.
    """
    mode, rule, shares = swap_float_mode(FLUSH_TO_ZERO), state.rules[0], len(state.gradients)
    first, phase, batches = start, 0, -(-epoch.rows // rule.batch)
    while first < stop:
        epoch_index, batch = first // epoch.rows, first % epoch.rows // rule.batch
        opening = epoch_index * epoch.rows + batch * rule.batch
        closing = min(opening + rule.batch, (epoch_index + 1) * epoch.rows)
        mass = epoch.masses[batch] if len(epoch.masses) else closing - opening
        if mass == 0:
            first = closing
            continue
        step = rule.step + epoch_index * batches + batch + 1
        scale, size = 1 / mass, min(shares * len(work.signals), closing - first)

        phase += 1
        for turn in range(shares):
            share = in_turn(own_share, turn, shares)
            if take(board, share, phase):
                if first == epoch_index * epoch.rows:  # Only the last epoch's losses are reported.
                    state.sums[share, 0] = state.sums[share, 1] = 0
                top, count = part(size, share, shares)
                rows = epoch.order[first + top : first + top + count]
                forward_apart((net, samples, rows, work, step * rule.batch + first - opening + top, False))
                state.sums[share, 0] += compute_loss(net, samples, rows, work, scale) * scale * (closing - opening)
                prefetch_rows(samples, epoch.order[first + size + top : first + size + top + count])
                backward(net, count, work)
                kind = Product.SET if first == opening else Product.ADD
                find_gradient(net, samples, rows, work, state.gradients[share], kind)
                finish(board)
        wait(board, phase)
        first += size
        if first < closing:
            continue

        rate, decay = step_sizes(rule, step)
        phase += 1
        for turn in range(shares):
            share = in_turn(own_share, turn, shares)
            if take(board, share, phase):
                squares = update_network(net, state, share, rate, rule.penalty * scale, decay)
                if rule.muon_rate:
                    update_hidden_layers(net, state, work.room, share, rate * rule.muon_rate, decay)
                state.sums[share, 1] += 0.5 * rule.penalty * scale * squares * (closing - opening)
                finish(board)
        wait(board, phase)
    swap_float_mode(mode)
    return first


@kernel
def refresh_tables(net: Net) -> None:
    for index in range(len(net.embeddings)):
        refresh_table(net, net.embeddings[index])


@kernel
def learn_online(net: Net, samples: Samples, order: Integers, work: Workspace, rate: float) -> float:
    """Plain descent after every dense sample, which needs no batches, shares or gradient. Return the summed error."""
    mode, error = swap_float_mode(FLUSH_TO_ZERO), 0.0
    for position in range(len(order)):
        row = matrix_at(order, position, 1, 1)[0]  # Unlike a slice, it lets the compiler see that there is one row.
        forward(net, samples, row, work, 0, False)
        error += compute_loss(net, samples, row, work, 1.0)
        backward(net, 1, work)
        update_online(net, work, rate)
    swap_float_mode(mode)
    return error
