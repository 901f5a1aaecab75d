import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from noron import DmxSession, FileError, NoronError
from noron.dmx.store import Store

CREATE = "CREATE MINING STRUCTURE {} (Id LONG KEY)"
DYING_WRITER = """
import os, sys
from noron.dmx.store import Store
store = Store(sys.argv[1])
with store.changing(print) as catalogue:
    catalogue.models.clear()
    store.add(b"half", ".noron")
    os._exit(9)
"""


@pytest.fixture
def folder(term_store, tmp_path):
    return shutil.copytree(term_store, tmp_path / "store")


def test_a_killed_writer_changes_nothing_and_leaves_no_lock(folder):
    session = DmxSession(folder)
    before = session.catalogue()
    assert subprocess.run([sys.executable, "-c", DYING_WRITER, folder]).returncode == 9
    assert session.catalogue() == before
    session.execute(CREATE.format("s"))
    assert {path.name for path in (folder / "noron-files").iterdir()} == before.files()


def test_a_second_writer_waits_while_readers_see_the_earlier_state(folder):
    session, waits = DmxSession(folder), Event()
    with ThreadPoolExecutor() as pool:
        with Store(folder).changing(print) as catalogue:
            catalogue.models.clear()
            second = pool.submit(session.execute, CREATE.format("s"), progress=lambda *_: waits.set())
            assert waits.wait(30)
            assert session.execute("SELECT Result FROM Term")[0].height == 1
        second.result()
    assert (len(session.catalogue().structures), session.catalogue().models) == (2, [])


def test_a_reader_whose_file_is_swept_begins_again(folder):
    store, seen = Store(folder), []

    def work(catalogue):
        seen.append(catalogue)
        if len(seen) == 1:
            DmxSession(folder).execute("DELETE FROM Term; INSERT INTO Term")
        return store.trained(catalogue.models[0])

    assert store.read(work).description.rows
    assert len(seen) == 2


def test_progress_can_stop_a_statement(session, training_script):
    def stop(doing, share):
        if share:
            raise InterruptedError(doing)

    with pytest.raises(InterruptedError, match="Training Term"):
        session.execute(training_script, progress=stop)
    assert not session.catalogue().files()


def test_a_store_touches_nothing_else_in_its_folder_and_no_name_is_a_path(tmp_path):
    (tmp_path / "store").mkdir()
    (mine := tmp_path / "store" / f"{'a' * 32}.noron").write_text("mine")
    DmxSession(tmp_path / "store").execute(CREATE.format("[../x]") + "; INSERT INTO [../x] (Id) (SELECT 1 AS a)")
    others = {path.name for path in tmp_path.rglob("*") if path.suffix != ".parquet"}
    assert others == {"store", mine.name, "noron-files", "noron-store.sqlite"}


def test_a_newer_or_lost_catalogue_is_refused_and_costs_no_model(folder):
    with closing(sqlite3.connect(folder / "noron-store.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(FileError, match="newer noron"):
        DmxSession(folder).catalogue()
    (folder / "noron-store.sqlite").unlink()
    with pytest.raises(NoronError, match="has lost"):
        DmxSession(folder).execute(CREATE.format("s"))
    assert len(list((folder / "noron-files").iterdir())) == 2
