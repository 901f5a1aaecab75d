"""A model remembers its missing-value codes, wherever it runs."""

import numpy as np
import polars as pl
import pytest
from engines import notes_of, score_onnx, worst_difference
from programs import CODE, check_table

import noron

ROWS = pl.DataFrame({"Gas": [-200.0, None, 4.5, -201.0], "Wind": [3.0, 3.0, -200.0, 3.0]})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    gas, wind = np.random.default_rng(0).uniform(1, 9, (2, 120)).round(1)
    frame = pl.DataFrame({"Gas": gas, "Wind": wind, "Level": gas + wind})
    frame = frame.with_columns(frame["Gas"].scatter(range(15), -200), frame["Level"].scatter(range(10, 20), -200))
    noron.train(frame, "Level").save(path := tmp_path_factory.mktemp("codes") / "level.noron")
    return noron.load(path)


def test_a_coded_target_is_not_learnt(model):
    assert model.description.rows == 110
    assert sum(note.startswith("Took -200") for note in model.description.notes) == 2


def test_a_single_coded_row_is_blank_unless_the_user_says_otherwise(model):
    coded, blank = (model.predict(ROWS[row]) for row in (0, 1))
    assert coded.drop("Gas").equals(blank.drop("Gas"))
    assert coded["Gas"].to_list() == [-200]
    assert "outside" in model.predict(ROWS[0], missing="none")["noron_notes"][0]


def test_onnx_agrees(model, tmp_path):
    found = score_onnx(model, ROWS, tmp_path)
    assert worst_difference(model, ROWS, found) < 1e-5
    assert [*map(bool, notes_of(found))] == [*map(bool, model.predict(ROWS)["noron_notes"])]


@pytest.mark.parametrize("dtype", [pl.Float64, pl.String])
def test_sql_agrees(model, database, dtype):
    found = database.score(model, ROWS.cast(dtype))
    assert worst_difference(model, ROWS, found) < 1e-5
    assert [*map(bool, notes_of(found))] == [*map(bool, model.predict(ROWS)["noron_notes"])]


@pytest.mark.parametrize("form", CODE)
def test_code_takes_a_coded_cell_for_a_blank(model, form, tmp_path):
    check_table(form, model, ROWS, tmp_path)
