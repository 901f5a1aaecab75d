"""One row takes a short way, which must end where the general one does."""

import math
import pickle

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
