"""Having LLVM do each piece of work once.

Numba optimises every function three times and makes machine code of it, and then does it again inside each caller.
But only a kernel's code ever runs, and the first two passes serve to prune reference counts, which kernels lack.
So a routine stays as it was written until a kernel links it, and then all are optimised together.
"""

from copy import copy
from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary


class KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def add_linking_library(self, library: Any) -> None:
        """A routine does not hold its callees. Each is linked after its callers, or it would be dropped as unused."""
        added = [library, *(library._linking_libraries if isinstance(library, RoutineLibrary) else ())]
        self._linking_libraries: list[Any] = [each for each in self._linking_libraries if each not in added] + added

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:  # A routine, from which LLVM may now drop unused arguments.
                function.linkage = Linkage.internal
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)
        for link in self._reload_init:  # What was compiled apart. Numba runs these only on loading from the cache.
            link()


class RoutineLibrary(KernelLibrary):
    """Code that is only ever linked into a kernel."""

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """Without machine code there is nowhere to note the function's Python objects, which no routine uses."""
        codegen = copy(self._codegen)
        codegen.set_env = lambda name, environment: None
        return codegen
