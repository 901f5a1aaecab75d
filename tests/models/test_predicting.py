import datetime
import decimal
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import safetensors
from polars.testing import assert_frame_equal

import noron

X = np.linspace(-1, 1, 20)
HIGH = X > 0
BANDS = ["Giỏi", "Khá", "Trung bình", "Yếu"]


def test_predictions_follow_the_tables_own_cells_row_for_row(school_model, next_term):
    predicted = school_model.predict(next_term)
    chances = [f"Result_probability_{band}" for band in BANDS]
    assert predicted.columns == [*next_term.columns, "Result_predicted", "Result_probability", *chances, "noron_notes"]
    assert predicted[next_term.columns].equals(next_term)
    matrix = predicted[chances].to_numpy()
    assert matrix.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert predicted["Result_predicted"].to_list() == [BANDS[best] for best in matrix.argmax(axis=1)]
    assert predicted["Result_probability"].to_list() == matrix.max(axis=1).tolist()


def test_columns_match_by_name_and_a_row_needs_no_company(school_model, next_term):
    expected = school_model.predict(next_term)["Result_probability"][5]
    row = next_term.drop("Result", "Name")[5, ::-1].with_columns(pl.col("Major").str.normalize("NFD") + " ")
    assert school_model.predict(row.rename(str.lower))["Result_probability"][0] == pytest.approx(expected, abs=1e-6)


def test_odd_cells_are_predicted_and_named_on_their_row(school_model, next_term):
    plain = next_term.row(0, named=True)
    changes = [{}, {"Major": "Du lịch"}, {"Midterm mark": "85", "Absences": "vắng"}, dict.fromkeys(plain, "")]
    predicted = school_model.predict(pl.DataFrame([plain | change for change in changes]))
    usual, unseen, wild, blank = predicted["noron_notes"]
    assert usual is None
    assert "; Major is blank, which it never was in training; " in blank
    assert unseen == "Major: 'Du lịch' was never seen in training"
    assert wild.startswith("Absences: 'vắng' could not be read, and counts as blank; Midterm mark: '85' is outside")
    assert predicted["Result_probability"].is_between(0.25, 1).all()


def test_predicting_again_keeps_the_earlier_predictions(school_model, next_term):
    once = school_model.predict(next_term.head(3))
    twice = school_model.predict(once.with_columns(Result_predicted=pl.lit("mine")))
    assert twice["Result_predicted_earlier"].to_list() == ["mine"] * 3
    assert twice["Result_predicted"].equals(once["Result_predicted"])


def test_a_reloaded_or_pickled_model_is_the_same_model(school_model, next_term, tmp_path):
    school_model.save(tmp_path / "m.noron")
    for copy in noron.load(tmp_path / "m.noron"), pickle.loads(pickle.dumps(school_model)):
        assert copy.predict(next_term).equals(school_model.predict(next_term))
        assert str(copy) == str(school_model)


def test_the_model_file_holds_no_names_or_ids(school_model, last_year, tmp_path):
    school_model.save(tmp_path / "m.noron")
    with safetensors.safe_open(tmp_path / "m.noron", "numpy") as file:
        text = file.metadata()["noron"]
    assert "Kế toán" in text
    assert not [cell for cell in (*last_year["Name"], *last_year["Student ID"]) if f'"{cell}"' in text]


TARGETS = {
    "bool": pl.Series(HIGH),
    "int8": pl.Series(HIGH * 7, dtype=pl.Int8),
    "float": pl.Series(HIGH * 1.0),
    "float32": pl.Series(HIGH * 0.1, dtype=pl.Float32),
    "digits as text": pl.Series(np.where(HIGH, "1", "0")),
    "enum": pl.Series(np.where(HIGH, "Đạt", "Trượt"), dtype=pl.Enum(["Trượt", "Đạt"])),
    "pandas boolean": pd.array(HIGH, "boolean"),
    "pandas category of numbers": pd.Categorical(np.sign(X).astype(int) + (X > 0.5)),
    "pandas category of words": pd.Categorical(np.where(HIGH, "Yes", "No")),
}


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_labels_come_back_in_their_own_type(target, tmp_path):
    frame = (pl if isinstance(target, pl.Series) else pd).DataFrame({"x": X, "y": target})
    noron.train(frame, "y").save(tmp_path / "m.noron")
    predicted, truth = noron.load(tmp_path / "m.noron").predict(frame)["y_predicted"], frame["y"].to_list()
    assert [(type(predicted[end]), predicted[end]) for end in (0, -1)] == [(type(truth[i]), truth[i]) for i in (0, -1)]


@pytest.mark.parametrize(
    ("low", "high", "typed"), [("0.50", "1.00", [0.5, 1.0]), ("-1", "+1", ["-1", "+1"]), ("10%", "20%", ["10%", "20%"])]
)
def test_a_text_files_labels_keep_their_spelling(low, high, typed, tmp_path):
    pl.DataFrame({"x": X, "y": np.where(HIGH, high, low)}).write_csv(path := tmp_path / "a.csv")
    model = noron.train(path, "y")
    assert model.predict(path, as_text=True)["y_predicted"][[0, -1]].to_list() == [low, high]
    assert model.predict(path)["y_predicted"][[0, -1]].to_list() == typed


def test_inputs_of_every_type_are_used_or_left_out_with_a_reason(tmp_path):
    usable = {
        "date": [datetime.date(2020, 1, 1) + datetime.timedelta(99 * x) for x in X],
        "wait": [datetime.timedelta(x) for x in X],
        "fee": [decimal.Decimal(f"{x:.2f}") for x in X],
        "flag": HIGH,
        "byte": pl.Series(HIGH, dtype=pl.UInt8),
        "room": pl.Series([*"ab" * 10], dtype=pl.Categorical),
        "count": X,
    }
    useless = {"list": [[1]] * 20, "bytes": [b"\xff"] * 20, "none": [None] * 20, "same": [1] * 20}
    frame = pl.DataFrame(usable | useless | {"y": X})
    frame.write_parquet(tmp_path / "a.parquet")
    model = noron.train(tmp_path / "a.parquet", "y")
    assert (model.to_dict()["used"], list(model.to_dict()["left_out"])) == (list(usable), list(useless))
    assert model.predict(frame.lazy())["y_predicted"].to_numpy() == pytest.approx(X, abs=0.15)


def test_a_pandas_frame_may_have_numbers_for_names():
    frame = pd.DataFrame(np.column_stack([X, -X]))
    assert noron.train(frame, 1).predict(frame)["1_predicted"].to_numpy() == pytest.approx(-X, abs=0.15)


def test_each_generation_of_predictions_moves_one_name_on(school_model, next_term):
    table = next_term.head(3).with_columns(noron_notes=pl.lit("last"), noron_notes_earlier=pl.lit("first"))
    predicted = school_model.predict(table)
    assert predicted.select("noron_notes_earlier", "noron_notes_earlier_earlier").row(0) == ("last", "first")


@pytest.mark.filterwarnings("ignore::noron.DriftWarning")
def test_answering_a_batch_in_runs_of_rows_changes_nothing(school_model, next_term, monkeypatch):
    table = next_term.head(25).with_columns(Major=pl.Series([None] * 24 + ["Never seen"]))
    whole = school_model.predict(table)
    monkeypatch.setattr("noron.models.predicting._OUTPUTS_AT_ONCE", 40)
    assert len(school_model.predicted_rows(school_model.read(table)).pieces) > 1
    assert_frame_equal(school_model.predict(table), whole, abs_tol=1e-6)
