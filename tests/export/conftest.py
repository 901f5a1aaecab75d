import json
import unicodedata
from datetime import date, datetime, timedelta
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from engines import ENGINES, Database

import noron
from noron.models.declared import Declared, train_declared
from noron.models.recipes.microsoft import Microsoft

PLACES = ["Hà Nội", "O'Brien", 'say "hi"', "a\\b", "50%s", "[x]`y`", "Khá", "Kha", "x'); DROP TABLE t;--", "🙂 :a ?"]


def awkward_rows(count, seed):
    """A synthetic table whose names and values need quoting, with blanks in every kind of column."""
    random = np.random.default_rng(seed)
    mark, place, code = (
        random.uniform(0, 10, count).round(2),
        random.integers(0, 10, count),
        random.integers(1, 4, count),
    )
    day, minute, paid = random.integers(0, 900, count), random.integers(0, 1440 * 60, count), random.random(count) < 0.5
    income = random.integers(1_000, 90_000, count)
    level = mark + place % 3 + code + 2 * paid + 2 * (day % 7 < 2) + minute / 40_000 + income / 30_000
    frame = pl.DataFrame(
        {
            'Điểm "x" [1]': mark,
            "it's 100%s `a`\\b": [PLACES[each] for each in place],
            "zip code": code,
            "id": income,
            "col": [date(2022, 1, 1) + timedelta(int(each)) for each in day],
            "cell": [datetime(2023, 5, 1) + timedelta(int(d) % 40, int(m)) for d, m in zip(day, minute, strict=True)],
            "x": paid,
        }
    )
    frame = pl.DataFrame([column.set(pl.Series(random.random(count) < 0.06), None) for column in frame])
    grades = np.array(["Yếu", "it's \\ 5%", 'Giỏi "]'])[np.digitize(level, [10, 14])]
    return frame.with_columns(pl.Series("Kết quả", grades), Cost=np.maximum(level - 9, 0) * 100)


@pytest.fixture(scope="session")
def training():
    return awkward_rows(450, seed=0)


@pytest.fixture(scope="session", params=["Month", "Year"])
def trending(request):
    """A model whose synthetic sales and seasons grow, with rows from before its end to long after, one with no time."""
    at, random = np.arange(160), np.random.default_rng(0)
    price = random.normal(size=160).round(2)
    sales = (100 + 2 * at) * (1 + 0.15 * price) + random.normal(0, 1, 160).cumsum()
    times = (np.datetime64("2010-01") + at).astype("datetime64[D]") if request.param == "Month" else 1880 + at
    frame = pl.DataFrame({request.param: times, "Price": price, "Sales": sales})
    model, rows = noron.train(frame[:120], "Sales"), frame[116:].drop("Sales")
    assert model.target().trend.slope[0] > 0
    return model, rows.with_columns(rows[request.param].scatter([0], None), rows["Price"].scatter([9], None))


@pytest.fixture(scope="session")
def intake():
    """New rows: some twice, one all blank, and some with other spellings, unseen values and numbers out of range."""
    frame = awkward_rows(24, seed=1).drop("Kết quả", "Cost")
    mark, place = frame.columns[:2]
    spellings = ["  HÀ NỘI ", unicodedata.normalize("NFD", "Hà Nội"), "o'brien", "Huế", "N/A", "", "KHA", "khá "]
    frame = frame.with_columns(
        frame[mark].scatter([8, 9, 10], [-50.5, 4000.5, 0]),
        frame[place].scatter(range(8), spellings),
        frame["zip code"].scatter([3], 77),
        frame["col"].scatter([11], date(1960, 2, 29)),
    )
    return pl.concat([frame, frame.head(3), frame.clear(1)])


@pytest.fixture(scope="session")
def committee(training):
    """It is kept whole, as a tiny table's or a search's is."""
    with patch("noron.models.recipes.ensemble._ROWS_TO_DISTIL", 10**9):
        return noron.train(training, ["Kết quả", "Cost"], kinds={"id": "number", "zip code": "category"})


@pytest.fixture(scope="session", params=ENGINES)
def database(request):
    server = {"postgresql": "postgresql_server", "mysql": "mariadb_server"}.get(request.param)
    database = Database(request.param, server and request.getfixturevalue(server))
    yield database
    database.connection.close()


@pytest.fixture(scope="session")
def small(training):
    kinds = {"id": "number", "zip code": "category"}
    return noron.train(training, ["Kết quả", "Cost"], kinds=kinds, hidden=4, epochs=5)


@pytest.fixture(scope="session", params=[{}, {"hidden": 4}, {"recipe": "microsoft"}], ids=str)
def gapped(request):
    """A model of whole rows with uneven noise, and rows with every pattern of blanks and some odd cells."""
    random = np.random.default_rng(0)
    x, share, day, town = *random.random((2, 400)), random.integers(0, 900, 400), random.integers(0, 3, 400)
    cost = 3 * x + share + town + day / 400 + random.normal(0, 0.02 + 2 * share**2)
    frame = pl.DataFrame(
        {
            "x": (100 * x).round(),
            "share": [f"{each:.0%}" for each in share],
            "day": [date(2022, 1, 1) + timedelta(int(each)) for each in day],
            "town": [PLACES[each] for each in town],
        }
    )
    model = noron.train(frame.with_columns(cost=cost, dear=cost > 4), ["cost", "dear"], **request.param)
    assert model.target("cost").noise
    rows = frame.head(20).with_columns(share=(100 * share[:20]).round() + 3)
    rows = pl.DataFrame([column.set(pl.Series(np.arange(20) >> bit & 1 == 1), None) for bit, column in enumerate(rows)])
    return model, rows.with_columns(rows["town"].scatter([16, 17], "Huế"), rows["x"].scatter([18], 400))


@pytest.fixture(scope="session")
def declared():
    """Microsoft's networks on a synthetic table with every kind of declared column, and rows to score."""
    frame = awkward_rows(90, seed=2).rename({'Điểm "x" [1]': "mark", "it's 100%s `a`\\b": "place"})
    frame = frame.with_columns(town=pl.col("place"), remark=pl.col("place").replace({"Khá": "", "Kha": "N/A"}))
    frame = frame.with_columns(due=pl.col("col"), said=pl.col("place"), term=pl.date(2024, pl.col("zip code"), 1))
    columns = [
        Declared("mark", "number", "discretized", method="equal_areas"),
        Declared("place", "text", "discretized", buckets=3),
        Declared("remark", "text", "discrete"),
        Declared("said", "text", "discrete", existence_only=True),
        Declared("zip code", "number", "discrete", usage="predict"),
        Declared("id", "number", "continuous", existence_only=True),
        Declared("col", "date", "discretized"),
        Declared("term", "date", "discrete"),
        Declared("x", "boolean", "discrete", usage="predict"),
        Declared("Cost", "number", "continuous", usage="predict"),
        Declared("due", "date", "continuous", usage="predict_only"),
    ]
    return frame, columns


@pytest.fixture(scope="session")
def microsoft(declared):
    frame, columns = declared
    return train_declared(frame, columns, Microsoft.of({"HIDDEN_NODE_RATIO": 1})), frame.head(20)


@pytest.fixture(scope="session", params=["titanic.csv", "bike-buyers.csv.gz", "student-mat.csv"])
def public(request, real_tables):
    """A model of a public table, by the default recipe for the first and as a plain network for the others."""
    (entry,) = (each for each in json.loads((real_tables / "index.json").read_text()) if each["file"] == request.param)
    frame = noron.read_table(real_tables / request.param).typed_cells().head(330)
    network = {} if request.param == "titanic.csv" else {"hidden": 6, "epochs": 10}
    return noron.train(frame.head(300), entry["target"], ignore=entry["drop"], **network), frame.tail(30)
