"""A Numba compiler that leaves loops of unknown length rolled up.

For some processors LLVM would copy each such loop eight times over. The kernels fill the registers by themselves, so
that gains nothing, and adds a third to the wait. LLVM's own switch would also reach the user's code.
"""

from typing import Any

from llvmlite import ir
from numba.core import typed_passes, untyped_passes
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from noron.kernels.compiler.libraries import KernelLibrary, RoutineLibrary

# Kernels have no closures, with-blocks, array expressions or loops over tuples, and each search for one takes time.
_NEEDLESS = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.NopythonRewrites,
)


class _Lower(Lower):  # type: ignore[misc]
    def post_lower(self) -> None:
        """Give every branch the hint. LLVM heeds it on those that close a loop."""
        super().post_lower()
        wish = self.module.add_metadata(["llvm.loop.unroll.runtime.disable"])
        hint = self.module.add_metadata([wish])
        hint.operands = hint, wish  # A loop's hints must begin with themselves.
        for block in self.function.blocks:
            if isinstance(block.terminator, ir.Branch | ir.ConditionalBranch):
                block.terminator.set_metadata("llvm.loop", hint)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):  # type: ignore[misc]
    _name = "noron_lowering"
    lowering_class = _Lower

    def run_pass(self, state: Any) -> Any:
        kind = RoutineLibrary if state.flags.no_cpython_wrapper else KernelLibrary
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().run_pass(state)


class RollingCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        return super().compile_extra(function)

    # Python maps memory for its frames a few pages at a time, and gives it back on return. Numba's deep recursion
    # crosses such an edge a hundred thousand times, unless one huge frame has made Python map a megabyte at once.
    compile_extra.__code__ = compile_extra.__code__.replace(co_stacksize=70_000)

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        needed = [(step, name) for step, name in pipeline.passes if step not in _NEEDLESS]
        pipeline.passes = [(_Lowering if step is NativeLowering else step, name) for step, name in needed]
        pipeline.finalize()
        return [pipeline]
