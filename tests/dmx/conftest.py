import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest

from noron import DmxSession

TRAINING = """
CREATE MINING STRUCTURE Students ([Student Id] LONG KEY, Shift TEXT DISCRETE, Absences LONG CONTINUOUS,
  [Entry Mark] DOUBLE DISCRETIZED(EQUAL_AREAS, 4), Result TEXT DISCRETE)
  WITH HOLDOUT (20 PERCENT OR 500 CASES) REPEATABLE(7);
ALTER MINING STRUCTURE Students ADD MINING MODEL Term ([Student Id], Shift, Absences, [Entry Mark], Result PREDICT_ONLY)
  USING Microsoft_Neural_Network (HIDDEN_NODE_RATIO = 2) WITH FILTER(Absences < 60);
INSERT INTO MINING STRUCTURE Students ([Student Id], SKIP, Shift, Absences, [Entry Mark], Result)
  OPENQUERY(School, 'SELECT id, name, shift, absences, entry, result FROM students');
"""


def synthetic_students(count, seed):
    """Those who are often absent, or who entered with a low mark, tend to fail."""
    random = np.random.default_rng(seed)
    absences, entry = random.integers(0, 66, count), random.uniform(3, 10, count).round(1)
    fails = absences / 8 - entry + random.normal(0, 1, count) > -2
    return pl.DataFrame(
        {
            "id": range(1, count + 1),
            "name": [f"Student {number}" for number in range(1, count + 1)],
            "shift": random.choice(["Morning", "Evening"], count),
            "absences": absences,
            "entry": entry,
            "result": np.where(fails, "Fail", "Pass"),
        }
    )


@pytest.fixture(scope="session")
def students():
    return synthetic_students(200, seed=0)


@pytest.fixture(scope="session")
def intake():
    return synthetic_students(60, seed=1).drop("result")


@pytest.fixture(scope="session")
def school(students, intake, tmp_path_factory):
    """A SQLite file with the tables students and intake."""
    path = tmp_path_factory.mktemp("school") / "school.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        for name, frame in ("students", students), ("intake", intake):
            connection.execute(f"CREATE TABLE {name} ({', '.join(frame.columns)})")
            connection.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * frame.width)})", frame.rows())
    return path


@pytest.fixture
def session(school, tmp_path):
    return DmxSession(tmp_path / "store", {"School": school})


@pytest.fixture(scope="session")
def training_script():
    return TRAINING


@pytest.fixture(scope="session")
def term_store(school, tmp_path_factory):
    store = tmp_path_factory.mktemp("term")
    DmxSession(store, {"School": school}).execute(TRAINING)
    return store


@pytest.fixture(scope="session")
def term(term_store, school):
    """A session with the structure Students and its trained model Term. No test may change it."""
    return DmxSession(term_store, {"School": school})
