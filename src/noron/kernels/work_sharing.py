"""Letting several threads run one kernel together.

The work comes in numbered phases, each cut into the same number of shares. A thread takes its own share, then
any that nobody has taken, then waits until all are done. So a thread that is late, or never comes, delays
nobody, and the result does not depend on who did what.

The ``board`` has a row for each share, holding the last phase in which it was taken, and one more row that counts
the shares done. A row is a cache line long.
"""

import ctypes
import platform
import sys
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils

from noron.arrays import Integers
from noron.kernels.compiler.decorators import inline, instruction

if sys.platform == "win32":
    _system_yield = ctypes.windll.kernel32.SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield
binding.add_symbol("noron_yield", ctypes.cast(_system_yield, ctypes.c_void_p).value)
_yield_processor = types.ExternalFunction("noron_yield", types.int32())
# About a tenth of a millisecond. Yielding sooner would hand a busy neighbour the core after every uneven share.
_SPINS_BEFORE_YIELDING = 1 << 18

# Bits of x86's control register that treat the tiniest numbers as zero. Other processors do not slow down on them.
FLUSH_TO_ZERO = 0x8040
_IS_X86 = platform.machine().lower() in {"x86_64", "amd64"}


def available_threads() -> int:
    """The cores this process may use. ``NUMBA_NUM_THREADS`` lowers it, as joblib does in its workers."""
    return int(config.NUMBA_NUM_THREADS)


def new_board(shares: int) -> Integers:
    return np.zeros((shares + 1, 16), np.int64)


@inline
def in_turn(own_share: int, turn: int, shares: int) -> int:
    """The share to try next. Starting with its own keeps the same weights in the same core's cache."""
    return own_share + turn - (shares if own_share + turn >= shares else 0)


@inline
def take(board: Integers, share: int, phase: int) -> bool:
    """Claim a share of a phase, counting phases from 1, unless another thread already has."""
    return len(board) == 2 or (_read(board, share) < phase and _raise_to(board, share, phase) < phase)


@inline
def finish(board: Integers) -> None:
    if len(board) > 2:
        _add(board, len(board) - 1, 1)


@inline
def wait(board: Integers, phase: int) -> None:
    shares, spins = len(board) - 1, 0
    while shares > 1 and _read(board, shares) < phase * shares:
        spins += 1
        if spins > _SPINS_BEFORE_YIELDING:  # The thread we wait for may need this very core.
            _yield_processor()


@inline
def part(count: int, share: int, shares: int) -> tuple[int, int]:
    """Return the start and size of one share of ``count`` items."""
    if shares == 1:
        return 0, count
    start = count * share // shares
    return start, count * (share + 1) // shares - start


def _counter(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    board = context.make_array(signature.args[0])(context, builder, operands[0])
    return cgutils.get_item_pointer(context, builder, signature.args[0], board, [operands[1], cgutils.intp_t(0)])


def _atomic(operation: str, board: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.atomic_rmw(operation, _counter(context, builder, signature, operands), operands[2], "acq_rel")

    return types.int64(board, types.intp, types.int64), emit


@instruction
def _read(_: Any, board: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, signature, operands), "acquire", 8)

    return types.int64(board, types.intp), emit


@instruction
def _raise_to(_: Any, board: Any, row: Any, value: Any) -> Any:
    """Raise a counter to at least ``value`` and return what it was."""
    return _atomic("max", board)


@instruction
def _add(_: Any, board: Any, row: Any, value: Any) -> Any:
    return _atomic("add", board)


@instruction
def swap_float_mode(_: Any, bits: Any) -> Any:
    """Set this thread's ``FLUSH_TO_ZERO`` bits and return the earlier ones.

    Behind a dead unit, weights and moments fade until they are denormal, and x86 then runs many times slower.
    """

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        if not _IS_X86:
            return operands[0]
        word = cgutils.alloca_once(builder, cgutils.int32_t)
        access = ir.FunctionType(ir.VoidType(), [word.type])
        builder.call(cgutils.get_or_insert_function(builder.module, access, "llvm.x86.sse.stmxcsr"), [word])
        mode = builder.load(word)
        builder.store(builder.or_(builder.and_(mode, mode.type(~FLUSH_TO_ZERO)), operands[0]), word)
        builder.call(cgutils.get_or_insert_function(builder.module, access, "llvm.x86.sse.ldmxcsr"), [word])
        return builder.and_(mode, mode.type(FLUSH_TO_ZERO))

    return types.int32(types.int32), emit
