"""A model never scores itself on rows that it has learnt, and never mistakes fresh rows for those."""

import numpy as np
import polars as pl
import pytest

import noron
from noron import charts
from noron.models.columns import inputs
from noron.models.columns.kinds import choose_inputs
from noron.models.validation.fingerprint import Fingerprint, hash_rows

RESAVED = {
    "as it was": lambda frame: frame,
    "shuffled": lambda frame: frame.sample(fraction=1, shuffle=True, seed=0),
    "columns reversed": lambda frame: frame[frame.columns[::-1]],
    "without ids": lambda frame: frame.drop("Student ID", "Name"),
    "shouted": lambda frame: frame.select(pl.all().str.to_uppercase().name.to_uppercase()),
    "typed": lambda frame: frame.with_columns(pl.col("Midterm mark").cast(pl.Float32), pl.col("Absences").cast(int)),
    "twice": lambda frame: pl.concat([frame, frame]),
    "less a row": lambda frame: frame.tail(-1),
}
PARTS = {
    "twelve rows": lambda frame: frame.head(12),
    "one class": lambda frame: frame.filter(Result="Yếu"),
    "nine in ten": lambda frame: frame.head(360),
    "half, twice": lambda frame: pl.concat([frame.head(200)] * 2),
}


@pytest.mark.parametrize("change", RESAVED.values(), ids=RESAVED)
def test_the_training_table_gets_the_held_out_scores(school_model, last_year, change):
    evaluation = school_model.evaluate(change(last_year))
    assert evaluation.held_out
    assert evaluation.scores == school_model.scores
    assert evaluation.to_dict()["scores_of"] == "training table"
    assert "for the whole training table" in " ".join(str(evaluation).split())


@pytest.mark.parametrize("part", PARTS.values(), ids=PARTS)
def test_a_part_of_the_training_table_gets_no_score(school_model, last_year, part):
    evaluation = school_model.evaluate(part(last_year))
    assert evaluation.to_dict().items() >= {"scores_of": None, "held_out": False}.items()
    assert evaluation.to_dict()["scores"] == []
    assert "no score of their own" in evaluation.notes[0]
    assert "%" not in str(evaluation)


def test_a_report_and_a_chart_say_why_a_part_has_no_score(school_model, last_year, tmp_path):
    noron.write_report(school_model, tmp_path / "report.html", data=last_year.head(100))
    assert "no score of their own" in (tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(noron.NoronError, match="no score of their own"):
        charts.confusion_matrix(school_model.evaluate(last_year.head(100)))


def test_the_training_table_is_known_in_any_file(school_model, last_year, tmp_path):
    last_year.write_parquet(tmp_path / "a.parquet")
    commas = last_year.with_columns(pl.col("Entry mark", "Midterm mark").str.replace(".", ",", literal=True))
    (tmp_path / "b.csv").write_text("Kết quả\n\n" + commas.write_csv(separator=";"), encoding="utf-16")
    for path in tmp_path.iterdir():
        assert school_model.evaluate(path).notes[0].startswith("This is the table")


def test_the_training_table_is_known_when_saved_with_fewer_digits():
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(150, 9)), schema=[*"abcdefghy"])
    model = noron.train(frame, "y")
    for resaved in frame.cast(pl.Float32), frame.select(pl.all().round(6)), frame.select(pl.all().round(3)):
        assert model.evaluate(resaved).held_out


def test_an_extended_table_is_scored_on_new_rows_only(school_model, last_year, next_term):
    wrong = next_term.head(200).with_columns(Result=pl.lit("Xuất sắc"))  # So any right answer is a training row's.
    evaluation = school_model.evaluate(pl.concat([last_year, wrong]))
    assert not evaluation.held_out
    assert evaluation.scores[0].network.accuracy == 0
    assert 120 < evaluation.scores[0].rows < 200
    assert "Part of this table was used in training" in str(evaluation)
    assert "a class never seen in training" in str(evaluation)


@pytest.mark.parametrize("rows", [1, 7, 50, 2000])
def test_fresh_rows_all_count(school_model, next_term, rows):
    evaluation = school_model.evaluate(next_term.head(rows))
    assert (evaluation.held_out, evaluation.scores[0].rows) == (False, rows)


def test_a_table_of_few_cases_is_known_whole_and_its_fresh_rows_count():
    old, new = (pl.DataFrame(np.random.default_rng(seed).integers(2, size=(80, 4)), [*"abcy"]) for seed in (0, 1))
    model = noron.train(old, "y")
    assert model.evaluate(old.reverse()).held_out
    evaluation = model.evaluate(new)
    assert (evaluation.held_out, evaluation.scores[0].rows) == (False, 80)
    assert "too much alike to tell" in str(evaluation)


@pytest.mark.parametrize(
    ("columns", "values"), [(1, 5), (1, 2000), (2, 12), (2, 100), (3, 8), (5, 3), (12, 2), (8, 99)]
)
def test_fresh_rows_raise_no_alarm_however_often_inputs_repeat(columns, values):
    rng = np.random.default_rng(0)
    for rows in [20, 100, 1000] * 3:
        table = noron.read_table(pl.DataFrame(rng.binomial(values - 1, 0.4, (rows + 3000, columns)) + 0.5))
        trained = np.arange(table.height) < rows
        used, *_ = choose_inputs(table, table.names, pl.Series(trained), np.arange(trained.sum()))
        positions = inputs.positions(used, inputs.read(used, table))
        old = positions[trained]
        fingerprint = Fingerprint.of(used, old, np.zeros((rows, 1)), distinct=len(np.unique(old, axis=0)))
        fresh = fingerprint.hashes(positions[~trained])
        assert fingerprint.marked(fingerprint.hashes(old)).all()
        assert not any(fingerprint.overlaps(fresh[:count]) for count in (5, 30, 300, 3000))


def test_row_hashes_stay_as_saved_models_know_them():
    expected = 0
    for bits in 0x3F800000, 0:  # The float32 numbers 1 and 0.
        expected = (expected + bits) * 0x9E3779B97F4A7C15 % 2**64
        expected = (expected ^ expected >> 29) + 1
    assert hash_rows(np.array([[1.0, 0.0], [1.0, -0.0]])).tolist() == [expected, expected]
