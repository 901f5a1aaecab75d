"""The cache of machine code, seen from fresh processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import noron

pytestmark = pytest.mark.skipif(numba.config.BOUNDSCHECK, reason="Checking indices changes nothing here.")

PRELUDE = """
import logging, sys
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
"""
TRAIN_AND_PREDICT = """
from noron.kernels.layout import Update
from noron.kernels.loops import learn_rows, predict_rows
from noron.networks.architecture import Architecture, Head
from noron.networks.descent import Descent
from noron.networks.monitor import Monitor, Stops
from noron.networks.network import Network

network = Network(Architecture(1, (), (Head(1),)))
trainer = Descent(update=Update.MOMENTUM, rate=0.25)
trainer.run(Monitor(network, Stops(epochs=1)), network.samples([[1]], [[2]]), None, None)
print("answer", network.predict([[3]]).item())
print("compiled", sum(len(kernel.stats.cache_misses) for kernel in (learn_rows, predict_rows)))
"""
# Kernels that take no time to compile.
SMALL_KERNELS = """
import numba
from noron.kernels.compiling import kernel

@kernel
def double(x):
    return 2 * x

@kernel
def triple(x):
    return 3 * x
"""


def run(folder, code, cache, **environment):
    script = folder / "script.py"
    if not script.exists():
        script.write_text(PRELUDE + code)
    environment = os.environ | {"NORON_CACHE": str(cache)} | environment
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_the_first_process_says_that_it_compiles_and_the_second_compiles_nothing(tmp_path):
    first, second = (run(tmp_path, TRAIN_AND_PREDICT, tmp_path / "cache") for _ in range(2))

    assert first[0] == "Compiling the engine for this computer. This happens once."
    assert first[-2:] == ["answer 2.0", "compiled 2"]
    assert second == ["answer 2.0", "compiled 0"]


def test_kernels_run_without_a_writable_cache_and_say_how_to_get_one(tmp_path):
    (tmp_path / "file").touch()

    notice, answer = run(tmp_path, SMALL_KERNELS + "print(double(21))", tmp_path / "file" / "cache")

    assert "Set NORON_CACHE to a writable folder" in notice
    assert answer == "42"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "script.py"]


def test_an_edit_to_any_kernel_file_leaves_the_cached_code_behind(tmp_path):
    package = shutil.copytree(Path(noron.__file__).parent, tmp_path / "noron")  # The script's folder is searched first.
    code = SMALL_KERNELS + "double(1); print(len(double.stats.cache_misses), repr(numba.config.CACHE_DIR))"

    def compiled():
        return run(tmp_path, code, tmp_path / "cache", NUMBA_CACHE_DIR="")[-1]

    assert [compiled(), compiled()] == ["1 ''", "0 ''"]
    with (package / "kernels" / "lanes.py").open("a") as source:
        source.write("\n")
    assert compiled() == "1 ''"


def test_the_notice_comes_once_however_many_kernels_are_compiled(tmp_path):
    assert len(run(tmp_path, SMALL_KERNELS + "double(1); triple(1); double(1.5)", tmp_path / "cache")) == 1
