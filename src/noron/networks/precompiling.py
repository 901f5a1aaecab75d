"""Compiling the forward pass and the small kernels in a second process, while this one compiles the learning kernel.

A thread would not do, since Numba compiles under one lock. The two share nothing but the cache, so if the second
process fails, this one merely compiles it all itself.
"""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from noron.kernels.compiler.caching import KernelCache
from noron.kernels.mlp.loops import predict_rows, refresh_tables
from noron.kernels.mlp.passes import forward
from noron.kernels.placing import place_among
from noron.kernels.shuffling import shuffle
from noron.networks.architecture import Architecture, Embedding, Head
from noron.networks.network import Network
from noron.networks.rng import shuffler
from noron.networks.sweeps import Sweeper
from noron.networks.threads import free_threads

_LONGEST_WAIT = 120  # Seconds.
_SMALLEST = Architecture(1, (), (Head(1),))


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Have the forward pass compiled meanwhile, if it has to be and there is a core to spare."""
    cache = KernelCache(forward)
    with ExitStack() as stack:
        if free_threads() > 1 and cache.is_worth_filling():
            command, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
            with suppress(OSError):
                helper = stack.enter_context(subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere))
                stack.callback(helper.kill)
                cache.expect(lambda: _wait_for(helper))
                for kernel in place_among, refresh_tables, shuffle, predict_rows:
                    KernelCache(kernel).expect(_learn)  # Whichever is wanted first, the wait would be idle.
        yield


def _wait_for(helper: "subprocess.Popen[bytes]") -> None:
    """Nap, since on Windows an endless wait does not hear Ctrl-C."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while helper.poll() is None and time.monotonic() < deadline:
        time.sleep(0.02)


def _learn() -> None:
    network = Network(_SMALLEST)
    with Sweeper(network, network.samples([[0], [1]], [[0], [1]])) as sweeper, ExitStack() as stack:
        if gc.isenabled():  # The compiler makes millions of objects, and few of them are garbage.
            gc.disable()
            stack.callback(gc.enable)
        sweeper.sweep(sweeper.rows)


if __name__ == "__main__":
    gc.disable()
    sys.modules["scipy"] = None  # type: ignore[assignment]  # Numba would load its BLAS, which no kernel calls.
    Network(_SMALLEST).predict([[0]])
    Network(Architecture((Embedding(2, 1),), (), _SMALLEST.heads)).refresh()
    shuffler(np.random.default_rng(0))(np.arange(2))
    place_among(np.zeros((1, 1)), np.zeros(1), np.arange(2), np.empty(1, np.uint32))
    os._exit(0)  # The first process is waiting, and tidying up takes a while.
