"""The compiled loops. This is the only package that imports Numba; callers check every shape first.

``layout`` describes the memory that they share. Each folder builds on those before it: ``compiler``, ``simd``,
``matmul``, ``mlp``. The rules in ``classical`` and the digit reader's ``images`` need only the first two.
"""

import sys

if sys.platform == "win32":
    from noron.kernels.compiler.windows import load_cpp_runtime

    load_cpp_runtime()
