"""Scores by group and a model's ageing, on synthetic tables."""

import numpy as np
import polars as pl
import pytest

import noron
from noron.models.columns.quantity import Quantity
from noron.models.validation.subgroups import break_down
from noron.tables import ColumnStyle


def pupils(rows, seed, noise=0.0):
    """Results in the east owe little to effort."""
    random = np.random.default_rng(seed)
    effort, campus = random.normal(size=rows), random.choice(["east", "north", "west"], rows)
    passed = effort + random.normal(size=rows) * (np.where(campus == "east", 3, 0.3) + noise) > -0.3
    result = np.where(passed, "Pass", "Fail")
    return pl.DataFrame({"effort": effort, "campus": campus, "age": random.uniform(15, 40, rows), "result": result})


@pytest.fixture(scope="module")
def held_out(tmp_path_factory):
    return tmp_path_factory.mktemp("held-out") / "rows.xlsx"


@pytest.fixture(scope="module")
def model(held_out):
    return noron.train(pupils(600, 0), "result", ignore=["campus", "age"], held_out=held_out)


def shares_right(predicted):
    return dict(predicted.group_by("campus").agg((pl.col("result") == pl.col("result_predicted")).mean()).rows())


def test_each_group_has_its_own_score_and_a_clear_difference_is_named(model):
    by = model.evaluate(new := pupils(900, 1), by="Campus").by

    assert {each.value: each.scores.network.accuracy for each in by.groups} == pytest.approx(
        shares_right(model.predict(new))
    )
    assert by.differences[0].startswith("Where campus is east")


def test_numbers_are_banded(model):
    groups = model.evaluate(pupils(400, 1), by="age").to_dict()["by"]["groups"]

    assert [each["scores"]["rows"] for each in groups] == pytest.approx([100] * 4, abs=12)


@pytest.mark.parametrize(("rare", "shown"), [(["Yen"] * 4, []), (["Yen"] * 3 + ["Zoe"] * 3, ["(others)"])])
def test_small_groups_are_pooled_or_hidden(model, rare, shown):
    new = pupils(200, 1).with_columns(tutor=pl.Series(rare + [None] * 50 + ["An"] * (150 - len(rare))))

    evaluation = model.evaluate(new, by="tutor")

    assert [each.value for each in evaluation.by.groups] == ["An", "(blank)", *shown]
    assert "Yen" not in repr(evaluation) + str(evaluation.to_dict())


def test_many_rows_of_one_person_are_a_small_group():
    people, truth = np.repeat(np.arange(40), 10), np.random.default_rng(0).normal(size=(400, 1))
    column = noron.read_table(pl.DataFrame({"room": np.where(people < 2, "a", "b")})).column("room")

    found = break_down(column, [Quantity("y", ColumnStyle("number"), 0, 1)], truth, [np.zeros(400)], people)

    assert [each.value for each in found.groups] == ["b"]


def test_luck_is_seldom_taken_for_a_difference():
    random, alarms, target = np.random.default_rng(0), 0, Quantity("y", ColumnStyle("number"), 0, 1)
    column = noron.read_table(pl.DataFrame({"room": np.repeat([*"abcdef"], [10, 20, 30, 40, 100, 100])})).column("room")
    for _ in range(100):
        found = break_down(column, [target], random.normal(size=(300, 1)), [np.zeros(300)], np.arange(300))
        alarms += found.differences[0].code != "subgroups.alike"
    assert alarms <= 8


def test_the_training_table_is_scored_by_group_only_from_its_held_out_predictions(model, held_out):
    plain, by = model.evaluate(pupils(600, 0), by="campus"), model.evaluate(held_out, by="campus").by

    assert plain.by is None
    assert "--held-out" in plain.notes[-1]
    assert {each.value: each.scores.network.accuracy for each in by.groups} == pytest.approx(
        shares_right(noron.read_table(held_out).cells)
    )


@pytest.mark.parametrize(("noise", "has_fallen"), [(0, False), (2, True)])
def test_the_training_score_stands_beside_a_new_one(model, noise, has_fallen):
    evaluation = model.evaluate(pupils(600, 2, noise))

    assert evaluation.in_training == model.scores
    assert f"{model.scores[0].network.accuracy:.1%}" in evaluation.ageing[0]
    assert ("become worse" in " ".join(repr(evaluation).split())) == has_fallen
