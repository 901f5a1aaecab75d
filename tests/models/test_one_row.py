"""One row takes a short way, which must end where the general one does."""

import math
import pickle
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import noron
from noron.errors import NoronError
from noron.models.columns.knots import places_along
from noron.models.one_row import OneRow
from noron.tables.io.single_row import single_row

ODD = [None, math.nan, math.inf, 1e9, -999, 95, 0, -0.0, 2.0, True, "7,5", "RED ", "new", "", "N/A", "yes", 2**70]


@pytest.fixture(scope="module")
def rows():
    rng, count = np.random.default_rng(0), 150
    size, colour = rng.normal(size=count), rng.choice(["red", "Tối", "blue"], count)
    columns = {
        "size": size,
        "count": rng.integers(0, 30, count),
        "coded": np.where(rng.random(count) < 0.1, -999, rng.uniform(1, 9, count)),
        "holes": pl.Series(np.where(rng.random(count) < 0.2, np.nan, rng.normal(size=count)), nan_to_null=True),
        "share": [f"{each}%" for each in rng.integers(1, 99, count)],
        "colour": colour,
        "room": rng.choice([1, 2, 3], count),
        "flag": rng.random(count) < 0.5,
        "mark": size + (colour == "red") + rng.normal(size=count) / 3,
        "grade": (size > 0).astype(int) + (size > 1),
    }
    return pl.DataFrame(columns)


@pytest.fixture(scope="module", params=["mark", "grade"])
def model(request, rows):
    table = noron.read_table(rows, kinds={"room": "category", "grade": "category"})
    return noron.train(table, request.param)


def outcome_of(model, source):
    try:
        return model.predict(source)
    except NoronError as error:
        return str(error)


def test_one_row_gets_what_the_general_way_gives(model, rows, monkeypatch):
    rng, sources = np.random.default_rng(1), []
    for row in rows.with_columns(share=0.4).head(70).iter_rows(named=True):
        for name in rng.choice(rows.columns, rng.integers(3)):
            row[str(name)] = ODD[rng.integers(len(ODD))]
        if rng.random() < 0.2:
            row[str(rng.choice(["SIZE", " note", "noron_notes", "note"]))] = row.pop("size")
        sources.append(row)
        if 2**70 not in row.values():
            frame, other = pl.DataFrame([row]), pd.DataFrame([row])
            narrow = [frame.cast({pl.Float64: pl.Float32}), other.astype({"colour": "category"})]
            sources += [frame, other, narrow[rng.integers(2)]]
    assert_both_ways_agree(model, sources, monkeypatch)


def test_dates_and_free_text_get_what_the_general_way_gives(monkeypatch):
    rng, count = np.random.default_rng(2), 160
    words = ["late", "absent", "keen", "tidy", "loud", "quiet", "often", "never", "works", "reads", "chăm", "chỉ"]
    moments = [datetime(2021, 1, 1) + timedelta(seconds=int(each)) for each in rng.integers(10**8, size=count)]
    remarks = [" ".join(rng.choice(words, 9)) for _ in range(count)]
    marks = [
        text.count("keen") + at.weekday() / 3 + rng.normal() / 9 for text, at in zip(remarks, moments, strict=True)
    ]
    born = [f"{each:%d/%m/%Y}" for each in rng.permutation(moments)]
    rows = pl.DataFrame({"seen": moments, "born": born, "remark": remarks, "mark": marks})
    model = noron.train(noron.read_table(rows, kinds={"remark": "text"}), "mark")
    assert {source.style.kind for source in model.description.inputs} == {"date", "text"}
    odd = [None, "", "N/A", 45000, "2022-03-04", "2022-02-30", "2022-03-04T05:06:07", "2040-01-01 23:59:59", "3/4/2022"]
    odd += ["12/31/2022", "31-12-2022", "0/5/2022", "4.3.2022", date(2022, 5, 6), date(1950, 1, 1)]
    odd += [datetime(1969, 3, 4, 5, 6, 7, 891999), datetime(2050, 1, 1)]
    given = [*rows.head(24).iter_rows(named=True)]
    for cell in odd:
        given += [given[rng.integers(24)] | {"born": "05/06/2022", name: cell} for name in ("seen", "born", "remark")]
    sources = [form for row in given for form in (row, pl.DataFrame([row]), pd.DataFrame([row]))]
    stamped = [given[0] | {"seen": pd.Timestamp(text)} for text in ("2022-03-04", "2031-03-04 05:06:07.123456")]
    assert all(map(single_row, stamped))
    odder = pd.NaT, pd.Timestamp("2022-03-04", tz="UTC"), pd.Timestamp("2031-03-04 05:06:07.123456789")
    sources += [*stamped, *(given[0] | {"seen": cell} for cell in odder)]
    assert_both_ways_agree(model, sources, monkeypatch)


def test_numbers_beside_text_in_pandas_keep_their_types():
    cells = {"big": [2**62 + 1], "small": np.float32([0.1]), "byte": np.uint8([7]), "truth": [True], "gap": [np.nan]}
    row = single_row(pd.DataFrame(cells | {"word": pd.array(["a"], "string")}))
    assert repr(row.cells) == repr([2**62 + 1, float(np.float32(0.1)), 7, True, None, "a"])
    assert row.types == [pl.Int64, pl.Float32, pl.UInt8, pl.Boolean, pl.Float64, pl.String]


def assert_both_ways_agree(model, sources, monkeypatch):
    short = [outcome_of(model, source) for source in sources]
    taken = [row for row in map(single_row, sources) if row and model._one_row.predict(row, None) is not None]
    assert len(taken) > len(sources) / 2
    monkeypatch.setattr(OneRow, "predict", lambda *_: None)
    for source, found in zip(sources, short, strict=True):
        wanted = outcome_of(model, source)
        if isinstance(wanted, pl.DataFrame):
            assert_frame_equal(found, wanted, check_exact=True)
        else:
            assert repr(found) == repr(wanted)


def test_a_model_that_has_predicted_a_row_can_be_pickled(model, rows):
    row = rows.with_columns(share=0.4).row(0, named=True)
    wanted = model.predict(row)
    assert pickle.loads(pickle.dumps(model)).predict(row) == wanted


@pytest.mark.parametrize("count", [1, 2, 3, 7, 64, 131])
def test_places_are_those_of_numpy(count):
    rng = np.random.default_rng(count)
    knots = np.sort(rng.normal(size=count))
    values = np.concatenate([2 * rng.normal(size=700), knots, [-np.inf, np.inf]])
    found = places_along(np.append(values, np.nan), knots.tolist())
    np.testing.assert_allclose(found, [*np.interp(values, knots, range(count)), count], atol=1e-9)
