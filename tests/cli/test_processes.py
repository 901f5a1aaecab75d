"""What only a real process shows: imports, threads, signals, pipes and terminals."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from noron.kernels.work_sharing import available_threads
from noron.tables.school_sheet import make_rows, write_sheet

NORON = [sys.executable, "-m", "noron"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

pytestmark = pytest.mark.usefixtures("folder")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def imported_by(line, **environment):
    command = [sys.executable, "-X", "importtime", "-m", "noron", *line.split()]
    report = subprocess.run(command, **PIPES, text=True, check=True, env=os.environ | environment).stderr
    return {row.rpartition("|")[2].strip().partition(".")[0] for row in report.splitlines()}


def test_help_loads_no_numeric_library():
    modules = imported_by("train --help")
    assert "noron" in modules
    assert not modules & {"numpy", "numba", "polars", "scipy", "sklearn", "plotly"}


def test_another_number_of_threads_gives_the_same_file_without_scikit_learn():
    threads = "3" if available_threads() == 1 else "1"
    modules = imported_by("train old.csv --target Result -o again.noron", NUMBA_NUM_THREADS=threads)
    assert modules & {"numba", "sklearn", "pandas", "sqlalchemy", "plotly"} == {"numba"}
    assert Path("again.noron").read_bytes() == Path("m.noron").read_bytes()


def test_predict_loads_no_scikit_learn():
    assert imported_by("predict m.noron new.csv") & {"numba", "sklearn", "pandas", "sqlalchemy", "plotly"} == {"numba"}


def test_predict_ends_quietly_when_its_reader_has_had_enough():
    write_sheet(Path("long.csv"), make_rows(3000, seed=2))
    with subprocess.Popen([*NORON, "predict", "m.noron", "long.csv"], **PIPES) as process:
        assert b"Result_predicted" in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@posix
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_standard_output_is_one_message():
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run([*NORON, "predict", "m.noron", "new.csv"], stdout=full, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert result.stderr.startswith(b"Error: Cannot print")


@posix
@pytest.mark.parametrize("stage", ["training", "compiling"])
def test_ctrl_c_at_a_terminal_keeps_the_old_model_and_restores_the_cursor(folder, tmp_path_factory, stage):
    write_sheet(Path("long.csv"), make_rows(5000, seed=2))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    environment, cue = os.environ | {"TERM": "xterm"}, rb" [1-9][0-9]?%"
    if stage == "compiling":
        environment["NORON_CACHE"], cue = str(tmp_path_factory.mktemp("cache")), b"Compiling"
    screen, terminal = os.openpty()
    command = [*NORON, "train", "long.csv", "--target", "Result", "-o", "m.noron"]
    with subprocess.Popen(
        command, stdout=terminal, stderr=terminal, env=environment, preexec_fn=hear_ctrl_c
    ) as process:
        os.close(terminal)
        read_until(screen, cue)
        process.send_signal(signal.SIGINT)
        farewell = read_until(screen, b"Stopped.")
    os.close(screen)
    assert process.returncode == 130
    assert b"\x1b[?25h" in farewell
    assert b"Traceback" not in farewell
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


# Like NumPy's, this import would turn an interruption into another error.
INTERRUPT_AN_IMPORT = """
import runpy, signal, sys, time

class Finder:
    def find_spec(name, *_):
        if name == "typer":
            try:
                signal.raise_signal(signal.SIGINT)
                time.sleep(0.02)
            except KeyboardInterrupt:
                raise ImportError(name)

sys.meta_path.insert(0, Finder)
runpy.run_module("noron", run_name="__main__")
"""


@posix
def test_ctrl_c_while_the_command_is_still_being_imported_shows_no_traceback():
    command = [sys.executable, "-c", INTERRUPT_AN_IMPORT, "inspect", "old.csv"]
    result = subprocess.run(command, **PIPES, preexec_fn=hear_ctrl_c)
    assert (result.returncode, result.stdout, result.stderr) == (130, b"", b"Stopped.\n")


def hear_ctrl_c():
    """A background job's children start with the signal ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def read_until(screen, pattern):
    shown = b""
    while not re.search(pattern, shown):
        more = os.read(screen, 4096)
        assert more, shown
        shown += more
    return shown
