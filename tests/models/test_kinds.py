"""A new kind of input or target is one class and one row in the table of kinds."""

import sqlite3

import msgspec
import numpy as np
import polars as pl
import pytest

import noron
from noron.errors import FileError
from noron.messages import verbatim
from noron.models.columns import kinds
from noron.models.columns.classes import Classes
from noron.models.columns.number import NumberInput

GRADES = ["low", "middle", "high"]


class Percentage(NumberInput, frozen=True, tag="percentage"):
    """A number that is ordinary anywhere within its limits, whatever training had."""

    limits: tuple[float, float] = (0.0, 1.0)

    @classmethod
    def takes(cls, column):
        return column.kind == "number" and column.name.endswith("%")

    @classmethod
    def of(cls, column, people, most_states=0):
        return msgspec.structs.replace(super().of(column, people), limits=(0.0, 100.0))

    def usual_range(self, rows, numbers):
        return self.limits

    @property
    def oddity(self):
        return verbatim("is no percentage")


class Grades(Classes, frozen=True, tag="grades"):
    """Classes in their own order, not the alphabet's."""

    @classmethod
    def takes(cls, column, task):
        return {*column.values.drop_nulls()} == {*GRADES}

    @classmethod
    def of(cls, column, table, people, **limits):
        found = super().of(column, table, people, **limits)
        shares = [found.shares[found.keys.index(grade)] for grade in GRADES]
        return msgspec.structs.replace(found, keys=GRADES, labels=GRADES, shares=shares)


NEW = pl.DataFrame({"Attended %": [41.0, 59.0, 99.0, 140.0], "Age": [15, 16, 17, 16]})


@pytest.fixture(scope="module", params=[{}, {"hidden": 4}, {"recipe": "microsoft"}], ids=str)
def saved(request, tmp_path_factory):
    """A model as trained, its file, and the model as loaded."""
    rng = np.random.default_rng(0)
    attended = rng.uniform(40, 60, 240).round(1)
    grades = np.array(GRADES)[np.digitize(attended + rng.normal(size=240), [47, 53])]
    rows = pl.DataFrame({"Attended %": attended, "Age": rng.integers(15, 19, 240), "Grade": grades})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kinds, "INPUT_KINDS", [Percentage, *kinds.INPUT_KINDS])
        patch.setattr(kinds, "TARGET_KINDS", [Grades, *kinds.TARGET_KINDS])
        trained = noron.train(rows, "Grade", **request.param)
        trained.save(path := tmp_path_factory.mktemp("kinds") / "grades.noron")
        return trained, path, noron.load(path)


def test_new_kinds_are_chosen_saved_and_loaded(saved):
    trained, _, model = saved

    assert [type(source) for source in model.description.inputs] == [Percentage, NumberInput]
    assert type(model.target()) is Grades
    assert (model.description.inputs, model.target()) == (trained.description.inputs, trained.target())
    assert model.predict(NEW).equals(trained.predict(NEW))


def test_a_file_with_a_kind_that_is_not_in_the_table_is_refused(saved):
    with pytest.raises(FileError):
        noron.load(saved[1])


def test_new_kinds_predict_in_their_own_way(saved):
    predicted = saved[2].predict(NEW)

    assert predicted["Grade_predicted"][:2].to_list() == ["low", "high"]
    assert predicted.columns[-4:-1] == [f"Grade_probability_{grade}" for grade in GRADES]
    assert predicted["noron_notes"].to_list() == [None, None, None, "Attended %: '140.0' is no percentage"]


def test_new_kinds_are_explained_and_charted(saved):
    model = saved[2]
    chances = model.predict(NEW)["Grade_probability"].to_numpy()

    assert model.importance()["column"][0] == "Attended %"
    assert model.explain(NEW)["prediction"].to_numpy() == pytest.approx(chances, abs=1e-5)
    assert model.effect("Attended %")["Grade_probability_high"].arg_max() > 8
    assert model.favors("low", "high")["column"][0] == "Attended %"
    assert next(iter(model.what_if().forecast({"Attended %": "41"}).probabilities)) == "low"
    assert [trace.name for trace in noron.charts.effect(model, "Attended %").data] == GRADES


def test_new_kinds_are_exported(saved):
    model, database = saved[2], sqlite3.connect(":memory:")
    database.execute('CREATE TABLE pupils ("Attended %" REAL, Age INTEGER)')
    database.executemany("INSERT INTO pupils VALUES (?, ?)", NEW.rows())

    found = pl.read_database(noron.to_sql(model, table="pupils", dialect="sqlite"), database)
    database.close()

    predicted, chances = model.predict(NEW), pl.col("^Grade_probability.*$")
    assert found.select(chances).to_numpy() == pytest.approx(predicted.select(chances).to_numpy(), abs=1e-5)
    assert found["noron_notes"].to_list() == predicted["noron_notes"].to_list()
