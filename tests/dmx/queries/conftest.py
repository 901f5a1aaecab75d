import numpy as np
import polars as pl
import pytest

import noron

SCRIPT = """
CREATE MINING STRUCTURE Pupils (Id LONG KEY, Shift TEXT DISCRETE, Absences LONG CONTINUOUS, Mark DOUBLE CONTINUOUS,
  Band DOUBLE DISCRETIZED(EQUAL_AREAS, 4), Result TEXT DISCRETE, Grade TEXT DISCRETE, Year LONG DISCRETE,
  Stays BOOLEAN DISCRETE, Joined DATE CONTINUOUS, Term DATE DISCRETE, Club TEXT DISCRETE)
  WITH HOLDOUT (25 PERCENT) REPEATABLE(3);
ALTER MINING STRUCTURE Pupils ADD MINING MODEL Net (Id, Shift, Absences, Band, Result PREDICT_ONLY, Mark PREDICT_ONLY)
  USING Microsoft_Neural_Network (HIDDEN_NODE_RATIO = 1, HOLDOUT_PERCENTAGE = 20);
ALTER MINING STRUCTURE Pupils ADD MINING MODEL Line (Id, Shift, Absences PREDICT, Result PREDICT)
  USING Microsoft_Logistic_Regression WITH FILTER(Absences < 12);
ALTER MINING STRUCTURE Pupils ADD MINING MODEL Kinds (Id, Absences, Mark, Band PREDICT_ONLY, Grade PREDICT_ONLY,
  Year PREDICT_ONLY, Stays PREDICT_ONLY, Joined PREDICT_ONLY, Term PREDICT_ONLY, Club MODEL_EXISTENCE_ONLY PREDICT_ONLY)
  USING Microsoft_Logistic_Regression;
ALTER MINING STRUCTURE Pupils ADD MINING MODEL Ours (Id, Shift, Absences, Band, Result PREDICT_ONLY, Mark PREDICT_ONLY)
  USING Noron;
INSERT INTO Pupils (Id, Shift, Absences, Mark, Band, Result, Grade, Year, Stays, Joined, Term, Club)
  OPENQUERY(School, 'SELECT * FROM School');
CREATE MINING MODEL Blank (Id LONG KEY, X DOUBLE CONTINUOUS, Y TEXT DISCRETE PREDICT) USING Microsoft_Neural_Network
"""


@pytest.fixture(scope="session")
def pupils():
    """Synthetic pupils. Shift, Grade and Club have NULLs."""
    rng, rows = np.random.default_rng(0), 160
    absences, entry = rng.poisson(8, rows), rng.normal(6, 1.5, rows).round(2)
    mark = (entry - 0.3 * absences + 2 + rng.normal(0, 0.5, rows)).round(2)
    return pl.DataFrame(
        {
            "Id": range(rows),
            "Shift": rng.choice(np.array(["Day", "Evening", "Tối", None]), rows).tolist(),
            "Absences": absences,
            "Mark": mark,
            "Band": entry,
            "Result": np.where(mark > 5.2, "Pass", "Fail"),
            "Grade": [None if each < 4.5 else "CBA"[int(each > 5.5) + int(each > 7)] for each in mark],
            "Year": 2020 + (absences > 8),
            "Stays": mark > 5,
            "Joined": np.datetime64("2024-01-01") + 10 * absences,
            "Term": np.datetime64("2024-09-01") + 30 * (mark > 6),
            "Club": ["Chess" if each > 6 else None for each in mark],
        }
    )


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("queries")


@pytest.fixture(scope="session")
def trained(pupils, store):
    session = noron.DmxSession(store, sources={"School": pupils})
    session.execute(SCRIPT)
    return session


@pytest.fixture(scope="session")
def ask(trained):
    """Run one query. In it, ``{all}`` joins the model to all the cases, as t."""
    return lambda query: trained.execute(
        query.replace("{all}", "NATURAL PREDICTION JOIN (SELECT * FROM Pupils.CASES) AS t")
    )[0]


@pytest.fixture
def training(ask):
    return ask("SELECT * FROM Pupils.CASES WHERE IsTrainingCase()")
