import sys
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import noron
from noron.tables.io.frames import as_pandas

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"Mark": RNG.uniform(0, 10, 80).round(1), "Shift": pd.Categorical(RNG.choice(["am", "pm"], 80))})
ANSWERS = np.where(ROWS["Mark"] > 5, "pass", "fail")


@pytest.fixture(autouse=True)
def _without_pyarrow(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)


@pytest.fixture(scope="module")
def model():
    return noron.train(ROWS.assign(Result=ANSWERS), "Result", hidden=[3], epochs=50)


def test_a_dict_gets_the_answer_that_its_row_does(model):
    frame = model.predict(ROWS)

    for place in range(3):
        assert model.predict(ROWS.iloc[place].to_dict()) == pytest.approx(frame.row(place, named=True))
    assert model.predict({"Mark": [1, 9], "Shift": ["am", "am"]}).height == 2
    assert model.predict({"Mark": np.float32(1), "Shift": np.str_("am")}, output="polars").height == 1


@pytest.mark.parametrize("blank", [None, np.nan, pd.NA, pd.NaT])
def test_any_blank_may_stand_in_a_dict(model, blank):
    wanted = model.predict(pl.DataFrame({"Mark": [None], "Shift": [None]}))["Result_probability"][0]

    assert model.predict({"Mark": blank, "Shift": blank})["Result_probability"] == wanted


def test_a_pandas_frame_comes_back_with_its_index_and_types(model):
    index = pd.MultiIndex.from_arrays([RNG.integers(0, 5, 80), RNG.choice(["a", "b"], 80)], names=["class", "set"])
    given = ROWS.assign(Count=pd.array([1, None] * 40, "Int16"), Term=pd.Period("2024Q1")).set_axis(index)

    frame = model.predict(given, output="pandas")

    pd.testing.assert_frame_equal(frame[given.columns], given)
    assert frame["Result_probability"].tolist() == model.predict(ROWS)["Result_probability"].to_list()
    assert frame["noron_notes"].dtype == frame["Result_predicted"].dtype == pd.Series(["text"]).dtype
    assert model.predict([given[50:], given[:50]], output="pandas").index.equals(index[50:].append(index[:50]))


@pytest.mark.parametrize("stacked", [False, True])
def test_a_list_keeps_the_labels_of_its_rows(model, stacked):
    given = ROWS.set_axis([f"p{row}" for row in range(80)])

    listed = model.predict([given[:40], given[40:]] if stacked else given, outcome="fail", top=9, output="pandas")

    assert listed["Mark"].tolist() == given.loc[listed.index, "Mark"].tolist()
    assert len(listed) == 9


def test_the_index_is_kept_beside_a_related_table():
    pupils = pd.DataFrame({"Pupil ID": [f"P{row}" for row in range(80)], "Result": ANSWERS}, index=range(500, 580))
    related = [ROWS.assign(**{"Pupil ID": pupils["Pupil ID"].to_numpy()})]
    model = noron.train(pupils, "Result", related=related, hidden=[2], epochs=2)

    assert model.predict(pupils, related=related, output="pandas").index.equals(pupils.index)


def test_each_type_becomes_its_like_in_pandas():
    moment = datetime(2024, 7, 27, 0, 30, tzinfo=UTC)
    cells = pl.DataFrame(
        {
            "whole": [2**60 + 1, None],
            "truth": [True, None],
            "day": [date(2024, 1, 2), None],
            "moment": pl.Series([moment, None]).dt.convert_time_zone("Europe/Berlin"),
            "grade": pl.Series(["B", None], dtype=pl.Enum(["B", "A"])),
            "text": ["007", None],
            "list": [[1], None],
        }
    )

    frame = as_pandas(cells)

    assert frame.iloc[0].tolist() == [2**60 + 1, True, pd.Timestamp(2024, 1, 2), moment, "B", "007", [1]]
    assert frame.iloc[1].isna().all()
    assert [str(frame[name].dtype) for name in ("whole", "truth", "grade")] == ["Int64", "boolean", "category"]


def test_an_output_that_cannot_be_had_is_refused(model, monkeypatch):
    with pytest.raises(noron.NoronError, match="'numpy'"):
        model.predict(ROWS, output="numpy")
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(noron.NoronError, match="pip install pandas"):
        model.predict({"Mark": 1, "Shift": "am"}, output="pandas")
