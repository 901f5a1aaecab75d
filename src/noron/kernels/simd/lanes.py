"""``Lanes``: a few floats that the processor works on at once.

Kernels write ordinary arithmetic on them; LLVM maps it to AVX2, AVX-512 or NEON. A plain number in an
expression is repeated across the lanes in their own precision, so float32 is never widened by accident.
Each operation is rounded the same way wherever it runs, which makes results independent of how work is shared out.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from noron.kernels.compiler.decorators import instruction

Lanes = Any  # It exists only in compiled code.


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        self.room = 1 << (count - 1).bit_length()  # LLVM would take a vector of any other length number by number.
        super().__init__(f"Lanes({dtype} x {count})")


@register_model(LanesType)
class _Register(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.room))


def shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    """Emit the lanes ``picks`` of two vectors laid end to end."""
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), picks))


def resized(builder: Any, x: Any, count: int) -> Any:
    """Emit the first ``count`` lanes of a vector, with zeros past its end."""
    if count == x.type.count:
        return x
    return shuffle(builder, x, x.type(None), [min(lane, x.type.count) for lane in range(count)])


def repeat(builder: Any, number: Any, count: int) -> Any:
    """Emit ``count`` copies of a number."""
    single = builder.insert_element(ir.VectorType(number.type, 1)(None), number, ir.IntType(32)(0))
    return shuffle(builder, single, single, [0] * count)


def call_llvm(builder: Any, name: str, *vectors: Any) -> Any:
    """Emit one of LLVM's own lane-by-lane functions."""
    vector = vectors[0].type
    signature = ir.FunctionType(vector, [vector] * len(vectors))
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), vectors)


def _lanes_among(kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, LanesType) and kind.dtype != types.boolean), None)


def _spreading(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap an emitter so that the plain numbers among its operands arrive as lanes."""

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        lanes = _lanes_among(signature.args)
        return emit(
            builder,
            *(
                value
                if isinstance(kind, LanesType)
                else repeat(builder, context.cast(builder, value, kind, lanes.dtype), lanes.room)
                for kind, value in zip(signature.args, operands, strict=True)
            ),
        )

    return lower


def _define_operator(symbol: Any, emit: Callable[..., Any], *, compares: bool = False) -> None:
    def result(left: Any, right: Any) -> Any:
        lanes = _lanes_among((left, right))
        return LanesType(types.boolean, lanes.count) if lanes is not None and compares else lanes

    type_callable(symbol)(lambda context: result)
    for operands in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        lower_builtin(symbol, *operands)(_spreading(emit))


for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), getattr(ir.IRBuilder, _emit))
    _define_operator(getattr(operator, f"i{_name}"), getattr(ir.IRBuilder, _emit))
_define_operator(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), compares=True)
_define_operator(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), compares=True)
_define_operator(operator.eq, lambda builder, a, b: builder.fcmp_ordered("==", a, b), compares=True)


@instruction
def muladd(_: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, in one step where the processor has one."""
    return _lanes_among((a, b, c))(a, b, c), _spreading(lambda builder, *abc: call_llvm(builder, "fmuladd", *abc))


@instruction
def sqrt(_: Any, x: Any) -> Any:
    return x(x), _spreading(lambda builder, x: call_llvm(builder, "sqrt", x))


@instruction
def nearest(_: Any, x: Any) -> Any:
    """The nearest whole numbers."""
    return x(x), _spreading(lambda builder, x: call_llvm(builder, "rint", x))


@instruction
def floor(_: Any, x: Any) -> Any:
    return x(x), _spreading(lambda builder, x: call_llvm(builder, "floor", x))


@instruction
def where(_: Any, condition: Any, chosen: Any, other: Any) -> Any:
    return _lanes_among((chosen, other))(condition, chosen, other), _spreading(ir.IRBuilder.select)


@instruction
def at_least(_: Any, x: Any, floor: Any) -> Any:
    """The larger of the two. A NaN in ``x`` stays, so that divergence cannot hide."""
    return x(x, floor), _spreading(lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), y, x))


@instruction
def at_most(_: Any, x: Any, ceiling: Any) -> Any:
    return x(x, ceiling), _spreading(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), y, x))


@instruction
def filled(_: Any, like: Any, number: Any) -> Any:
    """Lanes of the same kind as ``like``, each holding ``number``."""
    return like(like, number), _spreading(lambda builder, like, number: number)


@instruction
def keep_first(_: Any, x: Any, count: Any, fill: Any) -> Any:
    """``x`` with ``fill`` in every lane after the first ``count``."""

    def emit(builder: Any, x: Any, count: Any, fill: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", x.type(list(range(x.type.count))), count), x, fill)

    return x(x, count, fill), _spreading(emit)


def _folding(combine: Callable[..., Any]) -> Callable[..., Any]:
    """Return an emitter that combines the halves of a vector until one number is left."""

    def emit(builder: Any, x: Any) -> Any:
        while (half := x.type.count // 2) > 0:
            x = combine(builder, *(shuffle(builder, x, x, list(range(start, start + half))) for start in (0, half)))
        return builder.extract_element(x, ir.IntType(32)(0))

    return _spreading(emit)


@instruction
def total(_: Any, x: Any) -> Any:
    return x.dtype(x), _folding(ir.IRBuilder.fadd)


@instruction
def largest(_: Any, x: Any) -> Any:
    return x.dtype(x), _folding(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a))
