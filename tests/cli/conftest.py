import logging
import shutil
import sys
from typing import NamedTuple

import pytest

import noron
from noron.cli import main
from noron.tables.school_sheet import make_rows, write_sheet


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("school")
    write_sheet(folder / "old.csv", make_rows(40, seed=0))
    write_sheet(folder / "new.csv", make_rows(30, seed=1, first_id=41))
    noron.train(folder / "old.csv", "Result").save(folder / "m.noron")
    return folder


@pytest.fixture
def folder(originals, tmp_path, monkeypatch):
    """The current folder, with two synthetic sheets and a model of the older one."""
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder, capsys, monkeypatch):
    """Run a command line in this process."""
    monkeypatch.setattr(logging.getLogger("noron"), "handlers", [])

    def run(line, *more):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["noron", *line.split(), *more])
        with pytest.raises(SystemExit) as leaving:
            main()
        return Outcome(leaving.value.code, *capsys.readouterr())

    return run
