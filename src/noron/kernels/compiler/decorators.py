"""How kernels are compiled. Every compiler option lives here."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from noron.kernels.compiler.caching import KernelCache
from noron.kernels.compiler.unrolling import RollingCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime no array is reference-counted, and code that would allocate one fails to compile.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "pipeline_class": RollingCompiler,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the machine code for later processes."""
    compiled = numba.njit(function, **_OPTIONS)
    compiled._cache = KernelCache(function)
    return cast("Function", compiled)


def routine(function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    # Left unsaid, forceinline is inherited from the caller, and every call would get a copy to compile.
    return _callee(function, forceinline=False)


def inline(function: Function) -> Function:
    """Compile a routine into each of its callers, where a call would cost more than its work."""
    return _callee(function, forceinline=True)


def _callee(function: Function, *, forceinline: bool) -> Function:
    """Numba would compile it afresh for every constant that it is given."""
    compiled = numba.njit(function, no_cpython_wrapper=True, forceinline=forceinline, **_OPTIONS)
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: resolve(tuple(map(numba.types.unliteral, kinds)), named)
    return cast("Function", compiled)


def instruction(describe: Callable[..., Any]) -> Callable[..., Any]:
    """Make a primitive from a function that takes its arguments' types and returns a signature and an LLVM emitter."""
    return cast("Callable[..., Any]", numba.extending.intrinsic(describe))
