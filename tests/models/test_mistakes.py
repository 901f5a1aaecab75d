from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
import pytest

import noron
from noron.models.recipes import ensemble

X = np.linspace(0.5, 2, 20)
TABLE = pl.DataFrame({"Hours": X, "Mark": 2 * X, "Band": [*"ab" * 10]})


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"target": "Marc"}, "no column 'Marc'. Did you mean 'Mark'"),
        (TABLE, {"ignore": "hour"}, "Did you mean 'Hours'"),
        (TABLE, {"ignore": ["mark"]}, "both the target and ignored"),
        (TABLE, {"target": []}, "Name the column"),
        (TABLE, {"seed": -1}, "seed must be"),
        (TABLE, {"task": "ranking"}, "not 'ranking'"),
        (TABLE, {"target": "Band", "task": "regression"}, "needs numbers, but column 'Band' holds 'a'"),
        (TABLE.clear(), {}, "no rows"),
        (TABLE.head(9), {}, "Only 9 rows"),
        (TABLE.with_columns(Mark=7), {}, "only the value 7"),
        (TABLE.with_columns(Mark=None), {}, "no values"),
        (TABLE.with_columns(Mark=pl.date(2020, 1, pl.int_range(1, 21))), {}, "holds dates"),
        (TABLE.with_columns(Mark=pl.format("S{}", pl.int_range(20))), {}, "cannot be predicted"),
        (TABLE.with_columns(Mark=np.append(X[1:], np.inf)), {}, "'Mark' has inf in row 20"),
        (TABLE.with_columns(Hours=np.append(-np.inf, X[1:])), {}, "'Hours' has -inf in row 1"),
        (TABLE.with_columns(Mark=np.append(X[1:], 1.7e308)), {}, "must stay within"),
        (TABLE.with_columns(Hours=1, Band=None), {}, "no column to learn from. 'Hours' is left out: it is the same"),
        (pl.DataFrame({"a": 1.5, "Mark": np.arange(1001) / 2}), {"task": "classification"}, "1,001 classes"),
        (X, {}, "must be a path or"),
    ],
)
def test_a_mistake_in_training_is_named(table, options, message):
    with pytest.raises(noron.NoronError, match=message):
        noron.train(table, **{"target": "Mark"} | options)


def test_a_run_that_diverges_says_so(monkeypatch):
    wild = ensemble.EmbeddingEnsemble((replace(ensemble.KINDS[0], rate=1e30),))
    monkeypatch.setattr("noron.models.train.choose_recipe", lambda *_: wild)
    with pytest.raises(noron.DivergenceError, match="diverged in epoch"):
        noron.train(TABLE, "Mark")


def test_a_missing_column_is_offered_a_spare_one_and_never_another_input(school_model, next_term):
    with pytest.raises(noron.ColumnError, match=r"no column 'Entry mark', which .* Did you mean 'Entry'"):
        school_model.predict(next_term.rename({"Entry mark": "Entry"}))
    with pytest.raises(noron.ColumnError, match=r"no column 'Shift', 'Entry mark', which the model needs. Add"):
        school_model.predict(next_term.drop("Entry mark", "Shift"))


def test_evaluating_needs_answers(school_model, next_term):
    with pytest.raises(noron.ColumnError, match="no column 'Result'"):
        school_model.evaluate(next_term.drop("Result"))
    with pytest.raises(noron.ColumnError, match="no values to score against"):
        school_model.evaluate(next_term.with_columns(Result=None))


def test_saving_replaces_a_table_only_by_force(school_model, tmp_path):
    TABLE.write_csv(path := tmp_path / "marks.csv")
    with pytest.raises(noron.FileError, match="already exists"):
        school_model.save(path)
    assert path.read_text() == TABLE.write_csv()
    school_model.save(path, force=True)
    school_model.save(path)
    assert noron.load(path).scores == school_model.scores


@pytest.mark.parametrize("part", ["inputs", "targets", "members"])
def test_a_description_that_does_not_fit_its_networks_is_refused(school_model, part, tmp_path):
    replace(school_model, description=msgspec.structs.replace(school_model.description, **{part: []})).save(
        path := tmp_path / "m.noron"
    )
    with pytest.raises(noron.FileError, match="damaged"):
        noron.load(path)


def test_a_misspelled_option_is_not_told_that_only_the_reading_options_exist():
    with pytest.raises(TypeError, match=r"no option 'ignor'\. Beside the function's own, it takes 'table', "):
        noron.train("absent.csv", target="Result", ignor="Name")


def test_dates_written_as_text_may_have_blanks():
    days = pl.date_range(pl.date(2020, 1, 1), pl.date(2021, 12, 31), "7d", eager=True).cast(pl.String)
    table = pl.DataFrame({"Born": days.shuffle(0).scatter([3, 9], None), "Mark": [at % 7 for at in range(len(days))]})

    assert noron.train(table, "Mark", time="none").predict(table)["Mark_predicted"].count() == len(days)
