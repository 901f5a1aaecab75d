"""Compiling the forward pass in a second process."""

import os
import subprocess
import sys

import pytest

from noron.kernels.compiler.caching import KernelCache
from noron.networks import precompiling

LEARN = """
import numpy as np
from noron.kernels.mlp.loops import learn_rows, predict_rows
from noron.models.columns.knots import places_along
from noron.networks.architecture import Layer
from noron.networks.precompiling import *

with compiling_ahead():
    places_along(np.ones(3), [0.0, 2.0])
    network = Network(Architecture(3, (Layer(4, "tansig"),), (Head(2),)))
    with Sweeper(network, network.samples(np.ones((9, 3)), np.ones((9, 2))), batch=4) as sweeper:
        error = sweeper.sweep(sweeper.rows).error
    network.predict(np.ones((9, 3)))
    print(error, *(len(each.stats.cache_misses) for each in (learn_rows, predict_rows, place_among)))
"""


def test_the_first_process_compiles_one_kernel_and_takes_the_others_from_the_second(tmp_path):
    environment = os.environ | {"NORON_CACHE": str(tmp_path), "NUMBA_NUM_THREADS": "2"}

    assert subprocess.check_output([sys.executable, "-c", LEARN], env=environment, text=True) == "1.0 1 0 0\n"


@pytest.fixture
def helpers(tmp_path, monkeypatch):
    """The processes that were started, each of which only sleeps."""
    started, popen = [], subprocess.Popen

    def start(command, **streams):
        started.append(popen([sys.executable, "-c", "import time; time.sleep(600)"], **streams))
        return started[-1]

    monkeypatch.setenv("NORON_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setattr(precompiling, "free_threads", lambda: 2)
    monkeypatch.setattr(KernelCache, "_awaited", {})
    return started


def test_ctrl_c_ends_the_second_process(helpers):
    with pytest.raises(KeyboardInterrupt), precompiling.compiling_ahead():
        raise KeyboardInterrupt

    assert [helper.poll() is not None for helper in helpers] == [True]


def test_none_is_started_if_the_cache_cannot_be_written(helpers, tmp_path):
    (tmp_path / "cache").touch()

    with precompiling.compiling_ahead():
        assert not helpers
