"""Whatever cuts a write short, the old thing or the new one is there whole, and nothing else.

Set NORON_ROUNDS to try more moments than the one of each kind that is quick enough for every run.
"""

import os
import random
import shutil
import signal
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl
import pytest

import noron
from noron.cli.exporting import export
from noron.files import replacing, scratch_folder
from noron.studio.uploads import Uploads
from noron.tables.school_sheet import make_rows, write_sheet

ROUNDS = int(os.environ.get("NORON_ROUNDS", "1"))
OLD = pl.DataFrame({"old": range(3000)})
NEW = pl.DataFrame({"new": [random.Random(number).random() for number in range(600)]})
CREATE = "CREATE MINING MODEL m (Id LONG KEY, Absences LONG CONTINUOUS, Result TEXT DISCRETE PREDICT) USING {}"
INSERT = "INSERT INTO m (Id, Absences, Result) OPENQUERY(s, 'SELECT [Student ID], Absences, Result FROM s')"
PREDICT = "predict m.noron new.csv --force -o"

limits = pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    write_sheet(folder / "old.csv", make_rows(30, seed=0))
    write_sheet(folder / "new.csv", make_rows(300, seed=1))
    noron.train(folder / "old.csv", "Result", hidden=2, epochs=2).save(folder / "m.noron")
    for table in "out", "neighbour":
        noron.write_table(OLD, folder / "out.db", into=table)
    for suffix in "noron", "csv", "xlsx", "parquet", "html", "sql", "onnx":
        shutil.copy(folder / "m.noron", folder / f"out.{suffix}")
    (folder / "insert.dmx").write_text(INSERT)
    (folder / "uploads").mkdir()
    session = noron.DmxSession(folder / "store", folder=folder)
    session.execute(f"{CREATE.format('Microsoft_Logistic_Regression')}; EXPORT MINING MODEL m TO 'out.zip'")
    return folder


@pytest.fixture
def afresh(originals, tmp_path, monkeypatch):
    """Go to a new copy of the originals, which also takes the temporary files."""

    def afresh():
        monkeypatch.chdir(shutil.copytree(originals, tmp_path / str(len(list(tmp_path.iterdir())))))
        monkeypatch.setattr(tempfile, "tempdir", str(Path.cwd()))

    afresh()
    return afresh


@pytest.fixture(scope="module")
def run():
    with pytest.importorskip("casualties").forking() as run:
        yield run


@contextmanager
def room_for(size):
    """Fail any write that takes a file past this size, as a full disk would."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def files():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def tables(database="out.db"):
    """noron reads first, since it must not need another program to undo a killed write."""
    found = [noron.read_table(database, table=name).cells.to_dicts() for name in ("out", "neighbour")]
    if Path(database).exists():
        with closing(sqlite3.connect(database)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return found


def mined():
    session = noron.DmxSession("store")
    if not (kept := session.catalogue().files()):
        return None
    return len(kept), [
        frame.to_dicts()
        for frame in session.execute("SELECT PredictProbability(Result) FROM m; SELECT * FROM m_structure.CASES")
    ]


WRITERS = {
    "model": lambda: noron.load("m.noron").save("out.noron"),
    "csv": lambda: noron.write_table(NEW, "out.csv", force=True),
    "xlsx": lambda: noron.write_table(NEW, "out.xlsx", force=True),
    "parquet": lambda: noron.write_table(NEW, "out.parquet", force=True),
    "sqlite": lambda: noron.write_table(NEW, "out.db", into="more"),
    "new sqlite": lambda: noron.write_table(NEW, "new.db", into="out"),
    "report": lambda: noron.write_report(noron.load("m.noron"), "out.html", force=True),
    "sql": lambda: export("m.noron", to="sql", dialect="sqlite", table="t", output="out.sql", force=True),
    "onnx": lambda: noron.to_onnx(noron.load("m.noron"), "out.onnx", force=True),
    "dmx store": lambda: noron.DmxSession("store", sources={"s": "old.csv"}).execute(INSERT),
    "dmx export": lambda: noron.DmxSession("store").execute("EXPORT MINING MODEL m TO 'out.zip'"),
    "upload": lambda: Uploads(Path("uploads")).add("marks.csv", bytes(5000)),
}


@pytest.mark.parametrize("writer", WRITERS)
@limits
def test_a_full_disk_is_one_message_and_changes_nothing(afresh, writer):
    before, rooms = files(), random.Random(writer)
    for _ in range(ROUNDS):
        with (
            room_for(rooms.randrange(500)),
            pytest.raises(noron.NoronError, match=r"File too large|disk I/O error"),
        ):
            WRITERS[writer]()
        assert files() | {"store/noron-files": False} == before | {"store/noron-files": False}


@pytest.mark.parametrize("database", ["out.db", "new.db"])
@limits
def test_a_disk_that_fills_after_sqlite_has_begun_to_write_is_left_as_it_was(afresh, database):
    before, more_than_its_cache = files(), pl.DataFrame({"text": ["x" * 10_000] * 400})
    with room_for(200_000), pytest.raises(noron.DatabaseError, match="disk"):
        noron.write_table(more_than_its_cache, database, into="out", force=True)
    assert files() == before


@pytest.mark.parametrize(
    ("line", "state", "sizes"),
    [
        ("train old.csv --target Result --hidden 2 --epochs 2 --seed 1 -o out.noron", files, (0, 5000)),
        (f"{PREDICT} out.csv", files, (0, 40_000)),
        (f"{PREDICT} out.db --into out", tables, (74_000, 84_000)),  # Past the old end, so within the commit.
        ("dmx insert.dmx --store store --source s=old.csv", mined, (0, 8000)),
    ],
    ids=["train", "csv", "sqlite", "dmx"],
)
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a kill leaves its draft for a day")
def test_a_killed_command_leaves_the_old_or_the_new(afresh, run, line, state, sizes):
    old, moments = state(), random.Random(line)
    status, seconds = run(line)
    new = state()
    assert (status, new != old) == (0, True)
    for _ in range(ROUNDS):
        afresh()
        assert run(line, room=moments.randrange(*sizes))[0] == -signal.SIGXFSZ
        assert state() == old
        run(line, seconds=seconds * moments.uniform(0.3, 1))
        for draft in Path().glob(".noron-*.part"):  # A kill can fall between naming a whole draft and renaming it.
            assert draft.read_bytes() in new.values()
            draft.unlink()
        assert state() in (old, new)


def test_a_killed_command_leaves_the_old_or_the_new_table_in_postgresql(afresh, run, postgresql_server):
    def write_old(into):
        noron.write_table(OLD.head(5), postgresql_server, into=into, force=True)

    line, moments = f"{PREDICT} {postgresql_server} --into out", random.Random(0)
    write_old("neighbour")
    status, seconds = run(line)
    assert status == 0
    new = tables(postgresql_server)
    for _ in range(ROUNDS):
        write_old("out")
        run(line, seconds=seconds * moments.uniform(0.7, 1))
        assert tables(postgresql_server) in ([OLD.head(5).to_dicts()] * 2, new)


def test_a_write_clears_away_only_drafts_that_are_long_abandoned(afresh):
    before, live = set(files()), Path(".noron-00000000000a.part")
    abandoned = [Path(".noron-00000000000b.part"), Path(".noron-00000000000c.part")]
    for path in live, abandoned[0]:
        path.touch()
    (abandoned[1] / "rows").mkdir(parents=True)
    for path in *abandoned, *before:
        os.utime(path, (0, 0))
    with scratch_folder(), replacing("out.csv"):
        pass
    assert set(files()) == before | {str(live)}
