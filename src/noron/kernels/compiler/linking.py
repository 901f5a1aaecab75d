"""Compiling a large routine apart from its callers: once for them all, and perhaps by another process meanwhile.

A caller's machine code names it by a symbol. Whenever that code is made or loaded, ``_link`` first gives the symbol
an address.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import binding
from numba import types
from numba.core import cgutils

from noron.kernels.compiler.caching import digest
from noron.kernels.compiler.decorators import instruction, kernel

_ENTRIES: dict[str, Any] = {}


def apart(function: Any) -> Callable[[tuple[Any, ...]], float]:
    """Return a way to call an ``inline`` function that returns a float. It takes the arguments as one tuple."""

    def entry(arguments: Any) -> Any:
        return function(*_unpacked(arguments))

    entry.__module__, entry.__name__ = function.__module__, function.__name__
    _ENTRIES[function.__name__] = kernel(entry)

    def call(_: Any, arguments: Any) -> Any:
        packed = types.Tuple([*map(types.unliteral, arguments)])
        pointer = types.CPointer(packed)  # Pushing the arrays field by field would slow a small network.

        def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
            context.active_code_library._reload_init.add(partial(_link, function.__name__, pointer))
            calls, place = context.call_conv, cgutils.alloca_once(builder, context.get_data_type(packed))
            context.pack_value(builder, packed, operands[0], place)
            kind = calls.get_function_type(types.float64, [pointer])
            callee = cgutils.get_or_insert_function(builder.module, kind, _symbol(function.__name__, pointer))
            status, result = calls.call_function(builder, callee, types.float64, [pointer], [place])
            with cgutils.if_unlikely(builder, status.is_error):
                calls.return_status_propagate(builder, status)
            return result

        return types.float64(packed), emit

    return instruction(call)


@instruction
def _unpacked(_: Any, pointer: Any) -> Any:
    packed = pointer.dtype
    return packed(pointer), lambda context, builder, _, operands: context.unpack_value(builder, packed, *operands)


def _link(name: str, pointer: Any) -> None:
    _ENTRIES[name].compile((pointer,))
    compiled = _ENTRIES[name].overloads[pointer,]
    binding.add_symbol(_symbol(name, pointer), compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def _symbol(name: str, pointer: Any) -> str:
    return f"noron_{name}_{digest(str(pointer))}"
