"""The cache of machine code, seen from fresh processes."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import noron
from noron.kernels.compiler.decorators import kernel, routine
from noron.kernels.simd.memory import load, store, zeros

pytestmark = pytest.mark.skipif(numba.config.BOUNDSCHECK, reason="Checking indices changes nothing here.")

PRELUDE = """
import logging, sys
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
"""
TRAIN_AND_PREDICT = """
from noron.kernels.layout import Update
from noron.kernels.mlp.loops import learn_rows, predict_rows
from noron.networks.architecture import Architecture, Head
from noron.networks.descent import Descent
from noron.networks.monitor import Monitor, Stops
from noron.networks.network import Network

network = Network(Architecture(1, (), (Head(1),)))
trainer = Descent(update=Update.MOMENTUM, rate=0.25)
trainer.run(Monitor(network, Stops(epochs=1)), network.samples([[1]], [[2]]), None, None)
print("answer", network.predict([[3]]).item())
print("compiler set up", "numba.np.linalg" in sys.modules)
print("compiled", sum(len(kernel.stats.cache_misses) for kernel in (learn_rows, predict_rows)))
"""
# Kernels that take no time to compile.
SMALL_KERNELS = """
from noron.kernels.compiler.decorators import kernel

@kernel
def double(x):
    return 2 * x

@kernel
def triple(x):
    return 3 * x
"""


def run(folder, code, cache):
    script = folder / "script.py"
    if not script.exists():
        script.write_text(PRELUDE + code)
    environment = os.environ | {"NORON_CACHE": str(cache)}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_the_first_process_says_that_it_compiles_and_the_second_compiles_nothing(tmp_path):
    first, second = (run(tmp_path, TRAIN_AND_PREDICT, tmp_path / "cache") for _ in range(2))

    assert first[0] == "Compiling a part of the engine for this computer. Each part is compiled once."
    assert first[1:] == ["answer 2.0", "compiler set up True", "compiled 2"]
    assert second == ["answer 2.0", "compiler set up False", "compiled 0"]

    (forward_pass,) = tmp_path.glob("cache/*/*.forward-*")  # Both kernels call it, and neither holds its code.
    forward_pass.unlink()
    assert run(tmp_path, TRAIN_AND_PREDICT, tmp_path / "cache")[1:] == [
        "answer 2.0",
        "compiler set up True",
        "compiled 0",
    ]
    assert forward_pass.exists()


def test_kernels_run_without_a_writable_cache_and_say_how_to_get_one(tmp_path):
    (tmp_path / "file").touch()

    _, notice, answer = run(tmp_path, SMALL_KERNELS + "print(double(21))", tmp_path / "file" / "cache")

    assert "Set NORON_CACHE to a writable folder" in notice
    assert answer == "42"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "script.py"]


def test_an_edit_to_any_kernel_file_leaves_the_cached_code_behind(tmp_path):
    package = shutil.copytree(Path(noron.__file__).parent, tmp_path / "noron")  # The script's folder is searched first.
    code = SMALL_KERNELS + "double(1); print(len(double.stats.cache_misses))"

    def compiled():
        return run(tmp_path, code, tmp_path / "cache")[-1]

    assert [compiled(), compiled()] == ["1", "0"]
    for name in "layout.py", "simd/lanes.py":
        with (package / "kernels" / name).open("a") as source:
            source.write("\n")
        assert compiled() == "1"


def test_the_notice_comes_once_however_many_kernels_are_compiled(tmp_path):
    assert len(run(tmp_path, SMALL_KERNELS + "double(1); triple(1); double(1.5)", tmp_path / "cache")) == 1


def halve(x):
    return x / 2


def afresh(x):
    """Return the answer of a kernel that knows only what is on disk, and whether it had to be compiled."""
    compiled = kernel(halve)
    return compiled(x), bool(compiled.stats.cache_misses)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NORON_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:1000] + bytes([data[1000] ^ 1]) + data[1001:],
    ],
    ids=["emptied", "cut short", "one bit changed"],
)
def test_a_damaged_cache_file_is_compiled_again_and_mended(cache, damage):
    afresh(1)
    (file,) = cache.glob("*/*")
    file.write_bytes(damage(file.read_bytes()))

    assert [afresh(3), afresh(3)] == [(1.5, True), (1.5, False)]


def test_a_full_disk_costs_only_a_second_compilation(cache, monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as full:
        full.setattr(os, "fsync", refuse)
        assert afresh(3) == (1.5, True)

    assert not list(cache.glob("*/*"))
    assert [afresh(3), afresh(3)] == [(1.5, True), (1.5, False)]


# Each waits, with its code written but not yet in place, to be killed or told to go on.
HALTING_WRITER = """
import os
os.fsync = lambda descriptor: (print("writing", flush=True), sys.stdin.read())
print([double(x) for x in eval(sys.argv[1])], len(double.stats.cache_misses))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_first_processes_that_write_at_once_or_are_killed_at_it_leave_a_sound_cache(tmp_path, cache):
    (script := tmp_path / "script.py").write_text("import sys" + SMALL_KERNELS + HALTING_WRITER)

    def start(numbers):
        command = [sys.executable, script, numbers]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    with start("1, 0.25") as one, start("0.25, 1") as other, start("1,") as doomed:
        assert [writer.stdout.readline() for writer in (one, other, doomed)] == ["writing\n"] * 3
        doomed.send_signal(signal.SIGKILL)
        assert "[2, 0.5]" in one.communicate()[0]
        assert "[0.5, 2]" in other.communicate()[0]

    assert start("3, 0.75").communicate()[0] == "[6, 1.5] 0\n"


def test_a_loop_of_unknown_length_is_compiled_once_over():
    @routine
    def add_rows(matrix):
        sums = zeros(matrix)
        for row in range(len(matrix)):
            sums += load(matrix, row, 0)
        store(matrix, 0, 0, sums)

    add_rows.compile((numba.float32[:, ::1],))
    (code,) = add_rows.inspect_llvm().values()
    assert "llvm.loop.unroll.runtime.disable" in code
    assert code.count("fadd") == 1
