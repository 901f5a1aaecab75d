"""Notes on cells that are unlike training, and the finding that a whole table is."""

import numpy as np
import polars as pl
import pytest

import noron
from noron.models.columns.kinds import choose_inputs
from noron.models.validation.row_notes import checks_for, row_notes


def pupils(rows, seed):
    """Synthetic: only attendance matters."""
    random = np.random.default_rng(seed)
    attendance = random.integers(30, 101, rows)
    result = np.where(attendance + random.normal(0, 5, rows) > 65, "Pass", "Fail")
    return pl.DataFrame({"Attendance": attendance, "Height": random.normal(160, 8, rows).round(), "Result": result})


@pytest.fixture(scope="module")
def model():
    return noron.train(pupils(400, 0), "Result")


def predicted(model, cells):
    return model.predict(pl.DataFrame({"Attendance": cells, "Height": 160}))


@pytest.mark.parametrize("cells", [["95%", "41 %", "66,5%"], ["95%", "41", "66.5"], ["95", "41", "66.5％"]])
def test_per_cent_is_read_as_the_points_that_training_had(model, cells):
    assert predicted(model, cells).drop("Attendance").equals(predicted(model, [95.0, 41.0, 66.5]).drop("Attendance"))


@pytest.mark.parametrize("cells", [["95", "41%", "0.7"], [95.0, 41.0, 0.7]])
def test_points_are_read_as_the_per_cent_that_training_had(cells):
    model = noron.train(pupils(200, 0).with_columns(pl.format("{}%", "Attendance").alias("Attendance")), "Result")

    assert predicted(model, cells).drop("Attendance").equals(predicted(model, ["95%", "41%", "70%"]).drop("Attendance"))


def test_a_value_on_another_scale_and_a_blank_get_notes(model):
    assert predicted(model, [0.95, None, 101, 120])["noron_notes"].to_list() == [
        "Attendance: '0.95' is outside the range in training, 30 to 100",
        "Attendance is blank, which it never was in training",
        None,
        "Attendance: '120.0' is outside the range in training, 30 to 100",
    ]


def checks_of(frame):
    table = noron.read_table(frame)
    chosen = choose_inputs(table, table.names, pl.repeat(True, table.height, eager=True), np.arange(table.height))
    return checks_for(chosen[0], table.height)


@pytest.mark.parametrize("rows", [60, 300, 3000])
@pytest.mark.parametrize("curve", ["normal", "lognormal", "uniform"])
def test_ordinary_new_rows_seldom_get_a_note(rows, curve):
    draw = getattr(np.random.default_rng(rows), curve)
    new = noron.read_table(pl.DataFrame(draw(size=(3000, 10))))
    shares = [row_notes(checks_of(pl.DataFrame(draw(size=(rows, 10)))), new).count() / new.height for _ in range(5)]

    assert np.mean(shares) < 0.012


def test_the_margin_shrinks_as_the_rows_grow():
    tops = [checks_of(pupils(rows, 0).select("Attendance"))[0].usual[1] for rows in (30, 300, 3000)]

    assert tops[0] > tops[1] > tops[2] > 100


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (pl.lit(None, pl.Int64), "Attendance is blank or unreadable in 100% of the rows"),
        (pl.col("Attendance") / 100, "Attendance is outside its range in training, 30 to 100, in 100% of the rows"),
        (pl.col("Attendance") / 4 + 75, "Attendance is much higher than in training"),
    ],
)
def test_a_table_unlike_training_warns_once(model, change, said):
    rows = pupils(60, 1).with_columns(Attendance=change)

    for ask in model.predict, model.explain, model.evaluate:
        with pytest.warns(noron.DriftWarning, match=said) as caught:
            result = ask(rows)
        assert [warning.filename for warning in caught] == [__file__]
    assert said in repr(result).splitlines()[0]
    assert said in result.to_dict()["drift"]


def test_ordinary_tables_tiny_ones_and_columns_that_do_not_matter_raise_no_alarm(model):
    tables = [pupils(rows, seed) for rows in (10, 30, 2000) for seed in range(1, 30)]
    tables += [pupils(4, 1).with_columns(Attendance=None), pupils(200, 1).with_columns(Height=None)]

    assert {model.drift(model.read(table)) for table in tables} == {None}
