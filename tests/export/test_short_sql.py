"""A small model's query is short, and still never takes a cell for another number than ``predict`` does."""

import random
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from engines import Database, notes_of, score_onnx, worst_difference

import noron
from noron.export import sql

pytestmark = pytest.mark.filterwarnings("ignore::noron.DriftWarning")


@pytest.fixture(scope="module")
def past():
    chance = np.random.default_rng(0)
    mark, fee, day = chance.uniform(0, 10, 90).round(2), chance.integers(1, 9000, 90), chance.integers(0, 6, 90)
    days = [date(2024, 2, 26) + timedelta(int(each)) for each in day]
    share = chance.random(90).round(2)
    return pl.DataFrame({"mark": mark, "fee": fee, "share": share, "day": days, "y": mark + fee / 900 + day + share})


def line(frame):
    """Blanks in every column leave a model with no need of a surrogate."""
    gaps = [cells.clone().scatter(range(at, 90, 8), None) for at, cells in enumerate(frame.drop("y"))]
    return noron.train(frame.with_columns(gaps), "y", hidden=0, epochs=30, kinds={"fee": "number"})


@pytest.fixture(scope="module")
def model(past):
    return line(past)


def with_cells(past, name, cells):
    return past.drop("y")[[0] * len(cells)].with_columns(pl.Series(name, cells))


def test_only_a_column_that_was_messy_in_training_gets_the_parser(past, model):
    messy = line(past.with_columns(fee=pl.Series([f"{fee:,}.5" for fee in past["fee"]])))
    as_text = line(past.cast(pl.String))

    assert len(noron.to_sql(model, table="t")) < 9000
    assert len(noron.to_sql(as_text, table="t")) < 9000
    assert [each.name for each in messy.description.inputs if not each.is_plain] == ["fee"]
    assert len(noron.to_sql(messy, table="t")) > 12_000


def test_parsed_and_plain_columns_work_side_by_side(database, past):
    frame = past.with_columns(pl.col("mark").cast(pl.String).str.replace(".", ",", literal=True))
    model, rows = line(frame), with_cells(past, "mark", ["7,125", "2,5", "absent", None, "99,5"])

    found = database.score(model, rows)

    assert worst_difference(model, rows, found) < 1e-5
    assert notes_of(found) == model.predict(rows)["noron_notes"].to_list()


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("mark", ["7.125", " 7.5 ", "-.5", "+5.", "1e0", "007", "", "N/A", None, "absent", "7 kg", "0x1F", "1-2"]),
        ("mark", ["7,5", "2,25", "3"]),
        ("fee", [1234.567, 12.125]),
        ("share", ["0.45", "45"]),
        ("day", ["2024-02-29", "2024-02-28T07:05:09.25", "2024-03-01 23:30:00+07:00", "2023-02-29", "now", ""]),
    ],
)
def test_plain_cells_are_read_as_predict_reads_them(database, past, model, name, cells):
    rows = with_cells(past, name, cells)
    assert worst_difference(model, rows, database.score(model, rows)) < 1e-5


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("mark", ["1.234", "7,5", "(2)", "2.1-"]),
        ("mark", ["1.234", "1.234\t", "1.200.000"]),
        ("fee", ["1.234", "2 500"]),
        ("fee", ["1,234", "1,234.5"]),
        ("share", ["45%"]),
        ("day", ["28/02/2024", "45350", "2024-02-28 7:05 pm"]),
    ],
)
def test_messy_cells_are_named_unless_the_columns_are_said_to_be_text(database, past, model, name, cells):
    rows = with_cells(past, name, cells)

    assert not silently_wrong(database, model, rows)
    assert worst_difference(model, rows, database.score(model, rows, text_columns=True)) < 1e-5


def silently_wrong(database, model, rows, **options):
    found, expected = database.score(model, rows, **options), model.predict(rows)["y_predicted"]
    return [
        row
        for row, ours, theirs, note in zip(rows.rows(), found["y_predicted"], expected, notes_of(found), strict=True)
        if abs(ours - theirs) > 1e-4 * max(1, abs(theirs)) and "read" not in (note or "")
    ]


@pytest.mark.parametrize("name", ["mark", "fee"])
@pytest.mark.parametrize("letters", ["0011223399..,,-+e ", "0011223399.-+e "])
def test_random_text_is_never_silently_another_number(database, past, model, name, letters):
    pick = random.Random(0)
    cells = ["".join(pick.choices(letters, k=pick.randint(1, 6))) for _ in range(200)]
    cells = [f"{whole}.5" for whole in range(100)] + [cell for cell in cells if len(cell.partition("e")[2]) < 3]

    assert silently_wrong(database, model, with_cells(past, name, cells)) == []


def test_a_small_model_answers_alike_by_joins(database, small, intake, monkeypatch):
    written_out = noron.to_sql(small, table="t")
    monkeypatch.setattr(sql, "is_small", lambda plan: False)

    assert noron.to_sql(small, table="t") != written_out
    assert worst_difference(small, intake, database.score(small, intake)) < 1e-5


@pytest.fixture(scope="module")
def compact(training):
    return noron.train(training, "Kết quả", compact=True, ignore="Cost", kinds={"id": "number", "zip code": "category"})


def test_a_compact_model_is_plain_arithmetic_and_matches(database, compact, intake):
    found = database.score(compact, intake)

    assert "weights" not in noron.to_sql(compact, table="t", dialect=database.dialect)
    assert worst_difference(compact, intake, found) < 1e-5
    assert notes_of(found) == compact.predict(intake)["noron_notes"].to_list()


def test_sqlite_finds_each_rows_answer_by_index(past, model):
    """A scan would make the time grow with the square of the rows."""
    database = Database("sqlite")
    database.store("t", past)
    for each in model, noron.train(past, "y", hidden=2, epochs=2):
        plan = database.fetch(f"EXPLAIN QUERY PLAN {noron.to_sql(each, table='t')}")["detail"]
        assert {line.split()[0] for line in plan if "LEFT-JOIN" in line} == {"SEARCH"}
    database.connection.close()


@pytest.fixture(scope="module")
def tuned(past):
    return noron.tune(past, "y", trials=2, kinds={"fee": "number"}).model


def test_a_tuned_blend_matches(database, past, tuned, tmp_path):
    rows = with_cells(past, "mark", [1.5, None, 40.0])

    assert worst_difference(tuned, rows, database.score(tuned, rows)) < 1e-5
    assert worst_difference(tuned, rows, score_onnx(tuned, rows, tmp_path)) < 1e-5
